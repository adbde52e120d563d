// SPDX-License-Identifier: MIT
/* Heat maps with a row for each disk. The columns are times or hardware queues. */
#include <math.h>

#include "checks/wording.h"
#include "report/charts.h"
#include "report/svg.h"

#define ROW_HEIGHT 15
#define LETTER_WIDTH 7
#define MAX_QUEUE_WIDTH 40
#define MIN_TICK_WIDTH 36
/* With this range, each shade covers a factor of at least 1.5. */
#define MIN_RATIO 26

bool is_blamed(const struct recording_summary *summary, const struct place *place)
{
	const struct finding *finding = place_finding(place, &summary->diagnosis.findings);

	return finding && finding->severity >= SEVERITY_WARNING;
}

static struct box plan_plot(const struct device_tree *tree, size_t rows)
{
	double x = (double)tree->label_width * LETTER_WIDTH + 12;

	return (struct box){ x, 4, FULL_WIDTH - x - 2, (double)rows * ROW_HEIGHT };
}

static void begin_chart(FILE *stream, struct box plot, const char *caption)
{
	svg_begin(stream, FULL_WIDTH, plot.y + plot.height + AXIS_HEIGHT + LEGEND_HEIGHT + 4,
		  caption);
}

static struct box draw_row(FILE *stream, const struct recording_summary *summary,
			   const struct place *place, struct box plot, size_t row, bool is_indented)
{
	struct box box = { plot.x, plot.y + (double)row * ROW_HEIGHT, plot.width, ROW_HEIGHT - 1 };

	svg_text(stream, is_indented ? MEMBER_INDENT * LETTER_WIDTH : 0, box.y + 11,
		 is_blamed(summary, place) ? "blamed" : "", place->label.text);
	svg_rect(stream, box, "ground", NULL);
	return box;
}

static void end_chart(FILE *stream, struct box plot, const char *name, char palette,
		      struct range range, bool has_stuck)
{
	double y = plot.y + plot.height + AXIS_HEIGHT + 3;
	double x = svg_legend(stream, plot.x, y, name, palette, range,
			      palette == 't' ? format_ns : format_number);

	if (has_stuck) {
		svg_rect(stream, (struct box){ x, y, 24, 8 }, "stuck", NULL);
		svg_text(stream, x + 30, y + 9, "",
			 "stuck: a request in flight for half a second or more");
	}
	svg_end(stream);
}

static double p99_ns(const struct histogram *histogram)
{
	return (double)histogram_quantile_ns(histogram, 99, 100);
}

/* Returns whether the disk had a stuck request in that column. */
static bool draw_moment(FILE *stream, const struct column *column, uint64_t diskseq, struct box box,
			struct range range)
{
	const struct histogram *histogram = column_of_disk(column, diskseq);
	uint64_t stuck_ns = column_stuck_ns(column, diskseq);
	char tip[128] = "";

	WRITE(tip, "%s: ", column_label(column).text);
	if (stuck_ns) {
		WRITE(tip, "stuck for %s", format_ns((double)stuck_ns).text);
		svg_rect(stream, box, "stuck", tip);
	} else if (histogram) {
		WRITE(tip, "p99 %s, count %s", format_quantile(histogram, 990).text,
		      format_count(histogram_count(histogram)).text);
		svg_shaded(stream, box, 't', range_shade(range, p99_ns(histogram)), tip);
	}
	return stuck_ns > 0;
}

void chart_disks_over_time(FILE *stream, const struct recording_summary *summary)
{
	const struct timeline *timeline = &summary->timeline;
	const struct device_tree *tree = &summary->tree;
	struct box plot = plan_plot(tree, tree->count);
	struct range range = EMPTY_RANGE;
	bool has_stuck = false;

	for (size_t i = 0; i < timeline->count; i++) {
		const struct snapshot *disks = &timeline->columns[i].disks;

		for (size_t row = 0; row < disks->row_count; row++)
			if (histogram_count(&disks->rows[row]->histogram))
				range_widen(&range, p99_ns(&disks->rows[row]->histogram));
	}
	range = range_at_least(range, MIN_RATIO);
	begin_chart(stream, plot, "p99 of each disk over time, all ops");
	fputs("<g class=\"cells\">\n", stream);
	for (size_t row = 0; row < tree->count; row++) {
		const struct place *place = &tree->places[row];
		struct box box = draw_row(stream, summary, place, plot, row, place->array);

		for (size_t i = 0; i < timeline->count; i++)
			has_stuck |= draw_moment(stream, &timeline->columns[i],
						 place->disk->state.diskseq,
						 svg_column(box, timeline, i), range);
	}
	fputs("</g>\n", stream);
	svg_time_axis(stream, plot, timeline);
	end_chart(stream, plot, "p99", 't', range, has_stuck);
}

