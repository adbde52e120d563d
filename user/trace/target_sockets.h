/* SPDX-License-Identifier: MIT */
/* The TCP sockets of the kernel's NVMe target in this network namespace, and whose each is. */
#pragma once

#include "host/connections.h"
#include "host/target.h"

struct target_socket {
	struct connection ends;
	bool is_listener;
	bool has_key; /* the host had to authenticate */
	/* Empty before the host's Connect command. The host chose the bytes. */
	char host[NQN_SIZE], subsystem[NQN_SIZE];
};

struct target_sockets {
	struct target_socket *items;
	size_t count;
};

/* nvmet-tcp must be loaded. Free `sockets->items` whatever the result. */
int target_sockets_read(struct target_sockets *sockets, struct error *error);
int target_sockets_add(struct target_sockets *sockets, const struct target_socket *socket);
