/* SPDX-License-Identifier: MIT */
/* The network interfaces of this process's namespace, from netlink: sysfs may show another's. */
#pragma once

#include <net/if.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/error.h"

/* Interfaces, classified by where their incoming frames come from. */
enum nic_kind {
	NIC_PLAIN, /* from outside: a NIC, a veth, a tap, and any kind not known here */
	NIC_BOND,
	NIC_BRIDGE,  /* from its members, as for a bond; also a team */
	NIC_VLAN,    /* from the interface below */
	NIC_MACVLAN, /* the same; also an ipvlan */
	NIC_TUNNEL,  /* from the interface below, where they were wrapped or encrypted */
	NIC_VRF,     /* no frames: its members pass theirs straight to IP */
	NIC_LOCAL,   /* only from this node: loopback and dummy */
};

struct nic {
	char name[IF_NAMESIZE];
	char driver[32];
	enum nic_kind kind;
	uint32_t index;
	uint32_t mtu;
	uint32_t master; /* the index of what it is a member of, or 0 */
	uint32_t bond;	 /* the same, if that is a bond */
	uint32_t lower;	 /* of the interface it is stacked on; 0 if that is in another namespace */
	bool is_up;
	bool is_ethernet;
	bool is_bridge_port; /* also of Open vSwitch, but not of a team */
	bool is_guest_tap;   /* a macvtap or an ipvtap */
	bool ignores_xdp;    /* the kernel accepts a generic program on it, and never runs it */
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

/* The id of the XDP program on it in either mode, or 0. */
uint32_t nic_program(const struct nic *nic);

/* NULL if there is no such interface. Alternative names are accepted. */
const struct nic *nics_find(const struct nics *nics, const char *name);
const struct nic *nics_find_index(const struct nics *nics, uint32_t index);
