// SPDX-License-Identifier: MIT
#include "trace/probes.h"

#include <errno.h>

#include "model/names.h"

int probes_check_modules(const struct host *host, uint32_t feature, struct error *error)
{
	const char *missing = NULL;

	for (const struct hook_kind *kind = hook_kinds; kind < hook_kinds + HOOK_COUNT; kind++) {
		if (kind->feature != feature)
			continue;
		if (!kind->module || host_has_module(host, kind->module))
			return 0;
		missing = missing ? missing : kind->module;
	}
	if (!missing)
		return 0;
	if (feature == FEATURE_MIRROR)
		return error_set(
			error, -ENOENT, "module-not-loaded",
			"neither the raid1 nor the raid10 module is loaded; start an array, or trace without this collector");
	return error_set(
		error, -ENOENT, "module-not-loaded",
		"the %s module is not loaded; run 'modprobe %s', or trace without this stage or collector",
		missing, missing);
}

static bool needs_hook(const struct traced_disk *entry, enum hook_id id)
{
	const struct disk *disk = entry->disk;

	if (entry->trace_state != TRACE_STATE_TRACED)
		return false;
	if (id == HOOK_ARRAY)
		return disk->kind == DISK_MD;
	return hook_serves(id, disk);
}

static bool is_selected_volume(const struct host *host, const struct traced_disks *traced,
			       const struct disk *disk)
{
	return disk_is_volume(disk) && selection_has(traced->selection, host, disk);
}

bool probes_have_volume(const struct host *host, const struct traced_disks *traced)
{
	for (size_t i = 0; i < host->disk_count; i++)
		if (is_selected_volume(host, traced, host->disks[i]))
			return true;
	return false;
}

static bool has_disk_for(const struct host *host, enum hook_id id)
{
	for (size_t i = 0; i < host->disk_count; i++)
		if (hook_serves(id, host->disks[i]))
			return true;
	return false;
}

/*
 * Hooks are attached only while they are needed: the bio hooks slow every disk a little, and a hook
 * in a module keeps the module from unloading.
 */
static bool is_wanted(const struct probes *probes, const struct host *host,
		      const struct traced_disks *traced, enum hook_id id)
{
	const struct hook_kind *kind = &hook_kinds[id];

	if (id == HOOK_BLOCK)
		return (traced->features & REQUEST_STAGES) &&
		       !(traced->features & BIT(FEATURE_LEAN));
	if (!(traced->features & BIT(kind->feature)) ||
	    (kind->feature == FEATURE_MIRROR && !probes->hooks[HOOK_ARRAY]))
		return false;
	if (id == HOOK_WHY_FUNCTIONS || id == HOOK_FILE_FUNCTIONS ||
	    id == HOOK_WHY_TARGET_FUNCTIONS)
		return probes->hooks[id - 1];
	if (kind->feature == FEATURE_WHY && id != HOOK_WHY && !probes->hooks[HOOK_WHY])
		return false;
	if (id == HOOK_WHY_INITIATOR)
		return has_disk_for(host, id);
	if (id == HOOK_VOLUME)
		return probes_have_volume(host, traced);
	if (id != HOOK_ARRAY && !kind->serves)
		return probes->hooks[id] || !kind->module || host_has_module(host, kind->module);
	for (size_t i = 0; i < traced->count; i++)
		if (needs_hook(&traced->entries[i], id))
			return true;
	return false;
}

/* The first array's I/O before the hooks were attached is lost. md's own counters say how much. */
static void count_early_array_ios(struct probes *probes, const struct host *host,
				  const struct traced_disks *traced)
{
	for (size_t i = 0; i < traced->count; i++)
		if (traced->entries[i].is_new && needs_hook(&traced->entries[i], HOOK_ARRAY))
			probes->ios_before_attach +=
				host_completed_ios(host, traced->entries[i].disk);
}

static void count_early_volume_ios(struct probes *probes, const struct host *host,
				   const struct traced_disks *traced)
{
	for (size_t i = 0; i < host->disk_count; i++)
		if (is_selected_volume(host, traced, host->disks[i]))
			probes->ios_before_attach += host_completed_ios(host, host->disks[i]);
}

