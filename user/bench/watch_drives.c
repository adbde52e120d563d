// SPDX-License-Identifier: MIT
#include <math.h>

#include "bench/figures.h"
#include "bench/schema.h"
#include "bench/statistics.h"
#include "bench/watch.h"
#include "util/clock.h"

#define LEAST_SHARE_ON_DRIVES 0.98
#define MOST_OTHER_SHARE 0.05
#define METADATA_BYTES 0x1p20 /* what a file system may do by itself during any run */
#define LINK_TOLERANCE 1.02
#define EDGE_SHARE 0.01 /* of the bytes, left out at either end of the window */
#define BLIND_EDGE_SHARE 0.1

static void check_bytes(struct checking *checking, const char *verb, uint64_t by_fio,
			uint64_t by_drives)
{
	if ((double)by_drives < (double)by_fio * LEAST_SHARE_ON_DRIVES)
		check_fail(checking, CHECK_COUNTERS,
			   "%s %s by fio's count, but %s by the drives' counters", verb,
			   bytes_figure((double)by_fio).text, bytes_figure((double)by_drives).text);
}

/*
 * Writes multiply on their way down, and parity adds reads to them, so then only the top can be
 * compared. Each sync writes the file system's log.
 */
static void check_other_io(const struct watch *watch, const struct disk_counters *drives,
			   struct checking *checking)
{
	const struct io_figures *io = checking->result->io;
	struct disk_counters top = disk_counters_since(&watch->top[1], &watch->top[0]);
	const struct disk_counters *seen = io[IO_WRITE].ios ? &top : drives;
	double other = fmax(0, (double)seen->read_bytes - (double)io[IO_READ].bytes);

	if (checking->traits & (TRAIT_SYNCS | TRAIT_END_SYNC | TRAIT_SYNC_WRITES))
		check_skip(
			checking, CHECK_OTHER_IO,
			"other programs' writes cannot be distinguished from the writes that syncs cause");
	else
		other += fmax(0, (double)seen->written_bytes - (double)io[IO_WRITE].bytes);
	if (!seen->read_bytes && !seen->written_bytes)
		check_skip(checking, CHECK_OTHER_IO, "the device's counters show no I/O");
	if (other > (double)io[IO_TOTAL].bytes * MOST_OTHER_SHARE + METADATA_BYTES)
		check_fail(checking, CHECK_OTHER_IO,
			   "shared its drives with %s of other I/O, in addition to its own %s",
			   bytes_figure(other).text, bytes_figure((double)io[IO_TOTAL].bytes).text);
}

/* Some of the bytes may have moved before or after fio's own clock ran. */
static void check_link(struct checking *checking, const struct member_use *member)
{
	const struct io_figures *io = checking->result->io;
	double rate = fmax(fmin((double)member->read_bytes, (double)io[IO_READ].bytes),
			   fmin((double)member->written_bytes, (double)io[IO_WRITE].bytes)) /
		      checking->result->runtime_s;

	if (isnan(member->link_bytes_per_s))
		check_skip(checking, CHECK_LINK, "a drive reports no PCIe link");
	else if (rate > member->link_bytes_per_s * LINK_TOLERANCE)
		check_fail(checking, CHECK_LINK, "moved %s/s through %s, whose link carries %s/s",
			   bytes_figure(rate).text, member->device,
			   bytes_figure(member->link_bytes_per_s).text);
}

static void judge_wear(const struct watched_drive *drive, struct member_use *member,
		       struct checking *checking)
{
	if (!drive->has_wear[1]) {
		check_skip(checking, CHECK_HEAT, "a drive's health log could not be read");
		return;
	}
	member->lifetime_bytes_before = drive->wear[0].written_bytes;
	member->lifetime_bytes_after = drive->wear[1].written_bytes;
	if (drive->wear[1].throttling != drive->wear[0].throttling ||
	    drive->wear[1].hot_minutes != drive->wear[0].hot_minutes ||
	    (drive->wear[1].critical_warning & WEAR_TOO_HOT))
		check_fail(checking, CHECK_HEAT,
			   "ran while %s was too hot, or was throttling to stay cool",
			   member->device);
	else if (!drive->wear[1].counts_throttling)
		check_skip(
			checking, CHECK_HEAT,
			"a drive gave no temperature warning, but does not count its throttling");
}

/* Returns their sum. */
static struct disk_counters judge_members(const struct watch *watch, struct checking *checking)
{
	struct result *result = checking->result;
	struct disk_counters all = { 0 };

