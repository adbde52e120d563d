// SPDX-License-Identifier: MIT
#include <glib.h>

#include "top/panes.h"

#define MAX_CELL_WIDTH 4
#define MIN_TICK_WIDTH 8
#define TAIL_WIDTH 5	   /* " q127" */
#define WIDE_TAIL_WIDTH 12 /* and its value */
#define IDLE (-1.0)

/* Fixed, so that a glyph means the same from one minute and one node to the next. */
struct scale {
	const char *name;
	double steps[LEVELS - 1];
	const char *labels[LEVELS];
	struct figure (*format)(double value);
};

#define TIME_STEPS                                                                 \
	{ 1e5, 3e5, 1e6, 3e6, 1e7, 3e7, 1e8 },                                     \
	{                                                                          \
		"<100us", "100us", "300us", "1ms", "3ms", "10ms", "30ms", "100ms+" \
	}

static const struct scale scales[HEAT_COUNT] = {
	[HEAT_P99] = { "p99", TIME_STEPS, format_ns },
	[HEAT_IOPS] = { "IOPS",
			{ 10, 100, 300, 1e3, 3e3, 1e4, 1e5 },
			{ "<10", "10", "100", "300", "1k", "3k", "10k", "100k+" },
			format_number },
	[HEAT_OLDEST] = { "oldest", TIME_STEPS, format_ns },
};

struct cell {
	double value; /* or IDLE */
	bool is_stuck;
};

struct map {
	const struct scale *scale;
	int name_width, tail_width;
	uint32_t queue_count; /* of the drive that has the most */
	uint32_t fold;	      /* queues in a cell */
	int cell_width;
	struct cell *cells; /* by queue, of the drive that is being drawn */
};

static struct map plan_layout(const struct frame *frame, const struct listing *listing)
{
	struct map map = { &scales[frame->controls->heat],
			   name_width(frame, listing),
			   TAIL_WIDTH,
			   1,
			   1,
			   1,
			   NULL };
	uint32_t room = (uint32_t)(frame->width - map.name_width - 1 - TAIL_WIDTH), cells;

	for (size_t i = 0; i < listing->count; i++)
		if (listing->items[i].place->disk->queues.count > map.queue_count)
			map.queue_count = listing->items[i].place->disk->queues.count;
	map.fold = (map.queue_count + room - 1) / room;
	cells = (map.queue_count + map.fold - 1) / map.fold;
	if (room - cells >= WIDE_TAIL_WIDTH - TAIL_WIDTH) {
		map.tail_width = WIDE_TAIL_WIDTH;
		room -= WIDE_TAIL_WIDTH - TAIL_WIDTH;
	}
	map.cell_width = room / cells < MAX_CELL_WIDTH ? (int)(room / cells) : MAX_CELL_WIDTH;
	return map;
}

static int column_of(const struct map *map, uint32_t queue)
{
	return map->name_width + 1 + (int)(queue / map->fold) * map->cell_width;
}

static int tail_column(const struct map *map)
{
	return column_of(map, map->queue_count - 1) + map->cell_width + 1;
}

static void draw_axis(const struct frame *frame, const struct map *map)
{
	uint32_t step = map->fold;

	while (map->cell_width < MAX_CELL_WIDTH &&
	       (int)(step / map->fold) * map->cell_width < MIN_TICK_WIDTH)
		step *= 2;
	terminal_print(frame->top, 1, STYLE_STRONG, "QUEUE");
	for (uint32_t queue = 0; queue < map->queue_count; queue += step)
		terminal_print(frame->top, column_of(map, queue), STYLE_STRONG, "%u", queue);
	terminal_print(frame->top, tail_column(map), STYLE_STRONG, "MAX");
}

static void fill_cells(const struct frame *frame, const struct map *map, uint64_t diskseq)
{
	const struct snapshot *interval = &frame->model->sample.window.snapshot;
	struct queue_loads loads = loads_of_disk(&frame->model->sample.loads, diskseq);
	enum heat heat = frame->controls->heat;

	for (uint32_t queue = 0; queue < map->queue_count; queue++)
		map->cells[queue] = (struct cell){ IDLE, false };
	for (size_t i = 0; i < loads.count && heat != HEAT_OLDEST; i++)
		if (loads.items[i].queue < map->queue_count)
			map->cells[loads.items[i].queue].value =
				heat == HEAT_P99
					? (double)bucket_middle_ns(loads.items[i].p99_bucket)
					: top_model_rate(frame->model, loads.items[i].count);
	for (size_t i = 0; i < interval->inflight_count; i++) {
		const struct inflight *inflight = &interval->inflight[i];

		if (inflight->diskseq != diskseq || inflight->queue >= map->queue_count)
			continue;
		map->cells[inflight->queue].is_stuck = inflight_stuck_ns(inflight);
		if (heat == HEAT_OLDEST)
			map->cells[inflight->queue].value = (double)inflight->oldest_ns;
	}
}

