// SPDX-License-Identifier: MIT
#include "report/tables.h"

#include "checks/rows.h"
#include "checks/wording.h"
#include "model/device_fields.h"
#include "model/names.h"
#include "report/charts.h"
#include "report/html_table.h"
#include "trace/fold_rows.h"
#include "trace/print_cells.h"
#include "util/array_size.h"

#define MAX_GROUP_ROWS 21

static void end_with_figures(struct html_table *html_table, const struct recording_summary *summary,
			     const char *classes, const struct histogram *histogram)
{
	cells_of_histogram(&html_table->table, histogram, summary->total.snapshot.span_ns);
	html_table_end_row(html_table, classes, histogram);
}

void table_of_stages(FILE *stream, const struct recording_summary *summary)
{
	struct html_table html_table = { 0 };
	struct snapshot by_op = { 0 };

	snapshot_merge(&by_op, &summary->total.snapshot, BY_OP);
	table_left_column(&html_table.table, "STAGE");
	table_left_column(&html_table.table, "OP");
	columns_of_histogram(&html_table.table);
	FOR_EACH_TIMED_STAGE(stage) {
		struct rows rows = rows_of_stage(&by_op, stage);

		for (size_t i = 0; i < rows.count; i++) {
			table_cell(&html_table.table, stage_table[stage].name);
			table_cell(&html_table.table, op_name(rows.items[i]->key.op));
			end_with_figures(&html_table, summary, "", &rows.items[i]->histogram);
		}
	}
	snapshot_free(&by_op);
	html_table_finish(&html_table, stream);
}

static const char *classes_of(const struct recording_summary *summary, const struct place *place)
{
	if (is_blamed(summary, place))
		return place->array ? "member blamed" : "blamed";
	if (place->array)
		return "member";
	return place->disk->kind == DISK_MD ? "array" : "";
}

void table_of_disks(FILE *stream, const struct recording_summary *summary)
{
	struct html_table html_table = { 0 };
	struct snapshot disks = { 0 };

	snapshot_merge(&disks, &summary->total.snapshot, BY_DEVICE | BY_OP);
	table_left_column(&html_table.table, "DEVICE");
	table_left_column(&html_table.table, "OP");
	table_right_column(&html_table.table, "ERRORS");
	columns_of_histogram(&html_table.table);
	for (size_t i = 0; i < summary->tree.count; i++) {
		const struct place *place = &summary->tree.places[i];
		struct rows rows =
			rows_of_disk(&disks, place_stage(place), place->disk->state.diskseq);

		for (size_t row = 0; row < rows.count; row++) {
			table_cell(&html_table.table, place->label.text);
			table_cell(&html_table.table, op_name(rows.items[row]->key.op));
			table_cell(&html_table.table,
				   format_count(rows.items[row]->histogram.errors).text);
			end_with_figures(&html_table, summary, classes_of(summary, place),
					 &rows.items[row]->histogram);
		}
	}
	snapshot_free(&disks);
	html_table_finish(&html_table, stream);
}

void table_of_hardware(FILE *stream, const struct recording_summary *summary)
{
	static const char *const headings[] = { "DEVICE", "AT THE END", "MODEL OR LEVEL",
						"SERIAL", "FIRMWARE",	"SCHEDULER" };
	struct html_table html_table = { 0 };
	struct table *table = &html_table.table;

	for (size_t i = 0; i < ARRAY_SIZE(headings); i++)
		table_left_column(table, headings[i]);
	table_right_column(table, "SIZE");
	table_right_column(table, "QUEUES");
	table_left_column(table, "ADDRESS");
	columns_of_device_fields(table, VIEW_HTML);
	for (size_t i = 0; i < summary->tree.count; i++) {
		const struct place *place = &summary->tree.places[i];
		const struct disk *disk = place->disk;

		table_cell(table, place->label.text);
		table_cell(table, place_condition(place, &summary->total.node).text);
		table_cell(table, disk->kind == DISK_MD ? disk->state.level : disk->model);
		table_cell(table, disk->serial);
		table_cell(table, disk->firmware);
		table_cell(table, disk->state.scheduler);
		table_cell(table, format_bytes((double)disk->state.size_bytes).text);
		table_cell(table,
			   disk->kind == DISK_MD ? "" : format_count(disk->queues.count).text);
		table_cell(table, disk->address);
		cells_of_disk_fields(table, VIEW_HTML, &summary->total.node,
				     &summary->total.snapshot, disk);
		html_table_end_row(&html_table, classes_of(summary, place), NULL);
	}
	html_table_finish(&html_table, stream);
}

