// SPDX-License-Identifier: MIT
#include <errno.h>
#include <glib.h>
#include <string.h>

#include "bench/cmd.h"
#include "model/names.h"
#include "trace/choice.h"
#include "util/array_size.h"
#include "util/parse.h"

#define LEAST_TIME_NS (100 * NS_PER_MS)

struct bench_options bench_default_options(enum bench_plan_kind kind)
{
	return (struct bench_options){
		.request = { kind, .runtime_ns = UNSET, .ramp_ns = UNSET, .settle_ns = UNSET,
			     .repeats = UNSET },
		.engine = "io_uring",
		.features = DEFAULT_STAGES,
	};
}

void bench_options_free(void *own)
{
	struct bench_options *options = own;

	strings_free(&options->names);
	strings_free(&options->categories);
	strings_free(&options->notes);
}

static int split_words(char *text, struct strings *words, struct error *error)
{
	char *rest = NULL, *word = strtok_r(text, ", ", &rest);

	if (!word)
		return error_set(error, -EINVAL, "missing-value", "the value is empty");
	for (; word; word = strtok_r(NULL, ", ", &rest))
		strings_add(words, word);
	return 0;
}

static int parse_words(const struct option_value *value, struct error *error)
{
	return split_words(value->text, value->field, error);
}

/* The row's `most` is how many numbers the option takes. */
static int read_job_counts(const struct option_value *value, const struct strings *words,
			   struct error *error)
{
	struct bench_request *request = value->field;

	if (words->count > value->row->most)
		return error_set(error, -EINVAL, "bad-value", "it takes %s",
				 value->row->most > 1
					 ? "up to 16 numbers"
					 : "one number; only 'bench ladder' takes a list");
	for (size_t i = 0; i < words->count; i++) {
		int result = option_read_number(words->items[i], 1, MAX_JOBS,
						&request->job_counts[i], error);

		if (result)
			return result;
	}
	request->job_count_count = words->count;
	return 0;
}

static int parse_jobs(const struct option_value *value, struct error *error)
{
	struct strings words = { 0 };
	int result = split_words(value->text, &words, error);

	if (result)
		return result;
	strings_sort(&words);
	result = read_job_counts(value, &words, error);
	strings_free(&words);
	return result;
}

static int read_size(const char *text, uint64_t *bytes, struct error *error)
{
	if (parse_size(text, bytes) || *bytes < REGION_UNIT_BYTES)
		return error_set(error, -EINVAL, "bad-value",
				 "'%.64s' is not a size of at least 1M, such as 512M, 256G or 2T",
				 text);
	return 0;
}

static int parse_bytes(const struct option_value *value, struct error *error)
{
	return read_size(value->text, value->field, error);
}

static int parse_region(const struct option_value *value, struct error *error)
{
	static const struct unit percent[] = { { "%", 0.01 }, { 0 } };
	struct bench_request *request = value->field;

	request->size_bytes = 0;
	request->size_share = 0;
	if (!strchr(value->text, '%'))
		return read_size(value->text, &request->size_bytes, error);
	if (parse_quantity(value->text, percent, &request->size_share) ||
	    request->size_share <= 0 || request->size_share > 1)
		return error_set(error, -EINVAL, "bad-value",
				 "'%.64s' is not a percentage above 0 and up to 100%%",
				 value->text);
	return 0;
}

static int parse_time_or_0(const struct option_value *value, struct error *error)
{
	uint64_t *ns = value->field;

	return !parse_duration(value->text, ns) && !*ns ? 0 : option_parse_time(value, error);
}

static int parse_engine(const struct option_value *value, struct error *error)
{
	static const char *const engines[] = { "io_uring", "libaio", "psync" };
	struct bench_options *options = value->field;

	for (size_t i = 0; i < ARRAY_SIZE(engines); i++) {
		if (strcmp(value->text, engines[i]) != 0)
			continue;
		options->engine = engines[i];
		options->names_engine = true;
		return 0;
	}
	return error_set(error, -EINVAL, "bad-value",
			 "'%.64s' is not one of io_uring, libaio, psync", value->text);
}

static int parse_stages(const struct option_value *value, struct error *error)
{
	struct bench_options *options = value->field;
	struct choice choice = { 0 };
	const struct option_value stages = { value->row, value->text, &choice };
	int result = strcmp(value->text, "none") ? choice_parse_stages(&stages, error) : 0;

	options->features = choice.features;
	options->names_stages = true;
	return result;
}

#define OPTIONS_TYPE struct bench_options
/* clang-format off */
#define WORKLOAD_ROWS \
	OPT_CUSTOM("workload", names, "NAME,...", parse_words, "choose workloads by name or shell pattern"), \
	OPT_LIST("workload-file", workload_files, "FILE", "add your own workloads, or a job file of fio", \
		 .file = OPTION_INPUT_FILE)
#define CATEGORY_ROW \
	OPT_CUSTOM("category", categories, "NAME,...", parse_words, \
		   "choose workloads by category: general, ai, database, htap, vdi, mix")
#define JOBS_ROW OPT_CUSTOM("jobs", request, "N", parse_jobs, "run N jobs instead of the workload's number", .most = 1)
#define SIZE_ROW \
	OPT_CUSTOM("size", request, "SIZE", parse_region, "size of the test file, such as 64G, or 100% of the free space")
