// SPDX-License-Identifier: MIT
#include "sys/nic.h"

#include <errno.h>
#include <glib.h>
#include <linux/ethtool.h>
#include <linux/if.h>
#include <linux/if_link.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <net/if_arp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "sys/netlink.h"
#include "util/array_size.h"
#include "util/text.h"

static const struct {
	const char *name;
	enum nic_kind kind;
} kinds[] = {
	{ "bond", NIC_BOND },	   { "bridge", NIC_BRIDGE },	{ "team", NIC_BRIDGE },
	{ "vlan", NIC_VLAN },	   { "macvlan", NIC_MACVLAN },	{ "macvtap", NIC_MACVLAN },
	{ "ipvlan", NIC_MACVLAN }, { "ipvtap", NIC_MACVLAN },	{ "vrf", NIC_VRF },
	{ "dummy", NIC_LOCAL },	   { "ifb", NIC_LOCAL },	{ "vxlan", NIC_TUNNEL },
	{ "geneve", NIC_TUNNEL },  { "gre", NIC_TUNNEL },	{ "gretap", NIC_TUNNEL },
	{ "ip6gre", NIC_TUNNEL },  { "ip6gretap", NIC_TUNNEL }, { "ipip", NIC_TUNNEL },
	{ "ip6tnl", NIC_TUNNEL },  { "sit", NIC_TUNNEL },	{ "vti", NIC_TUNNEL },
	{ "vti6", NIC_TUNNEL },	   { "xfrm", NIC_TUNNEL },	{ "wireguard", NIC_TUNNEL },
	{ "macsec", NIC_TUNNEL },
};

/* `nest` may be NULL. */
static struct nlattr *find_nested(const struct nlattr *nest, int type)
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

static enum nic_kind kind_of(const struct ifinfomsg *link, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (strcmp(name, kinds[i].name) == 0)
			return kinds[i].kind;
	return link->ifi_flags & IFF_LOOPBACK ? NIC_LOCAL : NIC_PLAIN;
}

/* An ipvlan in L3S mode gets its packets from the IP layer, as a VRF does. */
static bool is_l3s_ipvlan(const char *kind, const struct nlattr *info)
{
	const struct nlattr *mode;

	if (strcmp(kind, "ipvlan") != 0 && strcmp(kind, "ipvtap") != 0)
		return false;
	mode = find_nested(find_nested(info, IFLA_INFO_DATA), IFLA_IPVLAN_MODE);
	return mode && nla_get_u16(mode) == IPVLAN_MODE_L3S;
}

static int take_link(struct nlmsghdr *reply, void *context)
{
	const struct ifinfomsg *link = nlmsg_data(reply);
	struct nlattr *attributes[IFLA_MAX + 1], *info;
	GArray *found = context;
	struct nic nic;
	const char *kind, *master_kind;

	if (nlmsg_parse(reply, sizeof(*link), attributes, IFLA_MAX, NULL))
		return -EBADMSG;
	info = attributes[IFLA_LINKINFO];
	kind = text_in(find_nested(info, IFLA_INFO_KIND));
	master_kind = text_in(find_nested(info, IFLA_INFO_SLAVE_KIND));
	nic = (struct nic){
		.kind = kind_of(link, kind),
		.index = (uint32_t)link->ifi_index,
		.mtu = number_in(attributes[IFLA_MTU]),
		.master = number_in(attributes[IFLA_MASTER]),
		.lower = attributes[IFLA_LINK_NETNSID] ? 0 : number_in(attributes[IFLA_LINK]),
		.is_up = link->ifi_flags & IFF_UP,
		.is_ethernet = link->ifi_type == ARPHRD_ETHER,
		.is_bridge_port =
			!strcmp(master_kind, "bridge") || !strcmp(master_kind, "openvswitch"),
		.is_guest_tap = !strcmp(kind, "macvtap") || !strcmp(kind, "ipvtap"),
		.native_program =
			number_in(find_nested(attributes[IFLA_XDP], IFLA_XDP_DRV_PROG_ID)),
		.generic_program =
			number_in(find_nested(attributes[IFLA_XDP], IFLA_XDP_SKB_PROG_ID)),
	};
	nic.ignores_xdp = nic.kind == NIC_VRF || is_l3s_ipvlan(kind, info);
	text_copy(nic.name, sizeof(nic.name), text_in(attributes[IFLA_IFNAME]));
	if (!strcmp(master_kind, "bond"))
		nic.bond = nic.master;
	g_array_append_val(found, nic);
	return 0;
}

