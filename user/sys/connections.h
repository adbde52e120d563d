/* SPDX-License-Identifier: MIT */
/* Established TCP connections and connected UDP sockets, the kernel's own included. */
#pragma once

#include <glib.h>
#include <stddef.h>

#include "util/address.h"
#include "util/error.h"

struct connection {
	struct endpoint local, peer;
};

bool connection_equals(const struct connection *a, const struct connection *b);

struct connections {
	struct connection *items;
	size_t count;
};

/*
 * Reads the connections of this network namespace whose peer is on another host, so that they cross
 * an interface. Call connections_free() whatever the result.
 */
int connections_read(struct connections *connections, struct error *error);
void connections_free(struct connections *connections);

/*
 * The kernel lists sockets in parts, and finds its place again by counting. So a socket can be
 * listed twice when another is opened meanwhile. This keeps the first of each connection, in order,
 * and every listener, and returns the new count. Each item starts with a struct connection.
 */
size_t connections_remove_repeats(void *items, size_t count, size_t item_size);

/* Fails, saying why, if this kernel or this process cannot close connections. It closes none. */
int connections_check_closing(struct error *error);
/*
 * These reset TCP connections, whoever holds their sockets, and never touch a listener. It is no
 * error if a connection has already ended. UDP is left alone.
 */
int connection_close(const struct connection *connection, struct error *error);
int connections_close(const struct connections *connections, struct error *error);

/* What has gone over an established TCP connection. */
struct connection_use {
	struct connection connection;
	uint64_t received_bytes, sent_bytes;
	uint32_t quiet_ms; /* since the peer last sent data, or connected */
};

/* Appends a struct connection_use for each. Local peers are included. */
int connection_uses_read(GArray *uses, struct error *error);

struct listening_socket {
	struct endpoint local;
	uint32_t bound_interface; /* the index of the only interface or VRF it serves, or 0 */
};

struct listening_sockets {
	struct listening_socket *items;
	size_t count;
};

/* Reads TCP's listeners. Returns 0 or a negative errno. Free `list->items` whatever the result. */
int listening_sockets_read(struct listening_sockets *list);

enum port_state {
	PORT_FREE,
	PORT_LISTENING,
	PORT_NO_ADDRESS, /* this node lacks the address, or it is still tentative */
};

/* Finds a TCP port's state by binding to it for a moment, which disturbs no listener. A link-local
 * address needs its interface's index; for others that is 0. */
enum port_state connections_probe(const struct endpoint *endpoint, uint32_t interface);

/* Whether the kernel may give this port to an outgoing connection. */
bool connections_is_ephemeral_port(uint16_t port);
