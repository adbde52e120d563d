// SPDX-License-Identifier: MIT
#include "bench/watch.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "bench/node.h"
#include "bench/statistics.h"
#include "sys/arrays.h"
#include "util/clock.h"

/* Of one drive, over its paths, or of all if `device` is NULL. */
static struct disk_counters count(const struct watch *watch, const char *device)
{
	struct disk_counters sum = { 0 };

	for (size_t i = 0; i < watch->target->disks.count; i++) {
		const struct disk *disk = watch->target->disks.items[i];

		if (!device || !strcmp(disk->device, device))
			disk_counters_add(watch->host, disk->name, &sum);
	}
	return sum;
}

static struct disk_counters count_top(const struct watch *watch)
{
	const struct disk *top = watch->target->top;
	struct disk_counters sum = { 0 };

	if (!top || watch->target->drives.count == 1)
		return count(watch, NULL);
	disk_counters_add(watch->host, top->name, &sum);
	return sum;
}

static void look_at_array(struct watch *watch, const struct md_array *array, bool is_own)
{
	const struct redundancy *redundancy = &array->redundancy;

	/* A sync that is waiting does not use the drives. */
	if (!watch->syncing[0] && redundancy->sync_action && !array->sync_wait)
		WRITE(watch->syncing, "%s (sync_action is %s)", array->name,
		      redundancy->sync_action);
	if (!is_own || watch->degraded[0] || !condition_is_problem(redundancy->condition))
		return;
	if (array->health.missing)
		WRITE(watch->degraded, "%s lacked %u of its %u members", array->name,
		      array->health.missing, array->health.slots);
	else
		WRITE(watch->degraded, "%s was %s", array->name,
		      condition_words(redundancy->condition));
}

/* An array above the target matters too: its resync slows a member that is measured alone. */
static bool shares_drive(const struct bench_target *target, const struct disk *array)
{
	for (size_t i = 0; i < array->members.count; i++)
		if (strings_contain(&target->drives, array->members.items[i]))
			return true;
	return false;
}

static void look_at_arrays(struct watch *watch)
{
	const struct host *host = watch->host;
	struct md_arrays arrays;

	if (md_arrays_read_sysfs(host->root, &arrays) && !watch->degraded[0])
		WRITE(watch->degraded, "the arrays' state could not be read");
	for (size_t i = 0; i < arrays.count; i++) {
		const struct disk *disk = host_find(host, arrays.items[i].name);
		bool is_own = disk && bench_target_has_array(watch->target, host, disk);

		if (is_own || (disk && shares_drive(watch->target, disk)))
			look_at_array(watch, &arrays.items[i], is_own);
	}
	md_arrays_free(&arrays);
}

void watch_sample(struct watch *watch)
{
	struct disk_counters all = count(watch, NULL);
	struct sample *sample;

	watch->samples.items =
		g_renew(struct sample, watch->samples.items, watch->samples.count + 1);
	sample = &watch->samples.items[watch->samples.count++];
	*sample = (struct sample){ .ns = clock_ns(CLOCK_MONOTONIC),
				   .bytes = all.read_bytes + all.written_bytes };
	/* watch_judge_cpu() reports a sample that has no CPUs. */
	cpu_times_read(watch->host, &sample->cpus);
	if (watch->samples.count % STEADY_ROUNDS == 1)
		look_at_arrays(watch);
}

static void read_edge(struct watch *watch, int edge, bool asks_drives)
{
	const struct bench_target *target = watch->target;
	uint64_t unwritten = 0;

	watch->top[edge] = count_top(watch);
	for (size_t i = 0; i < target->drives.count; i++)
		watch->drives[i].counters[edge] = count(watch, target->drives.items[i]);
	for (size_t i = 0; i < target->drives.count; i++) {
		struct watched_drive *drive = &watch->drives[i];

		drive->has_wear[edge] =
			(edge ? drive->has_wear[0] : asks_drives) &&
			drive_ask_wear(watch->node, target->drives.items[i], &drive->wear[edge]);
	}
	if (target->is_dir &&
	    !volume_count_unwritten(target->fds.items[0], target->region_bytes, &unwritten) &&
	    unwritten > watch->unwritten_bytes)
		watch->unwritten_bytes = unwritten;
}

void watch_begin(struct watch *watch, const struct host *host, const struct node *node,
		 const struct bench_target *target, bool asks_drives)
{
	*watch = (struct watch){
		.host = host,
		.node = node,
		.target = target,
		.drives = g_new0(struct watched_drive, target->drives.count),
		.is_counted = target->disks.count,
	};
	for (size_t i = 0; i < target->disks.count; i++)
		watch->is_counted &= target->disks.items[i]->state.iostats;
	read_edge(watch, 0, asks_drives);
	watch_sample(watch);
}

void watch_end(struct watch *watch)
{
	watch_sample(watch);
	look_at_arrays(watch);
	read_edge(watch, 1, true);
}

void watch_free(struct watch *watch)
{
	for (size_t i = 0; i < watch->samples.count; i++)
		cpu_times_free(&watch->samples.items[i].cpus);
	g_free(watch->samples.items);
	g_free(watch->drives);
}

uint64_t watch_written_bytes(const struct watch *watch)
{
	struct disk_counters now = count_top(watch);

	return disk_counters_since(&now, &watch->top[0]).written_bytes;
}

struct steadiness watch_steadiness(const struct watch *watch, size_t first, size_t last)
{
	double rates[STEADY_ROUNDS];

	if (!watch->is_counted || last < first + STEADY_ROUNDS)
		return (struct steadiness){ "", NAN, NAN };
	for (size_t i = 0; i < STEADY_ROUNDS; i++) {
		const struct sample *samples = watch->samples.items + first;
		const struct sample *begin = &samples[(last - first) * i / STEADY_ROUNDS];
		const struct sample *end = &samples[(last - first) * (i + 1) / STEADY_ROUNDS];

		rates[i] =
			((double)end->bytes - (double)begin->bytes) / (double)(end->ns - begin->ns);
	}
	return steadiness_of(rates);
}
