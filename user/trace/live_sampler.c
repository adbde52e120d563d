// SPDX-License-Identifier: MIT
#include "trace/live_sampler.h"

#include <errno.h>
#include <string.h>

#include "model/names.h"
#include "trace/live_window.h"
#include "util/vector.h"

#define OTHER_STAGES (ALL_STAGES & ~DEFAULT_STAGES)

/* A drive's cumulative `device` stage by queue, at the last sample. */
struct queue_totals {
	uint64_t diskseq;
	struct histogram *queues;
	uint32_t count;
};

/* Of one disk. */
struct sums {
	struct histogram rows[STAGE_COUNT][OP_COUNT];
	/* If set, these also get the `device` stage. */
	struct histogram *queues;
	uint32_t queue_count;
	/* If set, this gets it instead. */
	struct snapshot *by_queue;
};

static int add_to_sums(void *context, const struct row_key *key,
		       const volatile struct histogram *histogram)
{
	struct sums *sums = context;

	if (key->stage == STAGE_DEVICE && sums->by_queue)
		return snapshot_add(sums->by_queue, key, BY_EVERYTHING, histogram);
	histogram_merge(&sums->rows[key->stage][key->op], histogram);
	if (key->stage == STAGE_DEVICE && (uint32_t)key->queue < sums->queue_count)
		histogram_merge(&sums->queues[key->queue], histogram);
	return 0;
}

static int read_disk(const struct traced_disk *entry, uint32_t stages, struct sums *sums,
		     struct snapshot *into)
{
	const struct snapshot *retired = &entry->retired;
	struct row_key key = { .queue = ANY_QUEUE };
	int result = entry->pages ? pages_visit(entry->pages, stages, add_to_sums, sums) : 0;

	for (size_t i = 0; i < retired->row_count && !result; i++)
		if (stages & BIT(retired->rows[i]->key.stage))
			result = add_to_sums(sums, &retired->rows[i]->key,
					     &retired->rows[i]->histogram);
	row_key_set_disk(&key, entry->disk);
	for (key.stage = 0; key.stage < STAGE_COUNT; key.stage++)
		for (key.op = 0; key.op < OP_COUNT && !result; key.op++)
			if (histogram_was_written(&sums->rows[key.stage][key.op]))
				result = snapshot_add(into, &key, BY_EVERYTHING,
						      &sums->rows[key.stage][key.op]);
	return result;
}

static bool has_counts(const struct traced_disk *entry)
{
	return entry->pages || entry->retired.row_count;
}

/* With room for all of the drive's queues; a reset can add some. */
static struct queue_totals *totals_of(struct live_sampler *sampler, const struct disk *disk)
{
	struct queue_totals *totals = sampler->drives, *end = totals + sampler->drive_count;
	struct histogram *queues;

	while (totals < end && totals->diskseq != disk->state.diskseq)
		totals++;
	if (totals == end) {
		totals = vector_grow(sampler->drives, sampler->drive_count, sizeof(*totals));
		if (!totals)
			return NULL;
		sampler->drives = totals;
		totals += sampler->drive_count++;
		*totals = (struct queue_totals){ .diskseq = disk->state.diskseq };
	}
	if (totals->count >= disk->queues.count)
		return totals;
	queues = reallocarray(totals->queues, disk->queues.count, sizeof(*queues));
	if (!queues)
		return NULL;
	memset(queues + totals->count, 0, (disk->queues.count - totals->count) * sizeof(*queues));
	totals->queues = queues;
	totals->count = disk->queues.count;
	return totals;
}

static void forget_gone(struct live_sampler *sampler, const struct traced_disks *traced)
{
	for (size_t i = sampler->drive_count; i--;) {
		if (traced_disks_find(traced, sampler->drives[i].diskseq))
			continue;
		free(sampler->drives[i].queues);
		sampler->drives[i] = sampler->drives[--sampler->drive_count];
	}
}

static int take_loads(struct queue_totals *before, const struct histogram *now,
		      struct queue_loads *loads)
{
	int result = 0;

