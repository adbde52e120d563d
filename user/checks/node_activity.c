// SPDX-License-Identifier: MIT
#include "checks/node_activity.h"

#include <errno.h>
#include <math.h>

#include "filter/saved.h"
#include "filter/status.h"
#include "util/vector.h"

static void ignore_warning(const char *line)
{
	(void)line; /* they are about the saved state, which has no say in what is dropped now */
}

static int read_filter(struct filter_status *status, struct connections *connections,
		       struct error *error)
{
	static const struct filter_places places = { DEFAULT_PIN_DIR, DEFAULT_STATE_DIR };
	int result = status_read_now(&places, status, ignore_warning, error);

	*connections = (struct connections){ 0 };
	return result || !status->running.links.count ? result
						      : connections_read(connections, error);
}

int node_activity_begin(struct baseline *baseline, const struct host *host)
{
	struct filter_status status;
	struct error error;
	int result;

	*baseline = (struct baseline){ 0 };
	result = read_filter(&status, &baseline->connections, &error);
	if (result)
		baseline->filter_failure = error;
	baseline->counts = status.counts;
	status.counts = (struct filter_counts){ 0 };
	status_free(&status);

	baseline->monotonic_ns = clock_ns(CLOCK_MONOTONIC);
	if (result != -ENOMEM)
		result = cpu_times_read(host, &baseline->cpus);
	return result == -ENOMEM ? result : 0;
}

static struct cpu_share share_between(const struct cpu_time *begin, const struct cpu_time *end,
				      double span_ns)
{
	double unused_ns = (double)end->unused_ns - (double)begin->unused_ns;

	return (struct cpu_share){
		.is_online = begin->is_online && end->is_online,
		.busy = fmin(1, fmax(0, 1 - unused_ns / span_ns)),
		.waiting = fmax(0, ((double)end->waiting_ns - (double)begin->waiting_ns) / span_ns),
	};
}

static int read_cpus(const struct baseline *baseline, const struct host *host,
		     struct node_activity *activity)
{
	double span_ns = (double)(clock_ns(CLOCK_MONOTONIC) - baseline->monotonic_ns);
	struct cpu_times now;
	int result = cpu_times_read(host, &now);
	size_t count = now.count < baseline->cpus.count ? now.count : baseline->cpus.count;

	if (!result) {
		activity->cpus = calloc(count + 1, sizeof(*activity->cpus));
		result = activity->cpus ? 0 : -ENOMEM;
	}
	for (size_t i = 0; !result && i < count; i++)
		activity->cpus[activity->cpu_count++] =
			share_between(&baseline->cpus.items[i], &now.items[i], span_ns);
	cpu_times_free(&now);
	return result == -ENOMEM ? result : 0;
}

static uint64_t refused_frames(const struct filter_counts *counts, const struct in6_addr *address)
{
	for (size_t i = 0; i < counts->source_count; i++)
		if (address_compare(&counts->sources[i].address, address) == 0)
			return counts->sources[i].tally.frames;
	return 0;
}

/* A source that was evicted from the table starts again at 0. */
static struct refused_peer peer_at(const struct in6_addr *address, const struct baseline *baseline,
				   const struct filter_counts *counts)
{
	uint64_t before = refused_frames(&baseline->counts, address);
	uint64_t now = refused_frames(counts, address);

	return (struct refused_peer){ *address, now < before ? now : now - before, false };
}

static int add_peer(struct filter_activity *filter, struct refused_peer peer)
{
	struct refused_peer *peers;

	for (size_t i = 0; i < filter->peer_count; i++)
		if (address_compare(&filter->peers[i].address, &peer.address) == 0)
			return 0;
	peers = vector_grow(filter->peers, filter->peer_count, sizeof(*peers));
	if (!peers)
		return -ENOMEM;
	filter->peers = peers;
	peers[filter->peer_count++] = peer;
	return 0;
}

static int add_connected(struct filter_activity *filter, const struct connections *connections,
			 const struct baseline *baseline, const struct filter_status *status)
{
	int result = 0;

	for (size_t i = 0; i < connections->count && !result; i++) {
		const struct connection *connection = &connections->items[i];
		struct refused_peer peer;

		if (policy_judge(&status->running.policy, &connection->peer.address,
				 &connection->local)
			    .reason != REASON_NOT_ALLOWED)
			continue;
		peer = peer_at(&connection->peer.address, baseline, &status->counts);
		peer.is_connected = true;
		/* Without a frame, it may well arrive by an interface that has no filter. */
		result = peer.frames ? add_peer(filter, peer) : 0;
	}
	return result;
}

static int add_former(struct filter_activity *filter, const struct baseline *baseline,
		      const struct filter_counts *counts)
{
	int result = 0;

	for (size_t i = 0; i < counts->initiator_count && !result; i++) {
		struct refused_peer peer =
			peer_at(&counts->initiators[i].address, baseline, counts);

		result = peer.frames ? add_peer(filter, peer) : 0;
	}
	return result;
}

static int read_filter_activity(const struct baseline *baseline, struct filter_activity *filter)
{
	struct connections connections;
	struct filter_status status;
	int result;

	filter->failure = baseline->filter_failure;
	if (filter->failure.text[0])
		return 0;
	result = read_filter(&status, &connections, &filter->failure);
	filter->is_known = !result;
	filter->enforces = status.running.enforce;
	if (!result && status.running.links.count) {
		result = add_connected(filter, &connections, baseline, &status);
		if (!result)
			result = add_connected(filter, &baseline->connections, baseline, &status);
		if (!result)
			result = add_former(filter, baseline, &status.counts);
	}
	connections_free(&connections);
	status_free(&status);
	return result == -ENOMEM ? result : 0;
}

int node_activity_end(const struct baseline *baseline, const struct host *host,
		      struct node_activity *activity)
{
	int result = read_cpus(baseline, host, activity);

	if (blocked_threads_still(host->root, &baseline->blocked, &activity->blocked))
		return -ENOMEM;
	return result ? result : read_filter_activity(baseline, &activity->filter);
}

void baseline_free(struct baseline *baseline)
{
	cpu_times_free(&baseline->cpus);
	free(baseline->blocked.items);
	counts_free(&baseline->counts);
	connections_free(&baseline->connections);
}
