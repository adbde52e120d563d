// SPDX-License-Identifier: MIT
#include "export/disk_metrics.h"

#include <string.h>

#include "export/field_metrics.h"
#include "export/row_metrics.h"
#include "model/names.h"
#include "util/clock.h"

static const struct histogram nothing;

bool disk_is_exported(const struct traced_disks *traced, const struct traced_disk *entry)
{
	if (entry->trace_state == TRACE_STATE_IGNORED || entry->trace_state == TRACE_STATE_EMPTY)
		return false;
	for (size_t i = 0; entry->trace_state == TRACE_STATE_GONE && i < traced->count; i++) {
		const struct disk *other = traced->entries[i].disk;

		if (other->state.diskseq > entry->disk->state.diskseq &&
		    !strcmp(other->name, entry->disk->name))
			return false;
	}
	return true;
}

/* Events are not split by op, so that their series can exist before the first event. */
static void add_row(struct snapshot *rows, struct row_key key, const struct histogram *histogram)
{
	if (key.stage >= SERIES_STATUS)
		key.op = ANY_OP;
	snapshot_add(rows, &key, BY_EVERYTHING, histogram);
}

static void add_empty_ops(struct snapshot *rows, struct row_key key)
{
	key.queue = ANY_QUEUE;
	key.process[0] = key.file[0] = '\0';
	for (key.op = 0; key.op < OP_COUNT; key.op++)
		add_row(rows, key, &nothing);
}

static void add_empty_rows(struct snapshot *rows, const struct disk *disk,
			   const struct disk_sources *sources)
{
	uint32_t attached = sources->attached, features = sources->traced->features;
	uint32_t stages = attached & (disk->kind == DISK_MD ? BIT(STAGE_ARRAY) : REQUEST_STAGES);
	bool has_events = disk->controller[0] && (attached & BIT(FEATURE_ERRORS));
	struct row_key key = { 0 };

	FOR_EACH_TIMED_STAGE(stage)
		if (stage_table[stage].needs_nvme && !disk->controller[0])
			stages &= ~BIT(stage);
	if (has_events)
		stages |= BIT(SERIES_RETRY) | BIT(SERIES_TIMEOUT);
	row_key_set_disk(&key, disk);
	for (key.stage = 0; key.stage < SERIES_COUNT; key.stage++)
		if (stages & BIT(key.stage))
			add_empty_ops(rows, key);
	/* Background errors need a series early: a rebuild can fail before the next scrape. */
	key.stage = STAGE_DEVICE;
	key.is_background = true;
	if ((stages & BIT(STAGE_DEVICE)) && (features & BY_CLASS))
		add_empty_ops(rows, key);
}

static void add_to_totals(struct snapshot *totals, const struct snapshot *rows)
{
	for (size_t i = 0; i < rows->row_count; i++)
		if (rows->rows[i]->key.stage < STAGE_COUNT)
			snapshot_add(totals, &rows->rows[i]->key, BY_OP | BY_CLASS,
				     &rows->rows[i]->histogram);
}

/* Whether the row is exported apart from the traced disks. */
static bool has_own_series(const struct row_key *key)
{
	return !key->diskseq || (stage_is_timed(key->stage) && !stage_has_traced_disks(key->stage));
}

/* The shared rows outlive their disk, so the caller adds them to the totals. */
static void read_disk_rows(const struct disk_sources *sources, const struct traced_disk *entry,
			   uint32_t by, struct snapshot *rows, struct snapshot *totals)
{
	if (entry->pages)
		pages_read(entry->pages, by, rows);
	snapshot_merge(rows, &entry->retired, by);
	if (entry->trace_state == TRACE_STATE_TRACED)
		add_empty_rows(rows, entry->disk, sources);
	add_to_totals(totals, rows);
	for (size_t i = 0; i < sources->shared->row_count; i++) {
		const struct row *row = sources->shared->rows[i];

		if (!has_own_series(&row->key) && row->key.diskseq == entry->disk->state.diskseq)
			add_row(rows, row->key, &row->histogram);
	}
}

static bool has_no_usable_path(const struct disk_sources *sources, const struct disk *disk)
{
	const struct device *device =
		sources->node ? node_find(sources->node, disk->state.diskseq) : NULL;

	return device && device_has_no_usable_path(sources->node, device);
}

static void add_namespaces(struct metrics *metrics, const struct disk_sources *sources)
{
	const struct traced_disks *traced = sources->traced;

	for (size_t i = 0; i < traced->count; i++) {
		const struct disk *disk = traced->entries[i].disk;
		const struct labels labels = labels_with(NULL, "device", disk->device);
		bool is_first =
			disk->is_path && traced->entries[i].trace_state == TRACE_STATE_TRACED;

		for (size_t j = 0; j < i && is_first; j++)
			is_first = traced->entries[j].trace_state != TRACE_STATE_TRACED ||
				   strcmp(traced->entries[j].disk->device, disk->device) != 0;
		if (is_first)
			metrics_add(metrics, METRIC_PATH_USABLE, &labels,
				    !has_no_usable_path(sources, disk));
	}
}

