// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>

#include "bench/cmd.h"
#include "bench/input.h"
#include "bench/print.h"
#include "bench/schema.h"
#include "report/bench_page.h"
#include "report/html.h"
#include "util/parse.h"

struct compare_options {
	struct comparison comparison;
	struct report_form form;
};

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

static int write_page(struct invocation *invocation, const struct compare_options *options)
{
	const struct strings *sides = &invocation->operands;
	struct error *error = &invocation->error;
	struct strings names = { 0 };
	struct output output;
	int result = output_open_whole(&output, options->form.html_path, 0666, error);

	if (result)
		return output_close(&output, result, error);
	for (size_t i = 0; i < 2; i++) {
		char name[256];

		RESULT_TEXT(name, sides->items[i]);
		strings_add(&names, name);
	}
	html_begin(output.stream, path_of("%s, %s", names.items[0], names.items[1]).text);
	comparison_print_html(output.stream, &options->comparison, &names);
	html_end(output.stream);
	strings_free(&names);
	return output_close(&output, output_flush(&output, error), error);
}

static int print(struct invocation *invocation, const struct compare_options *options)
{
	const struct report_form *form = &options->form;
	int result = form->html_path ? write_page(invocation, options) : 0;
	size_t columns;

	if (result || (form->html_path && !form->as_json && !form->output_path))
		return result;
	result = command_open_output(invocation, &columns);
	if (result)
		return result;
	comparison_print(invocation->output.stream, &options->comparison, form->as_json, columns);
	return command_flush(invocation);
}

static int read_and_compare(struct invocation *invocation, struct benchmarks sides[2],
			    struct compare_options *options)
{
	int result = read_sides(invocation, sides);

	if (result)
		return result;
	compare_benchmarks(sides, &options->comparison);
	invocation->has_problem = comparison_count_failures(&options->comparison);
	result = print(invocation, options);
	comparison_free(&options->comparison);
	return result;
}

static int compare(struct invocation *invocation, void *own)
{
	struct compare_options *options = own;
	struct benchmarks sides[2] = { 0 };
	struct report_form targets = options->form;
	int result;

	/* Unlike a report's JSON, a comparison's must not replace a benchmark's results. */
	targets.as_json = false;
	result = report_check_targets(&targets, &invocation->operands, &invocation->error);
	if (result)
		return result;
	result = read_and_compare(invocation, sides, options);
	benchmarks_free(&sides[0]);
	benchmarks_free(&sides[1]);
	return result;
}

static int check(struct invocation *invocation, void *own)
{
	return report_take_form(&((struct compare_options *)own)->form, invocation);
}

static void set_defaults(void *own)
{
	*(struct compare_options *)own = (struct compare_options){
		.comparison.thresholds = { [METRIC_IOPS] = 0.05, [METRIC_P99] = 0.20 }
	};
}

#define OPTIONS_TYPE struct compare_options
static const struct option_row option_rows[] = {
	OPT_CUSTOM("threshold", comparison.thresholds[METRIC_IOPS], "PERCENT", parse_percentage,
		   "tolerate this drop in IOPS (default: 5%)"),
	OPT_CUSTOM("latency-threshold", comparison.thresholds[METRIC_P99], "PERCENT",
		   parse_percentage, "tolerate this rise in p99 latency (default: 20%)"),
	OPT_TEXT("html", form.html_path, "FILE", HTML_HELP, .file = OPTION_OUTPUT_FILE),
	OPT_JSON_AND_OUTPUT,
	{ 0 },
};

const struct command bench_compare_verb = {
	.name = "compare",
	.summary = "compare two sets of results",
	.description = "Compares two results of 'bench', or two outputs of fio. Exits with 3 on a\n"
		       "regression.\n",
	.examples = "  nvmescope bench compare before after\n",
	.options = option_rows,
	.operands = "BEFORE AFTER",
	.least = 2,
	.most = 2,
	.size = sizeof(struct compare_options),
	.check = check,
	.set_defaults = set_defaults,
	.run = compare,
};
