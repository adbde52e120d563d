// SPDX-License-Identifier: MIT
/* The sections of a recording's page, in order. */
#include <glib.h>
#include <string.h>

#include "checks/print_diagnosis.h"
#include "checks/rows.h"
#include "checks/wording.h"
#include "model/names.h"
#include "report/charts.h"
#include "report/html.h"
#include "report/operations_html.h"
#include "report/tables.h"
#include "trace/print_collectors.h"
#include "util/array_size.h"

#define NOTE "p class=\"note\""

static bool has_rows(const struct recording_summary *summary, enum stage stage)
{
	return rows_count(rows_of_stage(&summary->total.snapshot, stage), ALL_OPS);
}

static bool has_charts(const struct recording_summary *summary, enum stage stage)
{
	return stage_table[stage].title && has_rows(summary, stage);
}

static void print_heading(FILE *stream, const struct recording_summary *summary)
{
	const struct window *window = &summary->total;

	html_element(stream, "h1", "%s",
		     window->node.hostname[0] ? window->node.hostname : "No hostname");
	html_element(stream, NOTE, "%s to %s: %s in %s. Linux %s. From %s.",
		     format_time(window->begin_unix_ns).text,
		     format_time(window->snapshot.unix_ns).text,
		     format_ns((double)window->snapshot.span_ns).text,
		     counted(window->interval_count, "interval").text, window->node.kernel,
		     recording_summary_name(summary).text);
	for (size_t i = 0; i < summary->notes.count; i++)
		html_element(stream, "p class=\"card warning\"", "%s", summary->notes.items[i]);
	if (summary->timeline.jumps)
		html_element(
			stream, "p class=\"card warning\"",
			"The time jumps in %s: lines are missing, or the clock was set. The charts join the pieces.",
			counted(summary->timeline.jumps, "place").text);
}

static void print_findings(FILE *stream, const struct recording_summary *summary)
{
	static const char *const tags[] = { [OUTCOME_NOTHING_WRONG] = "p class=\"card good\"",
					    [OUTCOME_TOO_FEW_SAMPLES] = "p class=\"card\"",
					    [OUTCOME_PROBLEM] = "p" };
	const struct diagnosis *diagnosis = &summary->diagnosis;

	html_element(stream, "h2", "Findings");
	html_element(stream, tags[diagnosis->outcome], "%s", diagnosis_verdict(diagnosis).text);
	html_findings(stream, &diagnosis->findings);
	if (!diagnosis->unchecked_count)
		return;
	fputs("<details>\n", stream);
	html_element(stream, "summary", "%s could not be run",
		     counted(diagnosis->unchecked_count, "check").text);
	fputs("<ul class=\"note\">\n", stream);
	for (size_t i = 0; i < diagnosis->unchecked_count; i++) {
		const struct unchecked *check = &diagnosis->unchecked[i];

		html_element(stream, "li", "%s%s%s: %s", check->id,
			     check->subjects.count ? " on " : "", listed(&check->subjects).text,
			     check->reason);
	}
	fputs("</ul>\n</details>\n", stream);
}

typedef void chart_function(FILE *stream, const struct timeline *timeline, enum stage stage,
			    int op);

static void print_grid(FILE *stream, const struct recording_summary *summary, chart_function *chart,
		       int first_op, int last_op)
{
	fputs("<div class=\"grid\">\n", stream);
	FOR_EACH_TIMED_STAGE(stage)
		for (int op = first_op; op <= last_op; op++)
			if (chart_has_samples(&summary->timeline, stage, op))
				chart(stream, &summary->timeline, stage, op);
	fputs("</div>\n", stream);
}

static void print_charts(FILE *stream, const struct recording_summary *summary,
			 chart_function *chart)
{
	const uint32_t other_ops = BIT(OP_FLUSH) | BIT(OP_DISCARD) | BIT(OP_OTHER);
	bool has_others = false;

	print_grid(stream, summary, chart, ANY_OP, OP_WRITE);
	FOR_EACH_TIMED_STAGE(stage)
		has_others |=
			stage_table[stage].title &&
			rows_count(rows_of_stage(&summary->total.snapshot, stage), other_ops) > 0;
	if (!has_others)
		return;
	fputs("<details>\n<summary>Flushes, discards and other ops</summary>\n", stream);
	print_grid(stream, summary, chart, OP_FLUSH, OP_OTHER);
	fputs("</details>\n", stream);
}

static void print_time_charts(FILE *stream, const struct recording_summary *summary)
{
	bool has_any = false;

	FOR_EACH_TIMED_STAGE(stage)
		has_any |= has_charts(summary, stage);
	html_element(stream, "h2", "Latency over time");
	if (!has_any) {
		html_element(
			stream, "p",
			"No I/O was recorded in the target, file, volume, array or device stage.");
		return;
	}
	html_element(stream, NOTE,
		     "Times are UTC. Each column covers %s; hover over a column for its figures.%s",
		     counted(summary->timeline.intervals_per_column, "interval").text,
		     summary->timeline.count == 1 ? " For more columns, record with -i 1." : "");
	print_charts(stream, summary, chart_heat_map);
	html_element(stream, "h2", "Percentiles over time");
	print_charts(stream, summary, chart_percentiles);
	html_element(stream, "h2", "Load over time");
	fputs("<div class=\"grid\">\n", stream);
	FOR_EACH_TIMED_STAGE(stage)
		if (has_charts(summary, stage))
			chart_iops(stream, &summary->timeline, stage);
	fputs("</div>\n", stream);
}

