// SPDX-License-Identifier: MIT
#include "checks/evidence_json.h"

#include <string.h>

#include "model/names.h"
#include "record/read.h"
#include "record/write.h"
#include "util/json_schema.h"

#define MAX_AMOUNT 1e18

static double read_amount(struct field field)
{
	const double amount = field_real(field);

	if (amount >= 0 && amount <= MAX_AMOUNT)
		return amount;
	field_fail(&field, "is %g, which is out of range", amount);
	return 0;
}

static void write_share(struct json object, const char *key, const void *share)
{
	json_add_decimal(object, key, *(const double *)share);
}

static void read_share(const struct field *field, void *share)
{
	*(double *)share = read_amount(*field);
}

static void write_address(struct json object, const char *key, const void *address)
{
	json_add_string(object, key, address_format(address).text);
}

static void read_address(const struct field *field, void *address)
{
	struct error error;

	if (address_parse(field_word(*field), address, &error))
		field_fail(field, "is not an IP address");
}

#define JSON_OWNER struct cpu_share
/* clang-format off */
static const struct json_schema cpu_schema = JSON_SCHEMA_OF(
	JSON_BOOL("online", is_online, JSON_REQUIRED),
	JSON_CUSTOM("busy", busy, write_share, read_share, .presence = JSON_REQUIRED),
	JSON_CUSTOM("waiting", waiting, write_share, read_share, .presence = JSON_REQUIRED));
/* clang-format on */
#undef JSON_OWNER

#define JSON_OWNER struct refused_peer
/* clang-format off */
static const struct json_schema peer_schema = JSON_SCHEMA_OF(
	JSON_CUSTOM("address", address, write_address, read_address, .presence = JSON_REQUIRED),
	JSON_U64("frames", frames, JSON_REQUIRED),
	JSON_BOOL("connected", is_connected, JSON_REQUIRED));
/* clang-format on */
#undef JSON_OWNER

#define JSON_OWNER struct filter_evidence
/* clang-format off */
static const struct json_schema filter_schema = JSON_SCHEMA_OF(
	JSON_BOOL("known", is_known, JSON_REQUIRED),
	JSON_TEXT("error", failure.text, JSON_IF_SET),
	JSON_BOOL("enforcing", enforces, JSON_ALWAYS),
	JSON_LIST("refused", peers, peer_count, peer_schema, JSON_ALWAYS));
/* clang-format on */
#undef JSON_OWNER

#define JSON_OWNER struct blocked_thread
/* clang-format off */
static const struct json_schema thread_schema = JSON_SCHEMA_OF(
	JSON_U32("pid", pid, JSON_REQUIRED),
	JSON_U32("tid", tid, JSON_REQUIRED),
	JSON_TEXT("name", name, JSON_REQUIRED),
	JSON_TEXT("function", function, JSON_IF_SET));
/* clang-format on */
#undef JSON_OWNER

#define JSON_OWNER struct evidence
/* clang-format off */
static const struct json_schema evidence_schema = JSON_SCHEMA_OF(
	JSON_BOOL("chosen_devices", has_chosen_devices, JSON_ALWAYS),
	JSON_U64("looks", looks, JSON_REQUIRED, .most = UINT32_MAX),
	JSON_LIST("cpus", cpus, cpu_count, cpu_schema, JSON_ALWAYS),
	JSON_OBJECT("filter", filter, filter_schema, JSON_REQUIRED),
	JSON_LIST("blocked_threads", blocked.items, blocked.count, thread_schema, JSON_ALWAYS),
	JSON_BOOL("hidden_threads", blocked.are_some_hidden, JSON_IF_SET));
/* clang-format on */
#undef JSON_OWNER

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

static void add_evidence(struct json object, const struct evidence *evidence,
			 const struct topology *queues)
{
	static const struct health unknown;
	struct json list;

	add_measured(object, evidence->measured);
	json_schema_write(&evidence_schema, evidence, object);
	list = json_add_array(object, "disks");
	for (size_t i = 0; i < evidence->disk_count; i++)
		add_disk(json_add_object(list, NULL), &evidence->disks[i]);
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
	json_schema_read(&evidence_schema, evidence, object);
	read_disks(field_need(object, "disks"), evidence);
	read_by_queue(field_need(object, "by_queue"), evidence);
	return 0;
}
