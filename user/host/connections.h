/* SPDX-License-Identifier: MIT */
/* Established TCP connections and connected UDP sockets, the kernel's own included. */
#pragma once

#include <stddef.h>

#include "base/address.h"
#include "base/error.h"

struct connection {
	struct endpoint local, peer;
};

struct connections {
	struct connection *items;
	size_t count;
};

/*
 * Those of this network namespace whose peer is elsewhere, and which so cross an interface. Call
 * connections_free() whatever the result.
 */
int connections_read(struct connections *connections, struct error *error);
void connections_free(struct connections *connections);

enum port_state {
	PORT_FREE,
	PORT_LISTENING,
	PORT_NO_ADDRESS, /* this node lacks the address, or it is still tentative */
};

/* Of a TCP port, by binding to it for a moment. That disturbs no listener. */
enum port_state connections_probe(const struct endpoint *endpoint);

/* Whether the kernel may give this port to an outgoing connection. */
bool connections_may_borrow(uint16_t port);
