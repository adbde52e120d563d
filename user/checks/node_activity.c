// SPDX-License-Identifier: MIT
#include "checks/node_activity.h"

#include <glib.h>
#include <math.h>

#include "filter/saved.h"
#include "filter/status.h"
#include "filter/troubles.h"

static int read_filter(const struct filter_places *places, struct filter_status *status,
		       struct connections *connections, struct error *error)
{
	int result = status_read_running(places, status, error);

	*connections = (struct connections){ 0 };
	if (result || !status->running.links.count)
		return result;
	return connections_read(connections, error);
}

void node_activity_begin(struct baseline *baseline, const struct host *host)
{
	static const struct filter_places places = { DEFAULT_PIN_DIR, DEFAULT_STATE_DIR };

	node_activity_begin_at(baseline, host, &places);
}

void node_activity_begin_at(struct baseline *baseline, const struct host *host,
			    const struct filter_places *places)
{
	struct filter_status status;
	struct error error;

	*baseline = (struct baseline){ .places = places };
	if (read_filter(places, &status, &baseline->connections, &error))
		baseline->filter_failure = error;
	baseline->counts = status.counts;
	status.counts = (struct filter_counts){ 0 };
	status_free(&status);

	baseline->monotonic_ns = clock_ns(CLOCK_MONOTONIC);
	cpu_times_read(host, &baseline->cpus);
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

static void read_cpus(const struct baseline *baseline, const struct host *host,
		      struct node_activity *activity)
{
	double span_ns = (double)(clock_ns(CLOCK_MONOTONIC) - baseline->monotonic_ns);
	struct cpu_times now;

	if (!cpu_times_read(host, &now)) {
		activity->cpu_count = MIN(now.count, baseline->cpus.count);
		activity->cpus = g_new0(struct cpu_share, activity->cpu_count);
		for (size_t i = 0; i < activity->cpu_count; i++)
			activity->cpus[i] =
				share_between(&baseline->cpus.items[i], &now.items[i], span_ns);
	}
	cpu_times_free(&now);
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

static void add_peer(struct filter_activity *filter, struct refused_peer peer)
{
	for (size_t i = 0; i < filter->peer_count; i++)
		if (address_compare(&filter->peers[i].address, &peer.address) == 0)
			return;
	filter->peers = g_renew(struct refused_peer, filter->peers, filter->peer_count + 1);
	filter->peers[filter->peer_count++] = peer;
}

static void add_connected(struct filter_activity *filter, const struct connections *connections,
			  const struct baseline *baseline, const struct filter_status *status)
{
	for (size_t i = 0; i < connections->count; i++) {
		const struct connection *connection = &connections->items[i];
		struct refused_peer peer;

		if (policy_match(&status->running.policy, &connection->peer.address,
				 &connection->local)
			    .reason != REASON_NOT_ALLOWED)
			continue;
		peer = peer_at(&connection->peer.address, baseline, &status->counts);
		peer.is_connected = true;
		/* If no frame was refused, the peer may use an interface that has no filter. */
		if (peer.frames)
			add_peer(filter, peer);
	}
}

/* Its frames were refused for another reason, such as the limit on new connections. */
static bool is_allowed_everywhere(const struct policy *policy, const struct in6_addr *address)
{
	const struct prefix host = { *address, 128 };

	for (size_t i = 0; i < policy->listener_count; i++)
		if (!listener_find_rule(&policy->listeners[i], &host) ||
		    listener_find_denial(&policy->listeners[i], &host))
			return false;
	return true;
}

static void add_former(struct filter_activity *filter, const struct baseline *baseline,
		       const struct filter_status *status)
{
	const struct filter_counts *counts = &status->counts;

	for (size_t i = 0; i < counts->initiator_count; i++) {
		struct refused_peer peer =
			peer_at(&counts->initiators[i].address, baseline, counts);

		if (peer.frames && !is_allowed_everywhere(&status->running.policy, &peer.address))
			add_peer(filter, peer);
	}
}

static void add_sources(struct filter_activity *filter, struct filter_status *status)
{
	struct troubles troubles;
	struct error error;

	if (troubles_find(&status->running.policy, &status->peers, &troubles, &error))
		filter->source_failure = error;
	filter->counts_connections = troubles.is_counted;
	filter->has_target = troubles.has_target;
	filter->sources = troubles.items;
	filter->source_count = troubles.count;
}

static void read_filter_activity(const struct baseline *baseline, struct filter_activity *filter)
{
	struct connections connections;
	struct filter_status status;

	filter->failure = baseline->filter_failure;
	if (filter->failure.text[0])
		return;
	filter->is_known = !read_filter(baseline->places, &status, &connections, &filter->failure);
	filter->enforces = status.running.enforce;
	if (filter->is_known && status.running.links.count) {
		add_connected(filter, &connections, baseline, &status);
		add_connected(filter, &baseline->connections, baseline, &status);
		add_former(filter, baseline, &status);
	}
	if (filter->is_known)
		add_sources(filter, &status);
	connections_free(&connections);
	status_free(&status);
}

void node_activity_end(const struct baseline *baseline, const struct host *host,
		       struct node_activity *activity)
{
	read_cpus(baseline, host, activity);
	blocked_threads_still(host->root, &baseline->blocked, &activity->blocked);
	read_filter_activity(baseline, &activity->filter);
}

void baseline_free(struct baseline *baseline)
{
	cpu_times_free(&baseline->cpus);
	g_free(baseline->blocked.items);
	counts_free(&baseline->counts);
	connections_free(&baseline->connections);
}
