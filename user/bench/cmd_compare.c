// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>

#include "bench/cmd.h"
#include "bench/input.h"
#include "bench/print.h"
#include "util/parse.h"

enum {
	OPTION_THRESHOLD = FIRST_VERB_OPTION,
	OPTION_LATENCY_THRESHOLD,
};

static int take_option(int option, void *own, struct error *error)
{
	static const struct unit percent[] = { { "%", 0.01 }, { 0 } };
	struct comparison *comparison = own;

	if (parse_quantity(
		    optarg, percent,
		    &comparison->thresholds[option == OPTION_THRESHOLD ? METRIC_IOPS : METRIC_P99]))
		return error_set(error, -EINVAL, "bad-value",
				 "--%sthreshold: '%.64s' is not a percentage, such as 5%%",
				 option == OPTION_THRESHOLD ? "" : "latency-", optarg);
	return 0;
}

static int compare(struct invocation *invocation, void *own)
{
	const struct report_form form = { NULL, invocation->output_path, false, false };
	struct error *error = &invocation->error;
	struct benchmarks sides[2] = { 0 };
	struct comparison *comparison = own;
	int result = report_check_targets(&form, &invocation->operands, error);
	size_t columns;

	for (size_t i = 0; i < 2 && !result; i++) {
		result = benchmarks_read(&sides[i], invocation->operands.items[i], error);
		if (!result && !sides[i].results.count)
			result = error_set(error, -ENODATA, "no-result", "%s holds no result",
					   invocation->operands.items[i]);
	}
	if (!result && compare_benchmarks(sides, comparison))
		result = error_no_memory(error);
	if (!result)
		result = verb_open_output(invocation, &columns);
	if (!result)
		result = output_flush(&invocation->output,
				      comparison_print(invocation->output.stream, comparison,
						       invocation->as_json, columns),
				      error);
	invocation->has_problem = comparison_count_failures(comparison);
	comparison_free(comparison);
	benchmarks_free(&sides[0]);
	benchmarks_free(&sides[1]);
	return result;
}

int bench_run_compare(int argc, char **argv)
{
	static const struct option options[] = {
		{ "threshold", required_argument, NULL, OPTION_THRESHOLD },
		{ "latency-threshold", required_argument, NULL, OPTION_LATENCY_THRESHOLD },
		{ "json", no_argument, NULL, VERB_JSON },
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	static const struct verb_form form = {
		&bench_command, options, take_option, 2, 2, "two results: before and after", false
	};
	struct comparison comparison = { .thresholds = {
						 [METRIC_IOPS] = 0.05, [METRIC_P99] = 0.20 } };

	return verb_run(argc, argv, &form, &comparison, compare);
}
