// SPDX-License-Identifier: MIT
/* One entry of "jobs" or "client_stats" in fio's JSON. */
#include <json-c/json.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "bench/fio_reader.h"
#include "bench/schema.h"
#include "util/clock.h"
#include "util/parse.h"

#define DEEPEST_LEVEL 64
#define NAME_BYTES_KEPT 100 /* fio cuts a long name short */
#define THREAD_SLACK_MS 50  /* a thread can wait for a CPU before its I/O is timed, and after */
#define MOST_EXCESS_SHARE 0.05

static double amount(struct field field)
{
	double value = field_real(field);

	if (!(value >= 0 && value < 0x1p63))
		field_fail(&field, "is negative, too large or not a number");
	return field.status->result ? 0 : value;
}

/* Keys look like "99.990000". fio 2 pads the list with "0.00". */
static void read_percentiles(const struct field *table, double unit_ns, struct io_figures *figures)
{
	struct json_object_iter each;

	if (!json_object_is_type(table->node, json_type_object))
		return;
	json_object_object_foreachC(table->node, each)
	{
		figures_set_percentile(figures, strtod(each.key, NULL),
				       amount(field_get(table, each.key)) * unit_ns);
	}
}

/* Before 3.0, the keys were fio's own bucket numbers, and came with FIO_IO_U_PLAT_BITS. */
static void read_bins(const struct field *table, struct fio_direction *direction)
{
	struct json_object_iter each;

	if (!json_object_is_type(table->node, json_type_object) ||
	    field_has(table, "FIO_IO_U_PLAT_BITS"))
		return;
	direction->bins.items =
		g_new0(struct latency_bin, (size_t)json_object_object_length(table->node));
	json_object_object_foreachC(table->node, each)
	{
		struct latency_bin *bin = &direction->bins.items[direction->bins.count++];

		bin->count = field_number(field_get(table, each.key), INT64_MAX);
		if (parse_u64(each.key, &bin->ns))
			field_fail(table, "has the key '%.32s', which is not a latency", each.key);
	}
}

static void read_latencies(const struct field *object, struct fio_job *job,
			   struct fio_direction *direction)
{
	bool is_in_ns = field_has(object, "lat_ns") || field_has(object, "clat_ns");
	struct field total = field_get(object, is_in_ns ? "lat_ns" : "lat");
	struct field completion = field_get(object, is_in_ns ? "clat_ns" : "clat");
	const struct field *ranked = field_has(&completion, "percentile") ? &completion : &total;
	const struct field *timed = amount(field_get(&total, "max")) > 0 ? &total : &completion;
	struct field percentiles = field_get(ranked, "percentile"),
		     bins = field_get(ranked, "bins");
	double unit_ns = is_in_ns ? 1 : NS_PER_US;

	/* gtod_reduce leaves zeros. A group's total latency lacks the jobs with disable_lat. */
	if (amount(field_get(timed, "max")) > 0) {
		direction->figures.mean_ns = amount(field_get(timed, "mean")) * unit_ns;
		direction->figures.max_ns = fmax(amount(field_get(timed, "max")),
						 amount(field_get(&completion, "max"))) *
					    unit_ns;
		if (direction != &job->io[IO_SYNC] && direction->runtime_ms > 0)
			job->min_latency_ns = fmin(job->min_latency_ns,
						   amount(field_get(timed, "min")) * unit_ns);
	}
	if (amount(field_get(ranked, "max")) <= 0)
		return;
	read_percentiles(&percentiles, unit_ns, &direction->figures);
	if (is_in_ns)
		read_bins(&bins, direction);
	if (ranked == &total && direction != &job->io[IO_SYNC])
		job->percentiles_of = "total";
}

static void read_direction(const struct field *object, struct fio_job *job,
			   struct fio_direction *direction)
{
	struct io_figures *figures = &direction->figures;
	double runtime_ms = amount(field_get(object, "runtime"));

	/* io_bytes was in KiB in the releases of fio that have no io_kbytes. */
	figures->bytes = (uint64_t)amount(field_need(object, "io_bytes"))
			 << (field_has(object, "io_kbytes") ? 0 : 10);
	figures->iops = amount(field_need(object, "iops"));
	figures->bytes_per_s = field_has(object, "bw_bytes")
				       ? amount(field_get(object, "bw_bytes"))
				       : amount(field_need(object, "bw")) * 1024;
	if (!figures->bytes)
		return;
	figures->ios =
		field_has(object, "total_ios")
			? (uint64_t)amount(field_get(object, "total_ios"))
			: (uint64_t)fmin(0x1p62, ceil(figures->iops * runtime_ms / 1000 - 0.5));
	direction->runtime_ms = runtime_ms;
	read_latencies(object, job, direction);
}

