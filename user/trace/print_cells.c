// SPDX-License-Identifier: MIT
#include "trace/print_cells.h"

#include <string.h>

#include "trace/labels.h"
#include "trace/print_bars.h"
#include "util/clock.h"

#define MAX_CPU_LIST 12

void columns_of_histogram(struct table *table)
{
	static const char *const headings[HISTOGRAM_COLUMNS + 1] = {
		"COUNT", "IOPS", "B/s", "DEPTH", "MEAN", "P50", "P99", "P99.9", "MAX<=",
	};

	table_right_columns(table, headings);
}

void cells_of_histogram(struct table *table, const struct histogram *histogram, uint64_t span_ns)
{
	uint64_t count = histogram_count(histogram);
	double seconds = (double)(span_ns ? span_ns : 1) / NS_PER_S;

	table_cell(table, format_count(count).text);
	table_cell(table, format_number((double)count / seconds).text);
	table_cell(table, format_bytes((double)histogram->bytes / seconds).text);
	/* Little's law: time spent in the stage per unit of time is the mean number in it. */
	table_cell(table, format_number((double)histogram->sum_ns / NS_PER_S / seconds).text);
	table_cell(table, count ? format_ns((double)histogram->sum_ns / (double)count).text : "-");
	table_cell(table, format_quantile(histogram, 500).text);
	table_cell(table, format_quantile(histogram, 990).text);
	table_cell(table, format_quantile(histogram, 999).text);
	table_cell(table,
		   count ? format_bucket_edge(histogram_rank_bucket(histogram, 1, 1)).text : "-");
}

void columns_of_queue(struct table *table)
{
	table_left_column(table, "TYPE");
	table_left_column(table, "CPUS");
	table_right_column(table, "IRQ");
}

/* Cuts the list at a comma, because part of a number would look like another CPU. */
static struct label cpus_label(const char *cpus)
{
	struct label label = { "" };
	const char *comma = strlen(cpus) > MAX_CPU_LIST ? memrchr(cpus, ',', MAX_CPU_LIST) : NULL;

	if (comma)
		text_append(label.text, sizeof(label.text), "%.*s,..", (int)(comma - cpus), cpus);
	else
		text_copy(label.text, sizeof(label.text), cpus[0] ? cpus : "-");
	return label;
}

void cells_of_queue(struct table *table, const struct disk *disk, int number)
{
	const struct hw_queue *queue = NULL;

	if (disk && number >= 0 && (uint32_t)number < disk->queues.count)
		queue = &disk->queues.items[number];
	table_cell(table, queue ? queue_type_name(queue->type) : "-");
	table_cell(table, cpus_label(queue ? queue->cpus : "").text);
	table_cell(table,
		   queue && queue->irq != NO_IRQ ? format_count((uint64_t)queue->irq).text : "-");
}
