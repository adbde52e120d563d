// SPDX-License-Identifier: MIT
/* The checks that need only a result's own jobs. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "bench/checks.h"
#include "util/clock.h"

#define LEAST_RUNTIME_SHARE 0.95
#define LEAST_FULL_DEPTH_SHARE 0.5
#define FULL_IN_FLIGHT 0.75 /* this and the next two are shares of depth times jobs */
#define MOST_IN_FLIGHT 1.1
#define LEAST_IN_FLIGHT 0.5
#define LEAST_BUSY_DEPTH 0.85 /* of a synchronous job that never pauses */
#define MOST_SYNC_DEPTH 1.02
#define LONGEST_STALL_S 0.5 /* that a busy machine may cause in any run */
#define MOST_CORES_PER_JOB 1.1
#define LEAST_MS_FOR_CPU 200 /* fio counts CPU time in whole milliseconds */
#define SIGMAS 4

/*
 * fio ends a job by its thread's clock. The clocks of its directions start later, by as long as the
 * thread waits for a CPU in between, and never start if it does no I/O.
 */
static double lifetime_ms(const struct fio_job *job)
{
	return fmax(job->runtime_ms, job->thread_ms / fmax(1, (double)job->load.jobs));
}

static void check_time(struct checking *checking, const struct fio_job *job,
		       const struct fio_summary *summary)
{
	double ran_ms = lifetime_ms(job);
	bool is_timed = job->is_time_based && job->limit_ms > 0;

	if ((job->limit_ms > 0 && ran_ms >= job->limit_ms * LEAST_RUNTIME_SHARE) ||
	    (!is_timed && !summary->signal))
		return;
	if (summary->signal && !is_timed && job->group < summary->last_group)
		check_skip(checking, CHECK_FINISHED,
			   "fio was interrupted, but perhaps only in a later job");
	else if (summary->signal && !is_timed)
		check_fail(checking, CHECK_FINISHED, "was interrupted after %.0f ms (%s)", ran_ms,
			   summary->signal);
	else if (!summary->signal && job->traits & TRAIT_MAY_END_EARLY)
		check_skip(
			checking, CHECK_FINISHED,
			"a steady state, verifying, a full device or the end of a log may end the job early");
	else if (!summary->signal && summary->first_end_ms * LEAST_RUNTIME_SHARE <= ran_ms)
		check_skip(
			checking, CHECK_FINISHED,
			"the job ended early, perhaps by exitall, which fio's output does not show");
	else
		check_fail(checking, CHECK_FINISHED, "was interrupted after %.0f of its %.0f ms",
			   ran_ms, job->limit_ms);
}

