// SPDX-License-Identifier: MIT
/* docs/network.md explains these thresholds. */
#include "checks/fabric_end.h"

#include <math.h>
#include <string.h>

#define LEAST_POLLS 3
#define STALLED_SHARE 0.25
#define BLOCKED_SHARE 0.67
#define RECOVERING_SHARE 0.1
#define LEAST_SEGMENTS 10
#define LOST_SHARE 0.01
/* Two retransmissions in a row, which random loss seldom needs. */
#define TWO_TIMEOUTS_NS (600.0 * NS_PER_MS)
#define WINDOW_LIMITED_SHARE 0.25

/* The limits of a drive that is slow, and of one that is saturated. */
#define SLOW_EACH_NS (10.0 * NS_PER_MS)
#define SLOW_NS (20.0 * NS_PER_MS)
/* Of its active time: less waiting than this is a few outliers. */
#define LEAST_WAITING_SHARE 0.2

#define DOMINANT_SHARE 0.75
/* A round trip within one data centre is shorter, whatever its share. */
#define LONG_ROUND_TRIP_NS (0.5 * NS_PER_MS)
/* Less of its own data than this makes no queue in the network. */
#define QUEUED_BYTES 65536
/* By default, Linux's target asks for the data of any larger write. */
#define INLINE_BYTES 16384

double fabric_end_share(const struct fabric_end *end, enum tcp_figure polls)
{
	return tcp_mean(end->controller->figures, polls);
}

double fabric_end_receiving_share(const struct fabric_end *end)
{
	const uint64_t *figures = end->controller->figures;

	return ratio((double)figures[TCP_RECEIVING_QUEUES_SUM],
		     (double)figures[TCP_BUSY_QUEUES_SUM]);
}

static bool has_polls(const struct fabric_end *end, enum tcp_figure polls, double share)
{
	return end->controller->figures[polls] >= LEAST_POLLS &&
	       fabric_end_share(end, polls) >= share;
}

static bool is_stalled(const struct fabric_end *end)
{
	const uint64_t *figures = end->controller->figures;

	return has_polls(end, TCP_STALLED_POLLS, STALLED_SHARE) &&
	       ratio((double)figures[TCP_STALLED_NS_SUM], (double)figures[TCP_STALLED_POLLS]) >=
		       SLOW_NS;
}

bool fabric_end_is_blocked(const struct fabric_end *end)
{
	const uint64_t *figures = end->controller->figures;

	return is_stalled(end) && (double)figures[TCP_BLOCKED_POLLS] >=
					  BLOCKED_SHARE * (double)figures[TCP_STALLED_POLLS];
}

static bool has_share(uint64_t segments, uint64_t of, double share)
{
	return segments >= LEAST_SEGMENTS && (double)segments >= share * (double)of;
}

static bool has_loss(const struct fabric_end *end)
{
	const uint64_t *figures = end->controller->figures;

	return has_polls(end, TCP_RECOVERING_POLLS, RECOVERING_SHARE) ||
	       has_share(tcp_lost_segments(figures), figures[TCP_SENT_SEGMENTS], LOST_SHARE) ||
	       has_share(figures[TCP_OUT_OF_ORDER], figures[TCP_RECEIVED_SEGMENTS], LOST_SHARE);
}

/* A worker that loses its CPU while it holds the socket also keeps TCP from acknowledging. */
static bool is_peers_tcp_held_up(const struct fabric_end *end)
{
	const struct tcp_controller *controller = end->controller;
	const uint64_t *figures = controller->figures;

	return end->own_ns >= TWO_TIMEOUTS_NS && controller->side == SIDE_INITIATOR &&
	       histogram_count(&controller->pings) >= TCP_LEAST_PINGS && !controller->lost_pings &&
	       !figures[TCP_OUT_OF_ORDER] &&
	       3 * figures[TCP_SPURIOUS_RETRANSMITS] > figures[TCP_RETRANSMITS];
}

/* The frames that this node's filter drops are no loss of the network's. They have their own rule.
 */
static bool is_dropped_here(const struct rule_context *context, const struct fabric_end *end)
{
	const struct filter_activity *filter = &context->window->activity.filter;
	const struct tcp_controller *controller = end->controller;
	const struct in6_addr *initiator =
		controller->side == SIDE_TARGET ? &controller->peer : &controller->local;

	for (size_t i = 0; i < filter->peer_count && filter->enforces; i++)
		if (!address_compare(&filter->peers[i].address, initiator))
			return true;
	return false;
}

