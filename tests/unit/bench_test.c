// SPDX-License-Identifier: MIT
/* Verdicts and checks on machines that the lab cannot make. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/repeats.h"
#include "bench/schema.h"
#include "bench/statistics.h"
#include "bench/verdicts.h"
#include "bench/watch.h"
#include "support.h"
#include "util/array_size.h"
#include "util/clock.h"

#define DRIVES 4
#define SWEEP 3
#define IDLE 0.2
#define BUSY 1.0

static const uint64_t sweep[SWEEP] = { 1, 4, 16 };

struct rung {
	double iops[SWEEP];
	double busy; /* of each job */
};

static struct result *add_result(result_list *results, const char *rung, const char *target,
				 uint64_t jobs, double iops, double busy)
{
	struct result *result = json_schema_append(&result_schema, results);

	RESULT_TEXT(result->rung, rung);
	RESULT_TEXT(result->target, target);
	result->is_valid = result->is_finished = true;
	result->load.jobs = jobs;
	result->io[IO_TOTAL].iops = iops;
	result->cpu.fio_cores = busy * (double)jobs;
	return result;
}

/* Four drives of 905k IOPS on a machine with 128 CPUs. */
static struct benchmarks climb(struct rung together, struct rung array, struct rung filesystem)
{
	struct benchmarks all = { 0 };
	struct run *run = json_schema_append(&run_schema, &all.runs);

	RESULT_TEXT(run->kind, "ladder");
	run->cpu_count = 128;
	for (int i = 0; i < DRIVES; i++) {
		struct run_drive *drive = json_schema_append(&drive_schema, &run->drives);

		WRITE(drive->device, "nvme%dn1", i);
		add_result(&all.results, RUNG_DRIVE, drive->device, sweep[SWEEP - 1], 905e3, IDLE);
	}
	for (int i = 0; i < SWEEP; i++) {
		add_result(&all.results, RUNG_DRIVES, "4 drives", sweep[i], together.iops[i],
			   together.busy);
		add_result(&all.results, RUNG_ARRAY, "md0", sweep[i], array.iops[i], array.busy);
		add_result(&all.results, RUNG_FILESYSTEM, "/srv", sweep[i], filesystem.iops[i],
			   filesystem.busy);
	}
	verdict_on_drives(&all);
	verdict_on_ladder(&all);
	return all;
}

static void assert_limits(struct benchmarks all, const char *first, const char *last,
			  const char *words)
{
	const struct ladder *ladder = &all.runs.items->ladder;

	assert_string_equal(ladder->limit, first);
	assert_string_equal(ladder->steps.items[SWEEP - 1].limit, last);
	assert_contains(ladder->evidence, words);
	assert_true(ladder->ideal_iops == DRIVES * 905e3);
	benchmarks_free(&all);
}

static void the_ladder_names_each_limit(void **state)
{
	const struct rung full = { { 3.5e6, 3.5e6, 3.5e6 }, IDLE };
	const struct rung scaling = { { 171e3, 680e3, 2.6e6 }, BUSY };
	const struct rung capped = { { 171e3, 172e3, 170e3 }, IDLE };
	const struct rung spinning = { { 171e3, 172e3, 150e3 }, BUSY };
	const struct rung uplink = { { 1.5e6, 1.5e6, 1.5e6 }, IDLE };
	const struct rung shallow = { { 900e3, 3e6, 3.5e6 }, IDLE };

	(void)state;
	assert_limits(climb(full, full, scaling), "submitter", "submitter", "16 jobs do 2.60M");
	assert_limits(climb(full, scaling, scaling), "submitter", "submitter",
		      "no CPU time to spare");
	assert_limits(climb(full, capped, capped), "md", "md", "3.50M without md");
	assert_limits(climb(full, spinning, spinning), "md", "md", "The raw array does 171k");
	assert_limits(climb(full, full, capped), "filesystem", "filesystem",
		      "below the file system does 3.50M");
	assert_limits(climb(full, full, full), "drives", "drives", "add up to 3.62M");
	assert_limits(climb(uplink, uplink, uplink), "drives", "drives", "share a limit");
	assert_limits(climb(full, shallow, shallow), "submitter", "drives", "Too few I/Os");
}

static void ios_that_wait_above_the_drives_are_not_too_few(void **state)
{
	const struct rung full = { { 3.5e6, 3.5e6, 3.5e6 }, IDLE };
	const struct rung few_jobs = { { 900e3, 3e6, 3.5e6 }, IDLE };
	struct benchmarks all = climb(full, few_jobs, few_jobs);
	struct result *one_job = &all.results.items[DRIVES + 2];
	struct run *run = all.runs.items;

	(void)state;
	one_job->achieved_depth = 16;
	one_job->members.items = g_new(struct member_use, 1);
	one_job->members.items[one_job->members.count++] =
		(struct member_use){ .reads = 1000, .depth = 1.5 };
	one_job->cpu.online = 128;
	one_job->cpu.host_cores = 3;
	g_free(run->ladder.steps.items);
	run->ladder = (struct ladder){ 0 };
	verdict_on_ladder(&all);
	assert_limits(
		all, "submitter", "drives",
		"not at the drives. The machine has 3.00 cores busy, of which fio's own threads take 0.20");
}

static void mark_blank(struct result *result)
{
	struct checking checking = { .result = result };

	check_fail(&checking, CHECK_BLANK, "read zeros");
}

