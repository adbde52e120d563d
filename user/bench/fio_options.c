// SPDX-License-Identifier: MIT
/*
 * The options in fio's JSON. It shows each by its main name, and leaves out those that were given
 * without a value, as time_based, exitall and verify_only usually are.
 */
#include <json-c/json.h>
#include <math.h>
#include <string.h>

#include "bench/fio_reader.h"
#include "bench/schema.h"
#include "util/array_size.h"
#include "util/clock.h"
#include "util/parse.h"

/* An option gives its traits with any value but 0 and `usual`. */
static const struct {
	const char *name, *usual;
	uint32_t traits;
} trait_options[] = {
	{ "rate", NULL, TRAIT_RATE },
	{ "rate_iops", NULL, TRAIT_RATE },
	{ "thinktime", NULL, TRAIT_THINKS },
	{ "thinkcycles", NULL, TRAIT_THINKS | TRAIT_SPINS },
	{ "thinktime_spin", NULL, TRAIT_SPINS },
	{ "flow", NULL, TRAIT_FLOW },
	{ "latency_target", NULL, TRAIT_LATENCY_TARGET },
	{ "read_iolog", NULL, TRAIT_REPLAY | TRAIT_MAY_END_EARLY },
	{ "verify", "none", TRAIT_VERIFY | TRAIT_MAY_END_EARLY },
	{ "verify_pattern", NULL, TRAIT_VERIFY | TRAIT_MAY_END_EARLY },
	{ "verify_backlog", NULL, TRAIT_VERIFY_BACKLOG },
	{ "fsync", NULL, TRAIT_SYNCS },
	{ "fdatasync", NULL, TRAIT_SYNCS },
	{ "sync_file_range", NULL, TRAIT_SYNCS },
	{ "end_fsync", NULL, TRAIT_END_SYNC },
	{ "fsync_on_close", NULL, TRAIT_END_SYNC },
	{ "sync", "none", TRAIT_SYNC_WRITES },
	{ "iodepth_low", NULL, TRAIT_BATCHES },
	{ "iodepth_batch_complete_max", "1", TRAIT_BATCHES },
	{ "serialize_overlap", NULL, TRAIT_BATCHES },
	{ "sqthread_poll", NULL, TRAIT_SPINS },
	{ "io_submit_mode", "inline", TRAIT_OFFLOAD },
	{ "gtod_reduce", NULL, TRAIT_NO_LATENCY },
	{ "disable_lat", NULL, TRAIT_NO_LATENCY },
	{ "disable_slat", NULL, TRAIT_NO_LATENCY },
	{ "gtod_cpu", NULL, TRAIT_NO_LATENCY },
	{ "nrfiles", "1", TRAIT_UNTIMED_WORK },
	{ "opendir", NULL, TRAIT_UNTIMED_WORK },
	{ "lockfile", "none", TRAIT_UNTIMED_WORK },
	{ "create_on_open", NULL, TRAIT_UNTIMED_WORK },
	{ "unlink_each_loop", NULL, TRAIT_UNTIMED_WORK },
	{ "loops", "1", TRAIT_UNTIMED_WORK },
	{ "steadystate", NULL, TRAIT_MAY_END_EARLY },
	{ "fill_device", NULL, TRAIT_MAY_END_EARLY | TRAIT_FILLS },
	{ "create_only", NULL, TRAIT_NO_IO },
	{ "ramp_time", NULL, TRAIT_RAMP },
};

struct lookup {
	const struct fio_options *options;
	bool is_in_doubt; /* it has used a global option that has several values */
};

/* Returns `usual` if the option is not set. An option without a value is "". */
static const char *option(struct lookup *lookup, const char *name, const char *usual)
{
	struct field field = field_get(&lookup->options->own, name);

	if (!field.node) {
		field = field_get(&lookup->options->global, name);
		lookup->is_in_doubt |= strings_contain(lookup->options->redefined, name);
	}
	return field.node ? json_object_get_string(field.node) : usual;
}

static bool is_on(struct lookup *lookup, const char *name)
{
	const char *value = option(lookup, name, "0");

	return !value[0] || value[strspn(value, "0")];
}

/* Returns 0 if the value is an expression. */
static uint64_t number(struct lookup *lookup, const char *name, const char *usual)
{
	uint64_t value;

	return parse_u64(option(lookup, name, usual), &value) ? 0 : value;
}

/* NAN if the value is a range or an expression. */
static double time_ms(struct lookup *lookup, const char *name)
{
	uint64_t ns;

	return parse_duration(option(lookup, name, "0"), &ns) ? NAN : (double)ns / NS_PER_MS;
}

