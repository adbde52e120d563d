// SPDX-License-Identifier: MIT
#include "top/queue_table.h"

#include <glib.h>
#include <stdlib.h>

#include "trace/print_cells.h"

struct queue {
	uint32_t number;
	struct queue_load load;
	struct inflight inflight;
	double rank; /* the highest comes first */
};

static double rank_of(const struct queue *queue, enum measure sort)
{
	const struct device_field *field = measure_field(sort);
	const struct device_parts parts = { .inflight = &queue->inflight };
	uint64_t number;

	if (field && device_field_number(field, &parts, &number))
		return (double)number;
	switch (sort) {
	case MEASURE_NAME:
		return -(double)queue->number;
	case MEASURE_IOPS:
	case MEASURE_BYTES:
		return (double)queue->load.count;
	case MEASURE_DEPTH:
		return (double)queue->load.sum_ns;
	case MEASURE_P50:
		return queue->load.p50_bucket;
	default:
		return queue->load.p99_bucket;
	}
}

static int compare_queues(const void *left, const void *right)
{
	const struct queue *a = left, *b = right;

	if (a->rank != b->rank)
		return a->rank > b->rank ? -1 : 1;
	return (a->number > b->number) - (a->number < b->number);
}

/* Leaves the busy ones at the front, and returns their number. */
static uint32_t gather(const struct frame *frame, const struct disk *disk, struct queue *queues)
{
	const struct live_sample *sample = &frame->model->sample;
	struct queue_loads loads = loads_of_disk(&sample->loads, disk->state.diskseq);
	uint32_t busy = 0;

	for (size_t i = 0; i < loads.count; i++)
		if (loads.items[i].queue < disk->queues.count)
			queues[loads.items[i].queue].load = loads.items[i];
	for (size_t i = 0; i < sample->window.snapshot.inflight_count; i++) {
		const struct inflight *inflight = &sample->window.snapshot.inflight[i];

		if (inflight->diskseq == disk->state.diskseq &&
		    inflight->queue < disk->queues.count)
			queues[inflight->queue].inflight = *inflight;
	}
	for (uint32_t i = 0; i < disk->queues.count; i++) {
		struct queue queue = queues[i];

		queue.number = i;
		queue.rank = rank_of(&queue, frame->controls->sort) *
			     (frame->controls->is_reversed ? -1 : 1);
		if (queue.load.count || queue.inflight.count)
			queues[busy++] = queue;
	}
	if (busy)
		qsort(queues, busy, sizeof(*queues), compare_queues);
	return busy;
}

static void add_row(struct table *table, const struct top_model *model, const struct disk *disk,
		    const struct queue *queue)
{
	const struct queue_load *load = &queue->load;
	const struct device_parts parts = { .inflight = model->sample.window.snapshot.knows_inflight
								? &queue->inflight
								: NULL };

	table_cell(table, format_count(queue->number).text);
	cells_of_queue(table, disk, (int)queue->number);
	table_cell(table, format_number(top_model_rate(model, load->count)).text);
	table_cell(table, format_number(top_model_rate(model, load->sum_ns) / NS_PER_S).text);
	table_cell(table, load->count ? format_bucket(load->p50_bucket).text : "-");
	table_cell(table, load->count ? format_bucket(load->p99_bucket).text : "-");
	cells_of_device_fields(table, VIEW_TOP_QUEUES, &parts);
}

void queue_table_print(FILE *stream, const struct frame *frame, const struct disk *disk)
{
	static const char *const figures[] = { "IOPS", "DEPTH", "P50", "P99", NULL };
	struct table table = { 0 };
	g_autofree struct queue *queues = NULL;
	uint32_t busy;

	if (!frame->model->sample.has_queues) {
		fputs(NO_QUEUES "\n", stream);
		return;
	}
	queues = g_new0(struct queue, disk->queues.count);
	busy = gather(frame, disk, queues);
	if (busy) {
		table_right_column(&table, "QUEUE");
		columns_of_queue(&table);
		table_right_columns(&table, figures);
		columns_of_device_fields(&table, VIEW_TOP_QUEUES);
		for (uint32_t i = 0; i < busy; i++)
			add_row(&table, frame->model, disk, &queues[i]);
		table_finish(&table, stream, (size_t)frame->width);
	}
	if (busy < disk->queues.count)
		fprintf(stream, "%u of %u idle\n", disk->queues.count - busy, disk->queues.count);
}
