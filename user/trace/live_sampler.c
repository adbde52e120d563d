// SPDX-License-Identifier: MIT
#include "trace/live_sampler.h"

#include <glib.h>
#include <string.h>

#include "model/names.h"
#include "trace/live_window.h"

#define OTHER_STAGES (ALL_STAGES & ~DEFAULT_STAGES)

/* A drive's cumulative `device` stage by queue, at the last sample. */
struct queue_totals {
	uint64_t diskseq;
	struct histogram *queues;
	uint32_t count;
};

/* The sums of one disk's histograms. */
struct sums {
	struct histogram rows[STAGE_COUNT][OP_COUNT];
	/* If set, the `device` stage is also summed by queue here. */
	struct histogram *queues;
	uint32_t queue_count;
	/* If set, the `device` stage goes here, by queue, instead of to `rows`. */
	struct snapshot *by_queue;
};

static void add_to_sums(void *context, const struct row_key *key, const struct histogram *histogram)
{
	struct sums *sums = context;

	if (key->stage == STAGE_DEVICE && sums->by_queue) {
		snapshot_add(sums->by_queue, key, BY_EVERYTHING, histogram);
		return;
	}
	histogram_merge(&sums->rows[key->stage][key->op], histogram);
	if (key->stage == STAGE_DEVICE && (uint32_t)key->queue < sums->queue_count)
		histogram_merge(&sums->queues[key->queue], histogram);
}

static void read_disk(const struct traced_disk *entry, uint32_t stages, struct sums *sums,
		      struct snapshot *into)
{
	const struct snapshot *retired = &entry->retired;
	struct row_key key = { .queue = ANY_QUEUE };

	if (entry->pages)
		pages_visit(entry->pages, stages, add_to_sums, sums);
	for (size_t i = 0; i < retired->row_count; i++)
		if (stages & BIT(retired->rows[i]->key.stage))
			add_to_sums(sums, &retired->rows[i]->key, &retired->rows[i]->histogram);
	row_key_set_disk(&key, entry->disk);
	for (key.stage = 0; key.stage < STAGE_COUNT; key.stage++)
		for (key.op = 0; key.op < OP_COUNT; key.op++)
			if (histogram_was_written(&sums->rows[key.stage][key.op]))
				snapshot_add(into, &key, BY_EVERYTHING,
					     &sums->rows[key.stage][key.op]);
}

static bool has_counts(const struct traced_disk *entry)
{
	return entry->pages || entry->retired.row_count;
}

static struct queue_totals *find_or_add_totals(struct live_sampler *sampler, uint64_t diskseq)
{
	for (size_t i = 0; i < sampler->drive_count; i++)
		if (sampler->drives[i].diskseq == diskseq)
			return &sampler->drives[i];
	sampler->drives = g_renew(struct queue_totals, sampler->drives, sampler->drive_count + 1);
	sampler->drives[sampler->drive_count] = (struct queue_totals){ .diskseq = diskseq };
	return &sampler->drives[sampler->drive_count++];
}

/* The totals have room for all of the drive's queues, which a reset can add to. */
static struct queue_totals *totals_of(struct live_sampler *sampler, const struct disk *disk)
{
	struct queue_totals *totals = find_or_add_totals(sampler, disk->state.diskseq);

	if (totals->count >= disk->queues.count)
		return totals;
	totals->queues = g_renew(struct histogram, totals->queues, disk->queues.count);
	memset(totals->queues + totals->count, 0,
	       (disk->queues.count - totals->count) * sizeof(*totals->queues));
	totals->count = disk->queues.count;
	return totals;
}

static void forget_gone(struct live_sampler *sampler, const struct traced_disks *traced)
{
	for (size_t i = sampler->drive_count; i--;) {
		if (traced_disks_find(traced, sampler->drives[i].diskseq))
			continue;
		g_free(sampler->drives[i].queues);
		sampler->drives[i] = sampler->drives[--sampler->drive_count];
	}
}

