// SPDX-License-Identifier: MIT
/* The sections of a benchmark's page, in order: the verdict, the workloads, and the details. */
#include <glib.h>
#include <string.h>

#include "bench/checks.h"
#include "report/bench_charts.h"
#include "report/html.h"
#include "util/file.h"

struct page {
	FILE *stream;
	const struct fleet *fleet;
};

enum table_place {
	IN_FOLD,   /* below a chart */
	OWN_FOLD,  /* under its title */
	OPEN_FOLD, /* likewise, but open if it is short */
};

static void print_table(FILE *stream, const struct bench_table *kind, const struct result_set *set,
			enum table_place place)
{
	struct table table = { 0 };
	size_t rows;

	kind->fill(&table, set);
	rows = table.cells.count / table.columns - 1;
	if (rows && place != IN_FOLD) {
		page_fold(stream, place == OPEN_FOLD && rows <= MAX_OPEN_ROWS, kind->title,
			  counted(rows, "row").text);
	} else if (rows) {
		fprintf(stream, "<details%s>\n", rows <= MAX_OPEN_ROWS ? " open" : "");
		html_element(stream, "summary", "%s: %s", kind->title, counted(rows, "row").text);
	}
	if (rows && kind->note)
		html_element(stream, NOTE, "%s", kind->note);
	page_table(stream, &table, INVALID_MARK);
	fputs(rows ? FOLD_END : "", stream);
}

static void print_facts(FILE *stream, const struct result_set *set, bool of_settings)
{
	struct strings facts;

	set_list_facts(set, of_settings, &facts);
	if (!facts.count)
		return;
	page_fold(stream, false, of_settings ? "Settings" : "Machine and preparation", "");
	fputs("<dl>\n", stream);
	for (size_t i = 0; i < facts.count; i++)
		html_element(stream, i % 2 ? "dd" : "dt", "%s", facts.items[i]);
	fputs("</dl>\n" FOLD_END, stream);
	strings_free(&facts);
}

static bool is_good(const struct result_set *set)
{
	return set->run->is_finished && !set->invalid_count &&
	       !findings_have_problem(&set->findings);
}

/* Beside the verdict, so that "no check failed" is not taken for more than it says. */
static void print_unchecked(FILE *stream, const struct result_set *set)
{
	struct strings ids = { 0 };
	char list[512] = "";

	for (size_t i = 0; i < set->count; i++) {
		const struct strings *lines = &set->items[i].result->unchecked;

		for (size_t k = 0; k < lines->count && ids.count < CHECK_COUNT; k++)
			strings_add_unique(&ids, path_of("%.*s", (int)strcspn(lines->items[k], ":"),
							 lines->items[k])
							 .text);
	}
	for (size_t i = 0; i < ids.count; i++)
		WRITE(list, "%s%s", i ? ", " : "", ids.items[i]);
	if (ids.count)
		html_element(
			stream, NOTE,
			"Not checked in some or all results: %s. The notes at the end say why.",
			list);
	strings_free(&ids);
}

static void print_verdict(FILE *stream, const struct result_set *set)
{
	const struct ladder *ladder = &set->run->ladder;

	page_verdict(stream, is_good(set), set_verdict(set).text);
	print_unchecked(stream, set);
	if (ladder->limit[0]) {
		fputs("<div class=\"card\">\n", stream);
		html_element(stream, "h3", "The limit is %s", limit_words(ladder->limit));
		html_element(stream, "p", "%s", ladder->evidence);
		fputs("</div>\n", stream);
	}
	chart_headlines(stream, set);
	page_findings(stream, &set->findings);
	if (!ladder->limit[0])
		return;
	html_element(stream, "h2", "Ladder");
	fputs("<div class=\"curves\">\n", stream);
	chart_ladder(stream, set);
	fputs("</div>\n", stream);
	print_table(stream, &ladder_table, set, IN_FOLD);
}

static void print_charts(FILE *stream, const struct result_set *set)
{
	if (set_has_depth_curves(set)) {
		page_fold(stream, false, "Effect of queue depth", "");
		fputs("<div class=\"curves\">\n", stream);
		chart_depths(stream, set);
		fputs("</div>\n" FOLD_END, stream);
	}
	if (set_has_ratios(set)) {
		page_fold(stream, false, "Ratio to one drive", "");
		html_element(
			stream, NOTE, "%s",
			set->run->ladder.limit[0]
				? "IOPS, compared with the median raw drive at its best job count."
				: "IOPS, compared with the same load on one drive, from another input of this report. If only one of the two has a file system, the ratio includes its cost.");
		chart_ratios(stream, set);
		fputs(FOLD_END, stream);
	}
	page_fold(stream, false, "Latency",
		  "percentiles of reads and writes together, and of each");
	chart_tails(stream, set);
	print_table(stream, &latency_table, set, IN_FOLD);
	fputs(FOLD_END, stream);
	page_fold(stream, false, "CPU efficiency", "");
	chart_cpu(stream, set);
	print_table(stream, &cpu_table, set, IN_FOLD);
	fputs(FOLD_END, stream);
}

static void print_details(FILE *stream, const struct result_set *set)
{
	static const struct bench_table *const tables[] = {
		&clients_table, &stages_table, &streams_table, &fairness_table, &tenants_table,
		&results_table, &loads_table,  &drives_table,  &shares_table,	NULL,
	};

	html_element(stream, "h2", "Details");
	print_table(stream, &client_fairness_table, set, OPEN_FOLD);
	if (set->count)
		print_charts(stream, set);
	for (size_t i = 0; tables[i]; i++)
		print_table(stream, tables[i], set, OWN_FOLD);
	print_facts(stream, set, false);
	print_facts(stream, set, true);
	if (!set->notes.count)
		return;
	page_fold(stream, false, "Notes, and what was not checked",
		  counted(set->notes.count, "note").text);
	for (size_t i = 0; i < set->notes.count; i++)
		html_element(stream, NOTE, "%s", set->notes.items[i]);
	fputs(FOLD_END, stream);
}

/* The page of a fleet would otherwise have a hundred tests in which nothing stands out. */
static bool is_left_out(const struct result_set *set, const struct fleet *fleet)
{
	for (size_t i = 0; i < fleet->nodes.count; i++)
		if (fleet->nodes.items[i].run == set->run)
			return is_good(set) && !fleet->nodes.items[i].is_outlier &&
			       fleet->nodes.count > FLEET_MAX_SHOWN_NODES;
	return false;
}

static void print_set(const struct result_set *set, void *context)
{
	const struct page *page = context;
	FILE *stream = page->stream;

	if (is_left_out(set, page->fleet))
		return;
	fputs("<article>\n", stream);
	html_element(stream, "h1", "%s", set_title(set).text);
	if (set->run_count == 1 && set->run->time[0])
		html_element(stream, NOTE, "%s", set->run->time);
	print_verdict(stream, set);
	if (set->count) {
		html_element(stream, "h2", "Workloads");
		chart_workloads(stream, set);
	}
	print_details(stream, set);
	fputs("</article>\n", stream);
}

void benchmarks_print_html(FILE *stream, const struct benchmarks *benchmarks)
{
	struct fleet fleet;

	if (!benchmarks->runs.count)
		return;
	page_style(stream);
	fleet_rank(benchmarks, &fleet);
	if (fleet.nodes.count)
		fleet_print_html(stream, &fleet);
	result_sets_show(benchmarks, print_set, &(struct page){ stream, &fleet });
	fleet_free(&fleet);
}
