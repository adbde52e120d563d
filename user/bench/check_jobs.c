// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "bench/checks.h"
#include "util/units.h"

#define LEAST_RUNTIME_SHARE 0.95
#define LEAST_FULL_DEPTH_SHARE 0.5
#define MOST_IN_FLIGHT 1.1 /* as a share of depth times jobs */
#define LEAST_IN_FLIGHT 0.5
#define MOST_CORES_PER_JOB 1.1
#define LEAST_MS_FOR_CPU 200 /* fio counts CPU time in whole milliseconds */
#define SIGMAS 4

static const char *find_message(const struct strings *messages, const char *part)
{
	for (size_t i = 0; i < messages->count; i++)
		if (strstr(messages->items[i], part))
			return messages->items[i];
	return NULL;
}

static void check_end(struct checking *checking, const struct fio_job *job,
		      const struct strings *messages)
{
	const char *signalled = find_message(messages, "terminating on signal");

	if (job->error)
		check_fail(checking, CHECK_FIO_ERROR, "failed with error %d: %s", job->error,
			   strerror(job->error));
	else if (job->timed_ms > 0 && job->runtime_ms < job->timed_ms * LEAST_RUNTIME_SHARE)
		check_fail(checking, CHECK_FINISHED, "was interrupted after %.0f of its %.0f ms",
			   job->runtime_ms, job->timed_ms);
	else if (signalled && job->timed_ms <= 0)
		check_fail(checking, CHECK_FINISHED, "was interrupted after %.0f ms (%s)",
			   job->runtime_ms, signalled);
	else if (!checking->result->io[IO_TOTAL].ios)
		check_fail(checking, CHECK_FINISHED, "completed no I/O");
}

void check_share(struct checking *checking, const char *what, double share, double asked,
		 double tolerance)
{
	if (fabs(share - asked) > tolerance)
		check_fail(checking, CHECK_MIX, "gave %s %.1f%% of the I/Os instead of %.1f%%",
			   what, share * 100, asked * 100);
}

/*
 * fio picks each I/O's direction at random, so a short run may miss the mix by more than one
 * percentage point.
 */
static void check_mix(struct checking *checking, const struct fio_job *job)
{
	const struct result *result = checking->result;
	double asked = result->load.read_percent / 100;
	double reads = (double)result->io[IO_READ].ios;
	double ios = reads + (double)result->io[IO_WRITE].ios;

	if (job->has_useless_mix)
		check_fail(checking, CHECK_MIX, "sets a read or write share, which rw=%s ignores",
			   job->load.rw);
	if (!job->is_paced && ios > 0)
		check_share(checking, "reads", reads / ios, asked,
			    fmax(MIX_TOLERANCE, SIGMAS * sqrt(asked * (1 - asked) / ios)));
	for (size_t i = 0; i < result->streams.count; i++)
		check_share(checking, result->streams.items[i].name, result->streams.items[i].share,
			    result->streams.items[i].asked_share, MIX_TOLERANCE);
}

/*
 * IOPS times mean latency is the mean number in flight (Little's law). A job has one I/O fewer in
 * flight while it uses the CPU.
 */
static void check_depth(struct checking *checking, const struct fio_jobs *jobs)
{
	const struct result *result = checking->result;
	double slots = 0, full_share = 0, in_flight = result->achieved_depth;
	bool is_paced = false, may_hide_jobs = false;

	for (size_t i = 0; i < jobs->count; i++) {
		const struct fio_job *job = jobs->items[i];

		slots += (double)job->load.depth * job->threads;
		full_share += job->full_depth_share / (double)jobs->count;
		is_paced |= job->is_paced;
		may_hide_jobs |= job->may_hide_jobs;
	}
	if (is_paced)
		check_skip(checking, CHECK_DEPTH,
			   "the job limits its own depth with a rate, a flow or a pause");
	if (isnan(in_flight))
		check_skip(checking, CHECK_LITTLE, "fio measured no latency");
	if (!is_paced && full_share < LEAST_FULL_DEPTH_SHARE)
		check_fail(
			checking, CHECK_DEPTH,
			"asked for depth %" PRIu64
			", but issued only %.0f%% of its I/Os at that depth; the mean depth was %.1f per job",
			result->load.depth, full_share * 100,
			in_flight / (double)result->load.jobs);
	else if ((in_flight > slots * MOST_IN_FLIGHT && !may_hide_jobs) ||
		 (in_flight + result->cpu.fio_cores < slots * LEAST_IN_FLIGHT && !is_paced))
		check_fail(
			checking, CHECK_LITTLE,
			"had %.2f I/Os in flight (IOPS times mean latency), but depth times jobs is %.0f",
			in_flight, slots);
}

static void check_cpu(struct checking *checking, const struct fio_job *job)
{
	double cores = job->user_cores + job->system_cores;

	if (job->runtime_ms >= LEAST_MS_FOR_CPU && cores > job->threads * MOST_CORES_PER_JOB)
		check_fail(checking, CHECK_CPU, "reports %.0f%% of a core for one thread",
			   cores / job->threads * 100);
}

void check_jobs(struct checking *checking, const struct fio_jobs *jobs,
		const struct strings *messages)
{
	struct result *result = checking->result;
	bool has_options = true;

	result->is_valid = result->is_finished = true;
	for (size_t i = 0; i < jobs->count; i++) {
		check_end(checking, jobs->items[i], messages);
		check_cpu(checking, jobs->items[i]);
		has_options &= jobs->items[i]->has_options && jobs->items[i]->load.depth;
	}
	if (!result->is_finished)
		return;
	if (has_options) {
		check_mix(checking, jobs->items[0]);
		check_depth(checking, jobs);
		return;
	}
	for (enum check check = CHECK_MIX; check <= CHECK_LITTLE; check++)
		check_skip(checking, check,
			   "the output does not say what each job was asked to do");
}
