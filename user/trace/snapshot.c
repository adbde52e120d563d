// SPDX-License-Identifier: MIT
#include "trace/snapshot.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/vector.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_keys(const struct row_key *a, const struct row_key *b)
{
	int order = ORDER(a->stage, b->stage);

	if (!order)
		order = strverscmp(a->device, b->device);
	if (!order)
		order = strverscmp(a->path, b->path);
	if (!order)
		order = ORDER(a->diskseq, b->diskseq);
	if (!order)
		order = ORDER(a->queue, b->queue);
	return order ? order : ORDER(a->op, b->op);
}

/* Returns the row, or NULL with *position at the place where it belongs. */
static struct row *find_row(const struct snapshot *snapshot, const struct row_key *key,
			    size_t *position)
{
	size_t low = 0, high = snapshot->row_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		int order = compare_keys(key, &snapshot->rows[middle]->key);

		if (!order)
			return snapshot->rows[middle];
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	*position = low;
	return NULL;
}

static struct row *insert_row(struct snapshot *snapshot, const struct row_key *key, size_t position)
{
	struct row **rows = vector_grow(snapshot->rows, snapshot->row_count, sizeof(struct row *));
	struct row *row;

	if (!rows)
		return NULL;
	snapshot->rows = rows;
	row = calloc(1, sizeof(*row));
	if (!row)
		return NULL;
	row->key = *key;
	memmove(&rows[position + 1], &rows[position],
		(snapshot->row_count - position) * sizeof(struct row *));
	rows[position] = row;
	snapshot->row_count++;
	return row;
}

int snapshot_add(struct snapshot *snapshot, const struct row_key *key, uint32_t by,
		 const volatile struct histogram *histogram)
{
	struct row_key kept = { .device = ANY_DEVICE };
	size_t position = 0;
	struct row *row;

	if (by & BY_DEVICE)
		kept = *key;
	kept.stage = key->stage;
	kept.queue = by & BY_QUEUE ? key->queue : ANY_QUEUE;
	kept.op = by & BY_OP ? key->op : ANY_OP;

	row = find_row(snapshot, &kept, &position);
	if (!row)
		row = insert_row(snapshot, &kept, position);
	if (!row)
		return -ENOMEM;
	histogram_merge(&row->histogram, histogram);
	return 0;
}

int snapshot_merge(struct snapshot *into, const struct snapshot *from, uint32_t by)
{
	int result = 0;

	if (from->unix_ns)
		into->unix_ns = from->unix_ns;
	into->span_ns += from->span_ns;
	for (int reason = 0; reason < LOST_COUNT; reason++)
		into->lost[reason] += from->lost[reason];
	for (size_t i = 0; i < from->row_count && !result; i++)
		result = snapshot_add(into, &from->rows[i]->key, by, &from->rows[i]->histogram);
	return result;
}

int snapshot_subtract(struct snapshot *difference, const struct snapshot *later,
		      const struct snapshot *earlier)
{
	*difference = (struct snapshot){
		.unix_ns = later->unix_ns,
		.span_ns = later->span_ns - earlier->span_ns,
	};
	for (int reason = 0; reason < LOST_COUNT; reason++)
		difference->lost[reason] = later->lost[reason] - earlier->lost[reason];

	for (size_t i = 0; i < later->row_count; i++) {
		struct histogram change = later->rows[i]->histogram;
		size_t position;
		struct row *row = find_row(earlier, &later->rows[i]->key, &position);

		if (row)
			histogram_subtract(&change, &row->histogram);
		if (histogram_is_empty(&change))
			continue;
		row = insert_row(difference, &later->rows[i]->key, difference->row_count);
		if (!row)
			return -ENOMEM;
		row->histogram = change;
	}
	return 0;
}

void snapshot_free(struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->row_count; i++)
		free(snapshot->rows[i]);
	free(snapshot->rows);
	*snapshot = (struct snapshot){ 0 };
}
