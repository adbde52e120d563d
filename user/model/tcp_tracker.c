// SPDX-License-Identifier: MIT
#include "model/tcp_tracker.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "util/clock.h"

#define LEAST_STALL_NS (5 * NS_PER_MS)
/* No TCP stack delays an acknowledgement this long, and no retransmission timer is shorter. */
#define LATE_ACK_NS (100 * NS_PER_MS)
#define LEAST_RECENT_POLLS 3
#define SILENCE_NS NS_PER_S
/* Any link carries a frame with this much, so a wrong MTU is not why it is lost. */
#define SMALL_SEGMENT_BYTES 1200
/* So that a scrape still sees a controller's last counts. */
#define FORGET_NS (120 * NS_PER_S)

void tcp_tracker_begin_poll(struct tcp_tracker *tracker, uint64_t now_ns)
{
	tracker->pause_ns = tracker->poll++ ? now_ns - tracker->now_ns : 0;
	tracker->now_ns = now_ns;
}

static struct tracked_controller *find_or_add(struct tcp_tracker *tracker,
					      const struct tcp_controller *like)
{
	size_t low = 0, high = tracker->controller_count;
	struct tracked_controller *place;

	while (low < high) {
		const size_t middle = (low + high) / 2;
		const int order =
			tcp_controller_compare(like, &tracker->controllers[middle].totals);

		if (!order)
			return &tracker->controllers[middle];
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	tracker->controllers = g_renew(struct tracked_controller, tracker->controllers,
				       tracker->controller_count + 1);
	place = &tracker->controllers[low];
	memmove(place + 1, place, (tracker->controller_count++ - low) * sizeof(*place));
	*place = (struct tracked_controller){ .totals = *like };
	place->totals.serial = ++tracker->serial;
	return place;
}

static struct tracked_controller *controller_of(struct tcp_tracker *tracker, const char *name,
						const struct controller_sample *sample)
{
	struct tcp_controller like = { name ? SIDE_INITIATOR : SIDE_TARGET, .stalled_cpu = -1 };

	if (name)
		WRITE(like.name, "%s", name);
	else
		WRITE(like.name, "%u", sample->id);
	text_escape(like.subsystem, sizeof(like.subsystem), sample->subsystem, ESCAPE_NON_ASCII);
	text_escape(like.host, sizeof(like.host), sample->host, ESCAPE_NON_ASCII);
	memcpy(&like.local, sample->ends.local, sizeof(like.local));
	memcpy(&like.peer, sample->ends.peer, sizeof(like.peer));
	return find_or_add(tracker, &like);
}

static struct tracked_queue *queue_of(struct tracked_controller *controller, uint16_t number)
{
	if (number >= controller->queue_capacity) {
		const size_t added = number + 1 - controller->queue_capacity;

		controller->queues = g_renew(struct tracked_queue, controller->queues, number + 1U);
		memset(controller->queues + controller->queue_capacity, 0,
		       added * sizeof(*controller->queues));
		controller->queue_capacity += added;
	}
	return &controller->queues[number];
}

static uint64_t read_bytes(const struct socket_sample *sample)
{
	return sample->received_bytes - MIN(sample->received_bytes, sample->unread_bytes);
}

static uint64_t written_bytes(const struct socket_sample *sample)
{
	return sample->acknowledged_bytes + sample->unacknowledged_bytes + sample->unsent_bytes;
}

uint64_t tracked_queue_read_bytes(const struct tracked_queue *queue)
{
	return read_bytes(&queue->last);
}

/* The kernel's clock may have ticked just after the event. */
static uint64_t at_least_ns(const struct tcp_tracker *tracker, uint32_t ticks)
{
	return (ticks - (ticks > 0)) * tracker->tick_ns;
}

/* Never 0. */
static uint64_t ago_ns(const struct tcp_tracker *tracker, uint32_t ticks)
{
	return tracker->now_ns - MIN(at_least_ns(tracker, ticks), tracker->now_ns - 1);
}

/* The counts have 32 bits and wrap. */
static void take_changes(const struct tcp_tracker *tracker, const struct socket_sample *last,
			 struct socket_sample *now, uint64_t figures[TCP_FIGURE_COUNT])
{
	/* It is a sum of two fields, and can dip while one is added to the other. */
	if ((int32_t)(now->window_limited_ticks - last->window_limited_ticks) < 0)
		now->window_limited_ticks = last->window_limited_ticks;
	figures[TCP_SENT_BYTES] = now->acknowledged_bytes - last->acknowledged_bytes;
	figures[TCP_RECEIVED_BYTES] = now->received_bytes - last->received_bytes;
	figures[TCP_SENT_SEGMENTS] = now->sent_segments - last->sent_segments;
	figures[TCP_RECEIVED_SEGMENTS] = now->received_segments - last->received_segments;
	figures[TCP_RETRANSMITS] = now->retransmits - last->retransmits;
	figures[TCP_SPURIOUS_RETRANSMITS] = now->spurious_retransmits - last->spurious_retransmits;
	figures[TCP_OUT_OF_ORDER] = now->out_of_order - last->out_of_order;
	figures[TCP_WINDOW_LIMITED_NS] =
		(now->window_limited_ticks - last->window_limited_ticks) * tracker->tick_ns;
	figures[TCP_RTT_NS] = now->rtt_us * NS_PER_US;
	figures[TCP_MIN_RTT_NS] = now->min_rtt_us * NS_PER_US;
	figures[TCP_UNSENT_BYTES] = now->unsent_bytes;
	figures[TCP_UNACKNOWLEDGED_BYTES] = now->unacknowledged_bytes;
	figures[TCP_UNREAD_BYTES] = now->unread_bytes;
}

/* A lower bound of the time for which the worker has had work and done none, or 0. */
static uint64_t measure_stall(const struct tcp_tracker *tracker, struct tracked_queue *queue,
			      const struct socket_sample *now)
{
	/* Only unread data shows since when there has been work. Any other may have just come. */
	const uint32_t waiting_ticks =
		now->unread_bytes ? MIN(now->ticks_since_send, now->ticks_since_data) : 0;
	uint64_t stall_ns;

	if (!(now->flags & SOCKET_NEEDS_WORKER)) {
		queue->stalled_since_ns = 0;
		return 0;
	}
	if (!queue->stalled_since_ns || read_bytes(now) != read_bytes(&queue->last) ||
	    written_bytes(now) != written_bytes(&queue->last))
		queue->stalled_since_ns = ago_ns(tracker, waiting_ticks);
	stall_ns = tracker->now_ns - queue->stalled_since_ns;
	return stall_ns >= LEAST_STALL_NS ? stall_ns : 0;
}

/* A fast retransmission on a short link is over before anyone notices. */
static bool waits_for_loss(const struct tcp_tracker *tracker, const struct socket_sample *now,
			   uint64_t ping_ns)
{
	const uint64_t round_trip_ns = ping_ns ? ping_ns : now->rtt_us * NS_PER_US;
	const uint64_t quiet_ns =
		at_least_ns(tracker, MIN(now->ticks_since_send, now->ticks_since_ack));

	if (now->flags & SOCKET_RECOVERS)
		return quiet_ns >= LEAST_STALL_NS;
	return now->unacknowledged_bytes && quiet_ns >= LATE_ACK_NS + 2 * round_trip_ns;
}

/* A peer that gets nothing from this host repeats its last segments, and those do not count. */
static void note_progress(const struct tcp_tracker *tracker, struct tracked_queue *queue,
			  const struct socket_sample *now)
{
	if (!queue->last.socket || now->acknowledged_bytes != queue->last.acknowledged_bytes ||
	    now->received_bytes != queue->last.received_bytes)
		queue->heard_ns = ago_ns(tracker, MIN(now->ticks_since_ack, now->ticks_since_data));
}

static void judge_poll(const struct tcp_tracker *tracker, const struct tracked_queue *queue,
		       const struct socket_sample *now, uint64_t ping_ns,
		       uint64_t figures[TCP_FIGURE_COUNT])
{
	if (!figures[TCP_SENT_SEGMENTS] && !figures[TCP_RECEIVED_SEGMENTS] && !now->flags &&
	    !now->unacknowledged_bytes && !now->unsent_bytes)
		return;
	figures[TCP_POLLS] = figures[TCP_BUSY_QUEUES_SUM] = 1;
	figures[TCP_BUSY_NS] = tracker->pause_ns;
	figures[TCP_RECOVERING_POLLS] = waits_for_loss(tracker, now, ping_ns);
	figures[TCP_SILENT_POLLS] = figures[TCP_RECOVERING_POLLS] &&
				    queue->heard_ns + SILENCE_NS <= tracker->now_ns &&
				    now->unacknowledged_bytes <= SMALL_SEGMENT_BYTES;
	figures[TCP_STALLED_POLLS] = figures[TCP_STALL_NS] > 0;
	figures[TCP_BLOCKED_POLLS] = figures[TCP_STALL_NS] && (now->flags & SOCKET_SUBMITS);
	figures[TCP_STALLED_NS_SUM] = figures[TCP_STALL_NS];
	figures[TCP_RTT_NS_SUM] = figures[TCP_RTT_NS];
	figures[TCP_UNSENT_BYTES_SUM] = now->unsent_bytes;
	figures[TCP_RECEIVING_QUEUES_SUM] = (now->flags & SOCKET_MID_TRANSFER) != 0;
}

static void note_recent(struct recent_polls *recent, bool was_found)
{
	recent->busy = (uint8_t)(recent->busy << 1 | 1);
	recent->found = (uint8_t)(recent->found << 1 | was_found);
}

bool recent_polls_mostly(struct recent_polls recent)
{
	return __builtin_popcount(recent.found) >= LEAST_RECENT_POLLS &&
	       2 * __builtin_popcount(recent.found) >= __builtin_popcount(recent.busy);
}

bool recent_polls_latest(struct recent_polls recent)
{
	return recent.found & 1;
}

static void add_poll(uint64_t totals[TCP_FIGURE_COUNT], const uint64_t poll[TCP_FIGURE_COUNT])
{
	for (enum tcp_figure figure = 0; figure < TCP_FIGURE_COUNT; figure++)
		totals[figure] = (figure < TCP_FIRST_GAUGE ? totals[figure] : 0) + poll[figure];
}

static void add_to_sums(struct tracked_controller *controller, const struct socket_sample *socket,
			const uint64_t poll[TCP_FIGURE_COUNT])
{
	struct poll_sums *sums = &controller->sums;
	const uint64_t stall_ns = sums->figures[TCP_STALL_NS];
	const uint64_t min_rtt_ns = sums->figures[TCP_MIN_RTT_NS];

	for (enum tcp_figure figure = 0; figure < TCP_FIGURE_COUNT; figure++)
		sums->figures[figure] += poll[figure];
	sums->figures[TCP_STALL_NS] = MAX(stall_ns, poll[TCP_STALL_NS]);
	if (min_rtt_ns && poll[TCP_MIN_RTT_NS])
		sums->figures[TCP_MIN_RTT_NS] = MIN(min_rtt_ns, poll[TCP_MIN_RTT_NS]);
	if (poll[TCP_STALL_NS] > stall_ns) {
		controller->totals.stalled_cpu = socket->cpu;
		sums->is_blocked = poll[TCP_BLOCKED_POLLS];
	}
	if (!socket->queue)
		return;
	sums->io_queues++;
	/* An idle socket keeps its minimum for ever. */
	if (poll[TCP_POLLS] &&
	    (!sums->busy_min_rtt_ns || poll[TCP_MIN_RTT_NS] < sums->busy_min_rtt_ns))
		sums->busy_min_rtt_ns = poll[TCP_MIN_RTT_NS];
	sums->queues_short_of_bandwidth += poll[TCP_RECEIVING_QUEUES_SUM] ||
					   (poll[TCP_UNSENT_BYTES] && !poll[TCP_WINDOW_LIMITED_NS]);
	sums->idle_rtt_ns_sum += poll[TCP_RTT_NS];
}

static void add_socket(const struct tcp_tracker *tracker, struct tracked_controller *controller,
		       struct socket_sample now, uint64_t ping_ns)
{
	struct tracked_queue *queue = queue_of(controller, now.queue);
	uint64_t poll[TCP_FIGURE_COUNT] = { 0 };

	if (queue->last.socket != now.socket || queue->last.initiator_port != now.initiator_port ||
	    queue->last.received_bytes > now.received_bytes ||
	    queue->last.acknowledged_bytes > now.acknowledged_bytes) {
		queue->last = (struct socket_sample){ 0 };
		queue->stalled_since_ns = 0;
	}
	take_changes(tracker, &queue->last, &now, poll);
	note_progress(tracker, queue, &now);
	/* The admin queue has only keep-alives, which are no I/O. */
	if (now.queue) {
		poll[TCP_STALL_NS] = measure_stall(tracker, queue, &now);
		judge_poll(tracker, queue, &now, ping_ns, poll);
	}
	if (poll[TCP_POLLS]) {
		note_recent(&queue->stalls, poll[TCP_STALLED_POLLS]);
		note_recent(&queue->recoveries, poll[TCP_RECOVERING_POLLS]);
	}
	controller->sums.heard_ns = MAX(controller->sums.heard_ns, queue->heard_ns);
	add_to_sums(controller, &now, poll);
	add_poll(queue->totals.figures, poll);
	queue->totals.number = now.queue;
	queue->totals.initiator_port = now.initiator_port;
	queue->totals.cpu = now.cpu;
	queue->last = now;
	queue->poll = tracker->poll;
}

void tcp_tracker_add(struct tcp_tracker *tracker, const char *name,
		     const struct controller_sample *sample)
{
	struct tracked_controller *controller;
	uint64_t ping_ns;

	if (!sample->socket_count)
		return;
	controller = controller_of(tracker, name, sample);
	controller->poll = tracker->poll;
	controller->seen_ns = tracker->now_ns;
	controller->id = sample->id;
	controller->bound_interface_index = sample->bound_interface_index;
	controller->totals.network_namespace = sample->network_namespace;
	if (sample->interface_index) {
		controller->interface_index = sample->interface_index;
		text_escape(controller->totals.interface, sizeof(controller->totals.interface),
			    sample->interface, ESCAPE_NON_ASCII);
	}
	ping_ns = tracked_controller_ping_ns(controller);
	for (uint32_t i = 0; i < sample->socket_count && i < SOCKETS_PER_READ; i++)
		add_socket(tracker, controller, sample->sockets[i], ping_ns);
}

/* A peer that has died answers no ping either. */
static bool is_silent_but_pinged(const struct tcp_tracker *tracker,
				 const struct tracked_controller *controller)
{
	return controller->sums.heard_ns + SILENCE_NS <= tracker->now_ns &&
	       controller->sums.heard_ns + SILENCE_NS / 2 <= controller->pinged_ns;
}

static void end_poll(const struct tcp_tracker *tracker, struct tracked_controller *controller)
{
	struct poll_sums *sums = &controller->sums;
	uint64_t *poll = sums->figures;
	const uint64_t busy_queues = poll[TCP_BUSY_QUEUES_SUM];

	poll[TCP_POLLS] = busy_queues > 0;
	poll[TCP_BUSY_NS] = busy_queues ? tracker->pause_ns : 0;
	poll[TCP_RECOVERING_POLLS] = poll[TCP_RECOVERING_POLLS] > 0;
	poll[TCP_SILENT_POLLS] =
		poll[TCP_SILENT_POLLS] && is_silent_but_pinged(tracker, controller);
	poll[TCP_STALLED_POLLS] = poll[TCP_STALL_NS] > 0;
	poll[TCP_BLOCKED_POLLS] = controller->is_blocked = sums->is_blocked;
	poll[TCP_STALLED_NS_SUM] = poll[TCP_STALL_NS];
	poll[TCP_RTT_NS_SUM] /= MAX(busy_queues, 1);
	poll[TCP_RTT_NS] = busy_queues ? poll[TCP_RTT_NS_SUM]
				       : sums->idle_rtt_ns_sum / MAX(sums->io_queues, 1);
	/* The first poll has the counts of the sockets' whole life. */
	if (poll[TCP_OUT_OF_ORDER] && tracker->poll > 1)
		controller->out_of_order_ns = tracker->now_ns;
	if (busy_queues) {
		controller->busy_ns = tracker->now_ns;
		poll[TCP_MIN_RTT_NS] = sums->busy_min_rtt_ns;
		note_recent(&controller->bandwidth_waits,
			    2ULL * sums->queues_short_of_bandwidth >= busy_queues);
	}
	add_poll(controller->totals.figures, poll);
	controller->totals.io_queue_count = sums->io_queues;
	*sums = (struct poll_sums){ 0 };
}

void tcp_tracker_end_poll(struct tcp_tracker *tracker)
{
	size_t kept = 0;

	FOR_EACH_TRACKED(controller, tracker) {
		if (tracker->now_ns - controller->seen_ns >= FORGET_NS) {
			g_free(controller->queues);
			continue;
		}
		end_poll(tracker, controller);
		if (controller != &tracker->controllers[kept])
			tracker->controllers[kept] = *controller;
		kept++;
	}
	tracker->controller_count = kept;
}

void tracked_controller_add_ping(struct tracked_controller *controller, uint64_t round_trip_ns)
{
	struct histogram *pings = &controller->totals.pings;

	if (!round_trip_ns) {
		controller->totals.lost_pings++;
		return;
	}
	pings->buckets[bucket_of_ns(round_trip_ns)]++;
	pings->sum_ns += round_trip_ns;
	controller->pinged_ns = controller->seen_ns;
	controller->recent_pings_ns[controller->ping_count++ % RECENT_PINGS] = round_trip_ns;
}

static int compare_times(const void *left, const void *right)
{
	const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

uint64_t tracked_controller_ping_ns(const struct tracked_controller *controller)
{
	const size_t count = MIN(controller->ping_count, RECENT_PINGS);
	uint64_t sorted[RECENT_PINGS];

	memcpy(sorted, controller->recent_pings_ns, sizeof(sorted));
	qsort(sorted, count, sizeof(*sorted), compare_times);
	return count ? sorted[(count - 1) / 2] : 0;
}

uint64_t tracked_controller_last_ping_ns(const struct tracked_controller *controller)
{
	return controller
		->recent_pings_ns[(controller->ping_count + RECENT_PINGS - 1) % RECENT_PINGS];
}

const struct tracked_controller *tcp_tracker_find_initiator(const struct tcp_tracker *tracker,
							    const char *name)
{
	const struct tracked_controller *found = NULL;

	FOR_EACH_TRACKED(each, tracker)
		if (each->totals.side == SIDE_INITIATOR && !strcmp(each->totals.name, name) &&
		    (!found || each->poll > found->poll))
			found = each;
	return found;
}

static void copy_queues(const struct tcp_tracker *tracker, const struct tracked_controller *from,
			struct tcp_controller *to)
{
	to->queues = g_new(struct tcp_queue, from->queue_capacity);
	for (size_t i = 0; i < from->queue_capacity; i++) {
		struct tcp_queue queue = from->queues[i].totals;

		if (from->queues[i].poll != tracker->poll)
			memset(queue.figures + TCP_FIRST_GAUGE, 0,
			       (TCP_FIGURE_COUNT - TCP_FIRST_GAUGE) * sizeof(*queue.figures));
		if (from->queues[i].poll)
			to->queues[to->queue_count++] = queue;
	}
}

void tcp_tracker_read(const struct tcp_tracker *tracker, bool with_queues, struct tcp_state *state)
{
	state->is_known = true;
	state->controllers = g_new(struct tcp_controller, tracker->controller_count);
	FOR_EACH_TRACKED(each, tracker) {
		struct tcp_controller *copy = &state->controllers[state->controller_count++];

		*copy = each->totals;
		if (with_queues)
			copy_queues(tracker, each, copy);
	}
}

void tcp_tracker_free(struct tcp_tracker *tracker)
{
	FOR_EACH_TRACKED(each, tracker)
		g_free(each->queues);
	g_free(tracker->controllers);
	*tracker = (struct tcp_tracker){ 0 };
}
