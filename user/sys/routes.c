// SPDX-License-Identifier: MIT
#include "sys/routes.h"

#include <errno.h>
#include <glib.h>
#include <linux/rtnetlink.h>
#include <string.h>

#include "sys/netlink.h"

#define IPV4_OFFSET 12

static struct prefix subnet_of(const struct in6_addr *address, unsigned int length)
{
	struct prefix subnet = { *address, (uint8_t)length };

	for (unsigned int bit = length; bit < 8 * sizeof(*address); bit++)
		subnet.address.s6_addr[bit / 8] &= (uint8_t) ~(0x80U >> bit % 8);
	return subnet;
}

static int take_address(struct nlmsghdr *reply, void *context)
{
	const struct ifaddrmsg *header = nlmsg_data(reply);
	/* On a point-to-point link, IFA_ADDRESS is the other end's. */
	const struct nlattr *value = nlmsg_find_attr(reply, sizeof(*header), IFA_LOCAL);
	GArray *all = context;
	struct local_address found = { .interface = header->ifa_index };
	unsigned int length = header->ifa_prefixlen;

	if (!value)
		value = nlmsg_find_attr(reply, sizeof(*header), IFA_ADDRESS);
	if (!value || (header->ifa_family != AF_INET && header->ifa_family != AF_INET6))
		return 0;
	if (header->ifa_family == AF_INET) {
		found.address = address_from_ipv4(nla_get_u32(value));
		length += 8 * IPV4_OFFSET;
	} else {
		nla_memcpy(&found.address, value, sizeof(found.address));
	}
	found.subnet = subnet_of(&found.address, length);
	g_array_append_val(all, found);
	return 0;
}

int local_addresses_read(struct local_addresses *addresses, struct error *error)
{
	g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct local_address));
	struct ifaddrmsg body = { AF_UNSPEC };
	int result = -EAGAIN;

	*addresses = (struct local_addresses){ 0 };
	for (int i = 0; i < NETLINK_DUMP_TRIES && result == -EAGAIN; i++) {
		g_array_set_size(all, 0);
		result = netlink_ask(&(struct netlink_request){
			NETLINK_ROUTE, RTM_GETADDR, .is_dump = true, .body = &body,
			.size = sizeof(body), .take = take_address, .context = all });
	}
	if (result)
		return error_set(error, -EIO, "cannot-read-network",
				 "cannot list this node's addresses: %s", strerror(-result));
	addresses->items = g_array_steal(all, &addresses->count);
	return 0;
}

struct route_request {
	struct rtmsg header;
	char attributes[3 * RTA_SPACE(sizeof(struct in6_addr))];
};

/* Appends an attribute, and returns how many bytes of `attributes` are now used. */
static size_t put(struct route_request *request, size_t used, uint16_t type, const void *value,
		  size_t size)
{
	const struct rtattr header = { (uint16_t)RTA_LENGTH(size), type };

	memcpy(request->attributes + used, &header, sizeof(header));
	memcpy(request->attributes + used + sizeof(header), value, size);
	return used + RTA_SPACE(size);
}

static int take_route(struct nlmsghdr *reply, void *interface)
{
	const struct nlattr *value = nlmsg_find_attr(reply, sizeof(struct rtmsg), RTA_OIF);

	*(uint32_t *)interface = value ? nla_get_u32(value) : 0;
	return 0;
}

uint32_t route_interface(const struct in6_addr *local, const struct in6_addr *peer, uint32_t vrf)
{
	size_t offset = address_is_ipv4(peer) ? IPV4_OFFSET : 0, size = sizeof(*peer) - offset,
	       used;
	struct route_request request = { .header = { .rtm_family = offset ? AF_INET : AF_INET6,
						     .rtm_dst_len = (uint8_t)(8 * size),
						     .rtm_src_len = (uint8_t)(8 * size) } };
	uint32_t interface = 0;

	used = put(&request, 0, RTA_DST, peer->s6_addr + offset, size);
	used = put(&request, used, RTA_SRC, local->s6_addr + offset, size);
	used = put(&request, used, RTA_OIF, &vrf, sizeof(vrf));
	netlink_ask(&(struct netlink_request){ NETLINK_ROUTE, RTM_GETROUTE, .body = &request,
					       .size = sizeof(request.header) + used,
					       .take = take_route, .context = &interface });
	return interface;
}
