// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "bench/cmd.h"
#include "model/names.h"
#include "trace/choice.h"
#include "util/parse.h"
#include "util/vector.h"

#define LEAST_TIME_NS (100 * NS_PER_MS)

enum {
	OPTION_WORKLOAD = FIRST_VERB_OPTION,
	OPTION_CATEGORY,
	OPTION_WORKLOAD_FILE,
	OPTION_QUICK,
	OPTION_RUNTIME,
	OPTION_RAMP,
	OPTION_SETTLE,
	OPTION_REPEATS,
	OPTION_JOBS,
	OPTION_SIZE,
	OPTION_NO_PRECONDITION,
	OPTION_MAX_WRITE,
	OPTION_WIPE,
	OPTION_ENGINE,
	OPTION_POLL,
	OPTION_HUGE_PAGES,
	OPTION_STAGES,
	OPTION_RESULTS,
	OPTION_HTML,
	OPTION_CSV,
};

/* clang-format off */
#define VALUED(name, option) { name, required_argument, NULL, option }
#define SWITCH(name, option) { name, no_argument, NULL, option }
#define OF_ALL \
	SWITCH("json", VERB_JSON), VALUED("output", 'o'), SWITCH("help", 'h'), \
	VALUED("workload", OPTION_WORKLOAD), VALUED("workload-file", OPTION_WORKLOAD_FILE)
#define OF_MEASURING \
	OF_ALL, VERB_DRY_RUN_OPTION, SWITCH("quick", OPTION_QUICK), \
	VALUED("runtime", OPTION_RUNTIME), VALUED("ramp", OPTION_RAMP), \
	VALUED("settle", OPTION_SETTLE), VALUED("repeats", OPTION_REPEATS), \
	VALUED("jobs", OPTION_JOBS), VALUED("engine", OPTION_ENGINE), SWITCH("poll", OPTION_POLL), \
	SWITCH("huge-pages", OPTION_HUGE_PAGES), VALUED("stages", OPTION_STAGES), \
	VALUED("results", OPTION_RESULTS), VALUED("html", OPTION_HTML), SWITCH("csv", OPTION_CSV)

const struct option list_options[] = { OF_ALL, VALUED("category", OPTION_CATEGORY), { 0 } };
const struct option accept_options[] = { OF_MEASURING, { 0 } };
const struct option ladder_options[] = { OF_MEASURING, VALUED("size", OPTION_SIZE), { 0 } };
const struct option run_options[] = {
	OF_MEASURING, VALUED("category", OPTION_CATEGORY), VALUED("size", OPTION_SIZE),
	SWITCH("no-precondition", OPTION_NO_PRECONDITION), VALUED("max-write", OPTION_MAX_WRITE),
	VERB_TOKEN_OPTION, SWITCH("wipe", OPTION_WIPE), { 0 }
};
/* clang-format on */

struct bench_options bench_default_options(enum bench_plan_kind kind)
{
	return (struct bench_options){
		.request = { kind, .runtime_ns = UNSET, .ramp_ns = UNSET, .settle_ns = UNSET,
			     .repeats = UNSET },
		.engine = "io_uring",
		.features = DEFAULT_STAGES,
	};
}

void bench_options_free(struct bench_options *options)
{
	strings_free(&options->names);
	strings_free(&options->categories);
	strings_free(&options->workload_files);
}

static int take_words(const char *option, struct strings *words, struct error *error)
{
	char *rest = NULL, *word = strtok_r(optarg, ", ", &rest);

	if (!word)
		return error_set(error, -EINVAL, "missing-value", "%s needs a value", option);
	for (; word; word = strtok_r(NULL, ", ", &rest))
		if (strings_add(words, word))
			return error_no_memory(error);
	return 0;
}

static int take_jobs(struct bench_request *request, struct error *error)
{
	size_t most = request->kind == BENCH_PLAN_LADDER ? MAX_JOB_COUNTS : 1;
	struct strings words = { 0 };
	int result = take_words("--jobs", &words, error);

	strings_sort(&words);
	request->job_count_count = 0;
	if (!result && words.count > most)
		result = error_set(error, -EINVAL, "bad-value", "--jobs takes %s",
				   most > 1 ? "up to 16 numbers"
					    : "one number; a ladder takes a list");
	for (size_t i = 0; i < words.count && !result; i++) {
		uint32_t jobs = 0;

		optarg = words.items[i];
		result = take_count("--jobs", 1, MAX_JOBS, &jobs, error);
		request->job_counts[request->job_count_count++] = jobs;
	}
	strings_free(&words);
	return result;
}

static int take_size(const char *option, uint64_t *bytes, struct error *error)
{
	if (parse_size(optarg, bytes) || *bytes < REGION_UNIT_BYTES)
		return error_set(error, -EINVAL, "bad-value",
				 "%s: '%.64s' is not a size from 1M, such as 512M, 256G or 2T",
				 option, optarg);
	return 0;
}