static bool is_filtered(const struct fabric_end *end)
{
	const struct tcp_controller *controller = end->controller;

	return controller->figures[TCP_SILENT_POLLS] >= LEAST_POLLS && !controller->lost_pings &&
	       2 * controller->figures[TCP_SILENT_POLLS] >=
		       controller->figures[TCP_RECOVERING_POLLS];
}

/* The time in which it did I/O, but so much of the span that one request is no steady load. */
static double active_ns(const struct rule_context *context, const struct tcp_controller *controller)
{
	const uint64_t span_ns = context->snapshot->span_ns;

	return (double)CLAMP(controller->figures[TCP_BUSY_NS], span_ns / 2, span_ns);
}

static bool is_slow(const struct rule_context *context, const struct fabric_end *end, double ns)
{
	const double waiting_ns =
		(double)end->done.sum_ns + (ns - end->own_ns) * (double)histogram_count(&end->done);

	if (end->drive && end->drive->disk->rotational)
		return false;
	return ns >= fmin(SLOW_NS, SLOW_EACH_NS * fmax(1, end->depth)) &&
	       waiting_ns >= LEAST_WAITING_SHARE * active_ns(context, end->controller);
}

static bool can_judge_bandwidth(const struct fabric_end *end)
{
	return end->latency_ns >= SLOW_NS && end->controller->figures[TCP_POLLS] >= LEAST_POLLS;
}

/* A long round trip alone keeps some data waiting for the congestion window. */
static bool lacks_bandwidth(const struct fabric_end *end)
{
	const double round_trip_ns = end->round_trip.least_ns;
	const double rest_ns = fmax(end->latency_ns - round_trip_ns, round_trip_ns / 2);

	return can_judge_bandwidth(end) && (end->unsent_ns >= MAJOR_SHARE * rest_ns ||
					    fabric_end_receiving_share(end) >= MAJOR_SHARE);
}

/*
 * On a full link, a large write's own data is sent after the queue that the pings measure, and no
 * socket shows that time. Its size over the rate is only an upper bound, so one round trip is the
 * most that counts.
 */
static double write_data_ns(const struct fabric_end *end)
{
	const double large_write_share = end->round_trips - 1;
	const double ns = ratio(mean_bytes(&end->done), end->bytes_per_s) * NS_PER_S;

	return can_judge_bandwidth(end) ? large_write_share * fmin(ns, end->round_trip.least_ns)
					: 0;
}

double fabric_end_bytes_in_network(const struct fabric_end *end)
{
	return end->bytes_per_s * (end->round_trip.least_ns + write_data_ns(end)) / NS_PER_S;
}

static bool may_queue_in_network(const struct fabric_end *end)
{
	return end->round_trip.least_ns >=
		       TCP_GROWN_RTT_FACTOR * (double)end->controller->figures[TCP_MIN_RTT_NS] &&
	       fabric_end_bytes_in_network(end) >= QUEUED_BYTES;
}

/* The round trips of one I/O, and on a link that seems full, the time to send a write's data. */
static double network_ns(const struct fabric_end *end, double round_trip_ns)
{
	return round_trip_ns * end->round_trips +
	       (may_queue_in_network(end) ? write_data_ns(end) : 0);
}

/* A round trip that a busy fabric's own queues make is sometimes short. Distance never is. */
static bool is_steady(const struct fabric_end *end)
{
	const struct histogram *pings = &end->controller->pings;

	return !end->round_trip.is_pinged ||
	       percentile_ns(pings, 10) >= DOMINANT_SHARE * end->round_trip.least_ns;
}

static enum fabric_trouble judge_round_trip(const struct rule_context *context,
					    const struct fabric_end *end)
{
	const double share = ratio(network_ns(end, end->round_trip.least_ns), end->latency_ns);

	if (share < MAJOR_SHARE)
		return TROUBLE_NONE;
	if (is_slow(context, end, end->latency_ns) &&
	    (end->latency_ns >= SLOW_NS || is_steady(end)))
		return may_queue_in_network(end) ? TROUBLE_NETWORK_QUEUE : TROUBLE_ROUND_TRIP;
	if (histogram_count(&end->done) < MIN_SAMPLES ||
	    end->round_trip.least_ns < LONG_ROUND_TRIP_NS)
		return TROUBLE_NONE;
	return share >= DOMINANT_SHARE && is_steady(end) ? TROUBLE_ROUND_TRIP
							 : TROUBLE_ROUND_TRIP_NOTE;
}

static bool is_slower_than_peers(const struct rule_context *context, const struct fabric_end *end)
{
	return end->drive && findings_find_about(&context->diagnosis->findings, "slow-drive",
						 end->drive->disk->device);
}

