// SPDX-License-Identifier: MIT
#include "report/bench_page.h"
#include "report/html.h"

void fleet_print_html(FILE *stream, const struct fleet *fleet)
{
	const struct fleet_node *slowest = fleet->nodes.items;
	struct table table = { 0 };

	fputs("<article>\n", stream);
	html_element(stream, "h1", "Acceptance tests of %s",
		     counted(fleet->nodes.count, "node").text);
	page_verdict(stream, !fleet->outlier_count && !fleet->uncompared_count,
		     fleet_verdict(fleet).text);
	fputs(TILES_BEGIN, stream);
	page_tile(stream, "Compared",
		  format_count(fleet->nodes.count - fleet->uncompared_count).text, "nodes");
	page_tile(stream, "Slower than the fleet", format_count(fleet->outlier_count).text,
		  "nodes");
	if (slowest->slowest_result)
		page_tile(stream, "Slowest drive, of the fleet's rate",
			  percent_figure(slowest->lowest_share).text, slowest->name);
	fputs(TILES_END, stream);
	page_findings(stream, &fleet->findings);
	page_fold(stream, fleet->nodes.count <= MAX_OPEN_ROWS, "Nodes", "the slowest first");
	html_element(stream, NOTE, "%s", fleet_note);
	fleet_fill_table(&table, fleet);
	page_table(stream, &table, "SLOW");
	fputs(FOLD_END, stream);
	if (fleet->nodes.count > FLEET_MAX_SHOWN_NODES)
		html_element(
			stream, NOTE,
			"Below are only the tests of nodes that are slow or have a finding of their own.");
	fputs("</article>\n", stream);
}
