// SPDX-License-Identifier: MIT
#include "top/queue_table.h"

#include <errno.h>
#include <stdlib.h>

#include "view/cells.h"

struct queue {
	uint32_t number;
	struct queue_load load;
	struct flight flight;
	double rank; /* the highest comes first */
};

static double rank_of(const struct queue *queue, enum measure sort)
{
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
	case MEASURE_OLDEST:
		return (double)queue->flight.oldest_ns;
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
	const struct pulse *pulse = &frame->board->pulse;
	struct queue_loads loads = loads_of_disk(&pulse->loads, disk->state.diskseq);
	uint32_t busy = 0;

	for (size_t i = 0; i < loads.count; i++)
		if (loads.items[i].queue < disk->queues.count)
			queues[loads.items[i].queue].load = loads.items[i];
	for (size_t i = 0; i < pulse->interval.flight_count; i++) {
		const struct flight *flight = &pulse->interval.flights[i];

		if (flight->diskseq == disk->state.diskseq && flight->queue < disk->queues.count)
			queues[flight->queue].flight = *flight;
	}
	for (uint32_t i = 0; i < disk->queues.count; i++) {
		struct queue queue = queues[i];

		queue.number = i;
		queue.rank = rank_of(&queue, frame->controls->sort) *
			     (frame->controls->is_reversed ? -1 : 1);
		if (queue.load.count || queue.flight.count)
			queues[busy++] = queue;
	}
	qsort(queues, busy, sizeof(*queues), compare_queues);
	return busy;
}

static void add_row(struct table *table, const struct board *board, const struct disk *disk,
		    const struct queue *queue)
{
	const struct queue_load *load = &queue->load;

	table_cell(table, format_count(queue->number).text);
	cells_of_queue(table, disk, (int)queue->number);
	table_cell(table, format_number(board_rate(board, load->count)).text);
	table_cell(table, format_number(board_rate(board, load->sum_ns) / NS_PER_S).text);
	table_cell(table, load->count ? format_bucket(load->p50_bucket).text : "-");
	table_cell(table, load->count ? format_bucket(load->p99_bucket).text : "-");
	table_cell(table, board->pulse.interval.knows_flights
				  ? format_count(queue->flight.count).text
				  : "-");
	table_cell(table,
		   queue->flight.count ? format_ns((double)queue->flight.oldest_ns).text : "-");
}

int queue_table_print(FILE *stream, const struct frame *frame, const struct disk *disk)
{
	static const char *const figures[] = {
		"IOPS", "DEPTH", "P50", "P99", "NOW", "OLDEST", NULL
	};
	struct table table = { 0 };
	struct queue *queues;
	uint32_t busy;
	int result = 0;

	if (!frame->board->pulse.has_queues) {
		fputs(NO_QUEUES "\n", stream);
		return 0;
	}
	queues = calloc(disk->queues.count + 1, sizeof(*queues));
	if (!queues)
		return -ENOMEM;
	busy = gather(frame, disk, queues);
	if (busy) {
		table_right_column(&table, "QUEUE");
		columns_of_queue(&table);
		table_right_columns(&table, figures);
		for (uint32_t i = 0; i < busy; i++)
			add_row(&table, frame->board, disk, &queues[i]);
		result = table_finish(&table, stream, (size_t)frame->width);
	}
	if (busy < disk->queues.count)
		fprintf(stream, "%u of %u idle\n", disk->queues.count - busy, disk->queues.count);
	free(queues);
	return result;
}
