// SPDX-License-Identifier: MIT
#include "trace/coverage.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

#include "model/names.h"
#include "model/window.h"
#include "trace/activity.h"
#include "trace/expectations.h"
#include "trace/target_sockets.h"
#include "util/clock.h"

#define LONGEST_PAUSE_NS (30 * NS_PER_S)
/* More than a queue's TLS handshake, Connect command and authentication take. */
#define CONNECTING_SEGMENTS 16U
#define LEAST_TARGET_SEGMENTS 32

struct disk_coverage {
	uint64_t diskseq;
	char device[DISK_NAME_SIZE];
	struct match matches[EXPECTATION_COUNT];
};

static uint32_t attached_features(const struct coverage_sources *sources)
{
	uint32_t features = probes_attached(sources->probes);

	if (features & BIT(STAGE_DEVICE))
		features |= BIT(STAGE_QUEUE) | BIT(FEATURE_BACKGROUND);
	if (features & BIT(FEATURE_LEAN))
		features |= BIT(STAGE_DEVICE);
	return features & sources->traced->features;
}

/* Timeouts and resets have no independent count, so no check depends on their hooks. */
static bool is_checked(enum hook_id id)
{
	return hook_kinds[id].feature != FEATURE_ERRORS || id == HOOK_ERRORS;
}

/* The features not to check on this disk, because a hook failed and already has a warning. */
static uint32_t failed_features(const struct probes *probes, const struct disk *disk)
{
	uint32_t features = 0;

	for (enum hook_id id = 0; id < HOOK_COUNT; id++)
		if (probes->failures[id].text[0] && is_checked(id) && hook_serves(id, disk))
			features |= BIT(hook_kinds[id].feature);
	return features;
}

static struct disk_coverage *find_or_add(struct coverage *coverage, const struct disk *disk)
{
	struct disk_coverage *known;

	for (size_t i = 0; i < coverage->disk_count; i++)
		if (coverage->disks[i].diskseq == disk->state.diskseq)
			return &coverage->disks[i];
	coverage->disks = g_renew(struct disk_coverage, coverage->disks, coverage->disk_count + 1);
	known = &coverage->disks[coverage->disk_count++];
	*known = (struct disk_coverage){ .diskseq = disk->state.diskseq };
	text_copy(known->device, sizeof(known->device), disk->device);
	return known;
}

static bool has_missing_match(const struct disk_coverage *known)
{
	for (size_t i = 0; i < EXPECTATION_COUNT; i++)
		if (known->matches[i].state == MATCH_MISSING)
			return true;
	return false;
}

/* Forgets the disks that are no longer traced. Returns how many of them had a warning. */
static int forget_untraced(struct coverage *coverage, const struct traced_disks *traced)
{
	int changes = 0;

	for (size_t i = coverage->disk_count; i--;) {
		const struct traced_disk *entry =
			traced_disks_find(traced, coverage->disks[i].diskseq);

		if (entry && entry->trace_state == TRACE_STATE_TRACED)
			continue;
		changes += has_missing_match(&coverage->disks[i]);
		coverage->disks[i] = coverage->disks[--coverage->disk_count];
	}
	return changes;
}

static bool has_matched(const struct expectation *expected, const struct disk_activity *activity)
{
	return expected->has_matched ? expected->has_matched(activity)
				     : activity->has_rows[expected->series];
}

/* Returns whether this ends a warning. */
static bool set_seen(struct match *match)
{
	bool was_missing = match->state == MATCH_MISSING;

	match->state = MATCH_SEEN;
	return was_missing;
}

/* The disk's completions, less the reads and writes that are known to have reached its driver. */
static int64_t untimed_ios(const struct disk_activity *activity)
{
	return activity->completed - activity->reads - activity->writes;
}

/*
 * Requests that were never issued are counted for the whole node, and are not expected to match. No
 * more of them can be this disk's than it has completed untimed since the wait began.
 */