static void add_old_queues(struct metrics *metrics, const struct snapshot *shared,
			   const struct disk *disk)
{
	for (size_t i = 0; i < shared->inflight_count; i++) {
		const struct inflight *inflight = &shared->inflight[i];
		struct number_text number;
		struct labels labels;

		if (inflight->diskseq != disk->state.diskseq || inflight->oldest_ns < STUCK_NS ||
		    inflight->queue == NO_PATH_QUEUE)
			continue;
		number = number_text(inflight->queue);
		labels = disk_labels(disk);
		labels_add(&labels, "queue", number.text);
		metrics_add_billionths(metrics, METRIC_QUEUE_OLDEST, &labels, inflight->oldest_ns);
	}
}

void disk_metrics_add_inflight(struct metrics *metrics, const struct disk_sources *sources,
			       const struct disk *disk)
{
	const struct inflight inflight = device_inflight(sources->shared, disk->state.diskseq);
	const struct labels labels = disk_labels(disk);

	if (inflight.oldest_ns >= STUCK_NS && !sources->is_compact)
		add_old_queues(metrics, sources->shared, disk);
	/* Without a usable path, I/O waits above the paths. A 0 would claim that nothing waits. */
	if (inflight.count || !has_no_usable_path(sources, disk))
		field_metrics_add(metrics, &labels,
				  &(struct device_parts){ .inflight = &inflight });
}

static void add_disk(struct metrics *metrics, const struct disk_sources *sources,
		     const struct traced_disk *entry, struct snapshot *totals)
{
	uint32_t features = sources->traced->features;
	/* With --by size or cgroup, rows have a queue number only if --by queue is on too. */
	bool knows_queues = (features & BY_QUEUE) || !(features & (BY_SIZE | BY_CGROUP));
	struct snapshot rows = { 0 };
	const struct row_source source = { &rows, features, entry->disk,
					   knows_queues && !sources->is_compact };

	read_disk_rows(sources, entry,
		       features | BY_DEVICE | BY_OP | (source.counts_queues ? BY_QUEUE : 0), &rows,
		       totals);
	row_metrics_add(metrics, &source);
	if (sources->classes)
		class_counters_count(sources->classes, entry->disk, &rows);
	if (sources->shared->knows_inflight && entry->pages && entry->disk->kind != DISK_MD)
		disk_metrics_add_inflight(metrics, sources, entry->disk);
	snapshot_free(&rows);
}

static void add_empty_controllers(struct snapshot *rows, const struct traced_disks *traced)
{
	for (size_t i = 0; i < traced->count; i++) {
		struct row_key key = { .queue = ANY_QUEUE };

		text_copy(key.device, sizeof(key.device), traced->entries[i].disk->controller);
		if (traced->entries[i].trace_state != TRACE_STATE_TRACED || !key.device[0])
			continue;
		for (key.stage = SERIES_TIMEOUT; key.stage <= SERIES_RESET; key.stage++)
			add_row(rows, key, &nothing);
	}
}

/* Of two disks that have had one name, only the later is exported. Its rows follow directly. */
static bool is_of_replaced_disk(const struct row_key *key, const struct row_key *later)
{
	return later && stage_table[key->stage].scope == SCOPE_ANY_DISK &&
	       key->stage == later->stage && key->diskseq != later->diskseq &&
	       !strcmp(key->device, later->device);
}

static void add_diskless_rows(struct metrics *metrics, const struct disk_sources *sources)
{
	const struct row_key *later = NULL;
	struct snapshot rows = { 0 };

	for (size_t i = sources->shared->row_count; i--;) {
		const struct row *row = sources->shared->rows[i];
		struct row_key key = row->key;

		if (!has_own_series(&key) || is_of_replaced_disk(&key, later))
			continue;
		later = &row->key;
		/* A namespace keeps its series if the disk behind it is recreated. */
		key.diskseq = 0;
		add_row(&rows, key, &row->histogram);
		if (stage_table[key.stage].scope == SCOPE_ANY_DISK ||
		    (stage_has_namespaces(key.stage) && key.code))
			add_empty_ops(&rows, key);
	}
	if (sources->attached & BIT(FEATURE_ERRORS))
		add_empty_controllers(&rows, sources->traced);
	row_metrics_add(metrics,
			&(struct row_source){ &rows, sources->traced->features, NULL, false });
	snapshot_free(&rows);
}

void disk_metrics_add(struct metrics *metrics, const struct disk_sources *sources)
{
	const struct traced_disks *traced = sources->traced;
	struct snapshot totals = { 0 };

	add_diskless_rows(metrics, sources);
	add_to_totals(&totals, sources->shared);
	add_to_totals(&totals, &traced->departed);
	for (size_t i = 0; i < traced->count; i++) {
		const struct traced_disk *entry = &traced->entries[i];

		if (disk_is_exported(traced, entry))
			add_disk(metrics, sources, entry, &totals);
		else
			add_to_totals(&totals, &entry->retired);
	}
	add_namespaces(metrics, sources);
	row_metrics_add_totals(metrics, &totals, traced->features);
	snapshot_free(&totals);
}
