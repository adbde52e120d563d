// SPDX-License-Identifier: MIT
#include "bench/fio_import.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "bench/checks.h"
#include "bench/schema.h"
#include "util/array_size.h"
#include "util/clock.h"
#include "util/units.h"

/* fio last reads the disks' counters up to 250 ms before its end. */
#define LEAST_SHARE_ON_DISK 0.5
#define LEAST_SHARE_IF_BRIEF 0.1
#define BRIEF_MS 1000
#define UNCOUNTED_MS 300
#define MIN_DRIVE_LATENCY_NS 8000

static uint64_t ios_of(const struct fio_job *job)
{
	return job->io[IO_READ].figures.ios + job->io[IO_WRITE].figures.ios;
}

/* The disks' counters cover the whole output, so all direct jobs pass or fail together. */
static void check_disks(struct checking *checking, const struct fio_output *output,
			const struct fio_job *own, enum direction direction)
{
	const char *noun = direction == IO_READ ? "reads" : "writes";
	uint64_t on_disk = direction == IO_READ ? output->disk_reads : output->disk_writes, ios = 0;
	double longest_ms = 0;

	for (size_t i = 0; i < output->jobs.count; i++) {
		const struct fio_job *job = &output->jobs.items[i];

		ios += job->is_direct == own->is_direct ? job->io[direction].figures.ios : 0;
		longest_ms = fmax(longest_ms, job->runtime_ms);
	}
	if (!checking->result->io[direction].ios ||
	    (double)on_disk >= (double)ios * (longest_ms < BRIEF_MS ? LEAST_SHARE_IF_BRIEF
								    : LEAST_SHARE_ON_DISK))
		return;
	if (longest_ms < UNCOUNTED_MS && !(own->min_latency_ns < MIN_DRIVE_LATENCY_NS))
		check_skip(checking, CHECK_COUNTERS,
			   "the run ended before fio read the disks' counters");
	else
		check_fail(checking, own->is_direct ? CHECK_COUNTERS : CHECK_CACHE,
			   "comes from a run of %" PRIu64
			   " %s, of which the disks counted %" PRIu64,
			   ios, noun, on_disk);
}

static void check_flow(struct checking *checking, const struct fio_output *output,
		       const struct fio_job *own)
{
	double flow = 0, ios = 0;

	for (size_t i = 0; i < output->jobs.count; i++) {
		const struct fio_job *job = &output->jobs.items[i];

		/* With groups, the output does not say which jobs ran at the same time. */
		if (job->flow > 0 && job->group == own->group) {
			flow += job->flow * (double)job->load.jobs;
			ios += (double)ios_of(job);
		}
	}
	check_share(checking, "its job", (double)checking->result->io[IO_TOTAL].ios / ios,
		    own->flow * (double)checking->result->load.jobs / flow, MIX_TOLERANCE);
}

static void check_output(struct checking *checking, const struct fio_output *output,
			 const struct fio_job *job)
{
	static const enum check unseen[] = { CHECK_RESYNC, CHECK_LINK };

	if (!output->has_disks) {
		check_skip(checking, CHECK_COUNTERS, "the output has no disk_util");
	} else if (!job->has_options) {
		check_skip(checking, CHECK_COUNTERS, "the output does not say if I/O was direct");
	} else {
		check_disks(checking, output, job, IO_READ);
		check_disks(checking, output, job, IO_WRITE);
	}
	if (job->flow > 0)
		check_flow(checking, output, job);
	for (size_t i = 0; i < ARRAY_SIZE(unseen); i++)
		check_skip(checking, unseen[i], "fio's output does not include this");
	check_submitter(checking);
}

static void add_result(struct benchmarks *benchmarks, const struct fio_output *output,
		       const struct fio_jobs *jobs)
{
	struct checking checking = { .result = json_schema_append(&result_schema,
								  &benchmarks->results) };
	struct result *result = checking.result;

	fio_jobs_sum(jobs, result);
	RESULT_TEXT(result->name, jobs->items[0]->name);
	result->run = benchmarks->runs.count - 1;
	result->drive_count = output->drive_count;
	check_jobs(&checking, jobs, &output->messages);
	if (result->io[IO_TOTAL].ios)
		check_output(&checking, output, jobs->items[0]);
	benchmarks->runs.items[result->run].planned_results++;
}

void benchmarks_add_fio(struct benchmarks *benchmarks, const struct fio_output *output,
			const char *source)
{
	struct run *run = json_schema_append(&run_schema, &benchmarks->runs);

	RESULT_TEXT(run->kind, "fio");
	RESULT_TEXT(run->source, source);
	RESULT_TEXT(run->fio_version, output->version);
	if (output->unix_ms)
		RESULT_TEXT(run->time, format_time(output->unix_ms * NS_PER_MS).text);
	run->is_finished = true;
	for (size_t i = 0; i < output->messages.count; i++)
		strings_add(&run->notes, output->messages.items[i]);
	for (size_t i = 0; i < output->jobs.count; i++) {
		const struct fio_job *job = &output->jobs.items[i];
		struct fio_jobs jobs;

		fio_jobs_pick(output, job, &jobs);
		if (jobs.items[0] == job)
			add_result(benchmarks, output, &jobs);
		g_free(jobs.items);
	}
}
