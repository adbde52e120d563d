/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
#pragma once

#include <linux/types.h>

#define SOCKET_NQN_SIZE 256

/* What the iterator writes for each socket. IPv4 is held as ::ffff:a.b.c.d. */
struct target_socket_record {
	__be32 local[4], peer[4];
	__u32 segments_in, segments_out; /* with data */
	__u16 queue; /* 0 is the admin queue, or one that is not connected yet */
	__u16 local_port;
	__be16 peer_port;
	__u8 is_listener;
	__u8 has_key; /* its controller was made with one, and so makes the host authenticate */
	char host[SOCKET_NQN_SIZE], subsystem[SOCKET_NQN_SIZE]; /* empty before the Connect */
};
