// SPDX-License-Identifier: MIT
#include "export/row_metrics.h"

#include <glib.h>
#include <stdio.h>

#include "model/mirrors.h"
#include "model/names.h"
#include "util/array_size.h"

/* A row's labels, and the text that they point to. */
struct row_labels {
	struct labels labels;
	struct number_text nsid, queue, size;
};

struct labels disk_labels(const struct disk *disk)
{
	struct labels labels = labels_with(NULL, "device", disk->device);

	labels_add(&labels, "path", disk->is_path ? disk->name : "");
	return labels;
}

static void label_row(struct row_labels *to, const struct row_key *key, uint32_t by)
{
	struct labels *labels = &to->labels;

	by = stage_groups(key->stage, by);
	*labels = labels_with(NULL, "stage", stage_table[key->stage].name);
	labels_add(labels, "device", by & BY_DEVICE ? key->device : "");
	labels_add(labels, "path", key->path);
	labels_add(labels, "volume", key->volume);
	if (key->subsystem[0]) {
		to->nsid = number_text(key->code);
		labels_add(labels, "subsystem", key->subsystem);
		labels_add(labels, "nsid", to->nsid.text);
	}
	if (by & BY_QUEUE) {
		to->queue = number_text((uint64_t)key->queue);
		labels_add(labels, "queue", key->queue == ANY_QUEUE ? "other" : to->queue.text);
	}
	if (by & BY_SIZE) {
		to->size = number_text(key->size_class ? size_class_bytes(key->size_class) : 0);
		labels_add(labels, "size", key->size_class ? to->size.text : "other");
	}
	FOR_EACH_NAMED_GROUP(group, by)
		labels_add(labels, group_word(group), row_key_label(key, group));
	if (by & BY_CLASS)
		labels_add(labels, "class", key->is_background ? "background" : "foreground");
	if (by & BY_OP)
		labels_add(labels, "op", op_name(key->op));
}

/* One way to group the timed rows, and the series that each group yields. */
struct grouping {
	uint32_t by;
	uint32_t split; /* the group that a stage must have, or 0 */
	void (*add)(struct metrics *metrics, const struct grouping *grouping,
		    const struct row_source *source, const struct row *row,
		    const struct labels *labels);
	enum family_id latency, bytes; /* FAMILY_COUNT for none */
};

static void add_latency(struct metrics *metrics, const struct grouping *grouping,
			const struct row_source *source, const struct row *row,
			const struct labels *labels)
{
	(void)source;
	if (grouping->split)
		metrics_add_histogram(metrics, grouping->latency, labels, &row->histogram);
	else
		metrics_add_latency(metrics, grouping->latency, labels, row);
	if (grouping->bytes != FAMILY_COUNT && stage_table[row->key.stage].has_bytes)
		metrics_add(metrics, grouping->bytes, labels, row->histogram.bytes);
}

/* rate() misses a series' first value, so foreground reads and writes are exported from 0. */
static bool has_latency_series(const struct row *row)
{
	return (row->key.op <= OP_WRITE && !row->key.is_background) ||
	       histogram_count(&row->histogram);
}

/* The count of errors has a series from the start, for every op. */
static void add_op(struct metrics *metrics, const struct grouping *grouping,
		   const struct row_source *source, const struct row *row,
		   const struct labels *labels)
{
	enum stage stage = row->key.stage;

	if (has_latency_series(row))
		add_latency(metrics, grouping, source, row, labels);
	if (stage_table[stage].has_errors)
		metrics_add(metrics, METRIC_IO_ERRORS, labels, row->histogram.errors);
}

/* A count that is not measured has no series, because a 0 would look healthy. */
static void add_other_counts(struct metrics *metrics, const struct grouping *grouping,
			     const struct row_source *source, const struct row *row,
			     const struct labels *labels)
{
	bool is_full_device =
		row->key.stage == STAGE_DEVICE && !(source->features & BIT(FEATURE_LEAN));

	(void)grouping;
	if (stage_table[row->key.stage].has_requeues && !(source->features & BIT(FEATURE_LEAN)))
		metrics_add(metrics, METRIC_IO_REQUEUES, labels, row->histogram.requeues);
	if (is_full_device && row->key.path[0])
		metrics_add(metrics, METRIC_IO_FAILOVERS, labels, row->histogram.failovers);
	if (is_full_device && (source->features & BIT(FEATURE_CPU)))
		metrics_add(metrics, METRIC_IO_REMOTE, labels, row->histogram.remote);
}