static void add_group_columns(struct table *table, enum stage stage, uint32_t group)
{
	table_left_column(table, "DEVICE");
	if (stage_has_namespaces(stage)) {
		table_left_column(table, "SUBSYSTEM");
		table_right_column(table, "NS");
	}
	if (group == BY_QUEUE) {
		table_right_column(table, "QUEUE");
		columns_of_queue(table);
	} else if (group == BY_SIZE) {
		table_right_column(table, "SIZE<=");
	} else if (group) {
		table_left_column(table, group == BY_CLASS ? "CLASS" : group_heading(group));
	}
	table_left_column(table, "OP");
	columns_of_histogram(table);
}

static void add_group_cells(struct table *table, const struct window *window,
			    const struct row_key *key, uint32_t group)
{
	const struct device *device = node_find(&window->node, key->diskseq);

	table_cell(table, device_label(&window->snapshot, key).text);
	if (stage_has_namespaces(key->stage)) {
		table_cell(table, key->subsystem);
		table_cell(table, format_count(key->code).text);
	}
	if (group == BY_QUEUE) {
		table_cell(table,
			   key->queue == ANY_QUEUE ? "-" : format_count((uint64_t)key->queue).text);
		cells_of_queue(table, device ? device->disk : NULL, key->queue);
	} else if (group == BY_SIZE) {
		table_cell(table, size_label(key).text);
	} else if (group == BY_CGROUP) {
		table_cell(table, name_or_path(row_cgroup_name(window, key).text,
					       row_key_label(key, group)));
	} else if (group) {
		table_cell(table, group == BY_CLASS ? class_name(key) : row_key_label(key, group));
	}
	table_cell(table, op_name(key->op));
}

void table_of_group(FILE *stream, const struct recording_summary *summary, enum stage stage,
		    uint32_t group)
{
	struct html_table html_table = { 0 };
	struct folded folded;

	fold_stage(&summary->total.snapshot, stage, BY_DEVICE | BY_OP | group, MAX_GROUP_ROWS,
		   &folded);
	add_group_columns(&html_table.table, stage, group);
	for (size_t i = 0; i < folded.shown.row_count; i++) {
		add_group_cells(&html_table.table, &summary->total, &folded.shown.rows[i]->key,
				group);
		end_with_figures(&html_table, summary, "", &folded.shown.rows[i]->histogram);
	}
	if (folded.other_count) {
		table_cell(&html_table.table, counted(folded.other_count, "other").text);
		for (size_t column = 1; column < html_table.table.columns - HISTOGRAM_COLUMNS;
		     column++)
			table_cell(&html_table.table, "");
		end_with_figures(&html_table, summary, "", &folded.others);
	}
	snapshot_free(&folded.shown);
	html_table_finish(&html_table, stream);
}

void table_of_losses(FILE *stream, const struct recording_summary *summary)
{
	const uint64_t *lost = summary->total.snapshot.lost;
	struct html_table html_table = { 0 };

	table_left_column(&html_table.table, "REASON");
	table_right_column(&html_table.table, "I/OS");
	table_left_column(&html_table.table, "MEANING");
	for (enum lost reason = 0; reason < LOST_COUNT; reason++) {
		if (!lost[reason])
			continue;
		table_cell(&html_table.table, lost_terms[reason].name);
		table_cell(&html_table.table, format_count(lost[reason]).text);
		table_cell(&html_table.table, lost_terms[reason].meaning);
		html_table_end_row(&html_table, "", NULL);
	}
	html_table_finish(&html_table, stream);
}
