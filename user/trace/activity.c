// SPDX-License-Identifier: MIT
#include "trace/activity.h"

#include <stdio.h>
#include <string.h>

#include "sys/array.h"
#include "sys/sysfs.h"
#include "trace/live_histogram.h"
#include "util/parse.h"

enum stat_field {
	STAT_READS = 0,
	STAT_READ_SECTORS = 2,
	STAT_WRITES = 4,
	STAT_IN_FLIGHT = 8,
	STAT_DISCARDS = 11,
	STAT_FIELDS,
};

int activity_read_counts(const struct coverage_sources *sources, struct snapshot *snapshot)
{
	const struct hook *cpu = sources->probes->hooks[HOOK_CPU];
	const uint32_t by = BY_DEVICE | BY_OP | BY_CLASS;
	int result;

	details_name_new(sources->details, sources->host, sources->traced);
	*snapshot = (struct snapshot){ 0 };
	result = cpu ? hook_read_cpu_cost(cpu, &snapshot->cpu) : 0;
	if (result)
		return result;
	traced_disks_read(sources->traced, by, snapshot);
	details_read(sources->details, sources->traced, by, snapshot);
	/* All of a disk's I/O may have come from owners that have since been forgotten. */
	snapshot_merge(snapshot, &sources->details->forgotten, by);
	return 0;
}

static void read_stat(const struct host *host, struct disk_activity *activity)
{
	char path[96], line[512], *rest = NULL;
	uint64_t fields[STAT_FIELDS] = { 0 };

	snprintf(path, sizeof(path), "sys/block/%s/stat", activity->disk->name);
	sysfs_read(host->root, path, line, sizeof(line));
	for (int i = 0; i < STAT_FIELDS; i++) {
		const char *word = strtok_r(i ? NULL : line, " ", &rest);

		if (!word || parse_u64(word, &fields[i]))
			return;
	}
	activity->has_stat = true;
	activity->completed =
		(int64_t)(fields[STAT_READS] + fields[STAT_WRITES] + fields[STAT_DISCARDS]);
	activity->in_flight = (int64_t)fields[STAT_IN_FLIGHT];
	activity->read_bytes = (int64_t)fields[STAT_READ_SECTORS] * 512;
}

/* For sync_speed and degraded, which are read without md's array lock. Returns 0 for "none". */
static uint64_t read_md_number(const struct host *host, const struct disk *array, const char *name)
{
	char path[96];
	uint64_t value;

	snprintf(path, sizeof(path), "sys/block/%s/md/%s", array->name, name);
	sysfs_read_u64(host->root, path, &value);
	return value;
}

static void add_rows(struct disk_activity *activity, const struct snapshot *snapshot)
{
	const struct disk *disk = activity->disk;

	for (size_t i = 0; i < snapshot->row_count; i++) {
		const struct row *row = snapshot->rows[i];

		if (row->key.diskseq == disk->state.diskseq)
			activity_add_row(activity, row);
		else if (strings_contain(&disk->members, row->key.device))
			activity_add_member_row(activity, row);
	}
}

struct disk_activity activity_of(const struct coverage_sources *sources,
				 const struct snapshot *snapshot, const struct disk *disk)
{
	struct disk_activity activity = {
		.disk = disk,
		.has_cpu_commands =
			snapshot->cpu.paths[PATH_SUBMIT].commands && cpu_cost_ios(&snapshot->cpu),
	};
	uint64_t not_issued;

	read_stat(sources->host, &activity);
	store_read_lost(sources->traced->store, LOST_NOT_ISSUED, &not_issued);
	activity.not_issued = (int64_t)not_issued;
	if (array_level_is_mirror(disk->state.level)) {
		activity.is_syncing = read_md_number(sources->host, disk, "sync_speed");
		activity.is_degraded = read_md_number(sources->host, disk, "degraded");
	}
	add_rows(&activity, snapshot);
	return activity;
}

bool activity_has_target_rows(const struct coverage_sources *sources)
{
	uint32_t count;
	const volatile union detail_row *rows = store_details(sources->traced->store, &count);

	if (sources->details->has_freed_target_row)
		return true;
	for (uint32_t i = FIRST_TARGET_OVERFLOW; i < count; i++)
		if (live_histogram_was_written(&rows[i].histogram) &&
		    rows[i].key.stage == STAGE_TARGET)
			return true;
	return false;
}
