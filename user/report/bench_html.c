// SPDX-License-Identifier: MIT
/* The sections of a benchmark's page, in order. */
#include <glib.h>
#include <math.h>
#include <string.h>

#include "report/bench_charts.h"
#include "report/html.h"
#include "report/html_table.h"
#include "util/array_size.h"

#define NOTE "p class=\"note\""
#define MAX_OPEN_ROWS 24 /* a longer table of details starts folded */

static void measure_bytes(const struct result *result, double parts[2])
{
	parts[1] = result->io[IO_WRITE].bytes_per_s;
	parts[0] = fmax(0, result->io[IO_TOTAL].bytes_per_s - parts[1]);
}

static void measure_iops(const struct result *result, double parts[2])
{
	parts[1] = result->io[IO_WRITE].iops;
	parts[0] = fmax(0, result->io[IO_TOTAL].iops - parts[1]);
}

static void measure_cost(const struct result *result, double parts[2])
{
	double own_ns = result->cpu.fio_cores * 1e9 / result->io[IO_TOTAL].iops;

	parts[0] = own_ns < result->cpu.ns_per_io ? own_ns : result->cpu.ns_per_io;
	parts[1] = result->cpu.ns_per_io - parts[0];
}

static void measure_efficiency(const struct result *result, double parts[2])
{
	parts[0] = result->cpu.bytes_per_s_per_core;
}

static void measure_ratio(const struct result *result, double parts[2])
{
	parts[0] = result->one_drive_ratio;
}

static struct figure bandwidth_figure(double bytes_per_s)
{
	struct figure figure = bytes_figure(bytes_per_s);

	WRITE(figure.text, "/s");
	return figure;
}

static struct figure ratio_figure(double ratio)
{
	struct figure figure = rate_figure(ratio);

	WRITE(figure.text, "x");
	return figure;
}

static const struct bar_chart throughput_charts[] = {
	{ "Bytes per second", { "read", "write" }, measure_bytes, bandwidth_figure },
	{ "IOPS", { "read", "write" }, measure_iops, rate_figure },
};
static const struct bar_chart cpu_charts[] = {
	{ "CPU time per I/O", { "in fio's threads", "elsewhere" }, measure_cost, latency_figure },
	{ "Bytes per second per busy core", { NULL }, measure_efficiency, bandwidth_figure },
};
static const struct bar_chart ratio_chart = {
	"IOPS as a multiple of one drive's", { NULL }, measure_ratio, ratio_figure
};

static void print_charts(FILE *stream, const struct bar_chart *charts, size_t count,
			 const struct result_set *set)
{
	fputs("<div class=\"grid\">\n", stream);
	for (size_t i = 0; i < count; i++)
		if (bar_chart_has_rows(&charts[i], set))
			chart_bars(stream, &charts[i], set);
	fputs("</div>\n", stream);
}

/* Prints a table under its own heading, or else as a foldable block below a chart. */
static void print_table(FILE *stream, const struct bench_table *kind, const struct result_set *set,
			bool has_heading)
{
	struct html_table html_table = { 0 };
	const struct table *table = &html_table.table;
	size_t row_count;

	kind->fill(&html_table.table, set);
	for (size_t end = 2 * table->columns; end <= table->cells.count; end += table->columns)
		html_table_end_row(
			&html_table,
			g_str_has_prefix(table->cells.items[end - 1], INVALID_MARK) ? "blamed" : "",
			NULL);
	row_count = html_table_row_count(&html_table);
	if (row_count && has_heading) {
		html_element(stream, "h2", "%s", kind->title);
	} else if (row_count) {
		fprintf(stream, "<details%s>\n", row_count <= MAX_OPEN_ROWS ? " open" : "");
		html_element(stream, "summary", "%s: %zu row%s", kind->title, row_count,
			     row_count == 1 ? "" : "s");
	}
	if (row_count && kind->note)
		html_element(stream, NOTE, "%s", kind->note);
	html_table_finish(&html_table, stream);
	fputs(row_count && !has_heading ? "</details>\n" : "", stream);
}

