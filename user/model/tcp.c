// SPDX-License-Identifier: MIT
#include "model/tcp.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The two are not measured at the same moments. */
#define PING_TOLERANCE 1.5

int tcp_controller_compare(const void *left, const void *right)
{
	const struct tcp_controller *a = left, *b = right;
	int order = (int)a->side - (int)b->side;

	if (!order && a->side == SIDE_INITIATOR)
		order = strverscmp(a->name, b->name);
	if (!order)
		order = address_compare(&a->peer, &b->peer);
	if (!order)
		order = address_compare(&a->local, &b->local);
	if (!order)
		order = strcmp(a->host, b->host);
	if (!order)
		order = strcmp(a->subsystem, b->subsystem);
	return order ? order : strverscmp(a->name, b->name);
}

const struct tcp_controller *tcp_find_initiator(const struct tcp_state *state, const char *name)
{
	const struct tcp_controller *found = NULL;

	/* The name may have been another's during the span. */
	FOR_EACH_TCP_CONTROLLER(each, state)
		if (each->side == SIDE_INITIATOR && !strcmp(each->name, name) &&
		    (!found || each->io_queue_count))
			found = each;
	return found;
}

bool tcp_nic_serves(const struct tcp_nic *nic, const struct tcp_controller *controller)
{
	return nic->network_namespace == controller->network_namespace &&
	       !strcmp(nic->interface, controller->interface);
}

uint64_t tcp_lost_segments(const uint64_t figures[TCP_FIGURE_COUNT])
{
	return figures[TCP_RETRANSMITS] -
	       MIN(figures[TCP_RETRANSMITS], figures[TCP_SPURIOUS_RETRANSMITS]);
}

double tcp_mean(const uint64_t figures[TCP_FIGURE_COUNT], enum tcp_figure sum)
{
	return figures[TCP_POLLS] ? (double)figures[sum] / (double)figures[TCP_POLLS] : 0;
}

/* A ping can take another route or queue than the connection, so it counts only within TCP's
 * bounds. */
struct round_trip round_trip_of(double ping_ns, double min_rtt_ns, double rtt_ns)
{
	const double most_ns = fmax(rtt_ns, min_rtt_ns);
	const double ns = fmax(min_rtt_ns, fmin(ping_ns, most_ns));

	if (ping_ns > 0 && ping_ns <= PING_TOLERANCE * most_ns)
		return (struct round_trip){ ns, ns, true };
	return (struct round_trip){ fmax(min_rtt_ns, rtt_ns - TCP_DELAYED_ACK_NS), most_ns, false };
}

struct round_trip tcp_round_trip(const struct tcp_controller *controller)
{
	const uint64_t *figures = controller->figures;

	return round_trip_of(histogram_count(&controller->pings) >= TCP_LEAST_PINGS
				     ? (double)histogram_quantile_ns(&controller->pings, 1, 2)
				     : 0,
			     (double)figures[TCP_MIN_RTT_NS],
			     figures[TCP_POLLS] ? tcp_mean(figures, TCP_RTT_NS_SUM)
						: (double)figures[TCP_RTT_NS]);
}

static struct tcp_controller *find_controller(const struct tcp_state *state, size_t count,
					      const struct tcp_controller *like)
{
	return count ? bsearch(like, state->controllers, count, sizeof(*like),
			       tcp_controller_compare)
		     : NULL;
}

static int compare_queues(const void *left, const void *right)
{
	const struct tcp_queue *a = left, *b = right;

	return (a->number > b->number) - (a->number < b->number);
}

static struct tcp_queue *find_queue(const struct tcp_controller *controller, size_t count,
				    const struct tcp_queue *like)
{
	return count ? bsearch(like, controller->queues, count, sizeof(*like), compare_queues)
		     : NULL;
}

static struct tcp_nic *find_nic(const struct tcp_state *state, const struct tcp_nic *like)
{
	for (size_t i = 0; i < state->nic_count; i++)
		if (state->nics[i].network_namespace == like->network_namespace &&
		    !strcmp(state->nics[i].name, like->name) &&
		    !strcmp(state->nics[i].interface, like->interface))
			return &state->nics[i];
	return NULL;
}

static void add_counts(uint64_t *into, const uint64_t *from, size_t count)
{
	for (size_t i = 0; i < count; i++)
		into[i] += from[i];
}

/* A NIC's driver can start again from 0. */
static void subtract_counts(uint64_t *from, const uint64_t *earlier, size_t count)
{
	for (size_t i = 0; i < count; i++)
		from[i] -= earlier[i] <= from[i] ? earlier[i] : 0;
}

static void merge_queues(struct tcp_controller *into, const struct tcp_controller *from)
{
	const size_t sorted = into->queue_count;

	into->queues = g_renew(struct tcp_queue, into->queues, sorted + from->queue_count);
	for (size_t i = 0; i < from->queue_count; i++) {
		struct tcp_queue later = from->queues[i], *kept = find_queue(into, sorted, &later);

		if (kept)
			add_counts(later.figures, kept->figures, TCP_FIRST_GAUGE);
		*(kept ? kept : &into->queues[into->queue_count++]) = later;
	}
	if (sorted && into->queue_count > sorted)
		qsort(into->queues, into->queue_count, sizeof(*into->queues), compare_queues);
}