static void take_loads(struct queue_totals *before, const struct histogram *now,
		       struct queue_loads *loads)
{
	for (uint32_t i = 0; i < before->count; i++) {
		struct histogram change;

		/* A sample that is in its bucket but not yet in the sum is counted next time. */
		if (now[i].sum_ns == before->queues[i].sum_ns)
			continue;
		change = now[i];
		histogram_subtract(&change, &before->queues[i]);
		before->queues[i] = now[i];
		loads_add(loads, before->diskseq, i, &change);
	}
}

static void sample_disk(struct live_sampler *sampler, const struct traced_disk *entry,
			struct snapshot *now, struct queue_loads *loads)
{
	bool is_watched = entry->disk->state.diskseq == sampler->watched_diskseq;
	struct queue_totals *totals = totals_of(sampler, entry->disk);
	g_autofree struct histogram *queues = g_new0(struct histogram, totals->count);
	struct sums sums = { .queues = queues, .queue_count = totals->count };

	read_disk(entry, is_watched ? ALL_STAGES : DEFAULT_STAGES, &sums, now);
	take_loads(totals, queues, loads);
}

/* Gives the next sample something to subtract from. */
static void begin_watching(struct live_sampler *sampler, const struct traced_disks *traced,
			   uint64_t diskseq)
{
	const struct traced_disk *entry = diskseq ? traced_disks_find(traced, diskseq) : NULL;

	if (diskseq == sampler->watched_diskseq)
		return;
	sampler->watched_diskseq = diskseq;
	if (entry)
		read_disk(entry, OTHER_STAGES, &(struct sums){ 0 }, &sampler->last_sample);
}

int live_sampler_read_sample(struct live_sampler *sampler, struct tracer *tracer,
			     uint64_t watched_diskseq, struct live_sample *sample,
			     struct error *error)
{
	const struct traced_disks *traced = tracer_topology(tracer).traced;
	struct snapshot now;
	int result = tracer_read_shared(tracer, &now, error);

	*sample = (struct live_sample){ .has_queues = true,
					.watched_diskseq = sampler->watched_diskseq };
	if (result) {
		snapshot_free(&now);
		return result;
	}
	forget_gone(sampler, traced);
	for (size_t i = 0; i < traced->count; i++)
		if (has_counts(&traced->entries[i]))
			sample_disk(sampler, &traced->entries[i], &now, &sample->loads);
	snapshot_subtract(&sample->window.snapshot, &now, &sampler->last_sample);
	snapshot_free(&sampler->last_sample);
	sampler->last_sample = now;
	begin_watching(sampler, traced, watched_diskseq);
	tracer_add_inflight(tracer, &sample->window.snapshot);
	tracer_take_operations(tracer, true, &sample->window.operations);
	live_window_describe(tracer, DETAIL_ARRAYS, &sample->window);
	return 0;
}

int live_sampler_read_window(struct live_sampler *sampler, struct tracer *tracer,
			     bool begins_another, struct snapshot *window, struct error *error)
{
	const struct traced_disks *traced = tracer_topology(tracer).traced;
	struct snapshot now;
	int result = tracer_read_shared(tracer, &now, error);

	*window = (struct snapshot){ 0 };
	if (result) {
		snapshot_free(&now);
		return result;
	}
	for (size_t i = 0; i < traced->count; i++)
		if (has_counts(&traced->entries[i]))
			read_disk(&traced->entries[i], ALL_STAGES,
				  &(struct sums){ .by_queue = &now }, &now);
	snapshot_subtract(window, &now, &sampler->window_start);
	if (begins_another) {
		snapshot_free(&sampler->window_start);
		sampler->window_start = now;
	} else {
		snapshot_free(&now);
	}
	return 0;
}

void live_sampler_free(struct live_sampler *sampler)
{
	snapshot_free(&sampler->last_sample);
	snapshot_free(&sampler->window_start);
	for (size_t i = 0; i < sampler->drive_count; i++)
		g_free(sampler->drives[i].queues);
	g_free(sampler->drives);
	*sampler = (struct live_sampler){ 0 };
}

void live_sample_free(struct live_sample *sample)
{
	window_free(&sample->window);
	loads_free(&sample->loads);
	*sample = (struct live_sample){ 0 };
}
