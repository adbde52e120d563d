/* SPDX-License-Identifier: MIT */
/* The network interfaces of this process's namespace, from netlink: sysfs may show another's. */
#pragma once

#include <net/if.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct nic {
	char name[IF_NAMESIZE];
	char driver[32];
	uint32_t index;
	uint32_t mtu;
	uint32_t bond; /* the index of the bond it is a member of, or 0 */
	bool is_ethernet;
	bool is_bond;
	bool is_vlan;
	/* The ids of the XDP programs on it, or 0. A bond's members do not show the bond's. */
	uint32_t native_program, generic_program;
};

struct nics {
	struct nic *items;
	size_t count;
};

/* Call nics_free() whatever the result. */
int nics_read(struct nics *nics, struct error *error);
void nics_free(struct nics *nics);

/* NULL if there is none. An alternative name will do. */
const struct nic *nics_find(const struct nics *nics, const char *name);
const struct nic *nics_find_index(const struct nics *nics, uint32_t index);
