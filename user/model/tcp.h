/* SPDX-License-Identifier: MIT */
/* The TCP connections of NVMe/TCP controllers over a span of time, at either end. */
#pragma once

#include <net/if.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "bpf/tcp.h"
#include "model/disk.h"
#include "model/histogram.h"
#include "model/metric_family.h"
#include "util/address.h"

/* Fewer answered pings than this say nothing about the network. */
#define TCP_LEAST_PINGS 3

enum tcp_side {
	SIDE_INITIATOR,
	SIDE_TARGET,
	SIDE_COUNT,
};

const char *tcp_side_name(unsigned int side);

enum tcp_figure {
	TCP_SENT_BYTES,
	TCP_RECEIVED_BYTES,
	TCP_SENT_SEGMENTS,
	TCP_RECEIVED_SEGMENTS,
	TCP_RETRANSMITS,
	TCP_SPURIOUS_RETRANSMITS,
	TCP_OUT_OF_ORDER,
	TCP_WINDOW_LIMITED_NS,

	/* The polls that found I/O going on. A controller's count if any of its queues' does. */
	TCP_POLLS,
	TCP_RECOVERING_POLLS, /* it waited for a segment or an acknowledgement that was lost */
	TCP_SILENT_POLLS,     /* for a second, small segments have got no answer, but pings have */
	TCP_STALLED_POLLS,    /* its worker had work, and had done none for a while */
	TCP_BLOCKED_POLLS,    /* of those, the worker was submitting to the backing device */
	/* Sums over those polls. */
	TCP_BUSY_NS,	    /* of the time since the poll before */
	TCP_STALLED_NS_SUM, /* of the longest stall at each */
	TCP_RTT_NS_SUM,
	TCP_UNSENT_BYTES_SUM,
	TCP_BUSY_QUEUES_SUM,
	TCP_RECEIVING_QUEUES_SUM, /* those that waited for the rest of a PDU's data */

	/* At the last poll. */
	TCP_FIRST_GAUGE,
	TCP_RTT_NS = TCP_FIRST_GAUGE,
	TCP_MIN_RTT_NS,
	TCP_UNSENT_BYTES,
	TCP_UNACKNOWLEDGED_BYTES,
	TCP_UNREAD_BYTES,
	TCP_STALL_NS,
	TCP_FIGURE_COUNT,
};

/* JSON and the metrics read this table. */
struct tcp_figure_info {
	const char *key;
	bool is_time;
	struct family metric; /* without a name if it is not exported */
};

extern const struct tcp_figure_info tcp_figures[TCP_FIGURE_COUNT];

struct tcp_queue {
	uint32_t number; /* NVMe's: 0 is the admin queue, and 1 is blk-mq's queue 0 */
	uint32_t initiator_port;
	int cpu; /* of its worker; negative if it has none of its own */
	uint64_t figures[TCP_FIGURE_COUNT];
};

/* Text is printable. */
struct tcp_controller {
	enum tcp_side side;
	char name[DISK_NAME_SIZE]; /* "nvme4", or on a target its id */
	char subsystem[NQN_BYTES], host[NQN_BYTES];
	struct in6_addr local, peer;
	uint64_t serial; /* rises if it was forgotten and came back, and so counts from 0 again */

	/* As last seen. */
	char interface[IF_NAMESIZE];
	uint32_t network_namespace;
	uint32_t io_queue_count; /* 0 once it is not connected */
	int stalled_cpu;	 /* of the worker that stalled last, or negative */

	uint64_t figures[TCP_FIGURE_COUNT];
	uint64_t lost_pings;
	struct histogram pings;

	struct tcp_queue *queues; /* in order; only with BY_QUEUE, and only those that were used */
	size_t queue_count;
};

enum nic_counter {
	NIC_RECEIVE_DROPS,
	NIC_SEND_DROPS,
	NIC_RECEIVE_ERRORS,
	NIC_PAUSES_RECEIVED,
	NIC_PAUSES_SENT,
	NIC_COUNTER_COUNT,
};

extern const struct tcp_figure_info nic_counters[NIC_COUNTER_COUNT];

/* A port below the interface that some controller uses, or that interface itself. */
struct tcp_nic {
	char name[IF_NAMESIZE];
	char interface[IF_NAMESIZE];
	uint32_t network_namespace;
	uint32_t known; /* a bit for each counter that its driver has */
	uint64_t counters[NIC_COUNTER_COUNT];
};

/* All zeros means that TCP was not polled. */
struct tcp_state {
	bool is_known;
	struct tcp_controller *controllers; /* in the order of tcp_controller_compare() */
	size_t controller_count;
	struct tcp_nic *nics;
	size_t nic_count;
};

#define FOR_EACH_TCP_CONTROLLER(each, state)                        \
	for (struct tcp_controller * (each) = (state)->controllers; \
	     (each) && (each) < (state)->controllers + (state)->controller_count; (each)++)

int tcp_controller_compare(const void *left, const void *right);
/* The initiator's controller of that name, or NULL. */
const struct tcp_controller *tcp_find_initiator(const struct tcp_state *state, const char *name);
bool tcp_nic_serves(const struct tcp_nic *nic, const struct tcp_controller *controller);

/* Retransmissions that the peer did not report as needless. */
uint64_t tcp_lost_segments(const uint64_t figures[TCP_FIGURE_COUNT]);
/* The mean over the polls, of one of the sums. */
double tcp_mean(const uint64_t figures[TCP_FIGURE_COUNT], enum tcp_figure sum);

/*
 * The peer holds an acknowledgement back until it has an answer to send, for up to about this long.
 * So TCP's own round trip includes the time that the peer takes, and is only an upper bound.
 */
#define TCP_DELAYED_ACK_NS 60000000.0
/* A round trip of this many times the shortest may be the queue of a full link. */
#define TCP_GROWN_RTT_FACTOR 4

struct round_trip {
	double least_ns, most_ns; /* the same if the peer answers pings */
	bool is_pinged;
};

/* `ping_ns` is 0 if no ping was answered. */
struct round_trip round_trip_of(double ping_ns, double min_rtt_ns, double rtt_ns);
struct round_trip tcp_round_trip(const struct tcp_controller *controller);

/* Appends the span `from` to the span `into`. */
void tcp_state_merge(struct tcp_state *into, const struct tcp_state *from, bool with_queues);
/* What happened between two cumulative states. `difference` must be empty. */
void tcp_state_subtract(struct tcp_state *difference, const struct tcp_state *later,
			const struct tcp_state *earlier);
void tcp_state_free(struct tcp_state *state);
