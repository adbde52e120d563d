// SPDX-License-Identifier: MIT
#include "checks/evidence.h"

#include <errno.h>
#include <string.h>

#include "checks/rows.h"
#include "trace/coverage.h"
#include "util/vector.h"

#define MIN_RATE_S 0.8

struct evidence_disk *evidence_find_disk(const struct evidence *evidence, uint64_t diskseq)
{
	for (size_t i = 0; i < evidence->disk_count; i++)
		if (evidence->disks[i].disk->state.diskseq == diskseq)
			return &evidence->disks[i];
	return NULL;
}

static struct evidence_disk *set_disk(struct evidence *evidence, struct disk *disk)
{
	struct evidence_disk *known = evidence_find_disk(evidence, disk->state.diskseq);

	if (!known) {
		known = vector_grow(evidence->disks, evidence->disk_count, sizeof(*known));
		if (!known)
			return NULL;
		evidence->disks = known;
		known += evidence->disk_count++;
		*known = (struct evidence_disk){ .controller.numa_node = NO_NUMA_NODE };
	}
	disk_ref(disk);
	disk_unref(known->disk);
	known->disk = disk;
	return known;
}

static void note_sync(struct evidence_disk *known, const struct md_array *array)
{
	const char *action = known->disk->state.sync_action;

	/* md names the action also while it waits, or only looks for a spare. */
	if (array && array->health.is_syncing)
		action = array->health.sync_action;
	else if (array &&
		 (array->sync_wait || (array->health.missing && !array->redundancy.sync_action)))
		return;
	if (action[0] && strcmp(action, "idle") != 0 && strcmp(action, "frozen") != 0)
		text_copy(known->sync_action, sizeof(known->sync_action), action);
}

static void add_look(struct evidence *evidence, const struct snapshot *moment)
{
	evidence->looks += moment->knows_inflight;
	for (size_t next = 0; next < moment->inflight_count;) {
		struct inflight inflight = snapshot_disk_inflight(moment, &next);
		struct evidence_disk *known = evidence_find_disk(evidence, inflight.diskseq);

		if (!known)
			continue;
		known->depth_sum += inflight.count;
		known->depth_squares += (double)inflight.count * inflight.count;
	}
}

static void add_rates(struct evidence *evidence, const struct snapshot *interval)
{
	for (struct rows rest = rows_of_stage(interval, STAGE_DEVICE); rest.count;) {
		struct evidence_disk *known =
			evidence_find_disk(evidence, rest.items[0]->key.diskseq);
		const struct histogram done = rows_sum(rows_take(&rest, same_disk), ALL_OPS);

		if (!known)
			continue;
		known->next_rate.ios += (double)histogram_count(&done);
		known->next_rate.bytes += (double)done.bytes;
	}
	for (size_t i = 0; i < evidence->disk_count; i++) {
		struct evidence_disk *known = &evidence->disks[i];

		known->next_rate.seconds += (double)interval->span_ns / NS_PER_S;
		if (known->next_rate.seconds < MIN_RATE_S)
			continue;
		known->rates[known->rate_count++ % MAX_RATES] = known->next_rate;
		known->next_rate = (struct rate){ 0 };
	}
}

const char *evidence_group_word(uint32_t group)
{
	static const struct {
		uint32_t group;
		const char *word;
	} groups[] = {
		{ BY_DEVICE, "device" }, { BY_OP, "op" },	  { BY_QUEUE, "queue" },
		{ BY_SIZE, "size" },	 { BY_CGROUP, "cgroup" }, { BY_INITIATOR, "initiator" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		if (groups[i].group == group)
			return groups[i].word;
	return NULL;
}

uint32_t evidence_features(const struct topology *topology)
{
	/* These have no hook of their own. */
	uint32_t features = topology->traced->features & (BY_EVERYTHING | BIT(STAGE_QUEUE));

	if (topology->measured & BIT(FEATURE_LEAN))
		features |= BIT(STAGE_DEVICE);
	return features | topology->measured;
}

int evidence_add_unmatched(struct evidence *evidence, const struct strings *coverage_warnings)
{
	for (size_t i = 0; coverage_warnings && i < coverage_warnings->count; i++)
		if (coverage_is_gap(coverage_warnings->items[i]) &&
		    strings_add_unique(&evidence->unmatched, coverage_warnings->items[i]))
			return -ENOMEM;
	return 0;
}

int evidence_observe(struct evidence *evidence, const struct topology *topology,
		     const struct health *health, const struct snapshot *moment)
{
	const struct traced_disks *traced = topology->traced;

	evidence->measured |= evidence_features(topology);
	if (health && health->is_known) {
		md_arrays_free(&evidence->arrays);
		if (md_arrays_copy(&evidence->arrays, &health->arrays))
			return -ENOMEM;
	}
	for (size_t i = 0; i < traced->count; i++) {
		const struct traced_disk *entry = &traced->entries[i];
		uint64_t diskseq = entry->disk->state.diskseq;
		const struct controller_health *controller =
			health ? health_of_drive(health, diskseq) : NULL;
		struct evidence_disk *known;

		if (entry->trace_state == TRACE_STATE_IGNORED ||
		    entry->trace_state == TRACE_STATE_EMPTY)
			continue;
		known = set_disk(evidence, entry->disk);
		if (!known)
			return -ENOMEM;
		if (controller)
			known->controller = *controller;
		known->is_untraced = entry->trace_state == TRACE_STATE_REFUSED;
		known->is_gone = entry->trace_state == TRACE_STATE_GONE;
		note_sync(known, md_arrays_find_diskseq(&evidence->arrays, diskseq));
	}
	if (moment) {
		add_look(evidence, moment);
		add_rates(evidence, moment);
	}
	return evidence_add_unmatched(evidence, topology->coverage_warnings);
}

void evidence_free(struct evidence *evidence)
{
	for (size_t i = 0; i < evidence->disk_count; i++)
		disk_unref(evidence->disks[i].disk);
	md_arrays_free(&evidence->arrays);
	snapshot_free(&evidence->recorded_by_queue);
	strings_free(&evidence->unmatched);
	free(evidence->disks);
	free(evidence->cpus);
	free(evidence->blocked.items);
	free(evidence->filter.peers);
	*evidence = (struct evidence){ 0 };
}