static struct disk_activity limit_not_issued(const struct match *match,
					     struct disk_activity activity)
{
	int64_t most = match->not_issued + MAX(untimed_ios(&activity) - match->untimed, 0);

	activity.not_issued = MIN(activity.not_issued, most);
	return activity;
}

/* I/O that is in flight when the wait begins may end unmatched, so the baseline includes it. */
static bool is_overdue(struct match *match, const struct expectation *expected,
		       const struct disk_activity *activity)
{
	struct disk_activity drained = *activity;

	if (match->state != MATCH_NOT_BEGUN) {
		const struct disk_activity own = limit_not_issued(match, *activity);

		return expected->due(&own) - match->baseline >= expected->least;
	}
	drained.in_flight = 0;
	*match = (struct match){ MATCH_AWAITED, expected->due(&drained) + activity->in_flight,
				 activity->not_issued, untimed_ios(activity) };
	return false;
}

struct check {
	const struct coverage_sources *sources;
	uint32_t features;
	const struct snapshot *snapshot;
	int changes;
};

/* I/O may have begun while the counts were read, so read them again before warning. */
static int confirm(struct check *check, const struct disk *disk, const struct expectation *expected,
		   struct match *match)
{
	struct snapshot later;
	struct disk_activity activity;
	int result = activity_read_counts(check->sources, &later);

	if (result)
		return result;
	activity = activity_of(check->sources, &later, disk);
	snapshot_free(&later);
	match->state = has_matched(expected, &activity) ? MATCH_SEEN : MATCH_MISSING;
	check->changes += match->state == MATCH_MISSING;
	return 0;
}

static int check_disk(struct check *check, const struct disk *disk, struct disk_coverage *known)
{
	const struct disk_activity activity = activity_of(check->sources, check->snapshot, disk);
	uint32_t features = check->features & ~failed_features(check->sources->probes, disk);
	int result = 0;

	for (size_t i = 0; i < EXPECTATION_COUNT && activity.has_stat && !result; i++) {
		const struct expectation *expected = &expectations[i];
		struct match *match = &known->matches[i];

		if (has_matched(expected, &activity))
			check->changes += set_seen(match);
		if (match->state >= MATCH_MISSING)
			continue;
		if (!(features & BIT(expected->feature)) || !expected->applies(&activity))
			match->state = MATCH_NOT_BEGUN;
		else if (is_overdue(match, expected, &activity))
			result = confirm(check, disk, expected, match);
	}
	return result;
}

static int check_disks(struct coverage *coverage, struct check *check)
{
	const struct traced_disks *traced = check->sources->traced;

	check->changes += forget_untraced(coverage, traced);
	for (size_t i = 0; i < traced->count; i++) {
		const struct disk *disk = traced->entries[i].disk;
		int result;

		if (traced->entries[i].trace_state != TRACE_STATE_TRACED)
			continue;
		result = check_disk(check, disk, find_or_add(coverage, disk));
		if (result)
			return result;
	}
	return 0;
}

/*
 * nvmet has no command counter, so this counts TCP segments on its I/O queues, which carry nothing
 * but commands. Returns a negative number if they cannot be read.
 */
static int64_t read_target_segments(struct coverage *coverage, const struct host *host)
{
	struct target_sockets sockets = { 0 };
	int64_t sum = 0;

	if (!coverage->has_tried_target_sockets && host_has_module(host, "nvmet_tcp")) {
		coverage->target_sockets = target_sockets_open();
		coverage->has_tried_target_sockets = true;
	}
	if (!coverage->target_sockets || target_sockets_list(coverage->target_sockets, &sockets))
		sum = -1;
	for (size_t i = 0; i < sockets.count && sum >= 0; i++) {
		const struct target_socket *socket = &sockets.items[i];
		uint32_t both_ways = socket->segments_in < socket->segments_out
					     ? socket->segments_in
					     : socket->segments_out;

		if (socket->queue && both_ways > CONNECTING_SEGMENTS)
			sum += both_ways - CONNECTING_SEGMENTS;
	}
	g_free(sockets.items);
	return sum;
}

