// SPDX-License-Identifier: MIT
#include "top/board.h"

#include <errno.h>
#include <string.h>

#include "base/vector.h"

const char *const percentile_names[PERCENTILES] = { "P50", "P99", "P99.9" };

static struct gauge *find_gauge(const struct board *board, uint64_t diskseq)
{
	for (size_t i = 0; i < board->gauge_count; i++)
		if (board->gauges[i].diskseq == diskseq)
			return &board->gauges[i];
	return NULL;
}

static int add_gauge(struct board *board, uint64_t diskseq)
{
	struct gauge *gauge = vector_grow(board->gauges, board->gauge_count, sizeof(*gauge));

	if (!gauge)
		return -ENOMEM;
	board->gauges = gauge;
	gauge += board->gauge_count++;
	*gauge = (struct gauge){ .diskseq = diskseq };
	for (size_t i = 0; i < ARRAY_SIZE(gauge->series); i++)
		memset(gauge->series[i].history, NO_SAMPLES, sizeof(gauge->series[i].history));
	return 0;
}

static int follow_disks(struct board *board, const struct roster *roster)
{
	int result;

	for (size_t i = board->gauge_count; i--;)
		if (!roster_find(roster, board->gauges[i].diskseq))
			board->gauges[i] = board->gauges[--board->gauge_count];
	lineup_free(&board->lineup);
	result = lineup_make(roster, &board->lineup);
	for (size_t i = 0; i < board->lineup.count && !result; i++) {
		uint64_t diskseq = board->lineup.places[i].disk->state.diskseq;

		if (!find_gauge(board, diskseq))
			result = add_gauge(board, diskseq);
	}
	return result;
}

static void take_row(struct board *board, const struct row *row)
{
	struct gauge *gauge = find_gauge(board, row->key.diskseq);

	board->lacks_devices |= !row->key.diskseq;
	board->lacks_ops |= row->key.op == ANY_OP;
	if (!gauge)
		return;
	histogram_merge(&gauge->series[0].histogram, &row->histogram);
	if (row->key.op != ANY_OP)
		histogram_merge(&gauge->series[1 + row->key.op].histogram, &row->histogram);
	gauge->errors += row->histogram.errors;
	gauge->failovers += row->histogram.failovers;
}

static void extend_history(struct series *series)
{
	static const uint32_t thousandths[PERCENTILES] = { 500, 990, 999 };
	bool has_samples = histogram_count(&series->histogram);

	for (enum percentile i = 0; i < PERCENTILES; i++) {
		memmove(series->history[i] + 1, series->history[i], HISTORY_LENGTH - 1);
		series->history[i][0] =
			has_samples ? (uint8_t)histogram_rank_bucket(&series->histogram,
								     thousandths[i], 1000)
				    : NO_SAMPLES;
	}
}

static void fill_gauges(struct board *board)
{
	const struct snapshot *interval = &board->pulse.interval;
	struct gauge *end = board->gauges + board->gauge_count;

	for (struct gauge *gauge = board->gauges; gauge < end; gauge++) {
		gauge->flight = (struct flight){ 0 };
		for (size_t i = 0; i < ARRAY_SIZE(gauge->series); i++)
			gauge->series[i].histogram = (struct histogram){ 0 };
	}
	for (size_t i = 0; i < interval->row_count; i++)
		if (interval->rows[i]->key.stage == STAGE_DEVICE ||
		    interval->rows[i]->key.stage == STAGE_ARRAY)
			take_row(board, interval->rows[i]);
	for (size_t next = 0; next < interval->flight_count;) {
		struct flight flight = snapshot_disk_flight(interval, &next);
		struct gauge *gauge = find_gauge(board, flight.diskseq);

		if (gauge)
			gauge->flight = flight;
	}
	for (struct gauge *gauge = board->gauges; gauge < end; gauge++)
		for (size_t i = 0; i < ARRAY_SIZE(gauge->series); i++)
			extend_history(&gauge->series[i]);
}

int board_advance(struct board *board, const struct topology *topology, struct pulse *pulse,
		  struct health *health)
{
	int result = follow_disks(board, topology->roster);

	pulse_free(&board->pulse);
	health_free(&board->health);
	board->pulse = *pulse;
	board->health = *health;
	*pulse = (struct pulse){ 0 };
	*health = (struct health){ 0 };

	text_copy(board->hostname, sizeof(board->hostname), topology->host->hostname);
	board->features = topology->roster->features;
	board->interval_count++;
	for (enum lost reason = 0; reason < LOST_COUNT; reason++)
		board->lost[reason] += board->pulse.interval.lost[reason];
	strings_free(&board->gaps);
	for (size_t i = 0; i < topology->gaps->count && !result; i++)
		result = strings_add(&board->gaps, topology->gaps->items[i]);
	if (!result)
		fill_gauges(board);
	return result;
}

void board_free(struct board *board)
{
	lineup_free(&board->lineup);
	health_free(&board->health);
	pulse_free(&board->pulse);
	free(board->gauges);
	strings_free(&board->gaps);
	snapshot_free(&board->window);
	diagnosis_free(&board->diagnosis);
	*board = (struct board){ 0 };
}

const struct gauge *board_gauge(const struct board *board, const struct place *place)
{
	return find_gauge(board, place->disk->state.diskseq);
}

const struct series *gauge_series(const struct gauge *gauge, int op)
{
	return &gauge->series[op == ANY_OP ? 0 : 1 + op];
}

bool board_measures(const struct board *board, const struct place *place, int op)
{
	return place->standing != STANDING_REFUSED && (board->features & BIT(place_stage(place))) &&
	       !board->lacks_devices && (op == ANY_OP || !board->lacks_ops);
}

double board_rate(const struct board *board, uint64_t amount)
{
	uint64_t span_ns = board->pulse.interval.span_ns;

	return span_ns ? (double)amount * NS_PER_S / (double)span_ns : 0;
}

uint64_t board_lost(const struct board *board)
{
	uint64_t total = 0;

	for (enum lost reason = 0; reason < LOST_COUNT; reason++)
		total += board->lost[reason];
	return total;
}
