// SPDX-License-Identifier: MIT
/* The checks of imported output that set a result against the disks and the other jobs. */
#include <math.h>
#include <string.h>

#include "bench/checks.h"
#include "util/array_size.h"

#define LEAST_SHARE_ON_DISK 0.5
#define LEAST_SHARE_IF_TOO_FAST 0.1
/* fio reads the disks' counters every 250 ms, later on a busy machine, and not at its end. */
#define UNCOUNTED_MS 500
#define MIN_DRIVE_LATENCY_NS 8000
#define UNCOUNTED_TRAITS (TRAIT_OTHER_ENGINE | TRAIT_MERGING_ENGINE | TRAIT_VERIFY_ONLY)
#define SAME_TIME_SHARE 0.99

/* The jobs of one flow_id that have a weight. */
struct flow {
	double weight, ios, jobs, shortest_ms, longest_ms;
	double start_ms; /* NAN unless all are measured from the same time */
	uint32_t traits;
};

static double ios_of(const struct fio_job *job)
{
	return (double)job->io[IO_READ].figures.ios + (double)job->io[IO_WRITE].figures.ios +
	       (double)job->io[IO_TOTAL].figures.ios;
}

static void add_flow(GHashTable *flows, const struct fio_jobs *jobs)
{
	struct flow flow = { fio_jobs_flow(jobs), .shortest_ms = INFINITY };

	for (size_t i = 0; i < jobs->count; i++) {
		const struct fio_job *job = jobs->items[i];

		if (job->flow <= 0)
			continue;
		flow.start_ms =
			flow.jobs <= 0 || flow.start_ms == job->start_ms ? job->start_ms : NAN;
		flow.ios += ios_of(job);
		flow.jobs += (double)job->load.jobs;
		flow.traits |= job->traits;
		flow.shortest_ms = fmin(flow.shortest_ms, job->runtime_ms);
		flow.longest_ms = fmax(flow.longest_ms, job->runtime_ms);
	}
	for (size_t i = 0; i < jobs->count; i++)
		if (jobs->items[i]->flow > 0)
			g_hash_table_insert(flows, (void *)jobs->items[i],
					    g_memdup2(&flow, sizeof(flow)));
}

static void add_job(struct fio_summary *summary, const struct fio_job *job)
{
	const struct fio_job *first = summary->output->jobs.items;

	summary->first_end_ms = fmin(
		summary->first_end_ms,
		job->is_time_based && !(job->traits & TRAIT_MAY_END_EARLY) ? job->limit_ms : 0);
	if (ios_of(job) > 0)
		summary->last_group = MAX(summary->last_group, job->group);
	if (job->traits & UNCOUNTED_TRAITS)
		return;
	summary->has_device |= job->is_on_device;
	summary->has_several_places |= !job->place || job->place != first->place;
	for (enum direction i = IO_READ; i <= IO_WRITE; i++) {
		double ios = (double)job->io[i].figures.ios;

		summary->ios[job->is_direct][i] += ios;
		summary->counted_ios[job->is_direct][i] +=
			ios * fmax(0, 1 - UNCOUNTED_MS / job->io[i].runtime_ms);
	}
}