/* Returns whether a warning began or ended. */
static bool check_target(struct coverage *coverage, const struct coverage_sources *sources)
{
	struct match *match = &coverage->target;
	int64_t segments = -1;

	if (match->state < MATCH_MISSING && !activity_has_target_rows(sources))
		segments = read_target_segments(coverage, sources->host);
	if (match->state == MATCH_SEEN || activity_has_target_rows(sources)) {
		target_sockets_close(coverage->target_sockets);
		coverage->target_sockets = NULL;
		return set_seen(match);
	}
	if (segments < 0)
		return false;
	/* The sum falls when a host disconnects. */
	if (match->state == MATCH_NOT_BEGUN || segments < match->baseline)
		*match = (struct match){ MATCH_AWAITED, .baseline = segments };
	if (segments - match->baseline >= LEAST_TARGET_SEGMENTS)
		match->state = MATCH_MISSING;
	return match->state == MATCH_MISSING;
}

static bool is_due(const struct coverage *coverage, uint64_t now)
{
	uint64_t pause_ns = now - coverage->checked_ns;

	return pause_ns >= LONGEST_PAUSE_NS || pause_ns >= (now - coverage->began_ns) / 4;
}

int coverage_check(struct coverage *coverage, const struct coverage_sources *sources,
		   const struct snapshot *snapshot)
{
	struct snapshot own = { 0 };
	struct check check = { sources, attached_features(sources), snapshot ? snapshot : &own, 0 };
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	int result;

	if (!snapshot && !is_due(coverage, now))
		return 0;
	coverage->began_ns = coverage->began_ns ? coverage->began_ns : now;
	coverage->checked_ns = now;
	result = snapshot ? 0 : activity_read_counts(sources, &own);
	if (result)
		return result;
	result = check_disks(coverage, &check);
	snapshot_free(&own);
	if (check.features & BIT(STAGE_TARGET))
		check.changes += check_target(coverage, sources);
	return result ? result : check.changes;
}

uint32_t coverage_unmatched(const struct coverage *coverage)
{
	uint32_t features = coverage->target.state == MATCH_MISSING ? BIT(STAGE_TARGET) : 0;

	for (size_t disk = 0; disk < coverage->disk_count; disk++)
		for (size_t i = 0; i < EXPECTATION_COUNT; i++)
			if (coverage->disks[disk].matches[i].state == MATCH_MISSING)
				features |= BIT(expectations[i].feature);
	return features;
}

static void add_coverage_warning(struct strings *coverage_warnings, uint32_t feature,
				 const char *what, const char *where)
{
	struct error warning;

	error_set_text(&warning, "%s: " UNMATCHED_WORDS "%s on %s", feature_name(feature).text,
		       what, where);
	strings_add_unique(coverage_warnings, warning.text);
}

static void describe(const struct coverage *coverage, size_t expectation,
		     struct strings *coverage_warnings)
{
	struct strings devices = { 0 };
	char names[192];

	for (size_t i = 0; i < coverage->disk_count; i++)
		if (coverage->disks[i].matches[expectation].state == MATCH_MISSING)
			strings_add_unique(&devices, coverage->disks[i].device);
	if (!devices.count)
		return;
	strings_sort(&devices);
	strings_summarize(&devices, names, sizeof(names));
	strings_free(&devices);
	add_coverage_warning(coverage_warnings, expectations[expectation].feature,
			     expectations[expectation].what, names);
}

void coverage_describe(const struct coverage *coverage, struct strings *coverage_warnings)
{
	if (!coverage)
		return;
	if (coverage->target.state == MATCH_MISSING)
		add_coverage_warning(coverage_warnings, STAGE_TARGET, "the commands",
				     "the target's connections");
	for (size_t i = 0; i < EXPECTATION_COUNT; i++)
		describe(coverage, i, coverage_warnings);
}

void coverage_free(struct coverage *coverage)
{
	target_sockets_close(coverage->target_sockets);
	g_free(coverage->disks);
	*coverage = (struct coverage){ 0 };
}
