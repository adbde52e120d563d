// SPDX-License-Identifier: MIT
#include "report/timeline.h"

#include "util/clock.h"

/* A row takes about 3 KiB. A node with very many disks gets fewer columns. */
#define MAX_ROWS 100000
#define MAX_DRIFT_NS NS_PER_S

static struct inflight *find_inflight(const struct snapshot *disks, uint64_t diskseq)
{
	for (size_t i = 0; i < disks->inflight_count; i++)
		if (disks->inflight[i].diskseq == diskseq)
			return &disks->inflight[i];
	return NULL;
}

static void keep_oldest(struct snapshot *disks, const struct snapshot *from)
{
	for (size_t next = 0; next < from->inflight_count;) {
		struct inflight inflight = snapshot_disk_inflight(from, &next);
		struct inflight *kept = find_inflight(disks, inflight.diskseq);

		if (!kept)
			snapshot_add_inflight(disks, inflight);
		else if (inflight_stuck_ns(&inflight) > inflight_stuck_ns(kept))
			*kept = inflight;
	}
}

static void add_rows(struct snapshot *into, const struct snapshot *from, uint32_t stages,
		     uint32_t by)
{
	for (size_t i = 0; i < from->row_count; i++)
		if (stages & BIT(from->rows[i]->key.stage))
			snapshot_add(into, &from->rows[i]->key, by, &from->rows[i]->histogram);
}

static void add_span(struct column *column, const struct snapshot *node,
		     const struct snapshot *disks)
{
	uint32_t charted = 0;

	FOR_EACH_TIMED_STAGE(stage)
		charted |= stage_table[stage].title ? BIT(stage) : 0;
	add_rows(&column->node, node, charted, BY_OP);
	add_rows(&column->disks, disks, charted & (REQUEST_STAGES | stages_of_scope(SCOPE_ARRAY)),
		 BY_DEVICE);
	keep_oldest(&column->disks, disks);
}

static void free_column(struct column *column)
{
	snapshot_free(&column->node);
	snapshot_free(&column->disks);
}

static void join_pairs(struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->count; i++) {
		struct column *into = &timeline->columns[i / 2], from = timeline->columns[i];

		if (i % 2 == 0) {
			*into = from;
			continue;
		}
		into->span_ns += from.span_ns;
		into->interval_count += from.interval_count;
		add_span(into, &from.node, &from.disks);
		free_column(&from);
	}
	timeline->count = (timeline->count + 1) / 2;
	timeline->intervals_per_column *= 2;
}

static bool is_full(const struct timeline *timeline)
{
	size_t rows = 0;

	for (size_t i = 0; i < timeline->count; i++)
		rows += timeline->columns[i].disks.row_count;
	return timeline->count == TIMELINE_COLUMNS || rows > MAX_ROWS;
}

static bool needs_column(const struct timeline *timeline)
{
	return !timeline->count || timeline->columns[timeline->count - 1].interval_count ==
					   timeline->intervals_per_column;
}

void timeline_add(struct timeline *timeline, const struct snapshot *interval)
{
	uint64_t begin_ns =
		interval->unix_ns > interval->span_ns ? interval->unix_ns - interval->span_ns : 0;
	uint64_t end_ns = timeline->end_unix_ns;
	struct column *column;

	if (!timeline->count)
		timeline->intervals_per_column = 1;
	else if ((begin_ns > end_ns ? begin_ns - end_ns : end_ns - begin_ns) > MAX_DRIFT_NS)
		timeline->jumps++;
	if (needs_column(timeline) && is_full(timeline))
		join_pairs(timeline);
	if (needs_column(timeline))
		timeline->columns[timeline->count++] =
			(struct column){ .offset_ns = timeline->span_ns,
					 .begin_unix_ns = begin_ns };
	column = &timeline->columns[timeline->count - 1];
	column->interval_count++;
	column->span_ns += interval->span_ns;
	timeline->span_ns += interval->span_ns;
	timeline->end_unix_ns = interval->unix_ns;
	add_span(column, interval, interval);
}

void timeline_free(struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->count; i++)
		free_column(&timeline->columns[i]);
	timeline->count = 0;
}

static const struct histogram *if_sampled(const struct row *row)
{
	return histogram_count(&row->histogram) ? &row->histogram : NULL;
}

const struct histogram *column_of_node(const struct column *column, enum stage stage, int op)
{
	for (size_t i = 0; i < column->node.row_count; i++)
		if (column->node.rows[i]->key.stage == stage && column->node.rows[i]->key.op == op)
			return if_sampled(column->node.rows[i]);
	return NULL;
}

const struct histogram *column_of_disk(const struct column *column, uint64_t diskseq)
{
	for (size_t i = 0; i < column->disks.row_count; i++)
		if (column->disks.rows[i]->key.diskseq == diskseq)
			return if_sampled(column->disks.rows[i]);
	return NULL;
}

uint64_t column_stuck_ns(const struct column *column, uint64_t diskseq)
{
	const struct inflight *inflight = find_inflight(&column->disks, diskseq);

	return inflight ? inflight_stuck_ns(inflight) : 0;
}
