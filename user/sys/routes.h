/* SPDX-License-Identifier: MIT */
/* Which interface has an address, and which one leads to a peer. */
#pragma once

#include <stddef.h>

#include "util/address.h"

struct local_address {
	uint32_t interface;   /* its index */
	struct prefix subnet; /* with the host bits clear */
	struct in6_addr address;
};

struct local_addresses {
	struct local_address *items;
	size_t count;
};

/* Free `addresses->items` whatever the result. */
int local_addresses_read(struct local_addresses *addresses, struct error *error);

/*
 * The index of the interface by which packets from `local` leave for `peer`, or 0 if there is no
 * route. `vrf` is the index of the VRF to look in, or 0.
 */
uint32_t route_interface(const struct in6_addr *local, const struct in6_addr *peer, uint32_t vrf);