static void add_runs(struct hook_runs *sum, const struct probes *probes, enum hook_id id)
{
	struct hook_runs runs = hook_runs(probes->hooks[id]);

	/* `why` reports its own, which are not I/Os that a stage has lost. */
	sum->missed += hook_kinds[id].feature == FEATURE_WHY ? 0 : runs.missed;
	sum->timed += runs.timed;
	sum->ns += runs.ns;
}

static void detach(struct probes *probes, enum hook_id id)
{
	add_runs(&probes->detached_runs, probes, id);
	hook_detach(probes->hooks[id]);
	probes->hooks[id] = NULL;
	probes->failures[id].text[0] = '\0';
}

static int update_hook(struct probes *probes, const struct host *host,
		       const struct traced_disks *traced, enum hook_id id)
{
	const struct hook_context context = { traced->store, probes->hooks, probes->slow,
					      &probes->why, traced->selection->names.count };
	int result;

	if (!is_wanted(probes, host, traced, id)) {
		detach(probes, id);
		return 0;
	}
	if (probes->hooks[id] || probes->failures[id].text[0])
		return 0;
	result = hook_attach(id, &context, &probes->hooks[id], &probes->failures[id]);
	if (!result && id == HOOK_ARRAY && probes->have_started)
		count_early_array_ios(probes, host, traced);
	if (!result && id == HOOK_VOLUME && probes->have_started)
		count_early_volume_ios(probes, host, traced);
	return result;
}

int probes_update(struct probes *probes, const struct host *host, const struct traced_disks *traced,
		  uint32_t required, struct error *error)
{
	int results[HOOK_COUNT];

	probes->store = traced->store;
	required = probes->have_started ? 0 : required | BIT(STAGE_DEVICE);
	for (enum hook_id id = 0; id < HOOK_COUNT; id++) {
		results[id] = update_hook(probes, host, traced, id);
		hook_select_disks(probes->hooks[id], host, traced->selection);
	}
	/* A feature with at least one hook continues, and each missing hook gives a warning. */
	required &= ~probes_attached(probes);
	for (enum hook_id id = 0; id < HOOK_COUNT; id++)
		if (results[id] && (required & BIT(hook_kinds[id].feature)))
			return feature_failure(hook_kinds[id].feature, &probes->failures[id],
					       results[id], error);
	probes->have_started = true;
	return 0;
}

void probes_update_spares(struct probes *probes)
{
	for (enum hook_id id = 0; id < HOOK_COUNT; id++)
		hook_update_spares(probes->hooks[id]);
}

uint32_t probes_attached(const struct probes *probes)
{
	uint32_t features = 0;

	for (enum hook_id id = 0; id < HOOK_COUNT; id++)
		features |= probes->hooks[id] ? BIT(hook_kinds[id].feature) : 0;
	return features;
}

struct hook_runs probes_runs(const struct probes *probes)
{
	struct hook_runs sum = probes->detached_runs;

	for (enum hook_id id = 0; id < HOOK_COUNT; id++)
		add_runs(&sum, probes, id);
	return sum;
}

/*
 * The kernel counts a missed run before a spare subtracts it from the store's count, so the two are
 * read in that order. Their sum can dip during an event; the result never decreases.
 */
static uint64_t read_skipped_events(struct probes *probes)
{
	uint64_t missed = probes_runs(probes).missed, correction;

	if (!store_read_lost(probes->store, LOST_RECURSION, &correction) &&
	    (int64_t)(missed + correction) > (int64_t)probes->skipped_events)
		probes->skipped_events = missed + correction;
	return probes->skipped_events;
}

void probes_add_losses(struct probes *probes, uint64_t lost[LOST_COUNT])
{
	/* A warning has already said that the whole stage is missing. */
	if (probes->failures[HOOK_REAP].text[0])
		lost[LOST_NO_REAP] = 0;
	lost[LOST_UNREGISTERED] += probes->ios_before_attach;
	lost[LOST_RECURSION] = read_skipped_events(probes);
}

void probes_detach(struct probes *probes)
{
	for (int id = HOOK_COUNT - 1; id >= 0; id--)
		detach(probes, (enum hook_id)id);
}
