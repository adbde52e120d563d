// SPDX-License-Identifier: MIT
#include "host/nic.h"

#include <errno.h>
#include <linux/ethtool.h>
#include <linux/if_link.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <net/if_arp.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/text.h"
#include "base/vector.h"

#define DUMP_TRIES 20

/* `nest` may be NULL. */
static struct nlattr *within(const struct nlattr *nest, int type)
{
	return nest ? nla_find(nla_data(nest), nla_len(nest), type) : NULL;
}

static uint32_t number_in(const struct nlattr *attribute)
{
	return attribute ? nla_get_u32(attribute) : 0;
}

static const char *text_in(const struct nlattr *attribute)
{
	return attribute ? nla_get_string(attribute) : "";
}

static int take_link(struct nl_msg *message, void *context)
{
	struct nlmsghdr *header = nlmsg_hdr(message);
	const struct ifinfomsg *link = nlmsg_data(header);
	struct nlattr *attributes[IFLA_MAX + 1];
	struct nics *nics = context;
	struct nic *nic = vector_grow(nics->items, nics->count, sizeof(*nic));
	const char *kind;
	int result;

	if (!nic)
		return -NLE_NOMEM;
	nics->items = nic;
	result = nlmsg_parse(header, sizeof(*link), attributes, IFLA_MAX, NULL);
	if (result)
		return result;
	kind = text_in(within(attributes[IFLA_LINKINFO], IFLA_INFO_KIND));
	nic += nics->count++;
	*nic = (struct nic){
		.index = (uint32_t)link->ifi_index,
		.mtu = number_in(attributes[IFLA_MTU]),
		.is_ethernet = link->ifi_type == ARPHRD_ETHER,
		.is_bond = !strcmp(kind, "bond"),
		.is_vlan = !strcmp(kind, "vlan"),
		.native_program = number_in(within(attributes[IFLA_XDP], IFLA_XDP_DRV_PROG_ID)),
		.generic_program = number_in(within(attributes[IFLA_XDP], IFLA_XDP_SKB_PROG_ID)),
	};
	text_copy(nic->name, sizeof(nic->name), text_in(attributes[IFLA_IFNAME]));
	if (!strcmp(text_in(within(attributes[IFLA_LINKINFO], IFLA_INFO_SLAVE_KIND)), "bond"))
		nic->bond = number_in(attributes[IFLA_MASTER]);
	return NL_OK;
}

static void read_driver(int socket, struct nic *nic)
{
	struct ethtool_drvinfo info = { .cmd = ETHTOOL_GDRVINFO };
	struct ifreq request = { .ifr_data = (void *)&info };

	text_copy(request.ifr_name, sizeof(request.ifr_name), nic->name);
	text_copy(nic->driver, sizeof(nic->driver),
		  ioctl(socket, SIOCETHTOOL, &request) ? "unknown" : info.driver);
}

/* Fails with one of libnl's codes. */
static int dump_links(struct nl_sock *socket, struct nics *nics)
{
	/* Any mask makes the kernel size its messages for the largest link. */
	struct {
		struct ifinfomsg link;
		struct nlattr header;
		uint32_t mask;
	} request = { .header = { sizeof(struct nlattr) + sizeof(uint32_t), IFLA_EXT_MASK },
		      .mask = RTEXT_FILTER_SKIP_STATS };
	int result = nl_connect(socket, NETLINK_ROUTE);

	if (!result)
		result = nl_socket_modify_cb(socket, NL_CB_VALID, NL_CB_CUSTOM, take_link, nics);
	if (!result)
		result = nl_send_simple(socket, RTM_GETLINK, NLM_F_DUMP, &request, sizeof(request));
	if (result >= 0)
		result = nl_recvmsgs_default(socket);
	for (size_t i = 0; i < nics->count && !result; i++)
		read_driver(nl_socket_get_fd(socket), &nics->items[i]);
	return result;
}

int nics_read(struct nics *nics, struct error *error)
{
	int result = -NLE_DUMP_INTR; /* the links changed during the dump */

	*nics = (struct nics){ 0 };
	for (int i = 0; i < DUMP_TRIES && result == -NLE_DUMP_INTR; i++) {
		struct nl_sock *socket = nl_socket_alloc();

		nics_free(nics);
		result = socket ? dump_links(socket, nics) : -NLE_NOMEM;
		nl_socket_free(socket);
	}
	return result ? error_set(error, -EIO, "cannot list the network interfaces: %s",
				  nl_geterror(result))
		      : 0;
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
