/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* Fields of TCP's sockets, and of the nvme_tcp and nvmet_tcp modules. See modules.h. */
#pragma once

#include "modules.h"

#define AF_INET 2
#define TCP_ESTABLISHED 1
#define TCP_CA_RECOVERY 3 /* TCP_CA_Loss follows */
#define WORK_STRUCT_PENDING 0x1
#define NVMET_TCP_RECV_PDU 0

enum tcp_chrono_kind {
	CHRONO_NONE,
	CHRONO_BUSY,
	CHRONO_WINDOW_LIMITED,
	CHRONO_BUFFER_LIMITED,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct in6_addr {
	union {
		__be32 u6_addr32[4];
	} in6_u;
};

struct ns_common {
	unsigned int inum;
};

struct net {
	struct ns_common ns;
};

typedef struct {
	struct net *net;
} possible_net_t;

struct net_device {
	int ifindex;
	char name[16];
};

struct dst_entry {
	struct net_device *dev;
};

struct sock_common {
	__be32 skc_daddr, skc_rcv_saddr;
	__be16 skc_dport;
	__u16 skc_num;
	unsigned short skc_family;
	unsigned char skc_state;
	int skc_bound_dev_if;
	possible_net_t skc_net;
	struct in6_addr skc_v6_daddr, skc_v6_rcv_saddr;
	int skc_incoming_cpu;
};

struct sock {
	struct dst_entry *sk_dst_cache;
	void *sk_user_data;
};

struct socket {
	struct sock *sk;
};

struct inet_connection_sock {
	const struct tcp_ulp_ops *icsk_ulp_ops; /* set with TLS */
	__u8 icsk_ca_state : 5;
	struct {
		__u32 lrcvtime;
	} icsk_ack;
};

struct rb_root {
	struct rb_node *rb_node;
};

struct minmax_sample {
	__u32 v;
};

struct minmax {
	struct minmax_sample s[3];
};

struct tcp_rack {
	__u32 rtt_us; /* the latest sample, not smoothed */
};

/* Times without a unit are in jiffies. */
struct tcp_sock {
	__u64 bytes_received, bytes_acked;
	__u32 data_segs_in, data_segs_out, delivered;
	__u32 rcv_nxt, copied_seq, snd_una, snd_nxt, write_seq;
	__u32 mss_cache;
	__u32 rcv_tstamp, lsndtime;
	__u32 total_retrans, dsack_dups, rcv_ooopack;
	__u32 chrono_start, chrono_stat[3];
	__u8 chrono_type : 2;
	__u32 srtt_us; /* times 8 */
	struct minmax rtt_min;
	struct tcp_rack rack;
	struct rb_root out_of_order_queue;
};

struct nvme_tcp_queue {
	struct socket *sock;
	struct work_struct io_work;
	int io_cpu;
	int pdu_remaining;	      /* of the header that it waits for */
	unsigned long data_remaining; /* of the PDU; -1 until its header has come */
	unsigned long cmnd_capsule_len;
	struct nvme_tcp_ctrl *ctrl;
};

struct nvme_tcp_ctrl {
	struct nvme_tcp_queue *queues;
	struct nvme_ctrl ctrl;
};

struct llist_head {
	struct llist_node *first;
};

struct nvmet_tcp_queue {
	struct socket *sock;
	struct work_struct io_work;
	struct nvmet_sq nvme_sq;
	struct llist_head resp_list; /* answers that its worker has not taken yet */
	int send_list_len;
	struct nvmet_tcp_cmd *snd_cmd;
	enum nvmet_tcp_recv_state {
		NVMET_TCP_RECV_DATA
	} rcv_state;
	struct nvmet_tcp_cmd *cmd; /* the one that it is receiving or submitting */
};

struct nvmet_tcp_cmd {
	struct nvmet_tcp_queue *queue;
	struct nvmet_req req;
};

#pragma clang attribute pop
