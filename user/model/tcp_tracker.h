/* SPDX-License-Identifier: MIT */
/* Adds polls of the sockets up to a cumulative tcp_state. It reads nothing but its arguments. */
#pragma once

#include "model/tcp.h"

#define RECENT_PINGS 5

/* A bit for each of the last polls that found I/O going on, the latest lowest. */
struct recent_polls {
	uint8_t busy, found;
};

/* Whether half or more of them found it. */
bool recent_polls_mostly(struct recent_polls recent);
/* Whether the latest of them found it. */
bool recent_polls_latest(struct recent_polls recent);

struct tracked_queue {
	struct tcp_queue totals;
	struct socket_sample last;
	uint64_t poll;		   /* that last saw it; 0 if none has */
	uint64_t stalled_since_ns; /* 0 unless its worker had work at that poll */
	uint64_t heard_ns;	   /* when the peer last sent or acknowledged something new */
	struct recent_polls stalls, recoveries;
};

/* What one poll found of all of a controller's queues. */
struct poll_sums {
	uint64_t figures[TCP_FIGURE_COUNT];
	uint64_t idle_rtt_ns_sum, busy_min_rtt_ns;
	uint64_t heard_ns; /* the latest of the queues' */
	uint32_t io_queues, queues_short_of_bandwidth;
	bool is_blocked;
};

struct tracked_controller {
	struct tcp_controller totals; /* without its queues */
	struct tracked_queue *queues; /* by number */
	size_t queue_capacity;
	uint32_t id, interface_index, bound_interface_index;
	uint64_t poll, seen_ns, busy_ns; /* the last that saw it, and saw I/O */
	uint64_t out_of_order_ns;	 /* the last poll that found such data, or 0 */
	struct poll_sums sums;

	struct recent_polls bandwidth_waits;
	bool is_blocked; /* its stalled worker is in the backing device */
	uint64_t recent_pings_ns[RECENT_PINGS], ping_count;
	uint64_t pinged_ns; /* the poll before the latest reply */
};

/* Set `tick_ns`, and zero the rest. */
struct tcp_tracker {
	uint64_t tick_ns;
	struct tracked_controller *controllers; /* in order; a poll can move them */
	size_t controller_count;
	uint64_t poll, now_ns, serial;
	uint64_t pause_ns; /* since the poll before */
};

#define FOR_EACH_TRACKED(each, tracker)                                   \
	for (struct tracked_controller * (each) = (tracker)->controllers; \
	     (each) && (each) < (tracker)->controllers + (tracker)->controller_count; (each)++)

/* A poll is one call of this, one of the next for each sample, and one of the last. */
void tcp_tracker_begin_poll(struct tcp_tracker *tracker, uint64_t now_ns);
/* `name` is the initiator's name for the controller, or NULL on a target. */
void tcp_tracker_add(struct tcp_tracker *tracker, const char *name,
		     const struct controller_sample *sample);
void tcp_tracker_end_poll(struct tcp_tracker *tracker);

/* 0 is a ping that got no reply. */
void tracked_controller_add_ping(struct tracked_controller *controller, uint64_t round_trip_ns);
/* The median of its latest replies, or 0. */
uint64_t tracked_controller_ping_ns(const struct tracked_controller *controller);
/* 0 if it has had none. */
uint64_t tracked_controller_last_ping_ns(const struct tracked_controller *controller);
/* The initiator's controller of that name that was seen last, or NULL. */
const struct tracked_controller *tcp_tracker_find_initiator(const struct tcp_tracker *tracker,
							    const char *name);
uint64_t tracked_queue_read_bytes(const struct tracked_queue *queue);

/* Fills in the controllers of an empty state. */
void tcp_tracker_read(const struct tcp_tracker *tracker, bool with_queues, struct tcp_state *state);
void tcp_tracker_free(struct tcp_tracker *tracker);
