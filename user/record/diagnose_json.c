// SPDX-License-Identifier: MIT
#include "record/diagnose_json.h"

#include <string.h>

#include "model/names.h"
#include "record/address_json.h"
#include "record/read_interval.h"
#include "record/write.h"
#include "util/clock.h"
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
	JSON_ADDRESS("address", address),
	JSON_U64("frames", frames, JSON_REQUIRED),
	JSON_BOOL("connected", is_connected, JSON_REQUIRED));
/* clang-format on */
#undef JSON_OWNER

#define JSON_OWNER struct source_trouble
/* clang-format off */
static const struct json_schema source_schema = JSON_SCHEMA_OF(
	JSON_ADDRESS("address", address),
	JSON_U64("open_connections", open_connections, JSON_REQUIRED),
	JSON_U64("unused_connections", unused_connections, JSON_REQUIRED),
	JSON_U64("queues", queues, JSON_REQUIRED),
	JSON_U32("busiest_second", busiest_second, JSON_REQUIRED),
	JSON_U32("refusals", refusals, JSON_REQUIRED));
/* clang-format on */
#undef JSON_OWNER

#define JSON_OWNER struct filter_activity
/* clang-format off */
static const struct json_schema filter_schema = JSON_SCHEMA_OF(
	JSON_BOOL("known", is_known, JSON_REQUIRED),
	JSON_TEXT("error", failure.text, JSON_IF_SET),
	JSON_BOOL("enforcing", enforces, JSON_ALWAYS),
	JSON_LIST("refused", peers, peer_count, peer_schema, JSON_ALWAYS),
	JSON_BOOL("counts_connections", counts_connections, JSON_IF_SET),
	JSON_BOOL("has_target", has_target, JSON_IF_SET),
	JSON_TEXT("sources_error", source_failure.text, JSON_IF_SET),
	JSON_LIST("sources", sources, source_count, source_schema, JSON_IF_SET));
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

#define JSON_OWNER struct window
/* clang-format off */
static const struct json_schema window_schema = JSON_SCHEMA_OF(
	JSON_BOOL("chosen_devices", has_chosen_devices, JSON_ALWAYS),
	JSON_U64("looks", looks, JSON_REQUIRED, .most = UINT32_MAX),
	JSON_LIST("cpus", activity.cpus, activity.cpu_count, cpu_schema, JSON_ALWAYS),
	JSON_OBJECT("filter", activity.filter, filter_schema, JSON_REQUIRED),
	JSON_LIST("blocked_threads", activity.blocked.items, activity.blocked.count, thread_schema,
		  JSON_ALWAYS),
	JSON_BOOL("hidden_processes", activity.blocked.are_some_hidden, JSON_ALWAYS));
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
		if ((measured & group) && group_word(group))
			json_add_string(groups, NULL, group_word(group));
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
		if (list_has(field_need(object, "split_by"), group_word(group)))
			measured |= group;
	return measured;
}

static void add_disk(struct json object, const struct device *device)
{
	struct json rates;

	json_add_u64(object, "diskseq", device->disk->state.diskseq);
	json_add_u64(object, "depth_sum", (uint64_t)device->activity.depth_sum);
	json_add_u64(object, "depth_squares", (uint64_t)device->activity.depth_squares);
	if (device->disk->state.requests)
		json_add_u64(object, "nr_requests", device->disk->state.requests);
	json_add_unless_empty(object, "sync_action", device->activity.sync_action);
	if (device->disk->kind == DISK_MD)
		return;
	rates = json_add_array(object, "rates");
	for (size_t i = 0; i < device->activity.rate_count && i < MAX_RATES; i++) {
		const struct json rate = json_add_object(rates, NULL);

		json_add_u64(rate, "count", (uint64_t)device->activity.rates[i].ios);
		json_add_u64(rate, "bytes", (uint64_t)device->activity.rates[i].bytes);
		json_add_seconds(rate, "interval_s",
				 (uint64_t)(device->activity.rates[i].seconds * NS_PER_S + 0.5));
	}
}

static void read_rates(struct field list, struct device *device)
{
	device->activity.rate_count = 0;
	for (size_t i = 0; i < field_length(&list); i++) {
		const struct field object = field_at(&list, i);
		struct rate *rate =
			&device->activity.rates[device->activity.rate_count++ % MAX_RATES];

		rate->ios = read_amount(field_need(&object, "count"));
		rate->bytes = read_amount(field_need(&object, "bytes"));
		rate->seconds = read_amount(field_need(&object, "interval_s"));
	}
}

static void read_disks(struct field list, struct window *window)
{
	for (size_t i = 0; i < field_length(&list); i++) {
		const struct field object = field_at(&list, i);
		struct device *device = node_find(
			&window->node, field_number(field_need(&object, "diskseq"), UINT64_MAX));

		if (!device)
			continue;
		device->activity.depth_sum = read_amount(field_need(&object, "depth_sum"));
		device->activity.depth_squares = read_amount(field_need(&object, "depth_squares"));
		device->disk->state.requests =
			(uint32_t)field_number(field_get(&object, "nr_requests"), UINT32_MAX);
		FIELD_TEXT(field_get(&object, "sync_action"), device->activity.sync_action);
		read_rates(field_get(&object, "rates"), device);
	}
}

/* The second trace has the same devices as the first, so only its counts are written. */
static void add_second_trace(struct json object, const struct window *window)
{
	struct window second = {
		.node = window->node,
		.snapshot = window->by_queue,
		.features = window->by_queue_features,
		.measured = window->by_queue_features,
	};

	second.node.knows_health = false;
	trace_json_add(object, &second, false);
}

static void read_second_trace(struct field object, struct window *window)
{
	struct window second = { 0 };
	struct unknowns unknowns = { 0 };

	interval_json_read(&object, &second, &unknowns);
	window->by_queue = second.snapshot;
}

void diagnose_json_add(struct json line, const struct window *window, bool with_second_trace)
{
	struct json object, disks;

	object = json_add_object(line, "diagnose");
	add_measured(object, window_measured(window));
	json_schema_write(&window_schema, window, object);
	disks = json_add_array(object, "disks");
	FOR_EACH_DEVICE(device, &window->node)
		if (device_is_selected(device))
			add_disk(json_add_object(disks, NULL), device);
	if (with_second_trace)
		add_second_trace(json_add_object(object, "by_queue"), window);
}

void diagnose_json_print(FILE *stream, const struct window *window)
{
	const struct json line = json_begin();

	trace_json_add(line, window, true);
	diagnose_json_add(line, window, true);
	json_finish(line, stream);
}

void diagnose_json_read(const struct field *object, struct window *window)
{
	window->is_sum = true;
	window->by_queue_features = read_measured(object);
	json_schema_read(&window_schema, window, object);
	read_disks(field_need(object, "disks"), window);
	if (field_has(object, "by_queue"))
		read_second_trace(field_need(object, "by_queue"), window);
}
