// SPDX-License-Identifier: MIT
#include "trace/tracer.h"

#include <stdlib.h>
#include <string.h>

#include "trace/gaps.h"
#include "trace/hooks.h"
#include "trace/kernel.h"
#include "trace/names.h"

/* Hints miss a hidden disk that is idle, and a changed setting. */
#define RESCAN_NS NS_PER_S

struct tracer {
	struct tracer_options options;
	struct store *store;
	struct roster roster;
	struct strings gaps;
	uint64_t gap_changes;

	struct hook *hooks[HOOK_COUNT];
	struct error failures[HOOK_COUNT];
	uint64_t detached_misses;
	uint64_t array_ios_before_attach;

	bool is_running;
	uint64_t opened_ns, rescanned_ns;
	uint64_t last_hints;
};

static bool needs_hook(const struct roster_entry *entry, enum hook_id id)
{
	if (entry->standing != STANDING_TRACED)
		return false;
	if (id == HOOK_ARRAY)
		return entry->disk->kind == DISK_MD;
	return strcmp(entry->disk->transport, hook_kinds[id].transport) == 0;
}

/* The bio hooks cost every disk a little, and a submit hook keeps its module from unloading. */
static bool is_wanted(const struct tracer *tracer, enum hook_id id)
{
	if (id == HOOK_BLOCK)
		return tracer->options.stages & REQUEST_STAGES;
	if (!(tracer->options.stages & STAGE_BIT(hook_kinds[id].stage)))
		return false;
	if (id == HOOK_REAP)
		return true;
	for (size_t i = 0; i < tracer->roster.count; i++)
		if (needs_hook(&tracer->roster.entries[i], id))
			return true;
	return false;
}

/* No hook saw what the first new array did until now, but md's own counters have. */
static void count_early_array_ios(struct tracer *tracer)
{
	for (size_t i = 0; i < tracer->roster.count; i++) {
		const struct roster_entry *entry = &tracer->roster.entries[i];

		if (entry->is_new && needs_hook(entry, HOOK_ARRAY))
			tracer->array_ios_before_attach +=
				host_completed_ios(tracer->options.host, entry->disk);
	}
}

static int update_hook(struct tracer *tracer, enum hook_id id, struct error *error)
{
	struct error *failure = &tracer->failures[id];
	bool is_required = id == HOOK_BLOCK ||
			   (tracer->options.required_stages & STAGE_BIT(hook_kinds[id].stage));
	int result;

	if (!is_wanted(tracer, id)) {
		tracer->detached_misses += hook_missed_runs(tracer->hooks[id]);
		hook_detach(tracer->hooks[id]);
		tracer->hooks[id] = NULL;
		failure->text[0] = '\0';
		return 0;
	}
	if (tracer->hooks[id] || failure->text[0])
		return 0;
	result = hook_attach(id, tracer->store, &tracer->hooks[id], failure);
	if (!result && id == HOOK_ARRAY && tracer->is_running)
		count_early_array_ios(tracer);
	if (result && is_required && !tracer->is_running)
		return gaps_name_stage(hook_kinds[id].stage, failure, result, error);
	return 0;
}

static int update_gaps(struct tracer *tracer, struct error *error)
{
	uint32_t named = tracer->options.stages == DEFAULT_STAGES ? 0 : tracer->options.stages;
	struct strings gaps = { 0 };

	if (gaps_describe(tracer->options.host, &tracer->roster, tracer->failures, named, &gaps)) {
		strings_free(&gaps);
		return error_no_memory(error);
	}
	tracer->gap_changes += gaps.count != tracer->gaps.count;
	for (size_t i = 0; i < gaps.count; i++) {
		if (strings_contain(&tracer->gaps, gaps.items[i]))
			continue;
		tracer->gap_changes++;
		tracer->options.report_gap(gaps.items[i]);
	}
	strings_free(&tracer->gaps);
	tracer->gaps = gaps;
	return 0;
}

