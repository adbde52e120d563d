/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* What bpf/tcp.bpf.c reads of the sockets of one NVMe/TCP controller. */
#pragma once

#include <linux/types.h>

#define NQN_BYTES 256
#define SOCKETS_PER_READ 256

/* IPv4 is held as ::ffff:a.b.c.d. */
struct socket_ends {
	__be32 local[4], peer[4];
};

enum socket_flag {
	SOCKET_RECOVERS = 1 << 0,     /* TCP is retransmitting, or has data behind a hole */
	SOCKET_MID_TRANSFER = 1 << 1, /* part of a PDU's data has come, and the rest has not */
	SOCKET_NEEDS_WORKER = 1 << 2, /* the queue's worker has something to read or to send */
	SOCKET_SUBMITS = 1 << 3,      /* that worker is passing a command to the backing device */
};

/* Counts are since the socket was made. Ticks are jiffies. */
struct socket_sample {
	__u64 socket; /* its address, which only tells it from the queue's earlier ones */
	__u64 acknowledged_bytes, received_bytes;
	__u32 sent_segments, received_segments; /* with data */
	__u32 retransmits, spurious_retransmits, out_of_order;
	__u32 window_limited_ticks;
	__u32 rtt_us, min_rtt_us;
	__u32 unsent_bytes, unacknowledged_bytes, unread_bytes;
	__u32 ticks_since_send, ticks_since_data, ticks_since_ack;
	__s32 cpu; /* of its worker */
	__u16 queue, initiator_port;
	__u32 flags;
};

struct controller_sample {
	__u32 id;	   /* its cntlid */
	__u32 queue_count; /* an upper bound; the admin queue is queue 0 */
	__u32 socket_count;
	/* Of the first socket. */
	__u32 network_namespace; /* its inode number */
	__u32 interface_index;	 /* by which it sends; 0 while TCP has no route at hand */
	__u32 bound_interface_index;
	char interface[16];
	struct socket_ends ends;
	char subsystem[NQN_BYTES], host[NQN_BYTES];
	struct socket_sample sockets[SOCKETS_PER_READ];
};

/*
 * The programs' arguments. `directory` is the caller's descriptor of an initiator's controller in
 * sysfs, or of nvmet's subsystems in configfs.
 */
struct sample_request {
	__u64 directory;
	__u64 first_queue;
};

/* What a step through the target's controllers has come to. */
enum target_step {
	STEP_END,
	STEP_OTHER,
	STEP_CONTROLLER,
};

enum target_move {
	MOVE_TO_START,
	MOVE_ON,
};

struct step_request {
	__u64 directory;
	__u64 move;
};
