// SPDX-License-Identifier: MIT
/*
 * Replays the drill's recordings: as the lab made them, and as they would be with real drives. Each
 * fault must come first every time, and no healthy workload may raise a warning.
 */
#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "checks/diagnose.h"
#include "checks/rows.h"
#include "record/recording.h"
#include "support.h"

#define DIR "tests/recordings/drill/"
#define SATURATED "drive-saturated"
/* Where every drive is held back, none shows the lab's own speed. It is within this of a real one.
 */
#define MAX_SPEEDUP 64

struct expected {
	char id[64], subject[512], words[512]; /* all empty if it is healthy; the id may be "a|b" */
	bool may_saturate;
};

struct speed {
	const char *name;
	double read_ns, write_ns; /* of a healthy drive; 0 leaves the recording as it is */
	bool keeps_span;	  /* with more I/O in it; otherwise the same I/O takes less time */
};

static const struct speed speeds[] = {
	{ "as recorded", 0, 0, false },
	{ "on quick drives", 70000, 15000, false },
	{ "on slower drives", 150000, 25000, false },
	{ "on quick drives, with more I/O", 70000, 15000, true },
	{ "on slower drives, with more I/O", 150000, 25000, true },
};

static void take_expected(const struct field *document, void *context)
{
	struct expected *expected = context;

	FIELD_TEXT(field_get(document, "id"), expected->id);
	FIELD_TEXT(field_get(document, "subject"), expected->subject);
	FIELD_TEXT(field_get(document, "words"), expected->words);
	expected->may_saturate = field_bool(field_get(document, "may_saturate"));
}

/* A median that is far above the quickest requests is mostly a wait, and not the drive's speed. */
static double healthy_ns(const struct histogram *histogram)
{
	return fmin(percentile_ns(histogram, 50), 4 * percentile_ns(histogram, 5));
}

/* In buckets: how much quicker the recording must be for its quickest drive to have that speed. */
static uint32_t shift_for(const struct snapshot *snapshot, const struct speed *speed)
{
	const struct rows rows = rows_of_stage(snapshot, STAGE_DEVICE);
	double speedup = MAX_SPEEDUP;

	for (size_t i = 0; i < rows.count; i++) {
		const struct row *row = rows.items[i];

		if (row_has_op(row, DATA_OPS) && histogram_count(&row->histogram) >= 30)
			speedup = fmin(speedup, healthy_ns(&row->histogram) /
							(row->key.op == OP_READ ? speed->read_ns
										: speed->write_ns));
	}
	return (uint32_t)lround(BUCKETS_PER_OCTAVE * log2(fmax(1, speedup)));
}

struct scale {
	uint32_t shift;
	double speedup;
	uint64_t more; /* I/Os for each that was recorded */
};

static void rescale_histogram(struct histogram *histogram, const struct scale *scale)
{
	const struct histogram old = *histogram;

	*histogram = (struct histogram){
		.sum_ns = (uint64_t)((double)(old.sum_ns * scale->more) / scale->speedup),
		.bytes = old.bytes * scale->more,
		.errors = old.errors * scale->more,
		.requeues = old.requeues * scale->more,
		.failovers = old.failovers * scale->more,
		.remote = old.remote * scale->more,
	};
	for (uint32_t i = 0; i < BUCKET_COUNT; i++)
		histogram->buckets[i > scale->shift ? i - scale->shift : 0] +=
			old.buckets[i] * scale->more;
}

/* A request that hangs does so for as long on any drive, so only one that waits its turn is
 * quicker. */
static void rescale_snapshot(struct snapshot *snapshot, const struct scale *scale)
{
	snapshot->span_ns = (uint64_t)((double)(snapshot->span_ns * scale->more) / scale->speedup);
	for (size_t i = 0; i < snapshot->row_count; i++)
		rescale_histogram(&snapshot->rows[i]->histogram, scale);
	for (struct inflight *inflight = snapshot->inflight;
	     inflight && inflight < snapshot->inflight + snapshot->inflight_count; inflight++)
		if (!inflight_stuck_ns(inflight))
			inflight->oldest_ns =
				(uint64_t)((double)inflight->oldest_ns / scale->speedup);
}