	for (size_t i = 0; i < watch->target->drives.count; i++) {
		const struct watched_drive *drive = &watch->drives[i];
		struct disk_counters own =
			disk_counters_since(&drive->counters[1], &drive->counters[0]);
		struct member_use *member = json_schema_append(&member_schema, &result->members);

		RESULT_TEXT(member->device, watch->target->drives.items[i]);
		member->reads = own.reads;
		member->writes = own.writes;
		member->read_bytes = own.read_bytes;
		member->written_bytes = own.written_bytes;
		member->depth = (double)own.waited_ms / 1000 / result->runtime_s;
		member->mean_ns =
			(double)own.waited_ms * NS_PER_MS / (double)(own.reads + own.writes);
		member->link_bytes_per_s =
			bench_target_link_bytes_per_s(watch->node, member->device);
		all.read_bytes += own.read_bytes;
		all.written_bytes += own.written_bytes;
		check_link(checking, member);
		judge_wear(drive, member, checking);
	}
	for (size_t i = 0; i < result->members.count; i++) {
		struct member_use *member = &result->members.items[i];

		member->share = (double)(member->read_bytes + member->written_bytes) /
				(double)(all.read_bytes + all.written_bytes);
	}
	return all;
}

/* Without counters, it is the middle of fio's runtime, counted back from its end. */
static struct measured_span blind_window(const struct watch *watch, const struct result *result)
{
	const struct sample *samples = watch->samples.items;
	struct measured_span window = { 0, watch->samples.count - 1, 0 };
	double end_ns = (double)samples[window.last].ns, runtime_ns = result->runtime_s * NS_PER_S;

	while (window.last &&
	       (double)samples[window.last].ns > end_ns - runtime_ns * BLIND_EDGE_SHARE)
		window.last--;
	while (window.first < window.last &&
	       (double)samples[window.first].ns < end_ns - runtime_ns * (1 - BLIND_EDGE_SHARE))
		window.first++;
	window.ios = result->io[IO_TOTAL].iops *
		     (double)(samples[window.last].ns - samples[window.first].ns) / NS_PER_S;
	return window;
}

/* fio's start and end are not part of it: the CPUs do other things then, and no I/O flows. */
static struct measured_span find_window(const struct watch *watch, const struct result *result)
{
	const struct sample *samples = watch->samples.items;
	struct measured_span window = { 0, watch->samples.count - 1, 0 };
	double begin = (double)samples[0].bytes, all = (double)samples[window.last].bytes - begin;

	if (!watch->is_counted || all < (double)result->io[IO_TOTAL].bytes / 2)
		return blind_window(watch, result);
	while ((double)samples[window.last].bytes - begin >= all * (1 - EDGE_SHARE))
		window.last--;
	while (window.first < window.last &&
	       ((double)samples[window.first].bytes - begin <= all * EDGE_SHARE ||
		(double)(samples[window.last].ns - samples[window.first].ns) >
			result->runtime_s * NS_PER_S))
		window.first++;
	window.ios = (double)result->io[IO_TOTAL].ios *
		     ((double)samples[window.last].bytes - (double)samples[window.first].bytes) /
		     all;
	return window;
}

static void judge_steadiness(const struct watch *watch, struct measured_span window,
			     struct checking *checking)
{
	struct steadiness *steadiness = &checking->result->steadiness;

	*steadiness = watch_steadiness(watch, window.first, window.last);
	if (!steadiness->state[0])
		check_skip(checking, CHECK_STEADY,
			   watch->is_counted ? "the run was too short" : "there are no counters");
	else if (!is_steady(steadiness))
		check_fail(
			checking, CHECK_STEADY,
			"was not steady: throughput varied by %.0f%% of its mean during the run, and drifted by %+.0f%%",
			steadiness->range_share * 100, steadiness->drift_share * 100);
}

void watch_judge(const struct watch *watch, struct checking *checking)
{
	struct result *result = checking->result;
	struct disk_counters drives;
	struct measured_span window;

	if (watch->syncing[0])
		check_fail(checking, CHECK_RESYNC, "ran during background work of %s",
			   watch->syncing);
	if (watch->degraded[0])
		check_fail(checking, CHECK_DEGRADED, "ran while %s", watch->degraded);
	if (watch->unwritten_bytes)
		check_fail(checking, CHECK_WRITTEN, "ran on a file with %s of its %s unwritten",
			   bytes_figure((double)watch->unwritten_bytes).text,
			   bytes_figure((double)watch->target->region_bytes).text);
	if (!result->io[IO_TOTAL].ios || result->runtime_s <= 0)
		return;
	drives = judge_members(watch, checking);
	if (watch->is_counted) {
		check_bytes(checking, "read", result->io[IO_READ].bytes, drives.read_bytes);
		check_bytes(checking, "wrote", result->io[IO_WRITE].bytes, drives.written_bytes);
		check_other_io(watch, &drives, checking);
	} else {
		check_skip(checking, CHECK_COUNTERS,
			   result->members.count ? "a drive has queue/iostats off"
						 : "there is no drive below it");
	}
	window = find_window(watch, result);
	judge_steadiness(watch, window, checking);
	watch_judge_cpu(watch, window, checking);
}
