// SPDX-License-Identifier: MIT
#include "sys/nic_counters.h"

#include <linux/ethtool_netlink.h>
#include <linux/genetlink.h>
#include <linux/if_link.h>
#include <linux/rtnetlink.h>
#include <netlink/attr.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "sys/netlink.h"
#include "sys/network_namespace.h"
#include "sys/nic.h"

#define MAX_NICS 256
#define MAX_STACKED_INTERFACES 8

struct answer {
	size_t count;
	struct tcp_nic nics[MAX_NICS];
};

/* The interfaces of one namespace. */
struct reading {
	const struct watched_interface *interfaces;
	size_t count;
	uint32_t network_namespace;
	struct nics all;
	int ethtool_family;
	struct answer *answer;
};

static void set_counter(struct tcp_nic *nic, enum nic_counter counter, uint64_t value)
{
	nic->counters[counter] = value;
	nic->known |= BIT(counter);
}

int nic_take_link_counts(struct nlmsghdr *reply, void *nic)
{
	const struct nlattr *found =
		nlmsg_find_attr(reply, sizeof(struct if_stats_msg), IFLA_STATS_LINK_64);
	struct rtnl_link_stats64 counts = { 0 };

	if (!nla_memcpy(&counts, found, sizeof(counts)))
		return 0;
	set_counter(nic, NIC_RECEIVE_DROPS, counts.rx_dropped + counts.rx_missed_errors);
	set_counter(nic, NIC_SEND_DROPS, counts.tx_dropped + counts.tx_errors);
	set_counter(nic, NIC_RECEIVE_ERRORS, counts.rx_errors);
	return 0;
}

static void take_pause_count(struct tcp_nic *nic, enum nic_counter counter,
			     const struct nlattr *counts, int type)
{
	const struct nlattr *count = nla_find(nla_data(counts), nla_len(counts), type);

	if (count)
		set_counter(nic, counter, nla_get_u64(count));
}

/* The kernel leaves out what the driver does not count. */
int nic_take_pause_counts(struct nlmsghdr *reply, void *nic)
{
	const struct nlattr *counts = nlmsg_find_attr(reply, GENL_HDRLEN, ETHTOOL_A_PAUSE_STATS);

	if (!counts)
		return 0;
	take_pause_count(nic, NIC_PAUSES_RECEIVED, counts, ETHTOOL_A_PAUSE_STAT_RX_FRAMES);
	take_pause_count(nic, NIC_PAUSES_SENT, counts, ETHTOOL_A_PAUSE_STAT_TX_FRAMES);
	return 0;
}

static int take_family(struct nlmsghdr *reply, void *family)
{
	const struct nlattr *id = nlmsg_find_attr(reply, GENL_HDRLEN, CTRL_ATTR_FAMILY_ID);

	*(int *)family = id ? nla_get_u16(id) : 0;
	return 0;
}

static int find_ethtool_family(void)
{
	struct {
		struct genlmsghdr command;
		struct nlattr header;
		char name[sizeof(ETHTOOL_GENL_NAME)];
	} body = { { CTRL_CMD_GETFAMILY, 1, 0 },
		   { sizeof(struct nlattr) + sizeof(ETHTOOL_GENL_NAME), CTRL_ATTR_FAMILY_NAME },
		   ETHTOOL_GENL_NAME };
	int family = 0;

	netlink_ask(&(struct netlink_request){ NETLINK_GENERIC, GENL_ID_CTRL, .body = &body,
					       .size = sizeof(body), .take = take_family,
					       .context = &family });
	return family;
}

static void read_counts(const struct reading *reading, uint32_t index, struct tcp_nic *nic)
{
	struct number {
		struct nlattr header;
		uint32_t value;
	};
	struct if_stats_msg link = { .ifindex = index,
				     .filter_mask = IFLA_STATS_FILTER_BIT(IFLA_STATS_LINK_64) };
	struct {
		struct genlmsghdr command;
		struct nlattr header;
		struct number index, flags;
	} pause = { { ETHTOOL_MSG_PAUSE_GET, ETHTOOL_GENL_VERSION, 0 },
		    { sizeof(struct nlattr) + 2 * sizeof(struct number),
		      NLA_F_NESTED | ETHTOOL_A_PAUSE_HEADER },
		    { { sizeof(struct number), ETHTOOL_A_HEADER_DEV_INDEX }, index },
		    { { sizeof(struct number), ETHTOOL_A_HEADER_FLAGS }, ETHTOOL_FLAG_STATS } };

	netlink_ask(&(struct netlink_request){ NETLINK_ROUTE, RTM_GETSTATS, .body = &link,
					       .size = sizeof(link), .take = nic_take_link_counts,
					       .context = nic });
	if (reading->ethtool_family)
		netlink_ask(&(struct netlink_request){
			NETLINK_GENERIC, reading->ethtool_family, .body = &pause,
			.size = sizeof(pause), .take = nic_take_pause_counts, .context = nic });
}