struct queue_map {
	const struct recording_summary *summary;
	const struct queue_loads *loads;
	enum queue_measure measure;
	struct range range;
	uint32_t queue_count;
	double cell_width;
};

static double value_of(const struct queue_map *map, const struct queue_load *load)
{
	return map->measure == QUEUE_P99
		       ? (double)bucket_middle_ns(load->p99_bucket)
		       : (double)load->count * NS_PER_S / (double)map->summary->timeline.span_ns;
}

static bool has_row(const struct device_tree *tree, const struct place *place)
{
	return place->disk->kind != DISK_MD && device_tree_is_first(tree, place);
}

static struct box queue_box(const struct queue_map *map, struct box row, uint32_t queue)
{
	row.x += queue * map->cell_width;
	row.width = map->cell_width > 4 ? map->cell_width - 1 : map->cell_width;
	return row;
}

/* Returns whether any queue is stuck at the end of the recording. */
static bool draw_queues(FILE *stream, const struct queue_map *map, uint64_t diskseq, struct box row)
{
	const struct snapshot *total = &map->summary->total.snapshot;
	struct queue_loads own = loads_of_disk(map->loads, diskseq);
	bool has_stuck = false;

	for (size_t i = 0; i < own.count; i++) {
		const struct queue_load *load = &own.items[i];
		char tip[96] = "";

		WRITE(tip, "queue %u: p99 %s, count %s", load->queue,
		      format_bucket(load->p99_bucket).text, format_count(load->count).text);
		svg_shaded(stream, queue_box(map, row, load->queue),
			   map->measure == QUEUE_P99 ? 't' : 'c',
			   range_shade(map->range, value_of(map, load)), tip);
	}
	for (size_t i = 0; i < total->inflight_count && map->measure == QUEUE_P99; i++) {
		const struct inflight *inflight = &total->inflight[i];
		char tip[96] = "";

		if (inflight->diskseq != diskseq || !inflight_stuck_ns(inflight) ||
		    inflight->queue == NO_PATH_QUEUE)
			continue;
		WRITE(tip, "queue %u: stuck for %s at the end", inflight->queue,
		      format_ns((double)inflight->oldest_ns).text);
		svg_rect(stream, queue_box(map, row, inflight->queue), "stuck", tip);
		has_stuck = true;
	}
	return has_stuck;
}

void chart_queues(FILE *stream, const struct recording_summary *summary,
		  const struct queue_loads *loads, enum queue_measure measure)
{
	const struct device_tree *tree = &summary->tree;
	struct queue_map map = { summary, loads, measure, EMPTY_RANGE, 1, 0 };
	struct box plot = plan_plot(tree, tree->drive_count);
	bool is_p99 = measure == QUEUE_P99, has_stuck = false;
	uint32_t step = 1;

	for (size_t i = 0; i < tree->count; i++)
		if (tree->places[i].disk->queues.count > map.queue_count)
			map.queue_count = tree->places[i].disk->queues.count;
	/* A reset may have removed queues that were in use earlier. */
	for (size_t i = 0; i < loads->count; i++) {
		range_widen(&map.range, value_of(&map, &loads->items[i]));
		if (loads->items[i].queue >= map.queue_count)
			map.queue_count = loads->items[i].queue + 1;
	}
	map.range = range_at_least(map.range, MIN_RATIO);
	map.cell_width = fmin(MAX_QUEUE_WIDTH, plot.width / map.queue_count);
	plot.width = map.cell_width * map.queue_count;

	begin_chart(stream, plot,
		    is_p99 ? "p99 by drive and hardware queue, all ops"
			   : "IOPS by drive and hardware queue");
	fputs("<g class=\"cells\">\n", stream);
	for (size_t i = 0, row = 0; i < tree->count; i++)
		if (has_row(tree, &tree->places[i]))
			has_stuck |= draw_queues(
				stream, &map, tree->places[i].disk->state.diskseq,
				draw_row(stream, summary, &tree->places[i], plot, row++, false));
	fputs("</g>\n", stream);
	while (step * map.cell_width < MIN_TICK_WIDTH)
		step *= 2;
	for (uint32_t queue = 0; queue < map.queue_count; queue += step)
		svg_text(stream, plot.x + (queue + 0.5) * map.cell_width, plot.y + plot.height + 13,
			 "mid", format_count(queue).text);
	end_chart(stream, plot, is_p99 ? "p99" : "IOPS", is_p99 ? 't' : 'c', map.range, has_stuck);
}
