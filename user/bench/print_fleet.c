// SPDX-License-Identifier: MIT
#include "bench/print.h"
#include "model/print_findings.h"

const char fleet_note[] =
	"A share is of the fleet's median for that load, on drives of that model and size. Each node is ranked by its slowest drive, in that drive's worst load.";

struct sentence fleet_verdict(const struct fleet *fleet)
{
	struct sentence verdict = { "" };

	WRITE(verdict.text, "%s", counted(fleet->nodes.count, "node").text);
	if (fleet->outlier_count)
		WRITE(verdict.text, "; %zu slower than the fleet", fleet->outlier_count);
	else if (fleet->uncompared_count < fleet->nodes.count)
		WRITE(verdict.text, "; none was found slower than the fleet");
	if (fleet->uncompared_count)
		WRITE(verdict.text,
		      "; %zu not compared, for lack of a valid result that another node has too",
		      fleet->uncompared_count);
	return verdict;
}

void fleet_fill_table(struct table *table, const struct fleet *fleet)
{
	table_left_column(table, "NODE");
	table_right_columns(table, (const char *const[]){ "MEDIAN DRIVE", "SLOWEST", NULL });
	table_left_column(table, "DRIVE");
	table_left_column(table, "LOAD");
	table_left_column(table, "VERDICT");
	for (size_t i = 0; i < fleet->nodes.count; i++) {
		const struct fleet_node *node = &fleet->nodes.items[i];
		const struct result *slowest = node->slowest_result;

		table_cell(table, node->name);
		table_cell(table, percent_figure(node->median_share).text);
		table_cell(table, percent_figure(node->lowest_share).text);
		table_cell(table, slowest ? slowest->target : "-");
		table_cell(table, slowest ? slowest->name : "-");
		table_cell(table, !slowest ? "not compared" : node->is_outlier ? "SLOW" : "ok");
	}
}

void fleet_print_text(FILE *stream, const struct benchmarks *benchmarks, size_t columns)
{
	struct table table = { 0 };
	struct fleet fleet;

	fleet_rank(benchmarks, &fleet);
	if (!fleet.nodes.count)
		return;
	fputs("\nNodes, the slowest first\n", stream);
	fleet_fill_table(&table, &fleet);
	table_finish(&table, stream, columns);
	fputc('\n', stream);
	print_wrapped(stream, "", fleet_note, columns);
	findings_print(stream, &fleet.findings, columns);
	fprintf(stream, "\n%s\n", fleet_verdict(&fleet).text);
	fleet_free(&fleet);
}
