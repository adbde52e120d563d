// SPDX-License-Identifier: MIT
#include "bench/print.h"
#include "model/print_findings.h"
#include "util/array_size.h"

struct printing {
	FILE *stream;
	size_t columns;
	bool has_begun;
};

static void print_table(const struct printing *printing, const struct bench_table *kind,
			const struct result_set *set)
{
	struct table table = { 0 };

	kind->fill(&table, set);
	if (table.cells.count <= table.columns)
		table.columns = 0;
	else
		fprintf(printing->stream, "\n%s\n", kind->title);
	table_finish(&table, printing->stream, printing->columns);
}

/* The verdict comes last, where a terminal still shows it. */
static void print_set(const struct result_set *set, void *context)
{
	static const struct bench_table *const tables[] = {
		&drives_table,		&latency_table, &cpu_table,
		&shares_table,		&streams_table, &fairness_table,
		&client_fairness_table, &results_table, &ladder_table,
	};
	const struct ladder *ladder = &set->run->ladder;
	struct printing *printing = context;
	FILE *stream = printing->stream;
	struct strings facts;

	set_list_facts(set, false, &facts);
	fprintf(stream, "%s%s\n", printing->has_begun ? "\n" : "", set_title(set).text);
	printing->has_begun = true;
	for (size_t i = 0; i + 1 < facts.count; i += 2)
		fprintf(stream, "%-15s %s\n", facts.items[i], facts.items[i + 1]);
	strings_free(&facts);
	/* Only the stages tell the target's part of the clients' latency from the network's. */
	if (set->count && set->items[0].result->clients.count)
		print_table(printing, &stages_table, set);
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		print_table(printing, tables[i], set);
	fputs(set->notes.count ? "\n" : "", stream);
	for (size_t i = 0; i < set->notes.count; i++)
		print_wrapped(stream, "", set->notes.items[i], printing->columns);
	findings_print(stream, &set->findings, printing->columns);
	if (ladder->limit[0]) {
		fprintf(stream, "\nThe limit is %s.\n", limit_words(ladder->limit));
		print_wrapped(stream, "   ", ladder->evidence, printing->columns);
	}
	fprintf(stream, "\n%s\n", set_verdict(set).text);
}

void benchmarks_print_text(FILE *stream, const struct benchmarks *benchmarks, size_t columns)
{
	result_sets_show(benchmarks, print_set, &(struct printing){ stream, columns, false });
	fleet_print_text(stream, benchmarks, columns);
}
