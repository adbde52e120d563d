// SPDX-License-Identifier: MIT
#include <glib.h>
#include <json-c/json.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "bench/fio_figures.h"
#include "bench/schema.h"
#include "util/array_size.h"
#include "util/clock.h"
#include "util/parse.h"

#define DEEPEST_LEVEL 64
#define LEAST_MS_FOR_THREADS 20 /* both runtimes are in whole milliseconds */

struct options {
	struct field own;
	const struct field *global;
};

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
		for (enum percentile i = 0; i < PERCENTILES; i++)
			if (fabs(strtod(each.key, NULL) - percentile_ranks[i]) < 1e-4)
				figures->percentiles_ns[i] =
					amount(field_get(table, each.key)) * unit_ns;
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

	/* gtod_reduce leaves zeros. */
	if (amount(field_get(timed, "max")) > 0) {
		direction->figures.mean_ns = amount(field_get(timed, "mean")) * unit_ns;
		direction->figures.max_ns = amount(field_get(timed, "max")) * unit_ns;
		job->min_latency_ns =
			fmin(job->min_latency_ns, amount(field_get(timed, "min")) * unit_ns);
	}
	if (amount(field_get(ranked, "max")) <= 0)
		return;
	read_percentiles(&percentiles, unit_ns, &direction->figures);
	if (is_in_ns)
		read_bins(&bins, direction);
	job->has_total_percentiles |= ranked == &total && direction != &job->io[IO_SYNC];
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
	job->runtime_ms = fmax(job->runtime_ms, runtime_ms);
	read_latencies(object, job, direction);
}

static void read_directions(const struct field *entry, struct fio_job *job)
{
	static const char *const keys[] = {
		[IO_READ] = "read", [IO_WRITE] = "write", [IO_TRIM] = "trim"
	};
	struct field mixed = field_get(entry, "mixed"), sync = field_get(entry, "sync");
	struct io_figures *syncs = &job->io[IO_SYNC].figures;

	for (enum direction i = 0; i < IO_DIRECTIONS; i++)
		job->io[i].figures = no_figures();
	for (enum direction i = IO_READ; i <= IO_TRIM; i++) {
		struct field object = i == IO_READ && !mixed.node ? field_need(entry, keys[i])
								  : field_get(entry, keys[i]);

		if (object.node)
			read_direction(&object, job, &job->io[i]);
	}
	if (mixed.node && !field_has(entry, "read"))
		read_direction(&mixed, job, &job->io[IO_TOTAL]);
	syncs->ios = (uint64_t)amount(field_get(&sync, "total_ios"));
	if (syncs->ios && job->runtime_ms > 0) {
		syncs->iops = (double)syncs->ios * 1000 / job->runtime_ms;
		read_latencies(&sync, job, &job->io[IO_SYNC]);
	}
}

/* Returns NULL if the option is not set. An option without a value is "". */
static const char *option(const struct options *options, const char *name)
{
	struct field field = field_get(&options->own, name);

	if (!field.node)
		field = field_get(options->global, name);
	return field.node ? json_object_get_string(field.node) : NULL;
}

static const char *option_or(const struct options *options, const char *name, const char *usual)
{
	const char *value = option(options, name);

	return value ? value : usual;
}

static bool is_on(const struct options *options, const char *name)
{
	const char *value = option_or(options, name, "0");

	return !value[0] || value[strspn(value, "0")];
}

/* Returns 0 if the value is an expression. */
static uint64_t number(const struct options *options, const char *name, const char *usual)
{
	uint64_t value;

	return parse_u64(option_or(options, name, usual), &value) ? 0 : value;
}

static void read_mix(const struct options *options, struct fio_job *job)
{
	const char *rw = job->load.rw;
	double percent = option(options, "rwmixwrite") && !option(options, "rwmixread")
				 ? 100 - (double)number(options, "rwmixwrite", "50")
				 : (double)number(options, "rwmixread", "50");

	if (strstr(rw, "rw") || g_str_has_prefix(rw, "readwrite"))
		job->load.read_percent = percent;
	else
		job->has_useless_mix = percent > 0 && percent < 100 &&
				       (field_has(&options->own, "rwmixread") ||
					field_has(&options->own, "rwmixwrite"));
	job->flow = (double)number(options, "flow", "0");
}

static void read_options(const struct options *options, struct fio_job *job)
{
	static const char *const paces[] = { "rate", "rate_iops",      "thinktime", "read_iolog",
					     "flow", "latency_target", "verify",    "iodepth_low" };
	uint64_t timed_ns;

	RESULT_TEXT(job->load.rw,
		    option_or(options, "rw", option_or(options, "readwrite", "read")));
	RESULT_TEXT(job->load.bs,
		    option_or(options, "bssplit",
			      option_or(options, "bsrange", option_or(options, "bs", "4k"))));
	RESULT_TEXT(job->load.engine, option_or(options, "ioengine", "psync"));
	job->load.depth = number(options, "iodepth", "1");
	job->load.is_polled = is_on(options, "hipri");
	job->load.has_huge_pages =
		strstr(option_or(options, "mem", option_or(options, "iomem", "")), "huge");
	job->is_direct =
		is_on(options, "direct") || !strcmp(option_or(options, "buffered", ""), "0");
	for (size_t i = 0; i < ARRAY_SIZE(paces); i++)
		job->is_paced |= is_on(options, paces[i]);
	if (is_on(options, "time_based") && !option(options, "steadystate") &&
	    !option(options, "exitall") &&
	    !parse_duration(option_or(options, "runtime", ""), &timed_ns))
		job->timed_ms = (double)timed_ns / NS_PER_MS;
	read_mix(options, job);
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

void fio_job_read(const struct field *entry, const struct field *global, size_t same_name_count,
		  struct fio_job *job)
{
	const struct options options = { field_get(entry, "job options"), global };
	struct field levels = field_get(entry, "iodepth_level");
	double thread_ms = amount(field_get(entry, "job_runtime"));
	/* group_reporting shows among the options only if it was given a value. */
	uint64_t jobs = number(&options, "numjobs", "1") / same_name_count;

	*job = (struct fio_job){ .load.read_percent = NAN, .min_latency_ns = NAN };
	RESULT_TEXT(job->name, field_word(field_need(entry, "jobname")));
	job->group = field_number(field_get(entry, "groupid"), UINT32_MAX);
	job->error = (int)fmin(INT_MAX, fabs(field_real(field_get(entry, "error"))));
	read_directions(entry, job);

	job->load.jobs = jobs ? jobs : 1;
	job->threads = thread_ms > 0 && job->runtime_ms > 0 ? thread_ms / job->runtime_ms
							    : (double)job->load.jobs;
	job->may_hide_jobs = same_name_count == 1 && thread_ms <= 0;
	/* A group reports its threads' mean percentages, and its first thread's options. */
	job->user_cores = amount(field_get(entry, "usr_cpu")) / 100 * job->threads;
	job->system_cores = amount(field_get(entry, "sys_cpu")) / 100 * job->threads;
	job->has_options = options.own.node || global->node;
	if (job->runtime_ms >= LEAST_MS_FOR_THREADS &&
	    job->threads > (double)job->load.jobs + 0.5) {
		job->has_options = false;
		job->load.jobs = (uint64_t)fmin(UINT32_MAX, round(job->threads));
	}
	if (job->has_options)
		read_options(&options, job);
	job->full_depth_share = full_depth_share(&levels, job->load.depth);
}
