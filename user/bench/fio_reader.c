// SPDX-License-Identifier: MIT
#include "bench/fio_reader.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "bench/fio_figures.h"
#include "util/array_size.h"
#include "util/clock.h"

#define MAX_MESSAGES 20
#define MAX_URGENT_MESSAGES 40
#define MESSAGE_BYTES 256
#define WHOLE_TIME_SHARE 0.98
#define ALIKE_PHASES_MS 1000	  /* shorter phases may take the same time by chance */
#define LEAST_INTERVAL_MS 500	  /* --status-interval is in seconds */
#define MOST_LAST_INTERVAL_RATE 3 /* as a multiple of the rate before */

struct fio_job fio_job_new(void)
{
	struct fio_job job = { .min_latency_ns = NAN,
			       .threads = NAN,
			       .user_cores = NAN,
			       .system_cores = NAN,
			       .full_depth_share = NAN,
			       .percentiles_of = "completion",
			       .load.read_percent = NAN,
			       .loops = 1 };

	for (enum direction i = 0; i < IO_DIRECTIONS; i++)
		job.io[i] = (struct fio_direction){ no_figures(), .time_share = 1 };
	return job;
}

struct fio_job *fio_reading_add_job(struct fio_reading *reading, struct fio_output *output,
				    struct error *error)
{
	if (++reading->job_count > FIO_MAX_JOBS) {
		error_set(error, -EFBIG, "too-many-entries", "%s has over %d reports of jobs",
			  reading->name, FIO_MAX_JOBS);
		return NULL;
	}
	output->jobs.items = g_renew(struct fio_job, output->jobs.items, output->jobs.count + 1);
	output->jobs.items[output->jobs.count] = fio_job_new();
	return &output->jobs.items[output->jobs.count++];
}

struct fio_output *fio_reading_last(const struct fio_reading *reading)
{
	const GArray *outputs = reading->outputs;

	return outputs->len ? &g_array_index(outputs, struct fio_output, outputs->len - 1) : NULL;
}

/*
 * A report of --status-interval adds to the one before: its time, its bytes and its longest latency
 * grow, and its shortest does not.
 */
static bool job_continues(const struct fio_job *now, const struct fio_job *then, bool *has_grown)
{
	double passed_ms = now->runtime_ms - then->runtime_ms, added = 0, rate = 0;

	if (strcmp(now->name, then->name) != 0 || passed_ms < 0 ||
	    now->min_latency_ns > then->min_latency_ns)
		return false;
	for (enum direction i = 0; i < IO_DIRECTIONS; i++) {
		const struct io_figures *later = &now->io[i].figures,
					*earlier = &then->io[i].figures;

		if (later->bytes < earlier->bytes || later->max_ns < earlier->max_ns)
			return false;
		added += (double)(later->bytes - earlier->bytes);
		rate += earlier->bytes_per_s / 1000;
	}
	*has_grown |= added > 0 && (passed_ms >= LEAST_INTERVAL_MS ||
				    (then->runtime_ms >= LEAST_INTERVAL_MS &&
				     now->min_latency_ns == then->min_latency_ns &&
				     added <= rate * passed_ms * MOST_LAST_INTERVAL_RATE));
	return true;
}

bool fio_output_continues(const struct fio_output *later, const struct fio_output *earlier)
{
	bool has_grown = false;

	if (!earlier || later->jobs.count != earlier->jobs.count)
		return false;
	for (size_t i = 0; i < later->jobs.count; i++)
		if (!job_continues(&later->jobs.items[i], &earlier->jobs.items[i], &has_grown))
			return false;
	return has_grown;
}

void fio_reading_add(struct fio_reading *reading, struct fio_output *output, bool continues)
{
	struct fio_output *last = fio_reading_last(reading);

	if (last && continues) {
		const struct strings later = output->messages;

		output->messages = last->messages;
		last->messages = later;
		for (size_t i = 0; i < later.count; i++)
			fio_output_add_message(output, later.items[i], strlen(later.items[i]));
		reading->job_count -= last->jobs.count;
		fio_output_free(last);
		*last = *output;
	} else {
		g_array_append_vals(reading->outputs, output, 1);
	}
	*output = (struct fio_output){ 0 };
}