static int refresh(struct tracer *tracer, struct error *error)
{
	int result = host_rescan(tracer->options.host, error);

	if (!result && roster_update(&tracer->roster, tracer->options.host))
		result = error_no_memory(error);
	for (enum hook_id id = 0; id < HOOK_COUNT && !result; id++)
		result = update_hook(tracer, id, error);
	if (!result)
		result = update_gaps(tracer, error);
	tracer->rescanned_ns = clock_ns(CLOCK_MONOTONIC);
	return result;
}

static int start(struct tracer *tracer, struct error *error)
{
	const struct tracer_options *options = &tracer->options;
	uint64_t available = host_available_memory(options->host);
	int result = kernel_check(error);

	if (!result && (options->required_stages & STAGE_BIT(STAGE_SUBMIT))) {
		result = gaps_check_nvme(options->host, error);
		if (result)
			return gaps_name_stage(STAGE_SUBMIT, error, result, error);
	}
	if (!result)
		result = store_open(&tracer->store, options->stages,
				    available ? available / 4 : UINT64_MAX, error);
	if (result)
		return result;
	tracer->roster = (struct roster){
		.store = tracer->store,
		.selection = options->selection,
		.stages = options->stages,
	};
	tracer->opened_ns = clock_ns(CLOCK_MONOTONIC);
	result = refresh(tracer, error);
	tracer->is_running = true;
	return result;
}

int tracer_open(struct tracer **tracer, const struct tracer_options *options, struct error *error)
{
	int result;

	*tracer = calloc(1, sizeof(**tracer));
	if (!*tracer)
		return error_no_memory(error);
	(*tracer)->options = *options;
	result = start(*tracer, error);
	if (result) {
		tracer_close(*tracer);
		*tracer = NULL;
	}
	return result;
}

void tracer_close(struct tracer *tracer)
{
	if (!tracer)
		return;
	for (int id = HOOK_COUNT - 1; id >= 0; id--)
		hook_detach(tracer->hooks[id]);
	roster_free(&tracer->roster);
	store_close(tracer->store);
	strings_free(&tracer->gaps);
	free(tracer);
}

int tracer_follow(struct tracer *tracer, struct error *error)
{
	uint64_t hints;

	/* A request with no slot may mean that a reset has added queues. Both counts only rise. */
	store_read_lost(tracer->store, LOST_NO_SLOT, &hints);
	hints += host_event_count(tracer->options.host);
	if (hints == tracer->last_hints && !store_has_strays(tracer->store) &&
	    clock_ns(CLOCK_MONOTONIC) - tracer->rescanned_ns < RESCAN_NS)
		return 0;
	tracer->last_hints = hints;
	return refresh(tracer, error);
}

int tracer_read(struct tracer *tracer, uint32_t by, struct snapshot *snapshot, struct error *error)
{
	/* Strays become losses only once their disk has been looked at. */
	int result = tracer_follow(tracer, error);

	*snapshot = (struct snapshot){
		.unix_ns = clock_ns(CLOCK_REALTIME),
		.span_ns = clock_ns(CLOCK_MONOTONIC) - tracer->opened_ns,
	};
	if (result)
		return result;
	for (enum lost reason = 0; reason < LOST_COUNT; reason++) {
		result = store_read_lost(tracer->store, reason, &snapshot->lost[reason]);
		if (result)
			return kernel_explain(result, "read the loss counters", error);
	}
	if (roster_read(&tracer->roster, by | BY_DEVICE | BY_OP, snapshot))
		return error_no_memory(error);
	snapshot->lost[LOST_UNREGISTERED] += tracer->array_ios_before_attach;
	snapshot->lost[LOST_RECURSION] += tracer->detached_misses;
	for (enum hook_id id = 0; id < HOOK_COUNT; id++)
		snapshot->lost[LOST_RECURSION] += hook_missed_runs(tracer->hooks[id]);
	return 0;
}

struct topology tracer_topology(const struct tracer *tracer)
{
	return (struct topology){
		.host = tracer->options.host,
		.roster = &tracer->roster,
		.gaps = &tracer->gaps,
		.generation = 1 + tracer->roster.generation + tracer->gap_changes,
	};
}

void tracer_forget_gone(struct tracer *tracer)
{
	roster_forget_gone(&tracer->roster);
}
