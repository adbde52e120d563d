// SPDX-License-Identifier: MIT
#include "bench/fio_import.h"

#include "bench/checks.h"
#include "bench/schema.h"
#include "util/clock.h"
#include "util/units.h"

static void add_result(struct benchmarks *benchmarks, const struct fio_summary *summary,
		       const struct fio_jobs *jobs)
{
	struct checking checking = { .result = json_schema_append(&result_schema,
								  &benchmarks->results) };
	struct result *result = checking.result;

	result->is_valid = result->is_finished = true;
	fio_jobs_sum(jobs, result);
	RESULT_TEXT(result->name, jobs->items[0]->name);
	result->run = benchmarks->runs.count - 1;
	result->drive_count = summary->output->drive_count;
	check_jobs(&checking, jobs, summary);
	if (result->io[IO_TOTAL].ios)
		check_import(&checking, jobs, summary);
	benchmarks->runs.items[result->run].planned_results++;
}

void benchmarks_add_fio(struct benchmarks *benchmarks, const struct fio_output *output,
			const char *source)
{
	struct run *run = json_schema_append(&run_schema, &benchmarks->runs);
	struct fio_jobs all = fio_jobs_of(output);
	g_autoptr(GPtrArray) results = fio_jobs_split(&all, JOB_NAME);
	struct fio_summary summary;

	RESULT_TEXT(run->kind, "fio");
	RESULT_TEXT(run->source, source);
	RESULT_TEXT(run->fio_version, output->version);
	if (output->unix_ms)
		RESULT_TEXT(run->time, format_time(output->unix_ms * NS_PER_MS).text);
	run->is_finished = true;
	for (size_t i = 0; i < output->messages.count; i++)
		strings_add(&run->notes, output->messages.items[i]);
	fio_summary_init(&summary, output);
	for (size_t i = 0; i < results->len; i++)
		add_result(benchmarks, &summary, results->pdata[i]);
	fio_summary_free(&summary);
	g_free(all.items);
}
