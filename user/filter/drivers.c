// SPDX-License-Identifier: MIT
#include "filter/drivers.h"

#include <string.h>

/* By the names that ethtool gives. The last row is for all others. */
static const struct driver {
	const char *name, *needs, *loses;
} drivers[] = {
	{ "bnxt_en",
	  "combined channels, a free TX ring for each RX ring, and header-data split off",
	  "it has neither hardware GRO nor LRO" },
	{ "mlx5_core",
	  "lro and rx-gro-hw off, and before Linux 6.4 rx_striding_rq off for a jumbo MTU",
	  "LRO and hardware GRO cannot be turned on" },
	{ "ixgbe", "at most 128 possible CPUs, and neither SR-IOV nor DCB", "LRO is off" },
	{ NULL, "XDP support, and often LRO off", NULL },
};

static const struct driver *find(const char *name)
{
	const struct driver *driver = drivers;

	while (driver->name && strcmp(driver->name, name) != 0)
		driver++;
	return driver;
}

const char *driver_needs(const char *driver)
{
	return find(driver)->needs;
}

const char *driver_loses(const char *driver)
{
	return find(driver)->loses;
}
