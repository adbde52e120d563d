// SPDX-License-Identifier: MIT
#include "report/tables.h"

#include "base/vector.h"
#include "diagnose/rows.h"
#include "diagnose/wording.h"
#include "report/charts.h"
#include "report/ledger.h"
#include "trace/names.h"
#include "view/cells.h"
#include "view/fold.h"

#define MAX_GROUP_ROWS 21

static void end_with_figures(struct ledger *ledger, const struct review *review,
			     const char *classes, const struct histogram *histogram)
{
	cells_of_histogram(&ledger->table, histogram, review->recording.total.span_ns);
	ledger_end_row(ledger, classes, histogram);
}

int table_of_stages(FILE *stream, const struct review *review)
{
	struct ledger ledger = { 0 };
	struct snapshot by_op = { 0 };
	int result = snapshot_merge(&by_op, &review->recording.total, BY_OP);

	table_left_column(&ledger.table, "STAGE");
	table_left_column(&ledger.table, "OP");
	columns_of_histogram(&ledger.table);
	for (size_t order = 0; order < ARRAY_SIZE(stage_order); order++) {
		struct rows rows = rows_of_stage(&by_op, stage_order[order]);

		for (size_t i = 0; i < rows.count; i++) {
			table_cell(&ledger.table, stage_terms[stage_order[order]].name);
			table_cell(&ledger.table, op_name(rows.items[i]->key.op));
			end_with_figures(&ledger, review, "", &rows.items[i]->histogram);
		}
	}
	snapshot_free(&by_op);
	ledger.table.out_of_memory |= result != 0;
	return ledger_finish(&ledger, stream);
}

static const char *classes_of(const struct review *review, const struct place *place)
{
	if (is_blamed(review, place))
		return place->array ? "member blamed" : "blamed";
	if (place->array)
		return "member";
	return place->disk->kind == DISK_MD ? "array" : "";
}

int table_of_disks(FILE *stream, const struct review *review)
{
	struct ledger ledger = { 0 };
	struct snapshot disks = { 0 };
	int result = snapshot_merge(&disks, &review->recording.total, BY_DEVICE | BY_OP);

	table_left_column(&ledger.table, "DEVICE");
	table_left_column(&ledger.table, "OP");
	table_right_column(&ledger.table, "ERRORS");
	columns_of_histogram(&ledger.table);
	for (size_t i = 0; i < review->lineup.count; i++) {
		const struct place *place = &review->lineup.places[i];
		struct rows rows =
			rows_of_disk(&disks, place_stage(place), place->disk->state.diskseq);

		for (size_t row = 0; row < rows.count; row++) {
			table_cell(&ledger.table, place->label.text);
			table_cell(&ledger.table, op_name(rows.items[row]->key.op));
			table_cell(&ledger.table,
				   format_count(rows.items[row]->histogram.errors).text);
			end_with_figures(&ledger, review, classes_of(review, place),
					 &rows.items[row]->histogram);
		}
	}
	snapshot_free(&disks);
	ledger.table.out_of_memory |= result != 0;
	return ledger_finish(&ledger, stream);
}

int table_of_hardware(FILE *stream, const struct review *review)
{
	static const char *const headings[] = { "DEVICE", "AT THE END", "MODEL OR LEVEL",
						"SERIAL", "FIRMWARE",	"SCHEDULER" };
	struct ledger ledger = { 0 };
	struct table *table = &ledger.table;

	for (size_t i = 0; i < ARRAY_SIZE(headings); i++)
		table_left_column(table, headings[i]);
	table_right_column(table, "SIZE");
	table_right_column(table, "QUEUES");
	table_left_column(table, "ADDRESS");
	for (size_t i = 0; i < review->lineup.count; i++) {
		const struct place *place = &review->lineup.places[i];
		const struct disk *disk = place->disk;

		table_cell(table, place->label.text);
		table_cell(table, place_condition(place, &review->recording.health).text);
		table_cell(table, disk->kind == DISK_MD ? disk->state.level : disk->model);
		table_cell(table, disk->serial);
		table_cell(table, disk->firmware);
		table_cell(table, disk->state.scheduler);
		table_cell(table, format_bytes((double)disk->state.size_bytes).text);
		table_cell(table,
			   disk->kind == DISK_MD ? "" : format_count(disk->queues.count).text);
		table_cell(table, disk->address);
		ledger_end_row(&ledger, classes_of(review, place), NULL);
	}
	return ledger_finish(&ledger, stream);
}