/* Looks at the queues from `first` to before `end`. A stuck queue counts as the highest. */
static uint32_t highest_queue(const struct map *map, uint32_t first, uint32_t end)
{
	const struct cell *cells = map->cells;
	uint32_t highest = first;

	for (uint32_t i = first; i < end && i < map->queue_count; i++)
		if (cells[i].is_stuck != cells[highest].is_stuck
			    ? cells[i].is_stuck
			    : cells[i].value > cells[highest].value)
			highest = i;
	return highest;
}

static uint8_t level_of(const struct scale *scale, struct cell cell)
{
	uint8_t level = 0;

	if (cell.is_stuck)
		return LEVEL_STUCK;
	if (cell.value < 0)
		return LEVEL_IDLE;
	while (level < LEVELS - 1 && cell.value >= scale->steps[level])
		level++;
	return level;
}

static void draw_item(const struct frame *frame, const struct map *map,
		      const struct listing *listing, size_t index)
{
	const struct place *place = listing->items[index].place;
	int row = frame->top + 1 + (int)(index - listing->first), column;
	uint32_t highest;
	struct cell cell;

	draw_name(row, listing, index, map->name_width);
	if (!top_model_measures(frame->model, place, ANY_OP)) {
		terminal_print(row, column_of(map, 0), STYLE_WARNING, "not traced");
		return;
	}
	fill_cells(frame, map, place->disk->state.diskseq);
	for (uint32_t queue = 0; queue < place->disk->queues.count; queue += map->fold) {
		uint8_t level = level_of(map->scale,
					 map->cells[highest_queue(map, queue, queue + map->fold)]);

		/* Wide cells keep a gap. */
		for (int i = 0; i < map->cell_width - (map->cell_width > 2); i++)
			terminal_levels(row, column_of(map, queue) + i, &level, 1);
	}
	highest = highest_queue(map, 0, map->queue_count);
	cell = map->cells[highest];
	if (cell.value < 0 && !cell.is_stuck)
		return;
	column = terminal_print(row, tail_column(map), STYLE_PLAIN, "q%-3u", highest);
	if (map->tail_width == WIDE_TAIL_WIDTH)
		terminal_print(row, column, cell.is_stuck ? STYLE_CRITICAL : STYLE_PLAIN, "%7s",
			       cell.is_stuck ? "STUCK" : map->scale->format(cell.value).text);
}

static void draw_legend(const struct frame *frame, const struct map *map)
{
	static const uint8_t idle = LEVEL_IDLE, stuck = LEVEL_STUCK;
	int row = frame->top + frame->height - 1;
	int column = terminal_print(row, 1, STYLE_STRONG, "%s", map->scale->name);

	column = terminal_levels(row, column + 1, &idle, 1);
	column = terminal_print(row, column, STYLE_PLAIN, "idle");
	for (int level = 0; level < LEVELS; level++) {
		column = terminal_levels(row, column + 1, &(uint8_t){ (uint8_t)level }, 1);
		column = terminal_print(row, column, STYLE_PLAIN, "%s", map->scale->labels[level]);
	}
	column = terminal_levels(row, column + 1, &stuck, 1);
	terminal_print(row, column, STYLE_PLAIN, "stuck");
}

/* NULL if there is a map to draw. */
static const char *reason_for_no_map(const struct frame *frame)
{
	const struct top_model *model = frame->model;

	if (!model->interval_count)
		return "";
	if (!model->sample.has_queues)
		return NO_QUEUES;
	if (frame->controls->heat == HEAT_OLDEST && !model->sample.window.snapshot.knows_inflight)
		return "I/O in flight was not measured. Press m to show another measure.";
	return NULL;
}

static void draw_map(struct frame *frame, const struct listing *listing)
{
	struct map map = plan_layout(frame, listing);

	map.cells = g_new0(struct cell, map.queue_count);
	draw_axis(frame, &map);
	for (size_t i = listing->first; i < listing->end; i++)
		draw_item(frame, &map, listing, i);
	draw_legend(frame, &map);
	describe_listing(frame, listing, ANY_OP);
	if (map.fold > 1)
		text_append(frame->status, sizeof(frame->status),
			    "%sa cell is the max of %u queues", frame->status[0] ? "; " : "",
			    map.fold);
	g_free(map.cells);
}

void draw_queues(struct frame *frame)
{
	struct listing listing;

	listing_make(frame->model, frame->controls, true, &listing);
	listing_scroll(&listing, frame->controls, (size_t)frame->height - 2);
	if (reason_for_no_map(frame))
		terminal_print(frame->top + 1, 1, STYLE_PLAIN, "%s", reason_for_no_map(frame));
	else
		draw_map(frame, &listing);
	listing_free(&listing);
}
