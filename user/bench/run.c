// SPDX-License-Identifier: MIT
#include "bench/run.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "bench/schema.h"
#include "bench/statistics.h"

bool benchmarks_have_problem(const struct benchmarks *benchmarks)
{
	for (size_t i = 0; i < benchmarks->runs.count; i++)
		if (!benchmarks->runs.items[i].is_finished ||
		    findings_have_problem(&benchmarks->runs.items[i].findings))
			return true;
	for (size_t i = 0; i < benchmarks->results.count; i++)
		if (!benchmarks->results.items[i].is_valid)
			return true;
	return false;
}

struct result_label result_label(const struct result *result)
{
	struct result_label label = { "" };

	WRITE(label.text, "%s", result->name);
	if (result->rung[0])
		WRITE(label.text, " on %s x%" PRIu64, result->target, result->load.jobs);
	return label;
}

static bool is_same_on_one_drive(const struct result *other, const struct result *result)
{
	return other->is_valid && other->drive_count == 1 && !strcmp(other->name, result->name) &&
	       loads_are_alike(&other->load, &result->load);
}

void benchmarks_relate_to_one_drive(struct benchmarks *benchmarks)
{
	const result_list *results = &benchmarks->results;
	g_autofree double *rates = g_new(double, results->count);

	for (size_t i = 0; i < results->count; i++) {
		struct result *result = &results->items[i];
		double one_drive = benchmarks->runs.items[result->run].ladder.one_drive_iops;
		size_t count = 0;

		for (size_t k = 0; k < results->count; k++)
			if (is_same_on_one_drive(&results->items[k], result))
				rates[count++] = results->items[k].io[IO_TOTAL].iops;
		if (isnan(one_drive) && result->drive_count > 1)
			one_drive = median_of(rates, count);
		if (one_drive > 0)
			result->one_drive_ratio = result->io[IO_TOTAL].iops / one_drive;
	}
}

bool loads_are_alike(const struct load *a, const struct load *b)
{
	return !strcmp(a->rw, b->rw) && !strcmp(a->bs, b->bs) && a->depth == b->depth &&
	       a->jobs == b->jobs && !islessgreater(a->read_percent, b->read_percent);
}

void benchmarks_free(struct benchmarks *benchmarks)
{
	json_schema_free(&benchmarks_schema, benchmarks);
}