static void read_directions(const struct field *entry, struct fio_job *job)
{
	static const char *const keys[] = {
		[IO_READ] = "read", [IO_WRITE] = "write", [IO_TRIM] = "trim"
	};
	struct field mixed = field_get(entry, "mixed"), sync = field_get(entry, "sync");
	struct field sync_latency = field_get(&sync, "lat_ns");

	for (enum direction i = IO_READ; i <= IO_TRIM; i++) {
		struct field object = i == IO_READ && !mixed.node ? field_need(entry, keys[i])
								  : field_get(entry, keys[i]);

		if (object.node)
			read_direction(&object, job, &job->io[i]);
	}
	if (mixed.node && !field_has(entry, "read")) {
		read_direction(&mixed, job, &job->io[IO_TOTAL]);
		job->traits |= TRAIT_UNIFIED;
	}
	/* total_ios counts only fsync, and the latencies also fdatasync and sync_file_range. */
	job->io[IO_SYNC].figures.ios = (uint64_t)fmax(amount(field_get(&sync, "total_ios")),
						      amount(field_get(&sync_latency, "N")));
	if (job->io[IO_SYNC].figures.ios)
		read_latencies(&sync, job, &job->io[IO_SYNC]);
}

/*
 * fio's depth levels are powers of two, and each covers the depths up to the next. With syncs, they
 * add up to more than 100%.
 */
static double full_depth_share(const struct field *levels, uint64_t depth)
{
	double full = 0, all = 0;

	for (uint64_t level = 1; level <= DEEPEST_LEVEL; level *= 2) {
		char key[8] = "";
		double percent;

		WRITE(key, "%s%d", level == DEEPEST_LEVEL ? ">=" : "", (int)level);
		percent = amount(field_get(levels, key));
		all += percent;
		full += level == DEEPEST_LEVEL || 2 * level > depth ? percent : 0;
	}
	return all > 0 ? full / all : NAN;
}

/* A group's report has the name of its first job, and the options of its last. */
static bool options_fit(const struct fio_options *options, const struct fio_job *job)
{
	const char *name = field_word(field_get(&options->own, "name"));

	if (name[0] && strncmp(name, job->name, NAME_BYTES_KEPT) != 0)
		return false;
	if (job->traits & TRAIT_REPLAY)
		return true;
	return (!job->io[IO_WRITE].figures.ios || fio_pattern_writes(job->load.rw)) &&
	       (!job->io[IO_READ].figures.ios || fio_pattern_reads(job->load.rw) ||
		job->traits & TRAIT_VERIFY);
}

/* Unless a latency target changes it, latency_depth is the depth that the job really had. */
static void take_true_depth(const struct field *entry, struct fio_job *job)
{
	uint64_t depth = (uint64_t)amount(field_get(entry, "latency_depth"));

	if (!depth || amount(field_get(entry, "latency_target")) > 0 || !job->load.rw[0])
		return;
	if (job->load.depth && job->load.depth != depth)
		fio_job_forget_load(job);
	else
		job->load.depth = depth;
}

/* More thread time than its jobs account for means that the report has other jobs in it. */
static void count_threads(struct fio_job *job)
{
	double jobs = (double)job->load.jobs;
	double excess_ms = job->thread_ms - jobs * (job->runtime_ms + THREAD_SLACK_MS);

	job->threads =
		job->thread_ms > 0 && job->runtime_ms > 0 ? job->thread_ms / job->runtime_ms : jobs;
	if (excess_ms <= job->runtime_ms * MOST_EXCESS_SHARE || job->runtime_ms <= 0)
		return;
	job->traits |= TRAIT_NO_OPTIONS;
	if (job->threads > jobs + 0.5) {
		job->load.jobs = (uint64_t)fmin(UINT32_MAX, round(job->threads));
		fio_job_forget_load(job);
	}
}

void fio_json_read_job(const struct field *entry, const struct fio_options *options,
		       struct fio_job *job)
{
	struct field levels = field_get(entry, "iodepth_level");

	RESULT_TEXT(job->name, field_word(field_need(entry, "jobname")));
	job->group = field_number(field_get(entry, "groupid"), UINT32_MAX);
	job->error = (int)fmin(INT_MAX, fabs(field_real(field_get(entry, "error"))));
	job->thread_ms = amount(field_get(entry, "job_runtime"));
	job->context_switches = (uint64_t)amount(field_get(entry, "ctx"));
	job->may_hide_jobs = options->same_name_count == 1 && job->thread_ms <= 0;
	read_directions(entry, job);
	fio_options_apply(options, job);
	take_true_depth(entry, job);
	fio_job_set_times(job);
	count_threads(job);
	if (!options_fit(options, job))
		fio_job_forget_load(job);
	/* A group reports its threads' mean percentages. */
	job->user_cores = amount(field_get(entry, "usr_cpu")) / 100 * job->threads;
	job->system_cores = amount(field_get(entry, "sys_cpu")) / 100 * job->threads;
	job->full_depth_share = full_depth_share(&levels, job->load.depth);
}