static int take_region(struct bench_request *request, struct error *error)
{
	static const struct unit percent[] = { { "%", 0.01 }, { 0 } };

	request->size_bytes = 0;
	request->size_share = 0;
	if (!strchr(optarg, '%'))
		return take_size("--size", &request->size_bytes, error);
	if (parse_quantity(optarg, percent, &request->size_share) || request->size_share <= 0 ||
	    request->size_share > 1)
		return error_set(error, -EINVAL, "bad-value",
				 "--size: '%.64s' is not a share up to 100%%", optarg);
	return 0;
}

static int take_time_or_0(const char *option, uint64_t *ns, struct error *error)
{
	return !parse_duration(optarg, ns) && !*ns ? 0
						   : take_time(option, LEAST_TIME_NS, ns, error);
}

static int take_engine(struct bench_options *options, struct error *error)
{
	static const char *const engines[] = { "io_uring", "libaio", "psync" };

	for (size_t i = 0; i < ARRAY_SIZE(engines); i++) {
		options->engine = engines[i];
		if (!strcmp(optarg, engines[i]))
			return 0;
	}
	return error_set(error, -EINVAL, "bad-value",
			 "--engine: '%.64s' is not one of io_uring, libaio, psync", optarg);
}

static int take_stages(struct bench_options *options, struct error *error)
{
	struct choice choice = { 0 };
	int result =
		strcmp(optarg, "none") ? choice_add_stages(&choice, "--stages", optarg, error) : 0;

	options->features = choice.features & ~BIT(STAGE_TARGET);
	options->names_stages = true;
	return result;
}

static void take_switch(int option, struct bench_options *options)
{
	options->request.is_quick |= option == OPTION_QUICK;
	options->request.skips_preconditioning |= option == OPTION_NO_PRECONDITION;
	options->wipes |= option == OPTION_WIPE;
	options->is_polled |= option == OPTION_POLL;
	options->wants_huge_pages |= option == OPTION_HUGE_PAGES;
	options->form.as_csv |= option == OPTION_CSV;
}

int bench_take_option(int option, void *own, struct error *error)
{
	struct bench_options *options = own;
	struct bench_request *request = &options->request;
	uint32_t repeats = 0;
	int result;

	switch (option) {
	case OPTION_WORKLOAD:
		return take_words("--workload", &options->names, error);
	case OPTION_CATEGORY:
		return take_words("--category", &options->categories, error);
	case OPTION_WORKLOAD_FILE:
		return strings_add(&options->workload_files, optarg) ? error_no_memory(error) : 0;
	case OPTION_RUNTIME:
		return take_time("--runtime", LEAST_TIME_NS, &request->runtime_ns, error);
	case OPTION_RAMP:
		return take_time_or_0("--ramp", &request->ramp_ns, error);
	case OPTION_SETTLE:
		return take_time_or_0("--settle", &request->settle_ns, error);
	case OPTION_REPEATS:
		result = take_count("--repeats", 1, MAX_REPEATS, &repeats, error);
		request->repeats = repeats;
		return result;
	case OPTION_JOBS:
		return take_jobs(request, error);
	case OPTION_SIZE:
		return take_region(request, error);
	case OPTION_MAX_WRITE:
		return take_size("--max-write", &options->budget_bytes, error);
	case OPTION_ENGINE:
		return take_engine(options, error);
	case OPTION_STAGES:
		return take_stages(options, error);
	case OPTION_RESULTS:
		options->results_dir = optarg;
		return optarg[0] ? 0
				 : error_set(error, -EINVAL, "missing-value",
					     "--results needs a folder");
	case OPTION_HTML:
		options->form.html_path = optarg;
		return 0;
	default:
		take_switch(option, options);
		return 0;
	}
}

int bench_choose_workloads(struct invocation *invocation, const struct bench_options *options,
			   bool prefers_files, workload_list *chosen)
{
	struct error *error = &invocation->error;
	workload_list all = { 0 }, offered;
	int result = workloads_add_built_in(&all) ? error_no_memory(error) : 0;
	size_t built_in = all.count;

	for (size_t i = 0; i < options->workload_files.count && !result; i++)
		result = workloads_add_file(&all, options->workload_files.items[i], error);
	offered = all;
	if (prefers_files && all.count > built_in && !options->names.count &&
	    !options->categories.count)
		offered = (workload_list){ all.items + built_in, all.count - built_in };
	if (!result) {
		result = workloads_choose(&offered, &options->names, &options->categories, chosen,
					  error);
		invocation->is_usage_error = result == -EINVAL;
	}
	free(all.items);
	return result;
}