void fio_job_free(struct fio_job *job)
{
	for (enum direction i = 0; i < IO_DIRECTIONS; i++)
		g_free(job->io[i].bins.items);
}

void fio_output_free(struct fio_output *output)
{
	for (size_t i = 0; i < output->jobs.count; i++)
		fio_job_free(&output->jobs.items[i]);
	g_free(output->jobs.items);
	strings_free(&output->messages);
	*output = (struct fio_output){ 0 };
}

void fio_output_add_message(struct fio_output *output, const char *line, size_t length)
{
	static const char *const urgent[] = { "terminating on signal", "disconnected",
					      "failed to connect", "timed out" };
	char start[MESSAGE_BYTES], escaped[4 * MESSAGE_BYTES];
	size_t most = MAX_MESSAGES;

	length = MIN(length, sizeof(start) - 1);
	memcpy(start, line, length);
	start[length] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(urgent); i++)
		most = strstr(start, urgent[i]) ? MAX_URGENT_MESSAGES : most;
	if (output->messages.count >= most)
		return;
	text_escape(escaped, sizeof(escaped), start, ESCAPE_NON_ASCII);
	strings_add_unique(&output->messages, escaped);
}

/* Either layer may lack counters, so this takes the larger sum. */
void fio_output_set_disks(struct fio_output *output, const struct fio_disks *disks)
{
	output->has_disks = disks->count[0] || disks->count[1];
	output->drive_count = disks->count[0];
	output->disk_reads = MAX(disks->reads[0], disks->reads[1]);
	output->disk_writes = MAX(disks->writes[0], disks->writes[1]);
}

void fio_job_take_engine(struct fio_job *job)
{
	static const struct {
		const char *name;
		uint32_t traits;
	} engines[] = {
		{ "io_uring", 0 },
		{ "libaio", 0 },
		{ "posixaio", TRAIT_BATCHES }, /* it reaps all that has completed */
		{ "sync", TRAIT_SYNC_ENGINE },
		{ "psync", TRAIT_SYNC_ENGINE },
		{ "pvsync", TRAIT_SYNC_ENGINE },
		{ "pvsync2", TRAIT_SYNC_ENGINE },
		{ "vsync", TRAIT_MERGING_ENGINE },
		{ "mmap", TRAIT_SYNC_ENGINE | TRAIT_MERGING_ENGINE },
		{ "cpuio", TRAIT_OTHER_ENGINE | TRAIT_NO_IO },
		{ "exec", TRAIT_OTHER_ENGINE | TRAIT_NO_IO },
	};
	size_t i = 0;

	while (i < ARRAY_SIZE(engines) && strcmp(engines[i].name, job->load.engine) != 0)
		i++;
	job->traits |= i < ARRAY_SIZE(engines) ? engines[i].traits : TRAIT_OTHER_ENGINE;
}

void fio_job_forget_load(struct fio_job *job)
{
	job->load = (struct load){ .jobs = job->load.jobs, .read_percent = NAN };
	job->traits |= TRAIT_NO_OPTIONS;
	job->flow = job->limit_ms = 0;
	job->is_time_based = false;
}

bool fio_pattern_reads(const char *rw)
{
	return strstr(rw, "read") || strstr(rw, "rw");
}

bool fio_pattern_writes(const char *rw)
{
	return strstr(rw, "write") || strstr(rw, "rw");
}

static void spread_over(struct fio_direction *direction, double runtime_ms)
{
	direction->runtime_ms = runtime_ms;
	direction->figures.iops = (double)direction->figures.ios * 1000 / runtime_ms;
	direction->figures.bytes_per_s = (double)direction->figures.bytes * 1000 / runtime_ms;
}

/*
 * With verify_backlog, a job reads between its writes, but fio divides those reads by the time of
 * the last verify phase alone. Without the options, that shows as more in flight than can be.
 */