static void print_facts(FILE *stream, const struct result_set *set, bool of_settings)
{
	struct strings facts;

	set_list_facts(set, of_settings, &facts);
	if (facts.count && of_settings)
		html_element(stream, "h2", "Settings");
	fputs("<dl>\n", stream);
	for (size_t i = 0; i < facts.count; i++)
		html_element(stream, i % 2 ? "dd" : "dt", "%s", facts.items[i]);
	fputs("</dl>\n", stream);
	strings_free(&facts);
}

static void print_verdict(FILE *stream, const struct result_set *set)
{
	const struct ladder *ladder = &set->run->ladder;
	bool is_good = set->run->is_finished && !set->invalid_count &&
		       !findings_have_problem(&set->findings);

	html_element(stream, "h2", "Findings");
	html_element(stream, is_good ? "p class=\"card good\"" : "p class=\"card warning\"", "%s.",
		     set_verdict(set).text);
	if (ladder->limit[0]) {
		fputs("<div class=\"card\">\n", stream);
		html_element(stream, "h3", "The limit is %s", limit_words(ladder->limit));
		html_element(stream, "p", "%s", ladder->evidence);
		fputs("</div>\n", stream);
	}
	html_findings(stream, &set->findings);
	if (!ladder->limit[0])
		return;
	html_element(stream, "h2", "Ladder");
	fputs("<div class=\"grid\">\n", stream);
	chart_ladder(stream, set);
	fputs("</div>\n", stream);
	print_table(stream, &ladder_table, set, false);
}

static void print_rates(FILE *stream, const struct result_set *set)
{
	html_element(stream, "h2", "Throughput");
	print_charts(stream, throughput_charts, ARRAY_SIZE(throughput_charts), set);
	if (set_has_depth_curves(set)) {
		html_element(stream, "h2", "Effect of queue depth");
		fputs("<div class=\"grid\">\n", stream);
		chart_depths(stream, set);
		fputs("</div>\n", stream);
	}
	if (bar_chart_has_rows(&ratio_chart, set)) {
		html_element(stream, "h2", "Ratio to one drive");
		html_element(
			stream, NOTE, "%s",
			set->run->ladder.limit[0]
				? "Compared with the median raw drive at its best job count."
				: "Compared with the same load on one drive, from another input of this report. If only one of the two has a file system, the ratio includes its cost.");
		print_charts(stream, &ratio_chart, 1, set);
	}
}

static void print_latency(FILE *stream, const struct result_set *set)
{
	html_element(stream, "h2", "Latency");
	chart_tails(stream, set);
	print_table(stream, &latency_table, set, false);
	print_table(stream, &stages_table, set, false);
}

static void print_cpu(FILE *stream, const struct result_set *set)
{
	html_element(stream, "h2", "CPU efficiency");
	print_charts(stream, cpu_charts, ARRAY_SIZE(cpu_charts), set);
	print_table(stream, &cpu_table, set, false);
}

static void print_tables(FILE *stream, const struct result_set *set)
{
	print_table(stream, &streams_table, set, true);
	print_table(stream, &fairness_table, set, true);
	print_table(stream, &tenants_table, set, false);
	print_table(stream, &results_table, set, true);
	print_table(stream, &loads_table, set, false);
	print_table(stream, &drives_table, set, true);
	print_table(stream, &shares_table, set, false);
	print_facts(stream, set, true);
}

static void print_set(const struct result_set *set, void *context)
{
	FILE *stream = context;

	fputs("<article>\n", stream);
	html_element(stream, "h1", "%s", set_title(set).text);
	print_facts(stream, set, false);
	print_verdict(stream, set);
	if (set->count) {
		print_rates(stream, set);
		print_latency(stream, set);
		print_cpu(stream, set);
	}
	print_tables(stream, set);
	if (set->notes.count)
		html_element(stream, "h2", "Notes, and what was not checked");
	for (size_t i = 0; i < set->notes.count; i++)
		html_element(stream, NOTE, "%s", set->notes.items[i]);
	fputs("</article>\n", stream);
}

void benchmarks_print_html(FILE *stream, const struct benchmarks *benchmarks)
{
	result_sets_show(benchmarks, print_set, stream);
}
