/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* Reads a TCP socket without its lock, which a starved worker may hold. */
#pragma once

#include "network.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "tcp.h"

#define TCP(sk, field) BPF_CORE_READ((const struct tcp_sock *)(sk), field)
#define CONNECTION(sk, field) BPF_CORE_READ((const struct inet_connection_sock *)(sk), field)
#define COMMON(sk, field) BPF_CORE_READ((const struct sock_common *)(sk), field)

/* NULL unless it is connected and leads back to the queue, which proves that neither was freed. */
static __always_inline const struct sock *socket_of_queue(const void *queue,
							  const struct socket *socket)
{
	const struct sock *sk = BPF_CORE_READ(socket, sk);

	return sk && BPF_CORE_READ(sk, sk_user_data) == queue &&
			       COMMON(sk, skc_state) == TCP_ESTABLISHED
		       ? sk
		       : NULL;
}

/* The two are read one after the other, so the first can have been overtaken. */
static __always_inline __u32 distance(__u32 later, __u32 earlier)
{
	return (__s32)(later - earlier) > 0 ? later - earlier : 0;
}

static __always_inline __u32 unread_bytes_of(const struct sock *sk)
{
	const __u32 received = TCP(sk, rcv_nxt);

	return distance(received, TCP(sk, copied_seq));
}

static __always_inline __u32 unsent_bytes_of(const struct sock *sk)
{
	const __u32 written = TCP(sk, write_seq);

	return distance(written, TCP(sk, snd_nxt));
}

/* The time that the sender has spent in that state. */
static __always_inline __u32 ticks_in_state(const struct sock *sk, enum tcp_chrono_kind kind)
{
	const struct tcp_sock *tcp = (const struct tcp_sock *)sk;
	__u32 ticks = 0;

	bpf_probe_read_kernel(&ticks, sizeof(ticks),
			      (const void *)tcp + bpf_core_field_offset(tcp->chrono_stat) +
				      sizeof(ticks) * (kind - CHRONO_BUSY));
	if (BPF_CORE_READ_BITFIELD_PROBED(tcp, chrono_type) == kind)
		ticks += distance((__u32)bpf_jiffies64(), TCP(sk, chrono_start));
	return ticks;
}

static __always_inline __u32 min_rtt_us_of(const struct sock *sk)
{
	const __u32 rtt_us = TCP(sk, rtt_min.s[0].v);

	return rtt_us == ~0U ? 0 : rtt_us;
}

static __always_inline void read_socket_ends(struct socket_ends *ends, const struct sock *sk)
{
	const struct sock_common *common = (const struct sock_common *)sk;

	*ends = (struct socket_ends){ .local[2] = bpf_htonl(0xffff), .peer[2] = bpf_htonl(0xffff) };
	if (COMMON(sk, skc_family) == AF_INET) {
		ends->local[3] = COMMON(sk, skc_rcv_saddr);
		ends->peer[3] = COMMON(sk, skc_daddr);
	} else if (bpf_core_field_exists(common->skc_v6_daddr)) {
		bpf_core_read(ends->local, sizeof(ends->local), &common->skc_v6_rcv_saddr);
		bpf_core_read(ends->peer, sizeof(ends->peer), &common->skc_v6_daddr);
	}
}

static __always_inline void read_route(struct controller_sample *controller, const struct sock *sk)
{
	const struct net_device *interface = BPF_CORE_READ(sk, sk_dst_cache, dev);

	read_socket_ends(&controller->ends, sk);
	controller->network_namespace =
		BPF_CORE_READ((const struct sock_common *)sk, skc_net.net, ns.inum);
	controller->bound_interface_index = (__u32)COMMON(sk, skc_bound_dev_if);
	controller->interface_index = (__u32)BPF_CORE_READ(interface, ifindex);
	BPF_CORE_READ_STR_INTO(&controller->interface, interface, name);
}

/* Appends what TCP knows. The caller adds its queue's part to the result, which may be NULL. */
static __always_inline struct socket_sample *add_socket(struct controller_sample *controller,
							const struct sock *sk)
{
	const struct inet_connection_sock *connection = (const struct inet_connection_sock *)sk;
	const __u32 now = (__u32)bpf_jiffies64(), sent = TCP(sk, snd_nxt);
	__u64 index = controller->socket_count;
	struct socket_sample *sample;

	barrier_var(index);
	if (index >= SOCKETS_PER_READ)
		return NULL;
	sample = &controller->sockets[index];
	if (!controller->socket_count++ || !controller->interface_index)
		read_route(controller, sk);
	sample->socket = (__u64)sk;
	sample->acknowledged_bytes = TCP(sk, bytes_acked);
	sample->received_bytes = TCP(sk, bytes_received);
	sample->sent_segments = TCP(sk, data_segs_out);
	sample->received_segments = TCP(sk, data_segs_in);
	sample->retransmits = TCP(sk, total_retrans);
	sample->spurious_retransmits = TCP(sk, dsack_dups);
	sample->out_of_order = TCP(sk, rcv_ooopack);
	sample->window_limited_ticks = ticks_in_state(sk, CHRONO_WINDOW_LIMITED);
	sample->rtt_us = TCP(sk, srtt_us) >> 3;
	sample->min_rtt_us = min_rtt_us_of(sk);
	sample->unsent_bytes = unsent_bytes_of(sk);
	sample->unacknowledged_bytes = distance(sent, TCP(sk, snd_una));
	sample->unread_bytes = unread_bytes_of(sk);
	sample->ticks_since_send = distance(now, TCP(sk, lsndtime));
	sample->ticks_since_data = distance(now, CONNECTION(sk, icsk_ack.lrcvtime));
	sample->ticks_since_ack = distance(now, TCP(sk, rcv_tstamp));
	sample->flags = 0;
	if (TCP(sk, out_of_order_queue.rb_node) ||
	    (sample->unacknowledged_bytes &&
	     BPF_CORE_READ_BITFIELD_PROBED(connection, icsk_ca_state) >= TCP_CA_RECOVERY))
		sample->flags = SOCKET_RECOVERS;
	return sample;
}