static void merge_controller(struct tcp_controller *into, const struct tcp_controller *from,
			     bool with_queues)
{
	const struct tcp_controller earlier = *into;

	*into = *from;
	add_counts(into->figures, earlier.figures, TCP_FIRST_GAUGE);
	into->lost_pings += earlier.lost_pings;
	histogram_merge(&into->pings, &earlier.pings);
	if (earlier.figures[TCP_STALLED_POLLS] && !from->figures[TCP_STALLED_POLLS])
		into->stalled_cpu = earlier.stalled_cpu;
	into->queues = earlier.queues;
	into->queue_count = earlier.queue_count;
	if (with_queues)
		merge_queues(into, from);
}

static void merge_nic(struct tcp_state *into, struct tcp_nic later)
{
	struct tcp_nic *kept = find_nic(into, &later);

	if (kept) {
		add_counts(later.counters, kept->counters, NIC_COUNTER_COUNT);
		*kept = later;
		return;
	}
	into->nics = g_renew(struct tcp_nic, into->nics, into->nic_count + 1);
	into->nics[into->nic_count++] = later;
}

void tcp_state_merge(struct tcp_state *into, const struct tcp_state *from, bool with_queues)
{
	const size_t sorted = into->controller_count;
	size_t added = 0;

	if (!from->is_known)
		return;
	into->is_known = true;
	FOR_EACH_TCP_CONTROLLER(each, into)
		each->io_queue_count = 0;
	FOR_EACH_TCP_CONTROLLER(later, from)
		added += !find_controller(into, sorted, later);
	into->controllers = g_renew(struct tcp_controller, into->controllers, sorted + added);
	FOR_EACH_TCP_CONTROLLER(later, from) {
		struct tcp_controller *kept = find_controller(into, sorted, later);

		if (!kept) {
			kept = &into->controllers[into->controller_count++];
			*kept = (struct tcp_controller){ 0 };
		}
		merge_controller(kept, later, with_queues);
	}
	if (added)
		qsort(into->controllers, into->controller_count, sizeof(*into->controllers),
		      tcp_controller_compare);
	for (size_t i = 0; i < from->nic_count; i++)
		merge_nic(into, from->nics[i]);
}

static bool was_used(const uint64_t figures[TCP_FIGURE_COUNT])
{
	return figures[TCP_POLLS] || figures[TCP_SENT_SEGMENTS] || figures[TCP_RECEIVED_SEGMENTS];
}

static struct tcp_controller subtract_controller(const struct tcp_controller *later,
						 const struct tcp_controller *earlier)
{
	struct tcp_controller change = *later;

	subtract_counts(change.figures, earlier->figures, TCP_FIRST_GAUGE);
	change.lost_pings -= earlier->lost_pings;
	histogram_subtract(&change.pings, &earlier->pings);
	change.queues = g_new(struct tcp_queue, later->queue_count);
	change.queue_count = 0;
	for (size_t i = 0; i < later->queue_count; i++) {
		struct tcp_queue queue = later->queues[i];
		const struct tcp_queue *before = find_queue(earlier, earlier->queue_count, &queue);

		if (before)
			subtract_counts(queue.figures, before->figures, TCP_FIRST_GAUGE);
		if (was_used(queue.figures))
			change.queues[change.queue_count++] = queue;
	}
	return change;
}

void tcp_state_subtract(struct tcp_state *difference, const struct tcp_state *later,
			const struct tcp_state *earlier)
{
	static const struct tcp_controller nothing;

	difference->is_known = later->is_known;
	difference->controllers = g_new(struct tcp_controller, later->controller_count);
	FOR_EACH_TCP_CONTROLLER(each, later) {
		const struct tcp_controller *before =
			find_controller(earlier, earlier->controller_count, each);
		const struct tcp_controller change = subtract_controller(
			each, before && before->serial == each->serial ? before : &nothing);

		if (change.io_queue_count || was_used(change.figures))
			difference->controllers[difference->controller_count++] = change;
		else
			g_free(change.queues);
	}
	/* A NIC's counts began before its first reading, so that one gives no difference. */
	for (size_t i = 0; i < later->nic_count; i++) {
		struct tcp_nic change = later->nics[i];
		const struct tcp_nic *before = find_nic(earlier, &change);

		if (!before)
			continue;
		subtract_counts(change.counters, before->counters, NIC_COUNTER_COUNT);
		merge_nic(difference, change);
	}
}

void tcp_state_free(struct tcp_state *state)
{
	FOR_EACH_TCP_CONTROLLER(each, state)
		g_free(each->queues);
	g_free(state->controllers);
	g_free(state->nics);
	*state = (struct tcp_state){ 0 };
}