static void add_group_columns(struct table *table, enum stage stage, uint32_t group)
{
	table_left_column(table, "DEVICE");
	if (stage == STAGE_TARGET) {
		table_left_column(table, "SUBSYSTEM");
		table_right_column(table, "NS");
	}
	if (group == BY_QUEUE) {
		table_right_column(table, "QUEUE");
		columns_of_queue(table);
	} else if (group == BY_SIZE) {
		table_right_column(table, "SIZE<=");
	} else if (group) {
		table_left_column(table, group == BY_CLASS    ? "CLASS"
					 : group == BY_CGROUP ? "CGROUP"
							      : "INITIATOR");
	}
	table_left_column(table, "OP");
	columns_of_histogram(table);
}

static void add_group_cells(struct table *table, const struct recording *recording,
			    const struct row_key *key, uint32_t group)
{
	const struct roster_entry *entry = roster_find(&recording->roster, key->diskseq);

	table_cell(table, device_label(&recording->total, key).text);
	if (key->stage == STAGE_TARGET) {
		table_cell(table, key->subsystem);
		table_cell(table, format_count(key->code).text);
	}
	if (group == BY_QUEUE) {
		table_cell(table,
			   key->queue == ANY_QUEUE ? "-" : format_count((uint64_t)key->queue).text);
		cells_of_queue(table, entry ? entry->disk : NULL, key->queue);
	} else if (group == BY_SIZE) {
		table_cell(table, size_label(key).text);
	} else if (group) {
		table_cell(table, group == BY_CLASS ? class_name(key)
				  : key->owner[0]   ? key->owner
						    : "other");
	}
	table_cell(table, op_name(key->op));
}

int table_of_group(FILE *stream, const struct review *review, enum stage stage, uint32_t group)
{
	struct ledger ledger = { 0 };
	struct folded folded;
	int result = fold_stage(&review->recording.total, stage, BY_DEVICE | BY_OP | group,
				MAX_GROUP_ROWS, &folded);

	add_group_columns(&ledger.table, stage, group);
	for (size_t i = 0; i < folded.shown.row_count; i++) {
		add_group_cells(&ledger.table, &review->recording, &folded.shown.rows[i]->key,
				group);
		end_with_figures(&ledger, review, "", &folded.shown.rows[i]->histogram);
	}
	if (folded.other_count) {
		table_cell(&ledger.table, counted(folded.other_count, "other").text);
		for (size_t column = 1; column < ledger.table.columns - HISTOGRAM_COLUMNS; column++)
			table_cell(&ledger.table, "");
		end_with_figures(&ledger, review, "", &folded.others);
	}
	snapshot_free(&folded.shown);
	ledger.table.out_of_memory |= result != 0;
	return ledger_finish(&ledger, stream);
}

int table_of_losses(FILE *stream, const struct review *review)
{
	const uint64_t *lost = review->recording.total.lost;
	struct ledger ledger = { 0 };

	table_left_column(&ledger.table, "REASON");
	table_right_column(&ledger.table, "I/OS");
	table_left_column(&ledger.table, "MEANING");
	for (enum lost reason = 0; reason < LOST_COUNT; reason++) {
		if (!lost[reason])
			continue;
		table_cell(&ledger.table, lost_terms[reason].name);
		table_cell(&ledger.table, format_count(lost[reason]).text);
		table_cell(&ledger.table, lost_terms[reason].meaning);
		ledger_end_row(&ledger, "", NULL);
	}
	return ledger_finish(&ledger, stream);
}