static void add_nic(struct reading *reading, const struct watched_interface *interface,
		    const struct nic *nic)
{
	struct answer *answer = reading->answer;
	struct tcp_nic added = { .network_namespace = reading->network_namespace };

	text_escape(added.name, sizeof(added.name), nic->name, ESCAPE_NON_ASCII);
	WRITE(added.interface, "%s", interface->name);
	read_counts(reading, nic->index, &added);
	if (added.known && answer->count < MAX_NICS)
		answer->nics[answer->count++] = added;
}

/* A VLAN or a bond drops nothing itself. A bridge's other ports are guests' and containers'. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static void add_nics_below(struct reading *reading, const struct watched_interface *interface,
			   const struct nic *nic, int depth)
{
	const bool is_stacked = nic->kind == NIC_VLAN || nic->kind == NIC_MACVLAN;
	const struct nic *lower = is_stacked ? nics_find_index(&reading->all, nic->lower) : NULL;
	const size_t before = reading->answer->count;

	if (lower && depth < MAX_STACKED_INTERFACES)
		add_nics_below(reading, interface, lower, depth + 1);
	for (size_t i = 0; i < reading->all.count && depth < MAX_STACKED_INTERFACES; i++) {
		const struct nic *member = &reading->all.items[i];

		if (member->master == nic->index &&
		    (nic->kind == NIC_BOND ||
		     (strcmp(member->driver, "veth") != 0 && strcmp(member->driver, "tun") != 0)))
			add_nics_below(reading, interface, member, depth + 1);
	}
	if (reading->answer->count == before)
		add_nic(reading, interface, nic);
}

static int read_namespace(void *context)
{
	struct reading *reading = context;
	struct error unused;

	nics_read(&reading->all, &unused);
	for (size_t i = 0; i < reading->count; i++) {
		const struct watched_interface *interface = &reading->interfaces[i];
		const struct nic *nic = nics_find_index(&reading->all, interface->index);

		if (nic && interface->network_namespace == reading->network_namespace)
			add_nics_below(reading, interface, nic, 0);
	}
	nics_free(&reading->all);
	return 0;
}

static void read_all(struct reading *reading)
{
	for (size_t i = 0; i < reading->count; i++) {
		size_t first = 0;

		reading->network_namespace = reading->interfaces[i].network_namespace;
		while (reading->interfaces[first].network_namespace != reading->network_namespace)
			first++;
		if (first == i)
			network_namespace_run(reading->network_namespace, read_namespace, reading);
	}
}

static size_t size_of(const struct answer *answer)
{
	return offsetof(struct answer, nics) + answer->count * sizeof(*answer->nics);
}

static void serve(int socket, const void *context)
{
	struct watched_interface interfaces[MAX_WATCHED_INTERFACES];
	struct answer answer;
	struct reading reading = { interfaces, .ethtool_family = find_ethtool_family(),
				   .answer = &answer };
	ssize_t size;

	(void)context;
	while ((size = recv(socket, interfaces, sizeof(interfaces), 0)) > 0) {
		reading.count = (size_t)size / sizeof(*interfaces);
		answer.count = 0;
		read_all(&reading);
		send(socket, &answer, size_of(&answer), MSG_NOSIGNAL);
	}
}

void nic_watch_ask(struct nic_watch *watch, const struct watched_interface *interfaces,
		   size_t count)
{
	struct error unused;

	if (!count)
		watch->count = 0;
	if (!count || watch->is_waiting ||
	    (!watch->helper.pid && worker_start(&watch->helper, serve, NULL, NULL, 0, &unused)))
		return;
	watch->is_waiting = true;
	send(watch->helper.socket, interfaces,
	     MIN(count, MAX_WATCHED_INTERFACES) * sizeof(*interfaces), MSG_NOSIGNAL | MSG_DONTWAIT);
}

void nic_watch_collect(struct nic_watch *watch, int limit_ms)
{
	struct pollfd ready = { watch->helper.socket, POLLIN, 0 };
	struct answer answer;
	ssize_t size;

	if (!watch->is_waiting || poll(&ready, 1, limit_ms) <= 0)
		return;
	watch->is_waiting = false;
	size = recv(watch->helper.socket, &answer, sizeof(answer), MSG_DONTWAIT);
	if (size < (ssize_t)sizeof(answer.count) || (size_t)size != size_of(&answer)) {
		nic_watch_close(watch);
		return;
	}
	g_free(watch->nics);
	watch->nics = g_memdup2(answer.nics, answer.count * sizeof(*answer.nics));
	watch->count = answer.count;
}

void nic_watch_close(struct nic_watch *watch)
{
	if (watch->helper.pid)
		worker_close(&watch->helper, !watch->is_waiting);
	g_free(watch->nics);
	*watch = (struct nic_watch){ 0 };
}