static bool reads_between_writes(const struct fio_job *job)
{
	const struct io_figures *reads = &job->io[IO_READ].figures;
	double slots = (double)job->load.depth * (double)job->load.jobs;

	return job->traits & TRAIT_VERIFY_BACKLOG ||
	       (slots > 0 && reads->iops * reads->mean_ns / NS_PER_S > 1.5 * slots);
}

/* fio times each direction by itself. A job that only writes reads afterwards, to verify. */
static double find_runtime_ms(struct fio_job *job)
{
	struct fio_direction *reads = &job->io[IO_READ];
	double longest_ms = 0;

	for (enum direction i = 0; i < IO_DIRECTIONS; i++)
		longest_ms = fmax(longest_ms, job->io[i].runtime_ms);
	if (!(job->traits & TRAIT_VERIFY) || !job->load.rw[0] || fio_pattern_reads(job->load.rw))
		return longest_ms;
	if (job->traits & TRAIT_UNIFIED && job->load.jobs)
		return fmax(longest_ms, job->thread_ms / (double)job->load.jobs);
	longest_ms = fmax(longest_ms, job->io[IO_WRITE].runtime_ms + reads->runtime_ms);
	if (reads->figures.ios && longest_ms > 0 && reads_between_writes(job))
		spread_over(reads, longest_ms);
	return longest_ms;
}

/* For a group whose jobs time different things, fio can print uninitialized percentiles. */
static void drop_impossible_percentiles(struct io_figures *figures)
{
	for (enum percentile i = 0; i < PERCENTILES; i++)
		if (figures->percentiles_ns[i] > 2 * figures->max_ns + NS_PER_MS)
			figures->percentiles_ns[i] = NAN;
}

void fio_job_set_times(struct fio_job *job)
{
	struct fio_direction *writes = &job->io[IO_WRITE];

	/* verify_only counts the writes and syncs that it only pretends to issue. Those writes have
	 * no time. */
	if (writes->figures.bytes && writes->runtime_ms <= 0 && job->io[IO_READ].runtime_ms > 0) {
		writes->figures = job->io[IO_SYNC].figures = no_figures();
		job->thread_ms = 0;
		job->traits |= TRAIT_VERIFY_ONLY;
	}
	job->runtime_ms = find_runtime_ms(job);
	for (enum direction i = 0; i < IO_DIRECTIONS && job->runtime_ms > 0; i++) {
		struct fio_direction *direction = &job->io[i];

		drop_impossible_percentiles(&direction->figures);
		/* Syncs have no time of their own, nor have the reads and trims of a backlog. */
		if (direction->figures.ios && direction->runtime_ms <= 0)
			spread_over(direction, job->runtime_ms);
		if (direction->runtime_ms < job->runtime_ms * WHOLE_TIME_SHARE)
			direction->time_share = direction->runtime_ms / job->runtime_ms;
	}
	job->traits |= job->io[IO_SYNC].figures.ios ? TRAIT_SYNCS : 0;
	job->traits |= job->io[IO_TRIM].figures.ios ? TRAIT_TRIMS : 0;
}

void fio_job_doubt_phases(struct fio_job *job)
{
	struct fio_direction *reads = &job->io[IO_READ], *writes = &job->io[IO_WRITE];
	bool reads_all_back = reads->figures.bytes == writes->figures.bytes &&
			      (fabs(reads->runtime_ms - writes->runtime_ms) > 1 ||
			       reads->runtime_ms < ALIKE_PHASES_MS);

	if (reads->figures.ios && writes->figures.ios &&
	    (reads->time_share < 1 || writes->time_share < 1 || reads_all_back))
		reads->time_share = writes->time_share = NAN;
}

void figures_set_percentile(struct io_figures *figures, double rank, double ns)
{
	for (enum percentile i = 0; i < PERCENTILES; i++)
		if (fabs(rank - percentile_ranks[i]) < 1e-4)
			figures->percentiles_ns[i] = ns;
}