static void check_end(struct checking *checking, const struct fio_job *job,
		      const struct fio_summary *summary)
{
	if (job->error && !(job->error == ENOSPC && job->traits & TRAIT_FILLS))
		check_fail(checking, CHECK_FIO_ERROR, "failed with error %d%s%s: %s", job->error,
			   job->client[0] ? " on " : "", job->client, strerror(job->error));
	else
		check_time(checking, job, summary);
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
 * percentage point. Each loop and each client may repeat the same picks.
 */
static void check_reads(struct checking *checking, const struct fio_job *job)
{
	const struct result *result = checking->result;
	double asked = result->load.read_percent / 100;
	double reads = (double)result->io[IO_READ].ios;
	double ios = reads + (double)result->io[IO_WRITE].ios;
	double picks = ios / (double)job->loops / fmax(1, (double)result->clients.count);

	if (ios > 0)
		check_share(checking, "reads", reads / ios, asked,
			    fmax(MIX_TOLERANCE, SIGMAS * sqrt(asked * (1 - asked) / picks)));
}

/* A flow is kept to within an I/O of each job. */
static void check_streams(struct checking *checking)
{
	const struct result *result = checking->result;
	double tolerance =
		fmax(MIX_TOLERANCE, (double)result->load.jobs / (double)result->io[IO_TOTAL].ios);

	if (result->streams.count && checking->traits & TRAIT_FLOW &&
	    checking->traits & TRAITS_AGAINST_FLOW) {
		check_skip(checking, CHECK_MIX, FLOW_REASON);
		return;
	}
	for (size_t i = 0; i < result->streams.count; i++)
		check_share(checking, result->streams.items[i].name, result->streams.items[i].share,
			    result->streams.items[i].asked_share, tolerance);
}

/*
 * A synchronous engine has one I/O in flight, whatever else the job does. Without the options, that
 * is certain only if the job always had one, and never more.
 */
static void check_engine(struct checking *checking, const struct fio_job *job, uint32_t traits)
{
	const struct result *result = checking->result;
	double depth = result->achieved_depth / (double)result->load.jobs;

	if (!(job->traits & TRAIT_SYNC_ENGINE) || job->load.depth <= 1 ||
	    traits & (TRAIT_OFFLOAD | TRAIT_RATE | TRAIT_THINKS | TRAIT_REPLAY) ||
	    (traits & TRAIT_NO_OPTIONS && !(depth >= LEAST_BUSY_DEPTH && depth <= MOST_SYNC_DEPTH)))
		return;
	check_fail(checking, CHECK_DEPTH,
		   "asked for depth %" PRIu64 ", but the engine %s does one I/O at a time",
		   job->load.depth, job->load.engine);
}

/* A job has one I/O fewer in flight while it uses the CPU. */
static void check_too_few(struct checking *checking, double slots)
{
	const struct result *result = checking->result;
	double used = (result->achieved_depth + result->cpu.fio_cores) / slots;

	if (!check_applies(checking, CHECK_DEPTH))
		check_skip(checking, CHECK_LITTLE,
			   "only its upper bound applies, as the job need not keep its queue full");
	else if (used >= LEAST_IN_FLIGHT)
		return;
	else if (checking->traits & (TRAIT_END_SYNC | TRAIT_UNTIMED_WORK))
		check_skip(
			checking, CHECK_LITTLE,
			"fio does not time the job's final syncs, or its opening and locking of files");
	else if ((1 - used) * result->runtime_s < LONGEST_STALL_S &&
		 (double)result->io[IO_TOTAL].ios >= slots)
		check_skip(checking, CHECK_LITTLE,
			   "the run was too short to tell a fault from one stall");
	else
		check_fail(
			checking, CHECK_LITTLE,
			"had %.2f I/Os in flight (IOPS times mean latency), but depth times jobs is %.0f",
			result->achieved_depth, slots);
}

/* IOPS times mean latency is the mean number in flight (Little's law). */
static void check_depth(struct checking *checking, const struct fio_jobs *jobs)
{
	const struct result *result = checking->result;
	double slots = 0, most_slots = 0, full_share = 0, most = MOST_IN_FLIGHT;
	double in_flight = result->achieved_depth;
	bool may_hide_jobs = false;

	for (size_t i = 0; i < jobs->count; i++) {
		const struct fio_job *job = jobs->items[i];

		slots += (double)job->load.depth * fmin(job->threads, (double)job->load.jobs);
		most_slots += (double)job->load.depth * fmax(job->threads, (double)job->load.jobs);
		full_share += job->full_depth_share / (double)jobs->count;
		may_hide_jobs |= job->may_hide_jobs;
	}
	/* An I/O that began in the ramp counts with all of its latency. */
	if (checking->traits & TRAIT_RAMP)
		most += result->io[IO_TOTAL].max_ns / NS_PER_S / result->runtime_s;
	if (full_share < LEAST_FULL_DEPTH_SHARE && !(in_flight >= slots * FULL_IN_FLIGHT))
		check_fail(checking, CHECK_DEPTH,
			   "asked for depth %" PRIu64
			   ", but issued only %.0f%% of its I/Os at that depth",
			   result->load.depth, full_share * 100);
	if (findings_find(&result->findings, "depth-not-reached"))
		return;
	if (isnan(in_flight))
		check_skip(checking, CHECK_LITTLE, "fio measured no latency");
	else if (in_flight > most_slots * most && !may_hide_jobs)
		check_fail(
			checking, CHECK_LITTLE,
			"had %.2f I/Os in flight (IOPS times mean latency), but depth times jobs is %.0f",
			in_flight, most_slots);
	else
		check_too_few(checking, slots);
}

static void check_cpu(struct checking *checking, const struct fio_job *job)
{
	double cores = job->user_cores + job->system_cores;

	if (job->runtime_ms < LEAST_MS_FOR_CPU || !(cores > job->threads * MOST_CORES_PER_JOB))
		return;
	if (job->traits & TRAIT_NO_OPTIONS)
		check_skip(
			checking, CHECK_CPU,
			"the job used over one core, which io_submit_mode=offload would explain");
	else
		check_fail(checking, CHECK_CPU, "reports %.0f%% of a core for one thread",
			   cores / job->threads * 100);
}

void check_jobs(struct checking *checking, const struct fio_jobs *jobs,
		const struct fio_summary *summary)
{
	struct result *result = checking->result;
	const struct fio_job *first = jobs->items[0];
	uint32_t traits = fio_jobs_traits(jobs);

	if (summary->lost_client)
		check_fail(checking, CHECK_CLIENT_LOST, "lacks a client (%s)",
			   summary->lost_client);
	for (size_t i = 0; i < jobs->count; i++) {
		check_end(checking, jobs->items[i], summary);
		traits |= jobs->items[i]->load.depth ? 0 : TRAIT_NO_OPTIONS;
	}
	if (!result->io[IO_TOTAL].ios && !(traits & (TRAIT_NO_IO | TRAIT_PARTIAL)) &&
	    result->is_finished)
		check_fail(checking, CHECK_FINISHED, "completed no I/O");
	if (!result->is_finished)
		return;
	for (size_t i = 0; i < jobs->count; i++)
		check_engine(checking, jobs->items[i], jobs->items[i]->traits);
	if (first->has_useless_mix && !(traits & TRAIT_NO_OPTIONS))
		check_fail(checking, CHECK_MIX, "sets a read or write share, which rw=%s ignores",
			   first->load.rw);
	/* A job with one direction has no mix that could go unchecked. */
	if (!(traits & TRAIT_NO_OPTIONS) && isnan(result->load.read_percent) &&
	    !result->streams.count && !(traits & TRAIT_FLOW))
		checking->exempt |= 1U << CHECK_MIX;
	check_exempt_traits(checking, traits);
	for (size_t i = 0; i < jobs->count; i++)
		check_cpu(checking, jobs->items[i]);
	if (!result->io[IO_TOTAL].ios)
		return;
	check_reads(checking, first);
	check_streams(checking);
	check_depth(checking, jobs);
}
