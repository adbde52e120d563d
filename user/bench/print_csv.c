// SPDX-License-Identifier: MIT
/* RFC 4180, a row for each result. Columns may be added at the end, never changed. */
#include <math.h>
#include <string.h>

#include "bench/print.h"
#include "util/array_size.h"

/* The heading comes from the same calls as the rows. */
struct csv_row {
	FILE *stream;
	bool is_heading, has_begun;
};

static bool begin_cell(struct csv_row *row, const char *prefix, const char *name)
{
	fputs(row->has_begun ? "," : "", row->stream);
	row->has_begun = true;
	if (row->is_heading)
		fprintf(row->stream, "%s%s", prefix, name);
	return !row->is_heading;
}

/*
 * A spreadsheet evaluates text that begins like a formula, even in quotes. A leading apostrophe
 * prevents that.
 */
static void add_text(struct csv_row *row, const char *name, const char *text)
{
	char first = text[strspn(text, " ")];
	bool is_quoted = strpbrk(text, "\",; ");

	if (!begin_cell(row, "", name))
		return;
	fprintf(row->stream, "%s%s", is_quoted ? "\"" : "",
		first && strchr("=+-@", first) ? "'" : "");
	for (; *text; text++)
		fprintf(row->stream, "%c%s", *text, *text == '"' ? "\"" : "");
	fputs(is_quoted ? "\"" : "", row->stream);
}

static void add_number(struct csv_row *row, const char *prefix, const char *name, double value)
{
	if (begin_cell(row, prefix, name) && isfinite(value))
		fprintf(row->stream, "%.15g", round(value * 1e4) / 1e4);
}

static void add_figures(struct csv_row *row, const char *prefix, const struct io_figures *figures)
{
	static const char *const names[PERCENTILES] = { "p50_ns", "p90_ns", "p99_ns", "p999_ns",
							"p9999_ns" };

	add_number(row, prefix, "iops", figures->iops);
	add_number(row, prefix, "bytes_per_s", figures->bytes_per_s);
	add_number(row, prefix, "mean_ns", figures->mean_ns);
	for (enum percentile i = 0; i < PERCENTILES; i++)
		add_number(row, prefix, names[i], figures->percentiles_ns[i]);
	add_number(row, prefix, "max_ns", figures->max_ns);
}

static void print_row(struct csv_row row, const struct run *run, const struct result *result)
{
	static const char *const prefixes[IO_DIRECTIONS] = { "read_", "write_", "trim_", "sync_",
							     "total_" };
	char failed[512] = "";

	for (size_t i = 0; i < result->findings.count; i++)
		if (result->findings.items[i].severity > SEVERITY_INFO)
			WRITE(failed, "%s%s", i ? " " : "", result->findings.items[i].id);
	add_text(&row, "name", result->name);
	add_text(&row, "valid", result->is_valid ? "true" : "false");
	add_text(&row, "failed_checks", failed);
	add_text(&row, "source", run->source);
	add_text(&row, "category", result->category);
	add_text(&row, "origin", result->origin);
	add_text(&row, "rung", result->rung);
	add_text(&row, "target", result->target);
	add_text(&row, "rw", result->load.rw);
	add_text(&row, "bs", result->load.bs);
	add_number(&row, "", "depth", result->load.depth ? (double)result->load.depth : NAN);
	add_number(&row, "", "jobs", result->load.jobs ? (double)result->load.jobs : NAN);
	add_number(&row, "", "achieved_depth", result->achieved_depth);
	add_number(&row, "", "runtime_s", result->runtime_s);
	add_number(&row, "", "repeats", fmax(1, (double)result->repeats.count));
	add_number(&row, "", "spread_share", result->spread_share);
	add_text(&row, "percentiles_of", result->percentiles_of);
	for (enum direction i = 0; i < IO_DIRECTIONS; i++)
		add_figures(&row, prefixes[i], &result->io[i]);
	add_number(&row, "", "fairness", result->fairness);
	add_number(&row, "", "one_drive_ratio", result->one_drive_ratio);
	add_number(&row, "cpu_", "fio_cores", result->cpu.fio_cores);
	add_number(&row, "cpu_", "host_cores", result->cpu.host_cores);
	add_number(&row, "cpu_", "mean_share", result->cpu.mean_share);
	add_number(&row, "cpu_", "busiest_share", result->cpu.busiest_share);
	add_number(&row, "cpu_", "ns_per_io", result->cpu.ns_per_io);
	add_number(&row, "cpu_", "iops_per_core", result->cpu.iops_per_core);
	add_number(&row, "cpu_", "bytes_per_s_per_core", result->cpu.bytes_per_s_per_core);
	add_number(&row, "", "clients",
		   result->clients.count ? (double)result->clients.count : NAN);
	add_number(&row, "", "client_fairness", result->client_fairness);
	fputs("\r\n", row.stream);
}

void benchmarks_print_csv(FILE *stream, const struct benchmarks *benchmarks)
{
	print_row((struct csv_row){ stream, true, false }, &(struct run){ 0 },
		  &(struct result){ 0 });
	for (size_t i = 0; i < benchmarks->results.count; i++) {
		const struct result *result = &benchmarks->results.items[i];

		print_row((struct csv_row){ stream, false, false },
			  &benchmarks->runs.items[result->run], result);
	}
}