static void rescale(struct window *window, const struct speed *speed)
{
	struct scale scale = { .shift = shift_for(&window->snapshot, speed) };

	scale.speedup = exp2((double)scale.shift / BUCKETS_PER_OCTAVE);
	scale.more = speed->keeps_span ? (uint64_t)lround(scale.speedup) : 1;
	rescale_snapshot(&window->snapshot, &scale);
	rescale_snapshot(&window->by_queue, &scale);
	for (size_t i = 0; i < window->node.device_count; i++)
		for (size_t j = 0; j < MAX_RATES; j++)
			window->node.devices[i].activity.rates[j].seconds /= scale.speedup;
}

/* A wait of tens of milliseconds is a warning on any flash, so a shorter one may become a note. */
static bool is_right(const struct findings *findings, const struct expected *expected,
		     bool is_rescaled, enum severity *as_recorded)
{
	const struct finding *first = findings->items;
	g_auto(GStrv) ids = g_strsplit(expected->id, "|", -1);

	if (!expected->id[0]) {
		for (size_t i = 0; i < findings->count; i++)
			if (first[i].severity != SEVERITY_INFO &&
			    (is_rescaled || !expected->may_saturate ||
			     strcmp(first[i].id, SATURATED) != 0))
				return false;
		return true;
	}
	if (!findings->count)
		return false;
	if (!is_rescaled)
		*as_recorded = first->severity;
	return g_strv_contains((const char *const *)ids, first->id) &&
	       !strcmp(first->subject, expected->subject) &&
	       strstr(first->evidence, expected->words) &&
	       (first->severity == *as_recorded || !strcmp(first->id, SATURATED));
}

static bool replay(const char *path, const struct expected *expected, const struct speed *speed,
		   enum severity *as_recorded)
{
	struct recording recording;
	struct window window = { 0 };
	struct diagnosis diagnosis;
	struct error error;
	bool was_right;

	if (recording_open(&recording, path, &error) ||
	    source_sum(&recording.source, NULL, &window, &error))
		fail_msg("%s", error.text);
	if (speed->read_ns > 0)
		rescale(&window, speed);
	diagnose(&window, &diagnosis);
	was_right = is_right(&diagnosis.findings, expected, speed->read_ns > 0, as_recorded);
	if (!was_right)
		print_error("%s is wrong %s:\n", path, speed->name);
	for (size_t i = 0; !was_right && i < diagnosis.findings.count; i++) {
		const struct finding *finding = &diagnosis.findings.items[i];

		print_error("  %s %s: %s\n", severity_name(finding->severity), finding->id,
			    finding->evidence);
	}
	diagnosis_free(&diagnosis);
	window_free(&window);
	recording_close(&recording);
	return was_right;
}

/* An application's wait is judged against a fixed time, and quicker drives leave a network as it
 * is. */
static size_t speed_count(const char *path)
{
	return strstr(path, "fault_waits_") || strstr(path, "fault_held_out_") ||
			       strstr(path, "_network_")
		       ? 1
		       : sizeof(speeds) / sizeof(speeds[0]);
}

static void replay_all(const char *pattern)
{
	size_t wrong = 0;
	glob_t cases;

	assert_int_equal(glob(pattern, 0, NULL, &cases), 0);
	for (size_t i = 0; i < cases.gl_pathc; i++) {
		enum severity as_recorded = SEVERITY_INFO;
		struct expected expected;
		struct error error;
		char path[256] = "";

		if (field_read_file(cases.gl_pathv[i], take_expected, &expected, &error))
			fail_msg("%s", error.text);
		WRITE(path, "%sl.gz", cases.gl_pathv[i]);
		for (size_t j = 0; j < speed_count(path); j++)
			wrong += !replay(path, &expected, &speeds[j], &as_recorded);
	}
	globfree(&cases);
	assert_int_equal(wrong, 0);
}

static void each_fault_comes_first_at_any_speed(void **state)
{
	(void)state;
	replay_all(DIR "fault_*.json");
}

static void no_healthy_workload_raises_a_warning_at_any_speed(void **state)
{
	(void)state;
	replay_all(DIR "healthy_*.json");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_fault_comes_first_at_any_speed),
		cmocka_unit_test(no_healthy_workload_raises_a_warning_at_any_speed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