static void read_drivers(struct nics *nics)
{
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);

	for (size_t i = 0; i < nics->count; i++) {
		struct ethtool_drvinfo info = { .cmd = ETHTOOL_GDRVINFO };
		struct ifreq request = { .ifr_data = (void *)&info };
		struct nic *nic = &nics->items[i];

		text_copy(request.ifr_name, sizeof(request.ifr_name), nic->name);
		text_copy(nic->driver, sizeof(nic->driver),
			  fd < 0 || ioctl(fd, SIOCETHTOOL, &request) ? "unknown" : info.driver);
	}
	if (fd >= 0)
		close(fd);
}

int nics_read(struct nics *nics, struct error *error)
{
	/* Any mask makes the kernel size its messages for the largest link. */
	struct {
		struct ifinfomsg link;
		struct nlattr header;
		uint32_t mask;
	} body = { .header = { sizeof(struct nlattr) + sizeof(uint32_t), IFLA_EXT_MASK },
		   .mask = RTEXT_FILTER_SKIP_STATS };
	g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct nic));
	int result = -EAGAIN;

	*nics = (struct nics){ 0 };
	for (int i = 0; i < NETLINK_DUMP_TRIES && result == -EAGAIN; i++) {
		g_array_set_size(found, 0);
		result = netlink_ask(&(struct netlink_request){
			NETLINK_ROUTE, RTM_GETLINK, .is_dump = true, .body = &body,
			.size = sizeof(body), .take = take_link, .context = found });
	}
	if (result)
		return error_set(error, -EIO, "cannot-read-network",
				 "cannot list the network interfaces: %s", strerror(-result));
	nics->items = g_array_steal(found, &nics->count);
	read_drivers(nics);
	return 0;
}

void nics_free(struct nics *nics)
{
	g_free(nics->items);
	*nics = (struct nics){ 0 };
}

uint32_t nic_program(const struct nic *nic)
{
	return nic->native_program ? nic->native_program : nic->generic_program;
}

static int take_index(struct nlmsghdr *reply, void *context)
{
	*(uint32_t *)context = (uint32_t)((const struct ifinfomsg *)nlmsg_data(reply))->ifi_index;
	return 0;
}

/*
 * Returns the index, or 0. if_nametoindex() will not do: it takes only 15 characters, and treats
 * the alias eth0:1 as eth0.
 */
static uint32_t find_by_alternative_name(const char *name)
{
	struct {
		struct ifinfomsg link;
		struct nlattr header;
		char name[ALTIFNAMSIZ];
	} body = { .header = { sizeof(struct nlattr) + ALTIFNAMSIZ, IFLA_ALT_IFNAME } };
	uint32_t index = 0;

	text_copy(body.name, sizeof(body.name), name);
	if (strlen(name) < sizeof(body.name))
		netlink_ask(&(struct netlink_request){ NETLINK_ROUTE, RTM_GETLINK, .body = &body,
						       .size = sizeof(body), .take = take_index,
						       .context = &index });
	return index;
}

const struct nic *nics_find(const struct nics *nics, const char *name)
{
	for (size_t i = 0; i < nics->count; i++)
		if (strcmp(nics->items[i].name, name) == 0)
			return &nics->items[i];
	return nics_find_index(nics, find_by_alternative_name(name));
}

const struct nic *nics_find_index(const struct nics *nics, uint32_t index)
{
	for (size_t i = 0; i < nics->count; i++)
		if (nics->items[i].index == index)
			return &nics->items[i];
	return NULL;
}
