// SPDX-License-Identifier: MIT
#include <math.h>

#include "bench/print.h"
#include "checks/wording.h"
#include "util/json_output.h"

static void add_change(struct json object, const struct change *change)
{
	json_add_decimal(object, "before", change->before);
	json_add_decimal(object, "after", change->after);
	json_add_decimal(object, "change_share", change->share);
	json_add_decimal(object, "noise_share", change->noise_share);
	json_add_bool(object, "noise_assumed", change->is_noise_assumed);
	json_add_string(object, "verdict", compare_verdict_name(change->verdict));
}

static void print_json(FILE *stream, const struct comparison *comparison)
{
	struct json document = json_begin(), list;

	json_add_bool(document, "passed", !comparison_count_failures(comparison));
	json_add_strings(document, "differences", &comparison->differences);
	list = json_add_array(document, "comparisons");
	for (size_t i = 0; i < comparison->pairs.count; i++) {
		const struct result_pair *pair = &comparison->pairs.items[i];
		struct json object = json_add_object(list, NULL);

		json_add_string(object, "name", pair->label.text);
		json_add_string(object, "verdict", compare_verdict_name(pair->verdict));
		json_add_u64(object, "repeats_before", pair->repeats[0]);
		json_add_u64(object, "repeats_after", pair->repeats[1]);
		add_change(json_add_object(object, "iops"), &pair->changes[METRIC_IOPS]);
		add_change(json_add_object(object, "p99_ns"), &pair->changes[METRIC_P99]);
	}
	json_finish(document, stream);
}

static void add_cells(struct table *table, const struct change *change,
		      struct figure (*format)(double value))
{
	char noise[40] = "";

	WRITE(noise, "%s%s", percent_figure(change->noise_share).text,
	      change->is_noise_assumed ? "?" : "");
	table_cell(table, format(change->before).text);
	table_cell(table, format(change->after).text);
	table_cell(table, change_figure(change->share).text);
	table_cell(table, noise);
}

struct sentence comparison_verdict(const struct comparison *comparison)
{
	size_t failures = comparison_count_failures(comparison), noisy = 0;
	struct sentence verdict = { "" };

	for (size_t i = 0; i < comparison->pairs.count; i++)
		noisy += comparison->pairs.items[i].verdict == COMPARE_NOISY;
	WRITE(verdict.text, "%s: %zu of %s failed", failures ? "FAILED" : "passed", failures,
	      counted(comparison->pairs.count, "comparison").text);
	if (noisy)
		WRITE(verdict.text, "; %zu changed, but by less than the noise", noisy);
	return verdict;
}

void comparison_print(FILE *stream, const struct comparison *comparison, bool as_json,
		      size_t columns)
{
	struct table table = { 0 };
	bool is_assumed = false;

	if (as_json) {
		print_json(stream, comparison);
		return;
	}
	table_left_column(&table, "NAME");
	table_right_columns(&table, (const char *const[]){ "IOPS A", "B", "CHANGE", "NOISE",
							   "P99 A", "B", "CHANGE", "NOISE", NULL });
	table_left_column(&table, "VERDICT");
	for (size_t i = 0; i < comparison->pairs.count; i++) {
		const struct result_pair *pair = &comparison->pairs.items[i];

		table_cell(&table, pair->label.text);
		add_cells(&table, &pair->changes[METRIC_IOPS], rate_figure);
		add_cells(&table, &pair->changes[METRIC_P99], latency_figure);
		table_cell(&table, compare_verdict_name(pair->verdict));
		is_assumed |= pair->changes[METRIC_IOPS].is_noise_assumed;
	}
	table_finish(&table, stream, columns);
	fputc('\n', stream);
	if (is_assumed)
		fputs("? marks assumed noise: measuring the noise needs at least four repeats in total.\n",
		      stream);
	for (size_t i = 0; i < comparison->differences.count; i++)
		fprintf(stream, "differs: %s\n", comparison->differences.items[i]);
	fprintf(stream, "%s\n", comparison_verdict(comparison).text);
}
