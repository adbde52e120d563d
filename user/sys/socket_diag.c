// SPDX-License-Identifier: MIT
/* The part of connections.h that needs the kernel's sock_diag: closing, and listeners. */
#include "sys/connections.h"

#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <string.h>

#include "sys/access.h"
#include "sys/netlink.h"
#include "util/vector.h"

#define LISTENING (1U << TCP_LISTEN)
#define CONNECTED (~(LISTENING | 1U << TCP_TIME_WAIT | 1U << TCP_CLOSE))

struct sockets {
	struct inet_diag_msg *items;
	size_t count;
};

static int take_socket(struct nlmsghdr *reply, void *context)
{
	struct sockets *sockets = context;
	struct inet_diag_msg *items = vector_grow(sockets->items, sockets->count, sizeof(*items));

	if (!items)
		return -ENOMEM;
	sockets->items = items;
	memcpy(&items[sockets->count++], nlmsg_data(reply), sizeof(*items));
	return 0;
}

/* Free `sockets->items` whatever the result. */
static int list_tcp(uint32_t states, struct sockets *sockets)
{
	struct inet_diag_req_v2 body = { AF_INET, IPPROTO_TCP, .idiag_states = states };
	const struct netlink_request request = { NETLINK_SOCK_DIAG,    SOCK_DIAG_BY_FAMILY,
						 .is_dump = true,      .body = &body,
						 .size = sizeof(body), .take = take_socket,
						 .context = sockets };
	int result = netlink_ask(&request);

	body.sdiag_family = AF_INET6;
	return result ? result : netlink_ask(&request);
}

static struct endpoint endpoint_of(uint8_t family, const __be32 *address, __be16 port)
{
	struct endpoint endpoint = { address_from_ipv4(address[0]), .port = ntohs(port) };

	if (family == AF_INET6)
		memcpy(&endpoint.address, address, sizeof(endpoint.address));
	return endpoint;
}

static bool is_among(const struct inet_diag_msg *socket, const struct connections *connections)
{
	const struct inet_diag_sockid *id = &socket->id;
	struct endpoint local = endpoint_of(socket->idiag_family, id->idiag_src, id->idiag_sport);
	struct endpoint peer = endpoint_of(socket->idiag_family, id->idiag_dst, id->idiag_dport);

	for (size_t i = 0; i < connections->count; i++)
		if (endpoint_equals(&connections->items[i].peer, &peer) &&
		    endpoint_equals(&connections->items[i].local, &local))
			return true;
	return false;
}

/*
 * If a connection has just ended, the kernel finds its listener by the same addresses. The cookie
 * in the id keeps that one from being closed instead.
 */
static int destroy(const struct inet_diag_msg *socket)
{
	struct inet_diag_req_v2 body = { socket->idiag_family, IPPROTO_TCP, .id = socket->id };
	int result = netlink_ask(&(struct netlink_request){ NETLINK_SOCK_DIAG, SOCK_DESTROY,
							    .body = &body, .size = sizeof(body) });

	return result == -ENOENT || result == -ESTALE ? 0 : result;
}

static int explain(int code, struct error *error)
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
	struct sockets none = { 0 };
	int result = access_has(CAP_NET_ADMIN) ? list_tcp(0, &none) : -EPERM;

	free(none.items);
	/* No socket has port 0 or cookie 0. */
	if (!result)
		result = destroy(&(struct inet_diag_msg){ .idiag_family = AF_INET });
	return result ? explain(result, error) : 0;
}

int connections_close(const struct connections *connections, struct error *error)
{
	struct sockets sockets = { 0 };
	int result = list_tcp(CONNECTED, &sockets);

	for (size_t i = 0; i < sockets.count && !result; i++)
		if (is_among(&sockets.items[i], connections))
			result = destroy(&sockets.items[i]);
	free(sockets.items);
	return result ? explain(result, error) : 0;
}

int connection_close(const struct connection *connection, struct error *error)
{
	struct connection copy = *connection;

	return connections_close(&(struct connections){ &copy, 1 }, error);
}

int listening_sockets_read(struct listening_sockets *list)
{
	struct sockets sockets = { 0 };
	int result = list_tcp(LISTENING, &sockets);

	*list = (struct listening_sockets){ calloc(sockets.count + 1, sizeof(*list->items)), 0 };
	if (!list->items)
		result = -ENOMEM;
	for (size_t i = 0; i < sockets.count && !result; i++) {
		const struct inet_diag_msg *socket = &sockets.items[i];
		struct listening_socket *item = &list->items[list->count++];

		item->local = endpoint_of(socket->idiag_family, socket->id.idiag_src,
					  socket->id.idiag_sport);
		if (socket->idiag_family == AF_INET && !socket->id.idiag_src[0])
			item->local.address = in6addr_any;
		item->bound_interface = socket->id.idiag_if;
	}
	free(sockets.items);
	return result;
}
