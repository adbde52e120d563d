// SPDX-License-Identifier: MIT
#include "checks/write_evidence.h"

#include "model/names.h"
#include "record/write.h"

static void add_measured(struct json object, uint32_t measured)
{
	const struct json features = json_add_array(object, "measured");
	const struct json groups = json_add_array(object, "split_by");

	for (uint32_t feature = 0; feature < FIRST_COLLECTOR + COLLECTOR_COUNT; feature++)
		if (measured & BIT(feature))
			json_add_string(features, NULL, feature_word(feature));
	for (uint32_t group = 1; group; group <<= 1)
		if ((measured & group) && evidence_group_word(group))
			json_add_string(groups, NULL, evidence_group_word(group));
}

static void add_disk(struct json object, const struct evidence_disk *known)
{
	struct json rates;

	json_add_u64(object, "diskseq", known->disk->state.diskseq);
	json_add_u64(object, "depth_sum", (uint64_t)known->depth_sum);
	json_add_u64(object, "depth_squares", (uint64_t)known->depth_squares);
	if (known->disk->state.requests)
		json_add_u64(object, "nr_requests", known->disk->state.requests);
	json_add_unless_empty(object, "sync_action", known->sync_action);
	if (known->disk->kind == DISK_MD)
		return;
	rates = json_add_array(object, "rates");
	for (size_t i = 0; i < known->rate_count && i < MAX_RATES; i++) {
		const struct json rate = json_add_object(rates, NULL);

		json_add_u64(rate, "count", (uint64_t)known->rates[i].ios);
		json_add_u64(rate, "bytes", (uint64_t)known->rates[i].bytes);
		json_add_seconds(rate, "interval_s",
				 (uint64_t)(known->rates[i].seconds * NS_PER_S + 0.5));
	}
}

static void add_cpu(struct json object, const struct cpu_share *cpu)
{
	json_add_bool(object, "online", cpu->is_online);
	json_add_decimal(object, "busy", cpu->busy);
	json_add_decimal(object, "waiting", cpu->waiting);
}

static void add_filter(struct json object, const struct filter_evidence *filter)
{
	struct json peers;

	json_add_bool(object, "known", filter->is_known);
	json_add_unless_empty(object, "error", filter->failure.text);
	json_add_bool(object, "enforcing", filter->enforces);
	peers = json_add_array(object, "refused");
	for (size_t i = 0; i < filter->peer_count; i++) {
		const struct json peer = json_add_object(peers, NULL);

		json_add_string(peer, "address", address_format(&filter->peers[i].address).text);
		json_add_u64(peer, "frames", filter->peers[i].frames);
		json_add_bool(peer, "connected", filter->peers[i].is_connected);
	}
}

static void add_thread(struct json object, const struct blocked_thread *thread)
{
	json_add_u64(object, "pid", thread->pid);
	json_add_u64(object, "tid", thread->tid);
	json_add_string(object, "name", thread->name);
	json_add_unless_empty(object, "function", thread->function);
}

static void add_evidence(struct json object, const struct evidence *evidence,
			 const struct topology *queues)
{
	static const struct health unknown;
	struct json list;

	add_measured(object, evidence->measured);
	json_add_bool(object, "chosen_devices", evidence->has_chosen_devices);
	json_add_u64(object, "looks", evidence->looks);
	list = json_add_array(object, "disks");
	for (size_t i = 0; i < evidence->disk_count; i++)
		add_disk(json_add_object(list, NULL), &evidence->disks[i]);
	list = json_add_array(object, "cpus");
	for (size_t i = 0; i < evidence->cpu_count; i++)
		add_cpu(json_add_object(list, NULL), &evidence->cpus[i]);
	add_filter(json_add_object(object, "filter"), &evidence->filter);
	json_add_bool(object, "hidden_processes", evidence->blocked.are_some_hidden);
	list = json_add_array(object, "blocked_threads");
	for (size_t i = 0; i < evidence->blocked.count; i++)
		add_thread(json_add_object(list, NULL), &evidence->blocked.items[i]);
	trace_json_add(json_add_object(object, "by_queue"), evidence->by_queue, queues, &unknown,
		       false);
}

int evidence_json_print(FILE *stream, const struct evidence *evidence, const struct topology *whole,
			const struct topology *queues, const struct health *health)
{
	bool failed;
	const struct json line = json_begin(&failed);

	trace_json_add(line, evidence->snapshot, whole, health, true);
	add_evidence(json_add_object(line, "diagnose"), evidence, queues);
	return json_finish(line, stream);
}
