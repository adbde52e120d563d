// SPDX-License-Identifier: MIT
#include "filter/drivers.h"

#include <errno.h>
#include <string.h>

#include "util/text.h"

/* Every driver that has XDP fits this much in one buffer. */
#define SINGLE_BUFFER_MTU 1500

enum reset {
	RESETS_UNKNOWN,
	RESETS_NEVER,
	RESETS_ON_AND_OFF,
	RESETS_ON_EVERY_CHANGE,
};

/* Drivers are named as in `ethtool -i`. The last row is for all other drivers. */
static const struct driver {
	const char *name;
	enum reset reset;
	const char *needs; /* continues "the driver needs " */
	const char *loses; /* continues "while XDP is attached, " */
} drivers[] = {
	{ "bnxt_en", RESETS_ON_EVERY_CHANGE,
	  "combined channels, a free TX ring for each RX ring (ethtool -L), and tcp-data-split off",
	  "it has neither hardware GRO nor LRO" },
	{ "mlx5_core", RESETS_ON_AND_OFF,
	  "lro and rx-gro-hw off (ethtool -K), and before Linux 6.4 rx_striding_rq off for a jumbo MTU",
	  "LRO and hardware GRO cannot be turned on" },
	{ "ice", RESETS_ON_AND_OFF, "a free TX queue for every two possible CPUs (ethtool -L)",
	  NULL },
	{ "i40e", RESETS_ON_AND_OFF, NULL, NULL },
	{ "ixgbe", RESETS_ON_AND_OFF,
	  "lro off (ethtool -K), an MTU up to about 3000, at most 128 possible CPUs, and neither SR-IOV nor DCB",
	  "LRO cannot be turned on" },
	{ "ena", RESETS_ON_AND_OFF,
	  "an MTU up to about 3500, and at most half of its channels in use (ethtool -L)",
	  "its MTU cannot be raised above about 3500" },
	{ "virtio_net", RESETS_NEVER, "a hypervisor that lets it turn off its receive offloads",
	  "it has no hardware GRO" },
	{ "veth", RESETS_NEVER,
	  "as many RX queues as its peer has TX queues, and a peer whose MTU is not too large",
	  "its peer has no segmentation offload" },
	{ "bonding", RESETS_NEVER, NULL, NULL },
	{ NULL, RESETS_UNKNOWN, NULL, NULL },
};

static const struct driver *find(const char *name)
{
	const struct driver *driver = drivers;

	while (driver->name && strcmp(driver->name, name) != 0)
		driver++;
	return driver;
}

static struct error warn_of(const struct nic *nic, const char *effect)
{
	struct error line;

	error_set_text(&line, "warning: %s (driver %s)%s", nic->name, nic->driver, effect);
	return line;
}

struct error driver_native_warning(const struct nic *nic)
{
	static const char *const resets[] = {
		[RESETS_UNKNOWN] =
			" may stop passing traffic for a few seconds when XDP is attached or detached",
		[RESETS_NEVER] = "",
		[RESETS_ON_AND_OFF] =
			" restarts its queues when XDP is attached or detached, which can take seconds",
		[RESETS_ON_EVERY_CHANGE] =
			" is closed and reopened when XDP is attached or detached, and whenever the program is replaced, which can take seconds",
	};
	const struct driver *driver = find(nic->driver);
	struct error line = warn_of(nic, resets[driver->reset]);

	if (!driver->loses)
		return driver->reset == RESETS_NEVER ? (struct error){ 0 } : line;
	WRITE(line.text, "%s while XDP is attached, even in observe mode, %s",
	      driver->reset == RESETS_NEVER ? ":" : ";", driver->loses);
	return line;
}

struct error driver_generic_warning(const struct nic *nic)
{
	return warn_of(
		nic,
		" has no software GRO while generic XDP is attached. Hardware GRO and LRO are also turned off, as is LRO on the interfaces below it. They stay off after a detach, until you turn them on with 'ethtool -K'. Changing them resets the link with some drivers");
}

struct error driver_swap_warning(const struct nic *nic)
{
	enum reset reset = find(nic->driver)->reset;

	if (reset == RESETS_ON_EVERY_CHANGE)
		return warn_of(
			nic,
			" is closed and reopened to replace the program, which can take seconds");
	if (reset == RESETS_UNKNOWN)
		return warn_of(
			nic,
			" may stop passing traffic for a few seconds while the program is replaced");
	return (struct error){ 0 };
}

int driver_explain_refusal(const struct nic *nic, const char *driver, int code,
			   const char *kernel_reason, struct error *error)
{
	const struct driver *known = find(driver);
	char advice[sizeof(error->text)] = "";

	if (nic->kind == NIC_BOND && code == -EOPNOTSUPP)
		WRITE(advice,
		      "a bond must be balance-rr, active-backup, balance-xor or 802.3ad, without vlan+srcmac; ");
	if (known->needs)
		WRITE(advice, "%s needs %s; ", driver, known->needs);
	if (nic->mtu > SINGLE_BUFFER_MTU)
		WRITE(advice, "this MTU needs multi-buffer XDP; ");
	return error_set(
		error, code, "native-xdp-refused",
		"%s (driver %s, MTU %u) refuses native XDP: %.160s; %s--tc works with any driver, at any MTU",
		nic->name, nic->driver, nic->mtu,
		kernel_reason[0] ? kernel_reason : strerror(-code), advice);
}