/* There can be many files, so they have no histograms. */
static void add_file(struct metrics *metrics, const struct grouping *grouping,
		     const struct row_source *source, const struct row *row,
		     const struct labels *labels)
{
	(void)source;
	metrics_add(metrics, METRIC_FILE_IOS, labels, histogram_count(&row->histogram));
	metrics_add_billionths(metrics, grouping->latency, labels, row->histogram.sum_ns);
	metrics_add(metrics, grouping->bytes, labels, row->histogram.bytes);
}

/* Each split is a family of its own: together they would multiply the series. */
static const struct grouping groupings[] = {
	{ BY_OP | BY_CLASS, 0, add_op, METRIC_IO_LATENCY, METRIC_IO_BYTES },
	{ 0, 0, add_other_counts, FAMILY_COUNT, FAMILY_COUNT },
	{ BY_OP | BY_CLASS, BY_QUEUE, add_latency, METRIC_QUEUE_LATENCY, FAMILY_COUNT },
	{ BY_OP | BY_CLASS, BY_SIZE, add_latency, METRIC_SIZE_LATENCY, FAMILY_COUNT },
	{ BY_OP | BY_CLASS, BY_CGROUP, add_latency, METRIC_CGROUP_LATENCY, METRIC_CGROUP_BYTES },
	{ BY_OP, BY_INITIATOR, add_latency, METRIC_INITIATOR_LATENCY, METRIC_INITIATOR_BYTES },
	{ BY_OP, BY_PROCESS, add_latency, METRIC_PROCESS_LATENCY, METRIC_PROCESS_BYTES },
	{ BY_OP, BY_FILE, add_file, METRIC_FILE_SECONDS, METRIC_FILE_BYTES },
};

static void add_grouping(struct metrics *metrics, const struct row_source *source,
			 const struct grouping *grouping)
{
	uint32_t by = (grouping->by | grouping->split | BY_DEVICE) &
		      (source->features | BY_DEVICE | BY_OP);
	struct snapshot grouped = { 0 };

	for (size_t i = 0; i < source->rows->row_count; i++) {
		const struct row *row = source->rows->rows[i];

		if ((grouping->split & BY_ANY_NAME) &&
		    row_key_has_forgotten(&row->key, grouping->split))
			continue;
		if (stage_is_timed(row->key.stage) &&
		    (!grouping->split || ((stage_groups(row->key.stage, by) & grouping->split) &&
					  histogram_was_written(&row->histogram))))
			snapshot_add(&grouped, &row->key, by, &row->histogram);
	}
	for (size_t i = 0; i < grouped.row_count; i++) {
		struct row_labels labels;

		label_row(&labels, &grouped.rows[i]->key, by);
		grouping->add(metrics, grouping, source, grouped.rows[i], &labels.labels);
	}
	snapshot_free(&grouped);
}

void row_metrics_add_totals(struct metrics *metrics, const struct snapshot *totals,
			    uint32_t features)
{
	for (size_t i = 0; i < totals->row_count; i++) {
		const struct row *row = totals->rows[i];
		struct row_labels labels;

		if (!has_latency_series(row))
			continue;
		label_row(&labels, &row->key, BY_OP | (features & BY_CLASS));
		metrics_add_latency(metrics, METRIC_NODE_LATENCY, &labels.labels, row);
		metrics_add(metrics, METRIC_NODE_BYTES, &labels.labels, row->histogram.bytes);
	}
}

void row_metrics_add_class(struct metrics *metrics, const struct snapshot *totals,
			   uint32_t features, const char *device_class)
{
	for (size_t i = 0; i < totals->row_count; i++) {
		const struct row *row = totals->rows[i];
		struct row_labels labels;

		if (!has_latency_series(row))
			continue;
		label_row(&labels, &row->key, BY_OP | (features & BY_CLASS));
		labels_add(&labels.labels, "device_class", device_class);
		metrics_add_histogram(metrics, METRIC_CLASS_LATENCY, &labels.labels,
				      &row->histogram);
		metrics_add(metrics, METRIC_CLASS_BYTES, &labels.labels, row->histogram.bytes);
	}
}

