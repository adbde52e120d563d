// SPDX-License-Identifier: MIT
/*
 * Starts at each interface that delivers packets to the IP stack, and goes down through VLANs,
 * bonds and bridges until it meets the filter, or an interface whose frames come from outside.
 */
#include "filter/bypass.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>

#include "sys/sysfs.h"

struct search {
	const struct network *network;
	struct bypasses *list;
	bool is_direct;
};

int network_read(struct network *network, const struct running *running, const struct saved *saved,
		 struct error *error)
{
	char accepts[SYSFS_VALUE_SIZE];

	*network = (struct network){ &running->nics, &running->links, .saved = saved };
	sysfs_read(AT_FDCWD, "/proc/sys/net/ipv4/tcp_l3mdev_accept", accepts, sizeof(accepts));
	network->vrfs_share_listeners = strcmp(accepts, "0") != 0;
	/* If the listening sockets cannot be read, assume that each port is open everywhere. */
	if (listening_sockets_read(&network->sockets))
		network->sockets.count = 0;
	return local_addresses_read(&network->addresses, error);
}

void network_free(struct network *network)
{
	g_free(network->addresses.items);
	g_free(network->sockets.items);
	*network = (struct network){ 0 };
}

static const struct link *find_link(const struct network *network, uint32_t index)
{
	const struct link *link = links_find(network->links, index);

	return link || !network->planned ? link : links_find(network->planned, index);
}

/* A bond puts its native program on its members. */
static bool has_filter(const struct network *network, const struct nic *nic)
{
	const struct link *own = find_link(network, nic->index),
			  *of_bond = find_link(network, nic->bond);

	return (own && !own->programs_before && !nic->ignores_xdp) ||
	       (of_bond && of_bond->hook == HOOK_NATIVE);
}

static bool is_filtered_by_member(const struct network *network, uint32_t bond)
{
	for (size_t i = 0; bond && i < network->nics->count; i++) {
		const struct nic *nic = &network->nics->items[i];

		if (nic->bond == bond &&
		    (find_link(network, nic->index) || saved_has(network->saved, nic->name)))
			return true;
	}
	return false;
}

static uint32_t vrf_of(const struct network *network, const struct nic *nic)
{
	const struct nic *master = nics_find_index(network->nics, nic->master);

	if (nic->kind == NIC_VRF)
		return nic->index;
	return master && master->kind == NIC_VRF ? master->index : 0;
}

/* A member of a bond or a bridge delivers its frames to the bond or bridge instead. */
static bool delivers_to_ip(const struct network *network, const struct nic *nic)
{
	const struct nic *master = nics_find_index(network->nics, nic->master);

	return nic->kind != NIC_LOCAL && nic->kind != NIC_VRF &&
	       !(master && (master->kind == NIC_BOND || master->kind == NIC_BRIDGE));
}

static void add(struct bypasses *list, const struct bypass *bypass)
{
	for (size_t i = 0; i < list->count; i++) {
		struct bypass *known = &list->items[i];

		if (strcmp(known->name, bypass->name) != 0)
			continue;
		known->is_direct |= bypass->is_direct;
		if (bypass->reason < known->reason)
			known->reason = bypass->reason;
		return;
	}
	list->items = g_renew(struct bypass, list->items, list->count + 1);
	list->items[list->count++] = *bypass;
}

static void add_nic(const struct search *search, const struct nic *nic)
{
	struct bypass bypass = {
		.reason = search->is_direct ? BYPASS_ON_PATH : BYPASS_OTHER_INTERFACE,
		.is_direct = search->is_direct,
		.needs_tc = !nic->is_ethernet || nic_program(nic) ||
			    (nic->kind != NIC_PLAIN && nic->kind != NIC_BOND),
	};
	const struct link *link = find_link(search->network, nic->index);

	if (link && link->programs_before)
		bypass.reason = BYPASS_NOT_FIRST;
	else if (saved_has(search->network->saved, nic->name))
		bypass.reason = BYPASS_SAVED;
	else if (is_filtered_by_member(search->network, nic->bond))
		bypass.reason = BYPASS_BOND_MEMBER;
	else if (nic->kind == NIC_TUNNEL)
		bypass.reason = BYPASS_TUNNEL;
	text_copy(bypass.name, sizeof(bypass.name), nic->name);
	add(search->list, &bypass);
}

/* The kernel stacks interfaces at most 8 deep, and never in a loop. */
static void descend(const struct search *search, const struct nic *nic) // NOLINT(misc-no-recursion)
{
	const struct network *network = search->network;
	const struct nic *lower = nics_find_index(network->nics, nic->lower);

	if (has_filter(network, nic) || nic->kind == NIC_LOCAL || nic->kind == NIC_VRF)
		return;
	if ((saved_has(network->saved, nic->name) || find_link(network, nic->index)) &&
	    !nic->ignores_xdp) {
		add_nic(search, nic);
		return;
	}
	if (!nic->is_up && !search->is_direct)
		return;
	if (lower && (nic->kind == NIC_VLAN || nic->kind == NIC_MACVLAN)) {
		descend(search, lower);
		return;
	}
	if (nic->kind != NIC_BRIDGE && !is_filtered_by_member(network, nic->index)) {
		add_nic(search, nic);
		return;
	}
	for (size_t i = 0; i < network->nics->count; i++)
		if (network->nics->items[i].master == nic->index)
			descend(search, &network->nics->items[i]);
}