/* The stage `target` includes the wait for a write's data, and is shared by a host's paths. */
static bool waits_for_backing_device(const struct rule_context *context,
				     const struct fabric_end *end)
{
	if (!end->served || !is_slow(context, end, end->own_ns))
		return false;
	FOR_EACH_PROFILE(backing, context) {
		struct histogram done;

		if (backing->diskseq != end->served->key.diskseq)
			continue;
		if (backing->disk->rotational)
			return false;
		done = rows_sum(backing->rows, DATA_OPS);
		return end->round_trips < 1 + MAJOR_SHARE ||
		       time_weighted_median_ns(&done) >= MAJOR_SHARE * end->own_ns;
	}
	return true;
}

/* On an initiator. The round trip and the transfer may each be under half, and together over it. */
static enum fabric_trouble divide_latency(const struct fabric_end *end)
{
	const double round_trips_ns = network_ns(end, end->round_trip.most_ns);
	const double transfer_ns =
		can_judge_bandwidth(end)
			? fmax(end->unsent_ns, fabric_end_receiving_share(end) * end->own_ns)
			: 0;

	if (round_trips_ns + transfer_ns <= MAJOR_SHARE * end->own_ns)
		return TROUBLE_TARGET;
	if (!end->round_trip.is_pinged)
		return TROUBLE_UNDIVIDED;
	if (transfer_ns > round_trips_ns)
		return TROUBLE_BANDWIDTH;
	return transfer_ns > 0 && may_queue_in_network(end) ? TROUBLE_NETWORK_QUEUE
							    : TROUBLE_ROUND_TRIP;
}

static enum fabric_trouble judge_target(const struct rule_context *context,
					const struct fabric_end *end)
{
	if (end->controller->side == SIDE_TARGET)
		return fabric_end_is_blocked(end) || waits_for_backing_device(context, end)
			       ? TROUBLE_TARGET
			       : TROUBLE_NONE;
	if (end->stuck_ns >= NS_PER_S && !end->controller->figures[TCP_UNACKNOWLEDGED_BYTES])
		return TROUBLE_TARGET;
	if (!is_slow(context, end, end->own_ns) && !is_slower_than_peers(context, end))
		return TROUBLE_NONE;
	return divide_latency(end);
}

/* The share of the span in which the peer's window held a busy queue back. */
static double window_share(const struct rule_context *context, const struct fabric_end *end)
{
	const uint64_t *figures = end->controller->figures;

	return ratio((double)figures[TCP_WINDOW_LIMITED_NS],
		     (double)context->snapshot->span_ns *
			     fmax(1, tcp_mean(figures, TCP_BUSY_QUEUES_SUM)));
}

static enum fabric_trouble judge(const struct rule_context *context, const struct fabric_end *end)
{
	enum fabric_trouble trouble, in_target;

	if (is_dropped_here(context, end))
		return TROUBLE_NONE;
	if (is_filtered(end))
		return TROUBLE_FILTERED;
	if (is_stalled(end) && !fabric_end_is_blocked(end))
		return TROUBLE_OWN_WORKER;
	if (has_loss(end))
		return is_peers_tcp_held_up(end) ? TROUBLE_PEER_WORKER : TROUBLE_LOSS;
	/* A long round trip fills the window too. */
	if (window_share(context, end) >= WINDOW_LIMITED_SHARE &&
	    fmax(end->latency_ns, end->stuck_ns) >= SLOW_NS &&
	    end->round_trip.least_ns < SLOW_NS / 10)
		return TROUBLE_PEER_WORKER;
	if (lacks_bandwidth(end))
		return TROUBLE_BANDWIDTH;
	trouble = judge_round_trip(context, end);
	if (trouble == TROUBLE_NETWORK_QUEUE || trouble == TROUBLE_ROUND_TRIP)
		return trouble;
	in_target = judge_target(context, end);
	return in_target ? in_target : trouble;
}

static void add_rows(struct fabric_end *end, const struct row *row, double *large_write_ns)
{
	if (row->key.op != ANY_OP && !row_has_op(row, DATA_OPS))
		return;
	histogram_merge(&end->done, &row->histogram);
	if (row->key.op == OP_WRITE && mean_bytes(&row->histogram) > INLINE_BYTES)
		*large_write_ns += (double)row->histogram.sum_ns;
}