static void add_queue(struct metrics *metrics, const struct disk *disk, uint32_t queue,
		      uint64_t count, uint64_t sum_ns)
{
	struct number_text number = number_text(queue);
	struct labels labels = disk_labels(disk);

	labels_add(&labels, "queue", number.text);
	if (queue < disk->queues.count) {
		const struct hw_queue *known = &disk->queues.items[queue];

		labels_add(&labels, "type", queue_type_name(known->type));
		labels_add(&labels, "cpus", known->cpus);
	}
	metrics_add(metrics, METRIC_QUEUE_IOS, &labels, count);
	metrics_add_billionths(metrics, METRIC_QUEUE_SECONDS, &labels, sum_ns);
}

static void add_queues(struct metrics *metrics, const struct row_source *source)
{
	struct row *const *rows = source->rows->rows;
	size_t row_count = source->rows->row_count;
	uint64_t count = 0, sum_ns = 0;

	for (size_t i = 0; i < row_count; i++) {
		const struct row_key *key = &rows[i]->key;

		if (key->stage != STAGE_DEVICE || key->queue == ANY_QUEUE)
			continue;
		if (!key->is_background) {
			count += histogram_count(&rows[i]->histogram);
			sum_ns += rows[i]->histogram.sum_ns;
		}
		if (i + 1 < row_count && rows[i + 1]->key.stage == STAGE_DEVICE &&
		    rows[i + 1]->key.queue == key->queue)
			continue;
		if (count)
			add_queue(metrics, source->disk, (uint32_t)key->queue, count, sum_ns);
		count = sum_ns = 0;
	}
}

static void add_mirrors(struct metrics *metrics, const struct snapshot *rows)
{
	g_autofree struct mirror_member *members = NULL;
	size_t count;

	mirrors_list(rows, &members, &count);
	for (size_t i = 0; i < count; i++) {
		struct labels labels = labels_with(NULL, "array", members[i].key->device);

		labels_add(&labels, "device", members[i].key->owner);
		metrics_add(metrics, METRIC_MIRROR_READS, &labels, members[i].reads);
		metrics_add(metrics, METRIC_MIRROR_READ_BYTES, &labels, members[i].read_bytes);
		metrics_add(metrics, METRIC_MIRROR_WRITES, &labels, members[i].writes);
		metrics_add_histogram(metrics, METRIC_MIRROR_LAG, &labels, members[i].lag);
	}
}

static void add_event(struct metrics *metrics, const struct row_source *source,
		      const struct row *row)
{
	struct labels labels = source->disk ? disk_labels(source->disk) : (struct labels){ 0 };
	uint64_t count = histogram_count(&row->histogram);
	struct name status;
	char code[16];

	labels_add(&labels, "controller",
		   source->disk ? source->disk->controller : row->key.device);
	if (row->key.stage != SERIES_STATUS) {
		labels_add(&labels, "kind", stage_table[row->key.stage].name);
		metrics_add(metrics, METRIC_NVME_EVENTS, &labels, count);
		return;
	}
	snprintf(code, sizeof(code), "0x%03x", row->key.code);
	status = nvme_status_name((uint16_t)row->key.code);
	labels_add(&labels, "code", code);
	labels_add(&labels, "status", status.text);
	metrics_add(metrics, METRIC_NVME_STATUSES, &labels, count);
}

void row_metrics_add(struct metrics *metrics, const struct row_source *source)
{
	add_mirrors(metrics, source->rows);
	for (size_t i = 0; i < ARRAY_SIZE(groupings); i++)
		add_grouping(metrics, source, &groupings[i]);
	if (source->counts_queues)
		add_queues(metrics, source);
	for (size_t i = 0; i < source->rows->row_count; i++)
		if (source->rows->rows[i]->key.stage >= SERIES_STATUS)
			add_event(metrics, source, source->rows->rows[i]);
}
