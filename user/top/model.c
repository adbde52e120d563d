// SPDX-License-Identifier: MIT
#include "top/model.h"

#include <string.h>

#include "util/array_size.h"

const char *const percentile_names[PERCENTILES] = { "P50", "P99", "P99.9" };

static struct disk_stats *stats_at(const struct top_model *model, guint index)
{
	return &g_array_index(model->disks, struct disk_stats, index);
}

static struct disk_stats *find_stats(const struct top_model *model, uint64_t diskseq)
{
	for (guint i = 0; i < model->disks->len; i++)
		if (stats_at(model, i)->diskseq == diskseq)
			return stats_at(model, i);
	return NULL;
}

static void add_stats(struct top_model *model, uint64_t diskseq)
{
	struct disk_stats stats = { .diskseq = diskseq };

	for (size_t i = 0; i < ARRAY_SIZE(stats.series); i++)
		memset(stats.series[i].history, NO_SAMPLES, sizeof(stats.series[i].history));
	g_array_append_val(model->disks, stats);
}

static void follow_disks(struct top_model *model, const struct node *node)
{
	if (!model->disks)
		model->disks = g_array_new(false, false, sizeof(struct disk_stats));
	for (guint i = model->disks->len; i--;)
		if (!node_find(node, stats_at(model, i)->diskseq))
			g_array_remove_index_fast(model->disks, i);
	device_tree_free(&model->tree);
	device_tree_make(node, &model->tree);
	for (size_t i = 0; i < model->tree.count; i++) {
		uint64_t diskseq = model->tree.places[i].disk->state.diskseq;

		if (!find_stats(model, diskseq))
			add_stats(model, diskseq);
	}
}

static void take_row(struct top_model *model, const struct row *row)
{
	struct disk_stats *stats = find_stats(model, row->key.diskseq);

	model->lacks_devices |= !row->key.diskseq;
	model->lacks_ops |= row->key.op == ANY_OP;
	if (!stats)
		return;
	histogram_merge(&stats->series[0].histogram, &row->histogram);
	if (row->key.op != ANY_OP)
		histogram_merge(&stats->series[1 + row->key.op].histogram, &row->histogram);
	stats->errors += row->histogram.errors;
	stats->failovers += row->histogram.failovers;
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

static void fill_stats(struct top_model *model)
{
	const struct snapshot *interval = &model->sample.window.snapshot;

	for (guint index = 0; index < model->disks->len; index++) {
		struct disk_stats *stats = stats_at(model, index);

		stats->inflight = (struct inflight){ 0 };
		for (size_t i = 0; i < ARRAY_SIZE(stats->series); i++)
			stats->series[i].histogram = (struct histogram){ 0 };
	}
	for (size_t i = 0; i < interval->row_count; i++)
		if (interval->rows[i]->key.stage == STAGE_DEVICE ||
		    interval->rows[i]->key.stage == STAGE_ARRAY)
			take_row(model, interval->rows[i]);
	for (size_t next = 0; next < interval->inflight_count;) {
		struct inflight inflight = snapshot_disk_inflight(interval, &next);
		struct disk_stats *stats = find_stats(model, inflight.diskseq);

		if (stats)
			stats->inflight = inflight;
	}
	for (guint index = 0; index < model->disks->len; index++) {
		struct disk_stats *stats = stats_at(model, index);

		for (size_t i = 0; i < ARRAY_SIZE(stats->series); i++)
			extend_history(&stats->series[i]);
	}
}

static void add_operations(struct top_model *model, const struct window *interval)
{
	if (model->operations.span_ns >= OPERATIONS_NS) {
		operation_log_free(&model->earlier_operations.log);
		model->earlier_operations = model->operations;
		model->operations = (struct recent_operations){ 0 };
	}
	operation_log_append(&model->operations.log, &interval->operations);
	model->operations.span_ns += interval->snapshot.span_ns;
}

void top_model_advance(struct top_model *model, struct live_sample *sample)
{
	const struct window *window = &model->sample.window;

	follow_disks(model, &sample->window.node);
	live_sample_free(&model->sample);
	model->sample = *sample;
	*sample = (struct live_sample){ 0 };

	text_copy(model->hostname, sizeof(model->hostname), window->node.hostname);
	model->features = window->features;
	model->interval_count++;
	for (enum lost reason = 0; reason < LOST_COUNT; reason++)
		model->lost[reason] += model->sample.window.snapshot.lost[reason];
	strings_free(&model->coverage_warnings);
	for (size_t i = 0; i < window->coverage_warnings.count; i++)
		strings_add(&model->coverage_warnings, window->coverage_warnings.items[i]);
	fill_stats(model);
	add_operations(model, window);
}

void top_model_free(struct top_model *model)
{
	device_tree_free(&model->tree);
	live_sample_free(&model->sample);
	g_clear_pointer(&model->disks, g_array_unref);
	strings_free(&model->coverage_warnings);
	snapshot_free(&model->window);
	operation_log_free(&model->earlier_operations.log);
	operation_log_free(&model->operations.log);
	diagnosis_free(&model->diagnosis);
	*model = (struct top_model){ 0 };
}

const struct disk_stats *top_model_stats(const struct top_model *model, const struct place *place)
{
	return find_stats(model, place->disk->state.diskseq);
}

const struct series *stats_series(const struct disk_stats *stats, int op)
{
	return &stats->series[op == ANY_OP ? 0 : 1 + op];
}

bool top_model_measures(const struct top_model *model, const struct place *place, int op)
{
	return place->trace_state != TRACE_STATE_REFUSED &&
	       (model->features & BIT(place_stage(place))) && !model->lacks_devices &&
	       (op == ANY_OP || !model->lacks_ops);
}

double top_model_rate(const struct top_model *model, uint64_t amount)
{
	uint64_t span_ns = model->sample.window.snapshot.span_ns;

	return span_ns ? (double)amount * NS_PER_S / (double)span_ns : 0;
}

uint64_t top_model_lost(const struct top_model *model)
{
	uint64_t total = 0;

	for (enum lost reason = 0; reason < LOST_COUNT; reason++)
		total += model->lost[reason];
	return total;
}