/* The interface that has this address, or NULL. */
static const struct nic *owner_of(const struct network *network, const struct in6_addr *address)
{
	for (size_t i = 0; i < network->addresses.count; i++)
		if (address_compare(&network->addresses.items[i].address, address) == 0)
			return nics_find_index(network->nics,
					       network->addresses.items[i].interface);
	return NULL;
}

bool network_has_interface_for(const struct network *network, const struct endpoint *port)
{
	const struct nic *owner = owner_of(network, &port->address);

	return owner && owner->kind != NIC_LOCAL && owner->kind != NIC_VRF;
}

/* Any interface in the address's subnet answers ARP for it. A NULL address matches any. */
static bool is_in_subnet(const struct network *network, const struct nic *nic,
			 const struct in6_addr *address)
{
	for (size_t i = 0; i < network->addresses.count; i++) {
		const struct local_address *own = &network->addresses.items[i];

		if (own->interface != nic->index)
			continue;
		if (address && address_compare(&own->address, address) == 0)
			return true;
		if (!IN6_IS_ADDR_LINKLOCAL(&own->address) &&
		    (!address || prefix_contains(&own->subnet, address)))
			return true;
	}
	return false;
}

/* False only if the port has listeners, and each is bound to another interface or VRF. */
static bool is_served_on(const struct network *network, const struct nic *nic,
			 const struct endpoint *port)
{
	uint32_t vrf = vrf_of(network, nic);
	bool has_listener = false;

	for (size_t i = 0; i < network->sockets.count; i++) {
		const struct listening_socket *socket = &network->sockets.items[i];
		uint32_t bound = socket->bound_interface;

		if (!endpoint_covers(&socket->local, port) &&
		    !endpoint_covers(port, &socket->local))
			continue;
		if (bound ? bound == nic->index || bound == vrf
			  : !vrf || network->vrfs_share_listeners)
			return true;
		has_listener = true;
	}
	return !has_listener;
}

static bool is_loopback(const struct in6_addr *address)
{
	return address_is_ipv4(address) ? address->s6_addr[12] == IN_LOOPBACKNET
					: IN6_IS_ADDR_LOOPBACK(address);
}

void bypasses_of_port(const struct network *network, const struct endpoint *port,
		      struct bypasses *list)
{
	const struct in6_addr *address =
		network_has_interface_for(network, port) ? &port->address : NULL;

	if (is_loopback(&port->address))
		return;
	for (size_t i = 0; i < network->nics->count; i++) {
		const struct nic *nic = &network->nics->items[i];
		const struct search search = { network, list, is_in_subnet(network, nic, address) };

		if (delivers_to_ip(network, nic) && is_served_on(network, nic, port))
			descend(&search, nic);
	}
}

void bypasses_of_connection(const struct network *network, const struct connection *connection,
			    struct bypasses *list)
{
	const struct in6_addr *local = &connection->local.address,
			      *peer = &connection->peer.address;
	const struct nic *owner = owner_of(network, local);
	const struct search search = { network, list, .is_direct = true };
	uint32_t return_interface =
		IN6_IS_ADDR_LINKLOCAL(peer)
			? 0
			: route_interface(local, peer, owner ? vrf_of(network, owner) : 0);

	for (size_t i = 0; i < network->nics->count; i++) {
		const struct nic *nic = &network->nics->items[i];

		if (nic->index == return_interface ||
		    (is_in_subnet(network, nic, local) &&
		     is_served_on(network, nic, &connection->local)))
			descend(&search, nic);
	}
}

static void add_saved(const struct network *network, const struct strings *names,
		      struct bypasses *list)
{
	for (size_t i = 0; i < names->count; i++) {
		const struct nic *nic = nics_find(network->nics, names->items[i]);
		struct bypass bypass = { .reason = BYPASS_SAVED, .is_absent = !nic };

		text_copy(bypass.name, sizeof(bypass.name), names->items[i]);
		if (!nic || !find_link(network, nic->index))
			add(list, &bypass);
	}
}

/*
 * Once any protected port is listening, a port without an address is checked only on the addresses
 * where it listens.
 */
static void add_port(const struct network *network, const struct endpoint *port, bool is_any_open,
		     struct bypasses *list)
{
	if (endpoint_has_address(port) || port->is_udp || !is_any_open) {
		bypasses_of_port(network, port, list);
		return;
	}
	for (size_t i = 0; i < network->sockets.count; i++)
		if (endpoint_covers(port, &network->sockets.items[i].local))
			bypasses_of_port(network, &network->sockets.items[i].local, list);
}

static int compare(const void *left, const void *right)
{
	const struct bypass *a = left, *b = right;

	return a->reason != b->reason ? (int)a->reason - (int)b->reason
				      : strverscmp(a->name, b->name);
}

void bypasses_of_policy(const struct network *network, const struct policy *policy,
			struct bypasses *list)
{
	bool is_any_open = false;

	for (size_t i = 0; i < network->sockets.count; i++)
		if (policy_match(policy, &in6addr_any, &network->sockets.items[i].local).listener)
			is_any_open = true;
	for (size_t i = 0; i < policy->listener_count; i++)
		for (size_t j = 0; j < policy->listeners[i].port_count; j++)
			add_port(network, &policy->listeners[i].ports[j], is_any_open, list);
	for (enum filter_hook hook = 0; hook < FILTER_HOOKS; hook++)
		add_saved(network, &network->saved->interfaces[hook], list);
	if (list->count)
		qsort(list->items, list->count, sizeof(*list->items), compare);
}

void bypasses_free(struct bypasses *list)
{
	g_free(list->items);
	*list = (struct bypasses){ 0 };
}