static void print_stages(FILE *stream, const struct recording_summary *summary)
{
	char meanings[512] = "";

	html_element(stream, "h2", "Stages");
	FOR_EACH_TIMED_STAGE(stage)
		if (has_rows(summary, stage))
			WRITE(meanings, "%s: %s. ", stage_table[stage].name,
			      stage_table[stage].meaning);
	html_element(stream, NOTE,
		     "%sPercentiles are within 4.5%%; counts, bytes and means are exact.",
		     meanings);
	table_of_stages(stream, summary);
}

static bool is_by_device(const struct recording_summary *summary)
{
	const struct snapshot *total = &summary->total.snapshot;

	return !total->row_count || total->rows[0]->key.diskseq ||
	       strcmp(total->rows[0]->key.device, ANY_DEVICE) != 0;
}

static void print_disks(FILE *stream, const struct recording_summary *summary)
{
	html_element(stream, "h2", "Arrays and drives");
	if (!summary->tree.count) {
		html_element(stream, "p", "No disk was traced.");
		return;
	}
	if (is_by_device(summary)) {
		chart_disks_over_time(stream, summary);
		table_of_disks(stream, summary);
	} else {
		html_element(stream, "p", "The recording is not split by device.");
	}
	html_element(stream, "h3", "Hardware");
	table_of_hardware(stream, summary);
}

static void print_queues(FILE *stream, const struct recording_summary *summary)
{
	struct queue_loads loads = { 0 };

	loads_add_snapshot(&loads, &summary->total.snapshot);
	html_element(stream, "h2", "Queues");
	if (loads.count) {
		chart_queues(stream, summary, &loads, QUEUE_P99);
		chart_queues(stream, summary, &loads, QUEUE_IOPS);
		html_element(stream, "h3", "Each queue, or the slowest by p99");
		table_of_group(stream, summary, STAGE_DEVICE, BY_QUEUE);
	} else {
		html_element(
			stream, "p",
			"The recording has no I/O by hardware queue: 'trace --json --by queue' records it.");
	}
	loads_free(&loads);
}

/* The drives and arrays as wholes are already in the table of disks. */
static bool has_group_table(const struct recording_summary *summary, enum stage stage,
			    uint32_t group)
{
	if (!has_charts(summary, stage) || (group & ~stage_groups(stage, summary->total.features)))
		return false;
	if (group == BY_SIZE)
		return !stage_has_namespaces(stage);
	return group || !stage_has_traced_disks(stage);
}

static void print_groups(FILE *stream, const struct recording_summary *summary)
{
	static const struct {
		uint32_t group;
		const char *heading;
	} groups[] = {
		{ 0, " by device" },
		{ BY_INITIATOR, " by initiator" },
		{ BY_PROCESS, " by process" },
		{ BY_FILE, " by file" },
		{ BY_SIZE, " by size" },
		{ BY_CGROUP, " by cgroup" },
		{ BY_CLASS, " by foreground and background" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		FOR_EACH_TIMED_STAGE(stage) {
			if (!has_group_table(summary, stage, groups[i].group))
				continue;
			html_element(stream, "h2", "%s%s", stage_table[stage].title,
				     stage_has_namespaces(stage) && !groups[i].group
					     ? "'s namespaces"
					     : groups[i].heading);
			table_of_group(stream, summary, stage, groups[i].group);
		}
	}
}

/* Prints the collectors' tables in the text form of `trace`. */
static void print_collectors(FILE *stream, const struct recording_summary *summary)
{
	struct snapshot total = summary->total.snapshot;
	g_autofree char *text = NULL;
	size_t size = 0;
	FILE *memory = open_memstream(&text, &size);

	if (!memory)
		g_error("out of memory");
	memset(total.lost, 0, sizeof(total.lost)); /* losses have their own section */
	troubles_print(memory, &total, &summary->total.node);
	mirrors_print(memory, &total);
	cpu_cost_print(memory, &total);
	fclose(memory);
	if (!size)
		return;
	html_element(stream, "h2", "Errors, mirrors and CPU");
	fputs("<pre>", stream);
	html_text(stream, text);
	fputs("</pre>\n", stream);
}

static void print_unmeasured(FILE *stream, const struct recording_summary *summary)
{
	const struct window *window = &summary->total;
	bool has_any = window->coverage_warnings.count || summary->notes.count;

	html_element(stream, "h2", "Not measured");
	for (enum lost reason = 0; reason < LOST_COUNT; reason++)
		has_any |= window->snapshot.lost[reason] > 0;
	if (!has_any)
		html_element(stream, "p", "Nothing was lost from the stages that were recorded.");
	for (size_t i = 0; i < summary->notes.count; i++)
		html_element(stream, "p", "%s", summary->notes.items[i]);
	for (size_t i = 0; i < window->coverage_warnings.count; i++)
		html_element(stream, "p", "%s", window->coverage_warnings.items[i]);
	table_of_losses(stream, summary);
}

void recording_summary_print_html(FILE *stream, const struct recording_summary *summary)
{
	fputs("<article>\n", stream);
	print_heading(stream, summary);
	print_findings(stream, summary);
	operations_print_html(stream, &summary->total.operations, summary->total.snapshot.span_ns);
	print_time_charts(stream, summary);
	print_stages(stream, summary);
	print_disks(stream, summary);
	print_queues(stream, summary);
	print_groups(stream, summary);
	print_collectors(stream, summary);
	print_unmeasured(stream, summary);
	fputs("</article>\n", stream);
}