#define MEASURING_ROWS(runtime, ramp) \
	OPT_DRY_RUN("only show the time needed and the bytes to be written"), \
	OPT_FLAG("quick", request.is_quick, "take a few minutes: short runs, once each, on 1 GiB"), \
	OPT_TIME("runtime", request.runtime_ns, LEAST_TIME_NS, "duration of each repeat (default: " runtime ")"), \
	OPT_CUSTOM("ramp", request.ramp_ns, "TIME", parse_time_or_0, \
		   "warm-up before the first repeat (default: " ramp ")", .least = LEAST_TIME_NS), \
	OPT_CUSTOM("settle", request.settle_ns, "TIME", parse_time_or_0, \
		   "extend the warm-up by up to this long, until IOPS are steady", .least = LEAST_TIME_NS), \
	OPT_NUMBER("repeats", request.repeats, 1, MAX_REPEATS, "how often to repeat each measurement (default: 3)"), \
	OPT_WHOLE("engine", "NAME", parse_engine, "io_uring (default), libaio or psync"), \
	OPT_FLAG("poll", is_polled, "poll for completions; refused where it would have no effect"), \
	OPT_FLAG("huge-pages", wants_huge_pages, "put fio's buffers in huge pages; refused if too few are free"), \
	OPT_WHOLE("stages", "LIST|all|none", parse_stages, \
		  "stages to trace during the run (default: array,device as root)"), \
	OPT_TEXT("results", results_dir, "DIR", "where to keep the results and fio's own output", \
		 .file = OPTION_RESULTS_DIR), \
	OPT_TEXT("html", form.html_path, "FILE", HTML_HELP, .file = OPTION_OUTPUT_FILE), \
	OPT_FLAG("csv", form.as_csv, CSV_HELP), \
	OPT_JSON_AND_OUTPUT
/* clang-format on */

const struct option_row bench_list_rows[] = {
	WORKLOAD_ROWS,
	CATEGORY_ROW,
	OPT_JSON_AND_OUTPUT,
	{ 0 },
};

const struct option_row bench_accept_rows[] = {
	WORKLOAD_ROWS,
	JOBS_ROW,
	MEASURING_ROWS("5s", "2s"),
	{ 0 },
};

const struct option_row bench_ladder_rows[] = {
	WORKLOAD_ROWS,
	OPT_CUSTOM("jobs", request, "N,...", parse_jobs, "the job counts to try",
		   .most = MAX_JOB_COUNTS),
	SIZE_ROW,
	MEASURING_ROWS("5s", "2s"),
	{ 0 },
};

const struct option_row bench_run_rows[] = {
	WORKLOAD_ROWS,
	CATEGORY_ROW,
	JOBS_ROW,
	SIZE_ROW,
	OPT_FLAG("no-precondition", request.skips_preconditioning,
		 "do not write the file twice before each category"),
	OPT_CUSTOM("max-write", budget_bytes, "SIZE", parse_bytes, "stop after writing this much"),
	OPT_LIST("clients", clients, "HOSTS",
		 "run on these fio servers at once: HOST[:PORT][=PATH],... or a file",
		 .file = OPTION_DEVICE_OR_FILE),
	OPT_TOKEN("write to an unused device; run without --token to see the token"),
	OPT_FLAG("wipe", wipes, "overwrite a device that holds data; that data is lost"),
	MEASURING_ROWS("30s", "10s"),
	{ 0 },
};

static int add_files(workload_list *all, struct bench_options *options, struct error *error)
{
	for (size_t i = 0; i < options->workload_files.count; i++) {
		int result = workloads_add_file(all, options->workload_files.items[i],
						&options->notes, error);

		if (result)
			return result;
	}
	return 0;
}

/* The command line's engine and number of jobs replace a job file's. */
static void override_streams(const struct bench_options *options, workload_list *workloads)
{
	for (size_t i = 0; i < workloads->count; i++) {
		for (size_t k = 0; k < workloads->items[i].stream_count; k++) {
			struct stream *stream = &workloads->items[i].streams[k];

			if (options->request.job_count_count)
				stream->jobs = 0;
			if ((options->names_engine || options->is_polled) && stream->engine &&
			    strcmp(stream->engine, options->engine) != 0)
				stream->engine = stream->engine_options = NULL;
		}
	}
}

int bench_choose_workloads(struct invocation *invocation, struct bench_options *options,
			   bool prefers_files, workload_list *chosen)
{
	struct error *error = &invocation->error;
	workload_list all = { 0 }, offered;
	size_t first = 0;
	int result;

	workloads_add_built_in(&all);
	if (prefers_files && options->workload_files.count && !options->names.count &&
	    !options->categories.count)
		first = all.count;
	result = add_files(&all, options, error);
	if (result)
		goto out;
	offered = (workload_list){ all.items + first, all.count - first };
	result = workloads_choose(&offered, &options->names, &options->categories, chosen, error);
	invocation->is_usage_error = result == -EINVAL;
	override_streams(options, chosen);
out:
	g_free(all.items);
	return result;
}