static void unwritten_blocks_are_no_measure_for_written_ones(void **state)
{
	const struct rung full = { { 3.5e6, 3.5e6, 3.5e6 }, IDLE };
	struct benchmarks all = climb(full, full, (struct rung){ { 2e6, 2e6, 2e6 }, IDLE });
	struct run *run = all.runs.items;

	(void)state;
	assert_string_equal(run->ladder.limit, "filesystem");
	for (size_t i = 1; i < all.results.count; i++)
		if (strcmp(all.results.items[i].rung, RUNG_FILESYSTEM) != 0)
			mark_blank(&all.results.items[i]);
	free(run->ladder.steps.items);
	run->ladder = (struct ladder){ 0 };
	verdict_on_ladder(&all);
	assert_string_equal(run->ladder.limit, "unknown");

	all.results.items[0].io[IO_TOTAL].iops = 500e3;
	verdict_on_drives(&all);
	assert_int_equal(run->findings.count, 0);
	assert_contains(run->notes.items[0], "nvme0n1 was not compared");
	mark_blank(&all.results.items[0]);
	verdict_on_drives(&all);
	assert_string_equal(run->findings.items[0].subject, "nvme0n1");
	benchmarks_free(&all);
}

static void steadiness_needs_a_narrow_range_and_little_drift(void **state)
{
	struct steadiness found = steadiness_of((const double[]){ 100, 109, 91, 109, 100 });

	(void)state;
	assert_true(is_steady(&found));
	found = steadiness_of((const double[]){ 100, 111, 89, 100, 100 });
	assert_false(is_steady(&found));
	found = steadiness_of((const double[]){ 106, 103, 100, 97, 94 });
	assert_false(is_steady(&found));
	assert_true(fabs(found.drift_share + 0.12) < 1e-9);
}

/* Samples of one distribution should differ by more than their noise about once in a hundred. */
static void the_noise_is_exceeded_by_chance_as_often_as_it_claims(void **state)
{
	const int rounds = 20000;
	uint64_t seed = 1;
	int exceeded = 0;

	(void)state;
	for (int round = 0; round < rounds; round++) {
		double values[6];

		for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
			double normal = -6;

			for (int k = 0; k < 12; k++)
				normal += (double)(random_next(&seed) >> 11) / 0x1p53;
			values[i] = 1000 * exp(0.05 * normal);
		}
		exceeded += fabs(log(geometric_mean(values, 3) / geometric_mean(values + 3, 3))) >
			    log1p(noise_between(values, 3, values + 3, 3));
	}
	assert_in_range(exceeded, rounds / 140, rounds / 75);
}

static void one_invalid_repeat_marks_the_result_and_gives_it_no_figures(void **state)
{
	static const double rates[] = { 110, 9000, 100, 120 };
	struct benchmarks all = { 0 };
	result_list repeats = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(rates); i++)
		add_result(&repeats, "", "", 1, rates[i], IDLE);
	check_fail(&(struct checking){ .result = &repeats.items[1] }, CHECK_COUNTERS,
		   "was too fast");
	repeats_fold(&repeats, &all.results);
	assert_false(all.results.items->is_valid);
	assert_string_equal(all.results.items->findings.items->id, "device-mismatch");
	assert_true(all.results.items->io[IO_TOTAL].iops == 110);
	assert_true(fabs(all.results.items->spread_share - 20.0 / 110) < 1e-9);
	assert_int_equal(all.results.items->repeats.count, 4);
	benchmarks_free(&all);
}

#define CPUS 128
#define WINDOW_NS (10 * NS_PER_S)

/* Over ten seconds, 128 KiB reads at 10.7 GiB/s keep one of 128 CPUs this busy. */
static struct result *judge_cpus(struct benchmarks *all, double busy)
{
	struct result *result = add_result(&all->results, "", "", 1, 87654, BUSY);
	struct cpu_time before[CPUS], after[CPUS];
	struct sample samples[] = { { 0, 0, { before, CPUS } }, { WINDOW_NS, 0, { after, CPUS } } };
	const struct watch watch = { .samples = { samples, ARRAY_SIZE(samples) } };

	for (size_t i = 0; i < CPUS; i++) {
		before[i] = (struct cpu_time){ .is_online = true };
		after[i] = (struct cpu_time){ .is_online = true, .unused_ns = WINDOW_NS };
	}
	after[7].unused_ns = (uint64_t)((1 - busy) * WINDOW_NS);
	result->io[IO_TOTAL].ios = 876540;
	result->io[IO_TOTAL].bytes = 876540ULL << 17;
	watch_judge_cpu(&watch, (struct measured_span){ 0, 1, 876540 },
			&(struct checking){ .result = result });
	return result;
}

static void one_busy_core_of_128_is_one_core(void **state)
{
	struct benchmarks all = { 0 };
	const struct result *result = judge_cpus(&all, 1);

	(void)state;
	assert_true(result->is_valid);
	assert_true(result->cpu.mean_share == 1.0 / CPUS && result->cpu.busiest_share == 1);
	assert_int_equal(result->cpu.busiest_cpu, 7);
	assert_true(fabs(result->cpu.bytes_per_s_per_core / 0x1p30 - 10.7) < 0.01);
	assert_string_equal(result->findings.items->id, "submitter-bound");

	result = judge_cpus(&all, 0.064);
	assert_false(result->is_valid);
	assert_string_equal(result->findings.items->id, "cpu-mismatch");
	assert_true(fabs(result->cpu.bytes_per_s_per_core / 0x1p30 - 10.7) < 0.01);
	benchmarks_free(&all);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_ladder_names_each_limit),
		cmocka_unit_test(ios_that_wait_above_the_drives_are_not_too_few),
		cmocka_unit_test(unwritten_blocks_are_no_measure_for_written_ones),
		cmocka_unit_test(steadiness_needs_a_narrow_range_and_little_drift),
		cmocka_unit_test(the_noise_is_exceeded_by_chance_as_often_as_it_claims),
		cmocka_unit_test(one_invalid_repeat_marks_the_result_and_gives_it_no_figures),
		cmocka_unit_test(one_busy_core_of_128_is_one_core),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
