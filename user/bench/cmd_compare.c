// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>

#include "bench/cmd.h"
#include "bench/input.h"
#include "bench/print.h"
#include "util/parse.h"

static int parse_percentage(const struct option_value *value, struct error *error)
{
	static const struct unit percent[] = { { "%", 0.01 }, { 0 } };

	if (parse_quantity(value->text, percent, value->field))
		return error_set(error, -EINVAL, "bad-value",
				 "'%.64s' is not a percentage, such as 5%%", value->text);
	return 0;
}

static int read_sides(struct invocation *invocation, struct benchmarks sides[2])
{
	for (size_t i = 0; i < 2; i++) {
		const char *path = invocation->operands.items[i];
		int result = benchmarks_read(&sides[i], path, &invocation->error);

		if (result)
			return result;
		if (!sides[i].results.count)
			return error_set(&invocation->error, -ENODATA, "no-result",
					 "%s holds no result", path);
	}
	return 0;
}

static int print(struct invocation *invocation, const struct comparison *comparison)
{
	size_t columns;
	int result = command_open_output(invocation, &columns);

	if (result)
		return result;
	comparison_print(invocation->output.stream, comparison, invocation->as_json, columns);
	return command_flush(invocation);
}

static int read_and_compare(struct invocation *invocation, struct benchmarks sides[2],
			    struct comparison *comparison)
{
	int result = read_sides(invocation, sides);

	if (result)
		return result;
	compare_benchmarks(sides, comparison);
	invocation->has_problem = comparison_count_failures(comparison);
	result = print(invocation, comparison);
	comparison_free(comparison);
	return result;
}

static int compare(struct invocation *invocation, void *own)
{
	const struct report_form form = { NULL, invocation->output_path, false, false };
	struct benchmarks sides[2] = { 0 };
	struct comparison *comparison = own;
	int result = report_check_targets(&form, &invocation->operands, &invocation->error);

	if (result)
		return result;
	result = read_and_compare(invocation, sides, comparison);
	benchmarks_free(&sides[0]);
	benchmarks_free(&sides[1]);
	return result;
}

static void set_defaults(void *comparison)
{
	*(struct comparison *)comparison =
		(struct comparison){ .thresholds = { [METRIC_IOPS] = 0.05, [METRIC_P99] = 0.20 } };
}

#define OPTIONS_TYPE struct comparison
static const struct option_row option_rows[] = {
	OPT_CUSTOM("threshold", thresholds[METRIC_IOPS], "PERCENT", parse_percentage,
		   "tolerate this drop in IOPS (default: 5%)"),
	OPT_CUSTOM("latency-threshold", thresholds[METRIC_P99], "PERCENT", parse_percentage,
		   "tolerate this rise in p99 latency (default: 20%)"),
	OPT_JSON_AND_OUTPUT,
	{ 0 },
};

const struct command bench_compare_verb = {
	.name = "compare",
	.summary = "compare two sets of results",
	.description =
		"Compares two results of 'bench', or two JSON outputs of fio. Exits with 3 on a\n"
		"regression.\n",
	.examples = "  nvmescope bench compare before after\n",
	.options = option_rows,
	.operands = "BEFORE AFTER",
	.least = 2,
	.most = 2,
	.size = sizeof(struct comparison),
	.set_defaults = set_defaults,
	.run = compare,
};
