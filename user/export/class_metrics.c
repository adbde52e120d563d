// SPDX-License-Identifier: MIT
#include "export/class_metrics.h"

#include <libmount.h>

#include "export/disk_metrics.h"
#include "export/row_metrics.h"
#include "sys/container.h"
#include "sys/system_disks.h"

struct counted_disk {
	uint64_t diskseq;
	enum device_class device_class;
	struct snapshot counted; /* by stage and op, at the last scrape */
};

static struct counted_disk *find_disk(const struct class_counters *counters, uint64_t diskseq)
{
	for (guint i = 0; counters->disks && i < counters->disks->len; i++)
		if (g_array_index(counters->disks, struct counted_disk, i).diskseq == diskseq)
			return &g_array_index(counters->disks, struct counted_disk, i);
	return NULL;
}

static void clear_disk(void *disk)
{
	snapshot_free(&((struct counted_disk *)disk)->counted);
}

/* A disk that has vanished keeps its class: its members and its mounts have gone with it. */
static struct counted_disk carry_over(const struct class_counters *counters,
				      const struct class_sources *sources,
				      const struct traced_disk *entry)
{
	struct counted_disk *known = find_disk(counters, entry->disk->state.diskseq);
	struct counted_disk disk = { .diskseq = entry->disk->state.diskseq };

	if (known) {
		disk = *known;
		known->counted = (struct snapshot){ 0 };
	}
	if (!known || entry->trace_state != TRACE_STATE_GONE)
		disk.device_class = device_class_of(sources, entry->disk);
	return disk;
}

static void classify_disks(struct class_counters *counters, const struct topology *topology)
{
	GArray *disks = g_array_new(false, false, sizeof(struct counted_disk));
	struct libmnt_table *mounts = host_mounts();
	struct strings system = { 0 };
	const struct class_sources sources = { topology->host->disks, topology->host->disk_count,
					       &system };

	system_disks_list(topology->host, mounts, &system);
	mnt_unref_table(mounts);
	g_array_set_clear_func(disks, clear_disk);
	for (size_t i = 0; i < topology->traced->count; i++) {
		struct counted_disk disk =
			carry_over(counters, &sources, &topology->traced->entries[i]);

		g_array_append_val(disks, disk);
	}
	strings_free(&system);
	if (counters->disks)
		g_array_unref(counters->disks);
	counters->disks = disks;
	counters->generation = topology->generation;
}

/* A node that runs containers has thousands of mounts, too many to read for each scrape. */
void class_counters_follow(struct class_counters *counters, const struct topology *topology)
{
	bool is_current = counters->disks && counters->generation == topology->generation;

	for (size_t i = 0; i < topology->traced->count && is_current; i++)
		is_current = find_disk(counters, topology->traced->entries[i].disk->state.diskseq);
	if (!is_current)
		classify_disks(counters, topology);
}

void class_counters_count(struct class_counters *counters, const struct disk *disk,
			  const struct snapshot *rows)
{
	static const struct histogram nothing;
	struct counted_disk *known = find_disk(counters, disk->state.diskseq);
	struct snapshot *totals = &counters->totals[known->device_class];
	struct snapshot now = { 0 }, added;

	for (size_t i = 0; i < rows->row_count; i++)
		if (rows->rows[i]->key.stage < STAGE_COUNT)
			snapshot_add(&now, &rows->rows[i]->key, BY_OP | BY_CLASS,
				     &rows->rows[i]->histogram);
	/* So that an idle class has its series from the start. */
	for (size_t i = 0; i < now.row_count; i++)
		snapshot_add(totals, &now.rows[i]->key, BY_OP | BY_CLASS, &nothing);
	snapshot_subtract(&added, &now, &known->counted);
	snapshot_merge(totals, &added, BY_OP | BY_CLASS);
	snapshot_free(&added);
	snapshot_free(&known->counted);
	known->counted = now;
}

void class_counters_free(struct class_counters *counters)
{
	for (enum device_class each = 0; each < DEVICE_CLASS_COUNT; each++)
		snapshot_free(&counters->totals[each]);
	if (counters->disks)
		g_array_unref(g_steal_pointer(&counters->disks));
}

void class_metrics_add(struct metrics *metrics, const struct class_counters *counters,
		       const struct traced_disks *traced)
{
	for (enum device_class each = 0; each < DEVICE_CLASS_COUNT; each++)
		row_metrics_add_class(metrics, &counters->totals[each], traced->features,
				      device_class_name(each));
	for (size_t i = 0; i < traced->count; i++) {
		const struct disk *disk = traced->entries[i].disk;
		struct labels labels = disk_labels(disk);

		if (!disk_is_exported(traced, &traced->entries[i]))
			continue;
		labels_add(
			&labels, "device_class",
			device_class_name(find_disk(counters, disk->state.diskseq)->device_class));
		metrics_add(metrics, METRIC_DEVICE_CLASS, &labels, 1);
	}
}
