// SPDX-License-Identifier: MIT
#include "checks/read_evidence.h"

#include <stdlib.h>
#include <string.h>

#include "model/names.h"
#include "record/read.h"

#define MAX_AMOUNT 1e18

static double read_amount(struct field field)
{
	const double amount = field_real(field);

	if (amount >= 0 && amount <= MAX_AMOUNT)
		return amount;
	field_fail(&field, "is %g, which is out of range", amount);
	return 0;
}

/* Zeroed room for a list's items. NULL after a failure, when the list has no length either. */
static void *allocate_for(const struct field *list, size_t size)
{
	void *items = calloc(field_length(list) + 1, size);

	field_check_memory(list, !items);
	return items;
}

static bool list_has(struct field list, const char *word)
{
	for (size_t i = 0; word && i < field_length(&list); i++)
		if (!strcmp(field_word(field_at(&list, i)), word))
			return true;
	return false;
}

static uint32_t read_measured(const struct field *object)
{
	uint32_t measured = 0;

	for (uint32_t feature = 0; feature < FIRST_COLLECTOR + COLLECTOR_COUNT; feature++)
		if (list_has(field_need(object, "measured"), feature_word(feature)))
			measured |= BIT(feature);
	for (uint32_t group = 1; group; group <<= 1)
		if (list_has(field_need(object, "split_by"), evidence_group_word(group)))
			measured |= group;
	return measured;
}

static void read_rates(struct field list, struct evidence_disk *known)
{
	known->rate_count = 0;
	for (size_t i = 0; i < field_length(&list); i++) {
		const struct field object = field_at(&list, i);
		struct rate *rate = &known->rates[known->rate_count++ % MAX_RATES];

		rate->ios = read_amount(field_need(&object, "count"));
		rate->bytes = read_amount(field_need(&object, "bytes"));
		rate->seconds = read_amount(field_need(&object, "interval_s"));
	}
}

static void read_disks(struct field list, struct evidence *evidence)
{
	for (size_t i = 0; i < field_length(&list); i++) {
		const struct field object = field_at(&list, i);
		struct evidence_disk *known = evidence_find_disk(
			evidence, field_number(field_need(&object, "diskseq"), UINT64_MAX));

		if (!known)
			continue;
		known->depth_sum = read_amount(field_need(&object, "depth_sum"));
		known->depth_squares = read_amount(field_need(&object, "depth_squares"));
		known->disk->state.requests =
			(uint32_t)field_number(field_get(&object, "nr_requests"), UINT32_MAX);
		FIELD_TEXT(field_get(&object, "sync_action"), known->sync_action);
		read_rates(field_get(&object, "rates"), known);
	}
}

static void read_cpus(struct field list, struct evidence *evidence)
{
	evidence->cpus = allocate_for(&list, sizeof(*evidence->cpus));
	for (size_t i = 0; evidence->cpus && i < field_length(&list); i++) {
		const struct field object = field_at(&list, i);

		evidence->cpus[evidence->cpu_count++] = (struct cpu_share){
			.is_online = field_bool(field_need(&object, "online")),
			.busy = read_amount(field_need(&object, "busy")),
			.waiting = read_amount(field_need(&object, "waiting")),
		};
	}
}

static void read_filter(struct field object, struct filter_evidence *filter)
{
	const struct field list = field_get(&object, "refused");

	filter->is_known = field_bool(field_need(&object, "known"));
	filter->enforces = field_bool(field_get(&object, "enforcing"));
	FIELD_TEXT(field_get(&object, "error"), filter->failure.text);
	filter->peers = allocate_for(&list, sizeof(*filter->peers));
	for (size_t i = 0; filter->peers && i < field_length(&list); i++) {
		const struct field item = field_at(&list, i);
		const struct field address = field_need(&item, "address");
		struct refused_peer *peer = &filter->peers[filter->peer_count++];
		struct error error;

		if (address_parse(field_word(address), &peer->address, &error))
			field_fail(&address, "is not an IP address");
		peer->frames = field_number(field_need(&item, "frames"), UINT64_MAX);
		peer->is_connected = field_bool(field_need(&item, "connected"));
	}
}

static void read_blocked(struct field list, struct blocked_threads *threads)
{
	threads->items = allocate_for(&list, sizeof(*threads->items));
	for (size_t i = 0; threads->items && i < field_length(&list); i++) {
		const struct field object = field_at(&list, i);
		struct blocked_thread *thread = &threads->items[threads->count++];

		thread->pid = (uint32_t)field_number(field_need(&object, "pid"), UINT32_MAX);
		thread->tid = (uint32_t)field_number(field_need(&object, "tid"), UINT32_MAX);
		FIELD_TEXT(field_need(&object, "name"), thread->name);
		FIELD_TEXT(field_get(&object, "function"), thread->function);
	}
}

static void read_by_queue(struct field object, struct evidence *evidence)
{
	struct recording features = { 0 };
	struct unknowns unknowns = { 0 };

	recorded_interval(&object, &features, &evidence->recorded_by_queue, &unknowns);
	evidence->by_queue = &evidence->recorded_by_queue;
}

int evidence_replay(void *context, const struct recording *recording,
		    const struct snapshot *interval, struct error *error)
{
	const struct topology topology = recording_topology(recording);
	const struct field *object = recording->diagnose;
	struct evidence *evidence = context;

	if (evidence_observe(evidence, &topology, &recording->health, interval))
		return error_no_memory(error);
	if (!object)
		return 0;
	evidence->measured = read_measured(object);
	evidence->looks = field_number(field_need(object, "looks"), UINT32_MAX);
	evidence->has_chosen_devices = field_bool(field_get(object, "chosen_devices"));
	read_disks(field_need(object, "disks"), evidence);
	read_cpus(field_get(object, "cpus"), evidence);
	read_filter(field_need(object, "filter"), &evidence->filter);
	read_blocked(field_get(object, "blocked_threads"), &evidence->blocked);
	evidence->blocked.are_some_hidden = field_bool(field_get(object, "hidden_processes"));
	read_by_queue(field_need(object, "by_queue"), evidence);
	return 0;
}