void fio_summary_init(struct fio_summary *summary, const struct fio_output *output)
{
	static const char *const losses[] = { "disconnected", "failed to connect to", "timed out" };
	struct fio_jobs all = fio_jobs_of(output);
	g_autoptr(GPtrArray) flows = fio_jobs_split(&all, JOB_FLOW);

	*summary = (struct fio_summary){
		.output = output,
		.signal = fio_output_find_message(output, "terminating on signal"),
		.first_end_ms = INFINITY,
		.flows = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	for (size_t i = 0; i < ARRAY_SIZE(losses) && all.count && all.items[0]->client[0]; i++)
		if (!summary->lost_client)
			summary->lost_client = fio_output_find_message(output, losses[i]);
	for (size_t i = 0; i < all.count; i++)
		add_job(summary, all.items[i]);
	for (size_t i = 0; i < flows->len; i++)
		add_flow(summary->flows, flows->pdata[i]);
	g_free(all.items);
}

void fio_summary_free(struct fio_summary *summary)
{
	g_hash_table_unref(summary->flows);
}

/* Why counters that fall short prove nothing, or NULL. */
static const char *excuse(const struct fio_summary *summary, const struct fio_job *job,
			  bool is_too_fast)
{
	const struct fio_output *output = summary->output;

	if (job->traits & TRAIT_NO_OPTIONS)
		return "the disks counted far fewer I/Os than fio, and the output does not say if I/O was direct";
	if (job->is_direct && summary->has_device)
		return "direct I/O always reaches a raw device, but this one does not count it all";
	if (!is_too_fast && !output->disk_reads && !output->disk_writes)
		return "the disks' counters are all 0, as with iostats off or on a multipath head";
	if (!is_too_fast && summary->has_several_places)
		return "the jobs use several places, and fio may not have counters for each";
	return NULL;
}

/* The disks' counters cover the whole output, so all direct jobs pass or fail together. */
static void check_disks(struct checking *checking, const struct fio_summary *summary,
			const struct fio_job *job, enum direction direction)
{
	const struct fio_output *output = summary->output;
	double on_disk = (double)(direction == IO_READ ? output->disk_reads : output->disk_writes);
	double ios = summary->ios[job->is_direct][direction];
	double counted = summary->counted_ios[job->is_direct][direction];
	/* The completion latency alone is near 0 if the submitting call waits for the drive. */
	bool is_too_fast = !(job->traits & TRAIT_NO_LATENCY) &&
			   job->min_latency_ns < MIN_DRIVE_LATENCY_NS &&
			   on_disk < ios * LEAST_SHARE_IF_TOO_FAST;
	const char *reason = excuse(summary, job, is_too_fast);

	if (!checking->result->io[direction].ios || on_disk >= ios * LEAST_SHARE_ON_DISK)
		return;
	if (on_disk >= counted * LEAST_SHARE_ON_DISK && !is_too_fast)
		reason = "the run ended before fio read the disks' counters";
	if (reason)
		check_skip(checking, CHECK_COUNTERS, reason);
	else
		check_fail(checking, job->is_direct ? CHECK_COUNTERS : CHECK_CACHE,
			   "comes from a run of %.0f %s, of which the disks counted %.0f", ios,
			   direction == IO_READ ? "reads" : "writes", on_disk);
}

/* Before 3.23, a flow was a step of one counter, and not a weight. */
static bool has_weighted_flow(const char *version)
{
	return strverscmp(version, "fio-3.23") >= 0;
}

static void check_flow(struct checking *checking, const struct fio_summary *summary,
		       const struct fio_jobs *jobs)
{
	const struct flow *flow = g_hash_table_lookup(summary->flows, jobs->items[0]);

	if (!flow)
		return;
	if (!has_weighted_flow(summary->output->version))
		check_skip(checking, CHECK_MIX, "before fio 3.23, flow was not a weight");
	else if (flow->traits & TRAITS_AGAINST_FLOW)
		check_skip(checking, CHECK_MIX, FLOW_REASON);
	else if (isnan(flow->start_ms) || flow->shortest_ms < flow->longest_ms * SAME_TIME_SHARE)
		check_skip(checking, CHECK_MIX,
			   "the jobs of the flow did not run over the same time");
	else
		check_share(checking, "its job",
			    (double)checking->result->io[IO_TOTAL].ios / flow->ios,
			    fio_jobs_flow(jobs) / flow->weight,
			    fmax(MIX_TOLERANCE, flow->jobs / flow->ios));
}

void check_import(struct checking *checking, const struct fio_jobs *jobs,
		  const struct fio_summary *summary)
{
	static const enum check unseen[] = { CHECK_RESYNC, CHECK_LINK };

	if (!summary->output->has_disks) {
		check_skip(checking, CHECK_COUNTERS, "the output has no disk_util");
	} else if (jobs->items[0]->traits & TRAIT_UNIFIED) {
		check_skip(checking, CHECK_COUNTERS, "the output merges reads and writes");
	} else if (!(jobs->items[0]->traits & UNCOUNTED_TRAITS)) {
		check_disks(checking, summary, jobs->items[0], IO_READ);
		check_disks(checking, summary, jobs->items[0], IO_WRITE);
	}
	check_flow(checking, summary, jobs);
	for (size_t i = 0; i < ARRAY_SIZE(unseen); i++)
		check_skip(checking, unseen[i], "fio's output does not include this");
	check_submitter(checking);
}
