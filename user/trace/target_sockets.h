/* SPDX-License-Identifier: MIT */
/* The kernel NVMe target's TCP sockets in this network namespace, each with its host. */
#pragma once

#include "sys/connections.h"
#include "sys/target.h"

struct target_socket {
	struct connection ends;
	bool is_listener;
	bool has_key;			    /* the host had to authenticate */
	uint16_t queue;			    /* 0 is the admin queue */
	uint32_t segments_in, segments_out; /* TCP segments that carried data */
	/* Empty before the host's Connect command. Untrusted: the host may send any bytes. */
	char host[NQN_SIZE], subsystem[NQN_SIZE];
};

struct target_sockets {
	struct target_socket *items;
	size_t count, capacity;
};

/* nvmet-tcp must be loaded. Free `sockets->items` whatever the result. */
int target_sockets_read(struct target_sockets *sockets, struct error *error);

/* For a caller that reads the sockets often. Opening returns NULL and sets errno if it fails. */
struct target_sockets_bpf;
struct target_sockets_bpf *target_sockets_open(void);
int target_sockets_list(const struct target_sockets_bpf *object, struct target_sockets *sockets);
void target_sockets_close(struct target_sockets_bpf *object);

void target_sockets_add(struct target_sockets *sockets, const struct target_socket *socket);