/* Returns the time in writes that need a second round trip. */
static double take_namespaces(struct rule_context *context, struct fabric_end *end)
{
	double large_write_ns = 0;

	FOR_EACH_PROFILE(drive, context) {
		const struct inflight inflight = rule_context_inflight(context, drive);

		if (!disk_is_tcp(drive->disk) ||
		    tcp_find_initiator(&context->snapshot->tcp, drive->disk->controller) !=
			    end->controller)
			continue;
		for (size_t i = 0; i < drive->rows.count; i++)
			add_rows(end, drive->rows.items[i], &large_write_ns);
		if (inflight.queue != NO_PATH_QUEUE)
			end->stuck_ns = fmax(end->stuck_ns, (double)inflight_stuck_ns(&inflight));
		if (!end->drive || drive->depth > end->drive->depth)
			end->drive = drive;
	}
	return large_write_ns;
}

/* Likewise. A host's paths to one subsystem share these rows. */
static double take_commands(const struct rule_context *context, struct fabric_end *end)
{
	const struct rows rows = rows_of_stage(context->snapshot, STAGE_TARGET);
	double large_write_ns = 0;

	for (size_t i = 0; i < rows.count; i++) {
		const struct row *row = rows.items[i];

		if ((row->key.subsystem[0] &&
		     strcmp(row->key.subsystem, end->controller->subsystem) != 0) ||
		    ((context->measured & BY_INITIATOR) &&
		     strcmp(row->key.owner, end->controller->host) != 0))
			continue;
		add_rows(end, row, &large_write_ns);
		if (!end->served || row->histogram.sum_ns > end->served->histogram.sum_ns)
			end->served = row;
	}
	return large_write_ns;
}

static struct fabric_end measure(struct rule_context *context,
				 const struct tcp_controller *controller)
{
	const uint64_t *figures = controller->figures;
	const double busy_ns = (double)figures[TCP_BUSY_NS];
	struct fabric_end end = { controller, .round_trip = tcp_round_trip(controller) };
	const double large_write_ns = controller->side == SIDE_TARGET
					      ? take_commands(context, &end)
					      : take_namespaces(context, &end);

	end.own_ns = end.latency_ns = time_weighted_median_ns(&end.done);
	end.depth = ratio((double)end.done.sum_ns, active_ns(context, controller)) *
		    fmax(1, mean_bytes(&end.done) / BYTES_PER_REQUEST);
	end.round_trips = 1 + ratio(large_write_ns, (double)end.done.sum_ns);
	end.bytes_per_s = ratio((double)MAX(figures[TCP_SENT_BYTES], figures[TCP_RECEIVED_BYTES]),
				busy_ns / NS_PER_S);
	/* By Little's law. */
	end.unsent_ns = ratio(tcp_mean(figures, TCP_UNSENT_BYTES_SUM) * busy_ns,
			      (double)figures[TCP_SENT_BYTES]);
	if (controller->side == SIDE_TARGET && end.served)
		end.latency_ns += end.round_trip.least_ns + end.unsent_ns;
	return end;
}

/* Where both ends are on this node, the target's own view says more. */
static void pass_on_starvation(GArray *ends)
{
	struct fabric_end *all = (struct fabric_end *)ends->data;

	for (const struct fabric_end *target = all; target < all + ends->len; target++) {
		const struct tcp_controller *own = target->controller;

		if (own->side != SIDE_TARGET || target->trouble != TROUBLE_OWN_WORKER)
			continue;
		for (struct fabric_end *end = all; end < all + ends->len; end++)
			if (end->drive && end->trouble >= TROUBLE_TARGET &&
			    !address_compare(&end->controller->local, &own->peer) &&
			    !address_compare(&end->controller->peer, &own->local))
				end->trouble = TROUBLE_PEER_WORKER;
	}
}

static int compare_latencies(const void *left, const void *right)
{
	const struct fabric_end *a = left, *b = right;

	if (a->controller->side != b->controller->side)
		return (int)b->controller->side - (int)a->controller->side;
	return (a->latency_ns < b->latency_ns) - (a->latency_ns > b->latency_ns);
}

GArray *fabric_ends_of(struct rule_context *context)
{
	GArray *ends = g_array_new(false, false, sizeof(struct fabric_end));

	FOR_EACH_TCP_CONTROLLER(controller, &context->snapshot->tcp) {
		struct fabric_end end = measure(context, controller);

		if ((controller->side == SIDE_INITIATOR && !end.drive) ||
		    (!controller->figures[TCP_POLLS] && end.stuck_ns <= 0))
			continue;
		end.trouble = judge(context, &end);
		g_array_append_val(ends, end);
	}
	if (ends->len)
		pass_on_starvation(ends);
	g_array_sort(ends, compare_latencies);
	return ends;
}
