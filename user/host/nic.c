// SPDX-License-Identifier: MIT
#include "host/nic.h"

#include <errno.h>
#include <libmnl/libmnl.h>
#include <linux/ethtool.h>
#include <linux/if_link.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <net/if_arp.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/text.h"
#include "base/vector.h"

#define DUMP_BUFFER_SIZE 32768
#define DUMP_TRIES 20

struct reading {
	struct nic nic;
	uint32_t master;
	bool is_bond_member;
};

static int take_xdp(const struct nlattr *attribute, void *context)
{
	struct nic *nic = context;

	if (mnl_attr_get_type(attribute) == IFLA_XDP_DRV_PROG_ID)
		nic->native_program = mnl_attr_get_u32(attribute);
	else if (mnl_attr_get_type(attribute) == IFLA_XDP_SKB_PROG_ID)
		nic->generic_program = mnl_attr_get_u32(attribute);
	return MNL_CB_OK;
}

static int take_kind(const struct nlattr *attribute, void *context)
{
	struct reading *reading = context;

	if (mnl_attr_get_type(attribute) == IFLA_INFO_KIND) {
		reading->nic.is_bond = strcmp(mnl_attr_get_str(attribute), "bond") == 0;
		reading->nic.is_vlan = strcmp(mnl_attr_get_str(attribute), "vlan") == 0;
	} else if (mnl_attr_get_type(attribute) == IFLA_INFO_SLAVE_KIND) {
		reading->is_bond_member = strcmp(mnl_attr_get_str(attribute), "bond") == 0;
	}
	return MNL_CB_OK;
}

static int take_attribute(const struct nlattr *attribute, void *context)
{
	struct reading *reading = context;

	switch (mnl_attr_get_type(attribute)) {
	case IFLA_IFNAME:
		text_copy(reading->nic.name, sizeof(reading->nic.name),
			  mnl_attr_get_str(attribute));
		break;
	case IFLA_MTU:
		reading->nic.mtu = mnl_attr_get_u32(attribute);
		break;
	case IFLA_MASTER:
		reading->master = mnl_attr_get_u32(attribute);
		break;
	case IFLA_XDP:
		return mnl_attr_parse_nested(attribute, take_xdp, &reading->nic);
	case IFLA_LINKINFO:
		return mnl_attr_parse_nested(attribute, take_kind, reading);
	default:
		break;
	}
	return MNL_CB_OK;
}

static int take_link(const struct nlmsghdr *message, void *context)
{
	const struct ifinfomsg *link = mnl_nlmsg_get_payload(message);
	struct reading reading = { .nic = { .index = (uint32_t)link->ifi_index,
					    .is_ethernet = link->ifi_type == ARPHRD_ETHER } };
	struct nics *nics = context;
	struct nic *items = vector_grow(nics->items, nics->count, sizeof(*items));

	if (!items)
		return MNL_CB_ERROR;
	nics->items = items;
	mnl_attr_parse(message, sizeof(*link), take_attribute, &reading);
	reading.nic.bond = reading.is_bond_member ? reading.master : 0;
	items[nics->count++] = reading.nic;
	return MNL_CB_OK;
}

static void read_driver(int socket, struct nic *nic)
{
	struct ethtool_drvinfo info = { .cmd = ETHTOOL_GDRVINFO };
	struct ifreq request = { .ifr_data = (void *)&info };

	text_copy(request.ifr_name, sizeof(request.ifr_name), nic->name);
	text_copy(nic->driver, sizeof(nic->driver),
		  ioctl(socket, SIOCETHTOOL, &request) ? "unknown" : info.driver);
}

static int dump_links(struct mnl_socket *socket, struct nics *nics)
{
	char buffer[DUMP_BUFFER_SIZE] __attribute__((aligned(NLMSG_ALIGNTO)));
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	int state = MNL_CB_OK;

	request->nlmsg_type = RTM_GETLINK;
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	mnl_nlmsg_put_extra_header(request, sizeof(struct ifinfomsg));
	/* Any mask makes the kernel size its messages for the largest link. */
	mnl_attr_put_u32(request, IFLA_EXT_MASK, RTEXT_FILTER_SKIP_STATS);
	if (mnl_socket_sendto(socket, request, request->nlmsg_len) < 0)
		return -errno;
	while (state == MNL_CB_OK) {
		ssize_t size = mnl_socket_recvfrom(socket, buffer, sizeof(buffer));

		state = size < 0 ? MNL_CB_ERROR
				 : mnl_cb_run(buffer, (size_t)size, 0, 0, take_link, nics);
	}
	if (state == MNL_CB_ERROR)
		return -errno;
	for (size_t i = 0; i < nics->count; i++)
		read_driver(mnl_socket_get_fd(socket), &nics->items[i]);
	return 0;
}

int nics_read(struct nics *nics, struct error *error)
{
	int result = -EINTR; /* the links changed during the dump */

	*nics = (struct nics){ 0 };
	for (int i = 0; i < DUMP_TRIES && result == -EINTR; i++) {
		struct mnl_socket *socket = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC);

		result = socket ? 0 : -errno;
		nics_free(nics);
		if (socket) {
			result = dump_links(socket, nics);
			mnl_socket_close(socket);
		}
	}
	if (result)
		error_set(error, result, "cannot list the network interfaces: %s",
			  strerror(-result));
	return result;
}

void nics_free(struct nics *nics)
{
	free(nics->items);
	*nics = (struct nics){ 0 };
}

const struct nic *nics_find(const struct nics *nics, const char *name)
{
	/* The kernel would take the alias eth0:1 for eth0. */
	return strchr(name, ':') ? NULL : nics_find_index(nics, if_nametoindex(name));
}

const struct nic *nics_find_index(const struct nics *nics, uint32_t index)
{
	for (size_t i = 0; i < nics->count; i++)
		if (nics->items[i].index == index)
			return &nics->items[i];
	return NULL;
}