	for (uint32_t i = 0; i < before->count && !result; i++) {
		struct histogram change;

		/* A bucket that was read just before its sample's sum is taken next time. */
		if (now[i].sum_ns == before->queues[i].sum_ns)
			continue;
		change = now[i];
		histogram_subtract(&change, &before->queues[i]);
		before->queues[i] = now[i];
		result = loads_add(loads, before->diskseq, i, &change);
	}
	return result;
}

static int live_sample_of_disk(struct live_sampler *sampler, const struct traced_disk *entry,
			       struct snapshot *now, struct queue_loads *loads)
{
	bool is_watched = entry->disk->state.diskseq == sampler->watched_diskseq;
	struct queue_totals *totals = totals_of(sampler, entry->disk);
	struct sums sums = { 0 };
	int result;

	if (!totals)
		return -ENOMEM;
	sums.queue_count = totals->count;
	sums.queues = calloc(totals->count + 1, sizeof(*sums.queues));
	if (!sums.queues)
		return -ENOMEM;
	result = read_disk(entry, is_watched ? ALL_STAGES : DEFAULT_STAGES, &sums, now);
	if (!result)
		result = take_loads(totals, sums.queues, loads);
	free(sums.queues);
	return result;
}

/* Gives the next sample something to subtract from. */
static int begin_watching(struct live_sampler *sampler, const struct traced_disks *traced,
			  uint64_t diskseq)
{
	const struct traced_disk *entry = diskseq ? traced_disks_find(traced, diskseq) : NULL;

	if (diskseq == sampler->watched_diskseq)
		return 0;
	sampler->watched_diskseq = diskseq;
	return entry ? read_disk(entry, OTHER_STAGES, &(struct sums){ 0 }, &sampler->last_sample)
		     : 0;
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
	for (size_t i = 0; i < traced->count && !result; i++)
		if (has_counts(&traced->entries[i]))
			result = live_sample_of_disk(sampler, &traced->entries[i], &now,
						     &sample->loads);
	if (!result)
		result = snapshot_subtract(&sample->window.snapshot, &now, &sampler->last_sample);
	snapshot_free(&sampler->last_sample);
	sampler->last_sample = now;
	if (result || begin_watching(sampler, traced, watched_diskseq))
		return error_no_memory(error);
	result = tracer_add_inflight(tracer, &sample->window.snapshot, error);
	if (!result && live_window_describe(tracer, DETAIL_ARRAYS, &sample->window))
		return error_no_memory(error);
	return result;
}

int live_sampler_read_window(struct live_sampler *sampler, struct tracer *tracer,
			     bool begins_another, struct snapshot *window, struct error *error)
{
	const struct traced_disks *traced = tracer_topology(tracer).traced;
	struct snapshot now;
	int result = tracer_read_shared(tracer, &now, error);

	*window = (struct snapshot){ 0 };
	for (size_t i = 0; i < traced->count && !result; i++)
		if (has_counts(&traced->entries[i]) &&
		    read_disk(&traced->entries[i], ALL_STAGES, &(struct sums){ .by_queue = &now },
			      &now))
			result = error_no_memory(error);
	if (!result && snapshot_subtract(window, &now, &sampler->window_start))
		result = error_no_memory(error);
	if (!begins_another) {
		snapshot_free(&now);
		return result;
	}
	snapshot_free(&sampler->window_start);
	sampler->window_start = now;
	return result;
}

void live_sampler_free(struct live_sampler *sampler)
{
	snapshot_free(&sampler->last_sample);
	snapshot_free(&sampler->window_start);
	for (size_t i = 0; i < sampler->drive_count; i++)
		free(sampler->drives[i].queues);
	free(sampler->drives);
	*sampler = (struct live_sampler){ 0 };
}

void live_sample_free(struct live_sample *sample)
{
	window_free(&sample->window);
	loads_free(&sample->loads);
	*sample = (struct live_sample){ 0 };
}
