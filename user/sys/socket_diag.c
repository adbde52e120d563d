// SPDX-License-Identifier: MIT
/* The part of connections.h that needs the kernel's sock_diag: closing, byte counts and listeners.
 */
#include "sys/connections.h"

#include <errno.h>
#include <glib.h>
#include <linux/inet_diag.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <string.h>

#include "sys/access.h"
#include "sys/netlink.h"

#define LISTENING (1U << TCP_LISTEN)
#define CONNECTED (~(LISTENING | 1U << TCP_TIME_WAIT | 1U << TCP_CLOSE))

static GArray *new_socket_list(void)
{
	return g_array_new(false, false, sizeof(struct inet_diag_msg));
}

static int take_socket(struct nlmsghdr *reply, void *sockets)
{
	g_array_append_vals(sockets, nlmsg_data(reply), 1);
	return 0;
}

static int dump_tcp(struct inet_diag_req_v2 body, int (*take)(struct nlmsghdr *reply, void *list),
		    GArray *sockets)
{
	const struct netlink_request request = { NETLINK_SOCK_DIAG,    SOCK_DIAG_BY_FAMILY,
						 .is_dump = true,      .body = &body,
						 .size = sizeof(body), .take = take,
						 .context = sockets };
	int result = netlink_ask(&request);

	body.sdiag_family = AF_INET6;
	return result ? result : netlink_ask(&request);
}

static int list_tcp(uint32_t states, GArray *sockets)
{
	return dump_tcp((struct inet_diag_req_v2){ AF_INET, IPPROTO_TCP, .idiag_states = states },
			take_socket, sockets);
}

static struct endpoint endpoint_of(uint8_t family, const __be32 *address, __be16 port)
{
	struct endpoint endpoint = { address_from_ipv4(address[0]), .port = ntohs(port) };

	if (family == AF_INET6)
		memcpy(&endpoint.address, address, sizeof(endpoint.address));
	return endpoint;
}

static struct connection connection_of(const struct inet_diag_msg *socket)
{
	const struct inet_diag_sockid *id = &socket->id;

	return (struct connection){
		endpoint_of(socket->idiag_family, id->idiag_src, id->idiag_sport),
		endpoint_of(socket->idiag_family, id->idiag_dst, id->idiag_dport)
	};
}

/* The start of the kernel's struct tcp_info. Older C libraries declare less of it. */
struct tcp_progress {
	uint32_t before[13];
	uint32_t last_data_recv;
	uint64_t between[8];
	uint64_t bytes_acked, bytes_received;
};

static int take_use(struct nlmsghdr *reply, void *uses)
{
	const struct nlattr *details =
		nlmsg_find_attr(reply, sizeof(struct inet_diag_msg), INET_DIAG_INFO);
	struct connection_use use = { .connection = connection_of(nlmsg_data(reply)) };
	struct tcp_progress info = { 0 };

	nla_memcpy(&info, details, sizeof(info));
	use.received_bytes = info.bytes_received;
	use.sent_bytes = info.bytes_acked;
	use.quiet_ms = info.last_data_recv;
	g_array_append_val(uses, use);
	return 0;
}

int connection_uses_read(GArray *uses, struct error *error)
{
	const int result =
		dump_tcp((struct inet_diag_req_v2){ AF_INET, IPPROTO_TCP, 1 << (INET_DIAG_INFO - 1),
						    .idiag_states = 1U << TCP_ESTABLISHED },
			 take_use, uses);

	g_array_set_size(uses, (guint)connections_remove_repeats(uses->data, uses->len,
								 sizeof(struct connection_use)));
	if (!result)
		return 0;
	return error_set(error, result, "cannot-read-network",
			 "cannot read the connections' byte counts: %s",
			 result == -ENOENT ? "this kernel's tcp_diag module is missing"
					   : strerror(-result));
}

static bool is_among(const struct inet_diag_msg *socket, const struct connections *connections)
{
	const struct connection own = connection_of(socket);

	for (size_t i = 0; i < connections->count; i++)
		if (connection_equals(&connections->items[i], &own))
			return true;
	return false;
}

/*
 * If a connection has just ended, the same addresses match its listener. The cookie in the id keeps
 * the kernel from closing the listener instead.
 */
static int destroy(const struct inet_diag_msg *socket)
{
	struct inet_diag_req_v2 body = { socket->idiag_family, IPPROTO_TCP, .id = socket->id };
	int result = netlink_ask(&(struct netlink_request){ NETLINK_SOCK_DIAG, SOCK_DESTROY,
							    .body = &body, .size = sizeof(body) });

	return result == -ENOENT || result == -ESTALE ? 0 : result;
}

static int close_error(int code, struct error *error)
{
	const char *cause = strerror(-code);

	if (code == -EOPNOTSUPP)
		cause = "this kernel was built without CONFIG_INET_DIAG_DESTROY";
	else if (code == -ENOENT || code == -EPROTONOSUPPORT)
		cause = "this kernel's tcp_diag module is missing";
	else if (code == -EPERM)
		cause = "that needs root, with CAP_NET_ADMIN";
	return error_set(error, code, "cannot-close-connections", "cannot close connections: %s",
			 cause);
}

int connections_check_closing(struct error *error)
{
	g_autoptr(GArray) none = new_socket_list();
	int result;

	if (!access_has(CAP_NET_ADMIN))
		return close_error(-EPERM, error);
	result = list_tcp(0, none);
	if (result)
		return close_error(result, error);
	/* No socket has port 0 or cookie 0. */
	result = destroy(&(struct inet_diag_msg){ .idiag_family = AF_INET });
	return result ? close_error(result, error) : 0;
}

int connections_close(const struct connections *connections, struct error *error)
{
	g_autoptr(GArray) sockets = new_socket_list();
	int result = list_tcp(CONNECTED, sockets);

	if (result)
		return close_error(result, error);
	for (size_t i = 0; i < sockets->len; i++) {
		const struct inet_diag_msg *socket =
			&g_array_index(sockets, struct inet_diag_msg, i);

		if (!is_among(socket, connections))
			continue;
		result = destroy(socket);
		if (result)
			return close_error(result, error);
	}
	return 0;
}

int connection_close(const struct connection *connection, struct error *error)
{
	struct connection copy = *connection;

	return connections_close(&(struct connections){ &copy, 1 }, error);
}

int listening_sockets_read(struct listening_sockets *list)
{
	g_autoptr(GArray) sockets = new_socket_list();
	int result = list_tcp(LISTENING, sockets);

	*list = (struct listening_sockets){ 0 };
	if (result)
		return result;
	list->items = g_new0(struct listening_socket, sockets->len);
	for (size_t i = 0; i < sockets->len; i++) {
		const struct inet_diag_msg *socket =
			&g_array_index(sockets, struct inet_diag_msg, i);
		struct listening_socket *item = &list->items[list->count++];

		item->local = endpoint_of(socket->idiag_family, socket->id.idiag_src,
					  socket->id.idiag_sport);
		if (socket->idiag_family == AF_INET && !socket->id.idiag_src[0])
			item->local.address = in6addr_any;
		item->bound_interface = socket->id.idiag_if;
	}
	return 0;
}
