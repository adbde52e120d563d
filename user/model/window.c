// SPDX-License-Identifier: MIT
#include "model/window.h"

#include <glib.h>
#include <string.h>

#include "util/clock.h"

#define MIN_RATE_S 0.8

static void note_sync(struct device *device, const struct md_array *array)
{
	const char *action = device->disk->state.sync_action;

	/* md names the action also while it waits, or only looks for a spare. */
	if (array && array->health.is_syncing)
		action = array->health.sync_action;
	else if (array &&
		 (array->sync_wait || (array->health.missing && !array->redundancy.sync_action)))
		return;
	if (action[0] && strcmp(action, "idle") != 0 && strcmp(action, "frozen") != 0)
		text_copy(device->activity.sync_action, sizeof(device->activity.sync_action),
			  action);
}

static void add_look(struct window *window, const struct snapshot *moment)
{
	window->looks += moment->knows_inflight;
	for (size_t next = 0; next < moment->inflight_count;) {
		struct inflight inflight = snapshot_disk_inflight(moment, &next);
		struct device *device = node_find(&window->node, inflight.diskseq);

		if (!device)
			continue;
		device->activity.depth_sum += inflight.count;
		device->activity.depth_squares += (double)inflight.count * inflight.count;
	}
}

static void add_rates(struct window *window, const struct snapshot *interval)
{
	struct device *current = NULL;

	for (size_t i = 0; i < interval->row_count; i++) {
		const struct row *row = interval->rows[i];

		if (row->key.stage != STAGE_DEVICE)
			continue;
		if (!current || current->disk->state.diskseq != row->key.diskseq)
			current = node_find(&window->node, row->key.diskseq);
		if (!current)
			continue;
		current->activity.next_rate.ios += (double)histogram_count(&row->histogram);
		current->activity.next_rate.bytes += (double)row->histogram.bytes;
	}
	FOR_EACH_DEVICE(device, &window->node) {
		struct device_activity *activity = &device->activity;

		activity->next_rate.seconds += (double)interval->span_ns / NS_PER_S;
		if (activity->next_rate.seconds < MIN_RATE_S)
			continue;
		activity->rates[activity->rate_count++ % MAX_RATES] = activity->next_rate;
		activity->next_rate = (struct rate){ 0 };
	}
}

static void add_activity(struct device_activity *sum, const struct device_activity *later)
{
	const uint64_t count = later->rate_count;

	if (later->sync_action[0])
		text_copy(sum->sync_action, sizeof(sum->sync_action), later->sync_action);
	sum->depth_sum += later->depth_sum;
	sum->depth_squares += later->depth_squares;
	for (uint64_t i = count - MIN(count, MAX_RATES); i < count; i++)
		sum->rates[sum->rate_count++ % MAX_RATES] = later->rates[i % MAX_RATES];
}

/* `later` is a sum itself, as the recording of a `diagnose` is, or a merged step of the history. */
static void take_activity(struct window *window, const struct window *later)
{
	window->looks += later->looks;
	FOR_EACH_DEVICE(device, &later->node)
		add_activity(&node_find(&window->node, device->disk->state.diskseq)->activity,
			     &device->activity);
}

void window_observe(struct window *window, const struct window *later)
{
	node_update(&window->node, &later->node);
	window->features |= later->features;
	window->measured |= later->measured;
	window->by_queue_features |= later->by_queue_features;
	window->has_chosen_devices |= later->has_chosen_devices;
	for (size_t i = 0; i < later->coverage_warnings.count; i++)
		strings_add_unique(&window->coverage_warnings, later->coverage_warnings.items[i]);
	operation_log_append(&window->operations, &later->operations);
	cgroup_names_merge(&window->cgroup_names, &later->cgroup_names);
	if (later->is_sum) {
		take_activity(window, later);
		return;
	}
	FOR_EACH_DEVICE(device, &window->node)
		note_sync(device, md_arrays_find_diskseq(&window->node.arrays,
							 device->disk->state.diskseq));
	add_look(window, &later->snapshot);
	add_rates(window, &later->snapshot);
}

static void keep_blocked_in_both(struct blocked_threads *later,
				 const struct blocked_threads *earlier)
{
	size_t kept = 0;

	for (size_t i = 0; i < later->count; i++) {
		size_t j = 0;

		while (j < earlier->count && earlier->items[j].tid != later->items[i].tid)
			j++;
		if (j < earlier->count)
			later->items[kept++] = later->items[i];
	}
	later->count = kept;
}

void window_add(struct window *window, struct window *later)
{
	const struct snapshot *interval = &later->snapshot;

	window_observe(window, later);
	if (!interval->span_ns)
		return;
	if (!window->interval_count++ && interval->unix_ns > interval->span_ns)
		window->begin_unix_ns = interval->unix_ns - interval->span_ns;
	if (later->by_queue.span_ns || later->activity.cpu_count) {
		if (window->activity.cpu_count)
			keep_blocked_in_both(&later->activity.blocked, &window->activity.blocked);
		snapshot_free(&window->by_queue);
		node_activity_free(&window->activity);
		window->by_queue = later->by_queue;
		window->activity = later->activity;
		later->by_queue = (struct snapshot){ 0 };
		later->activity = (struct node_activity){ 0 };
	}
	snapshot_merge(&window->snapshot, interval, BY_EVERYTHING);
	snapshot_limit_files(&window->snapshot);
	cgroup_names_limit(&window->cgroup_names, &window->snapshot);
}

uint32_t window_measured(const struct window *window)
{
	/* These have no hook of their own. */
	uint32_t features = window->features & (BY_EVERYTHING | BIT(STAGE_QUEUE));

	if (window->measured & BIT(FEATURE_LEAN))
		features |= BIT(STAGE_DEVICE);
	return features | window->measured | window->by_queue_features;
}

bool coverage_warning_is_unmatched(const char *warning)
{
	return strstr(warning, ": " UNMATCHED_WORDS);
}

void node_activity_free(struct node_activity *activity)
{
	g_free(activity->cpus);
	g_free(activity->blocked.items);
	g_free(activity->filter.peers);
	g_free(activity->filter.sources);
	*activity = (struct node_activity){ 0 };
}

void window_free(struct window *window)
{
	node_free(&window->node);
	snapshot_free(&window->snapshot);
	snapshot_free(&window->by_queue);
	cgroup_names_free(&window->cgroup_names);
	strings_free(&window->coverage_warnings);
	node_activity_free(&window->activity);
	operation_log_free(&window->operations);
	*window = (struct window){ 0 };
}