/* Of two options that set one thing, returns the one that fio read last, or NULL. */
static const char *last_given(const struct fio_options *options, const char *a, const char *b)
{
	struct json_object *const levels[] = { options->global.node, options->own.node };
	struct json_object_iter each;
	const char *last = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
		if (!json_object_is_type(levels[i], json_type_object))
			continue;
		json_object_object_foreachC(levels[i], each)
		{
			last = !strcmp(each.key, a) ? a : !strcmp(each.key, b) ? b : last;
		}
	}
	return last;
}

static void read_mix(struct lookup *lookup, struct fio_job *job)
{
	const char *key = last_given(lookup->options, "rwmixread", "rwmixwrite");
	uint64_t given = 50;
	double percent = key && parse_u64(option(lookup, key, ""), &given) ? NAN : (double)given;

	if (key && !strcmp(key, "rwmixwrite"))
		percent = 100 - percent;
	if (fio_pattern_reads(job->load.rw) && fio_pattern_writes(job->load.rw))
		job->load.read_percent = percent;
	else
		job->has_useless_mix = percent > 0 && percent < 100 && key &&
				       field_has(&lookup->options->own, key);
}

/* A later [global] often only names another file, which changes no other verdict. */
static void read_place(struct lookup lookup, struct fio_job *job)
{
	const char *dir = option(&lookup, "directory", ""), *file = option(&lookup, "filename", "");
	g_autofree char *parent = g_path_get_dirname(file);

	job->is_on_device = g_str_has_prefix(file, "/dev/") && !g_str_has_prefix(file, "/dev/shm/");
	job->place = strchr(dir, ':') || strchr(file, ':') || lookup.is_in_doubt
			     ? 0
			     : text_hash(text_hash(1, dir), job->is_on_device ? file : parent);
}

static void read_traits(struct lookup *lookup, struct fio_job *job)
{
	const char *submits = option(lookup, "iodepth_batch", "1");
	const char *reaps = option(lookup, "iodepth_batch_complete_min",
				   option(lookup, "iodepth_batch_complete", "1"));

	for (size_t i = 0; i < ARRAY_SIZE(trait_options); i++) {
		const char *name = trait_options[i].name, *usual = trait_options[i].usual;

		if (is_on(lookup, name) && (!usual || strcmp(option(lookup, name, ""), usual) != 0))
			job->traits |= trait_options[i].traits;
	}
	/* For these two, 0 is not the default: it submits a whole queue, and reaps without waiting.
	 */
	if (strcmp(submits, "1") != 0 || strcmp(reaps, "1") != 0)
		job->traits |= TRAIT_BATCHES;
	if (!strcmp(reaps, "0") || (job->traits & TRAIT_FLOW && !is_on(lookup, "flow_sleep")))
		job->traits |= TRAIT_SPINS;
	if (!strcmp(option(lookup, "zonemode", ""), "zbd"))
		job->traits |= TRAIT_ZONED;
	fio_job_take_engine(job);
}

static void read_load(struct lookup *lookup, struct load *load)
{
	RESULT_TEXT(load->rw, option(lookup, "rw", option(lookup, "readwrite", "read")));
	RESULT_TEXT(load->bs, option(lookup, "bssplit",
				     option(lookup, "bsrange", option(lookup, "bs", "4k"))));
	RESULT_TEXT(load->engine, option(lookup, "ioengine", "psync"));
	load->depth = number(lookup, "iodepth", "1");
	load->is_polled = is_on(lookup, "hipri");
	load->has_huge_pages = strstr(option(lookup, "mem", option(lookup, "iomem", "")), "huge");
}

void fio_options_apply(const struct fio_options *options, struct fio_job *job)
{
	struct lookup lookup = { options, false };
	const char *direct = last_given(options, "direct", "buffered");

	/* With group_reporting, one report stands for all of a job's clones. */
	job->load.jobs = MAX(1, number(&lookup, "numjobs", "1") / options->same_name_count);
	read_place((struct lookup){ options, false }, job);
	read_load(&lookup, &job->load);
	read_traits(&lookup, job);
	read_mix(&lookup, job);
	job->is_direct = direct && is_on(&lookup, direct) == !strcmp(direct, "direct");
	job->is_time_based = is_on(&lookup, "time_based");
	job->limit_ms = fmax(0, time_ms(&lookup, "runtime"));
	job->start_ms = time_ms(&lookup, "startdelay") + time_ms(&lookup, "ramp_time");
	job->loops = MAX(1, number(&lookup, "loops", "1"));
	job->flow = (double)number(&lookup, "flow", "0");
	job->flow_id = number(&lookup, "flow_id", "0");
	if (lookup.is_in_doubt || (!options->own.node && !options->global.node))
		fio_job_forget_load(job);
}
