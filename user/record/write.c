// SPDX-License-Identifier: MIT
#include "record/write.h"

#include <glib.h>

#include "model/mirrors.h"
#include "model/names.h"
#include "record/device_fields_json.h"
#include "record/health_json.h"
#include "record/histogram_json.h"
#include "record/operation_json.h"
#include "record/tcp_json.h"
#include "record/topology_json.h"
#include "util/units.h"

static void add_key(struct json object, const struct row_key *key, const struct window *window)
{
	uint32_t by = stage_groups(key->stage, window->features);

	json_add_string(object, "stage", stage_table[key->stage].name);
	trace_json_add_disk(object, key);
	json_add_unless_empty(object, "volume", key->volume);
	if (key->subsystem[0]) {
		json_add_string(object, "subsystem", key->subsystem);
		json_add_u64(object, "namespace", key->code);
	}
	if (key->queue != ANY_QUEUE)
		json_add_u64(object, "queue", (uint64_t)key->queue);
	FOR_EACH_NAMED_GROUP(group, by)
		json_add_string(object, group_word(group), row_key_label(key, group));
	if (by & BY_CGROUP)
		json_add_unless_empty(object, "cgroup_name",
				      cgroup_names_find(&window->cgroup_names, key->owner));
	if (by & BY_CLASS)
		json_add_string(object, "class", key->is_background ? "background" : "foreground");
	if ((by & BY_SIZE) && key->size_class)
		json_add_u64(object, "size_bytes", size_class_bytes(key->size_class));
	else if (by & BY_SIZE)
		json_add_null(object, "size_bytes");
	json_add_string(object, "op", op_name(key->op));
}

/* A count that is not measured is left out, because a 0 would look healthy. */
static void add_row(struct json object, const struct row *row, const struct window *window)
{
	const struct histogram *histogram = &row->histogram;
	enum stage stage = row->key.stage;
	bool is_full_device = stage == STAGE_DEVICE && !(window->measured & BIT(FEATURE_LEAN));

	add_key(object, &row->key, window);
	json_add_u64(object, "count", histogram_count(histogram));
	json_add_u64(object, "bytes", histogram->bytes);
	if (stage_table[stage].has_errors)
		json_add_u64(object, "errors", histogram->errors);
	if (stage_table[stage].has_requeues && !(window->measured & BIT(FEATURE_LEAN)))
		json_add_u64(object, "requeues", histogram->requeues);
	if (is_full_device)
		json_add_u64(object, "failovers", histogram->failovers);
	if (is_full_device && (window->features & BIT(FEATURE_CPU)))
		json_add_u64(object, "remote_completions", histogram->remote);
	histogram_json_add(object, histogram);
}

static void add_queue_number(struct json object, const char *key, uint32_t queue)
{
	json_add_index(object, key, queue == NO_PATH_QUEUE ? -1 : (int)queue);
	if (queue == NO_PATH_QUEUE)
		json_add_bool(object, "no_path", true);
}

static void add_all_inflight(struct json list, const struct window *window)
{
	const struct snapshot *snapshot = &window->snapshot;

	for (size_t first = 0, next = 0; first < snapshot->inflight_count; first = next) {
		struct inflight disk = snapshot_disk_inflight(snapshot, &next);
		const struct device *device = node_find(&window->node, disk.diskseq);
		struct json object = json_add_object(list, NULL), queues;
		struct row_key key = { .diskseq = disk.diskseq };

		if (device)
			row_key_set_disk(&key, device->disk);
		trace_json_add_disk(object, &key);
		device_fields_json_add(object, &(struct device_parts){ .inflight = &disk });
		add_queue_number(object, "oldest_queue", disk.queue);
		if (disk.is_moving)
			json_add_bool(object, "moving", true);
		if (!(window->features & BY_QUEUE))
			continue;
		queues = json_add_array(object, "queues");
		for (size_t i = first; i < next; i++) {
			struct json queue = json_add_object(queues, NULL);

			add_queue_number(queue, "queue", snapshot->inflight[i].queue);
			device_fields_json_add(queue, &(struct device_parts){
							      .inflight = &snapshot->inflight[i] });
		}
	}
}

static void add_mirrors(struct json list, const struct snapshot *snapshot)
{
	g_autofree struct mirror_member *members = NULL;
	size_t count;

	mirrors_list(snapshot, &members, &count);
	for (size_t i = 0; i < count; i++) {
		struct json object = json_add_object(list, NULL), last;

		trace_json_add_disk(object, members[i].key);
		json_add_string(object, "member", members[i].key->owner);
		json_add_u64(object, "reads", members[i].reads);
		json_add_u64(object, "read_bytes", members[i].read_bytes);
		json_add_u64(object, "writes", members[i].writes);
		last = json_add_object(object, "last");
		json_add_u64(last, "count", histogram_count(members[i].lag));
		histogram_json_add(last, members[i].lag);
	}
}

static void add_events(struct json list, const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->row_count; i++) {
		const struct row_key *key = &snapshot->rows[i]->key;
		struct json object;

		if (key->stage < SERIES_STATUS)
			continue;
		object = json_add_object(list, NULL);
		json_add_string(object, "kind", stage_table[key->stage].name);
		trace_json_add_disk(object, key);
		if (key->diskseq)
			json_add_string(object, "op", op_name(key->op));
		if (key->stage == SERIES_STATUS) {
			json_add_u64(object, "nvme_status", key->code);
			json_add_string(object, "status",
					nvme_status_name((uint16_t)key->code).text);
		}
		json_add_u64(object, "count", histogram_count(&snapshot->rows[i]->histogram));
	}
}

static void add_cpu_cost(struct json object, const struct cpu_cost *cost)
{
	json_add_u64(object, "busy_ns", cost->busy_ns);
	json_add_u64(object, "ios", cpu_cost_ios(cost));
	json_add_u64(object, "reaped_remotely", cost->reaped_remotely);
	for (int i = 0; i < PATH_COUNT; i++) {
		struct json path = json_add_object(object, cpu_path_names[i]), batches;

		json_add_u64(path, "sum_ns", cost->paths[i].ns);
		json_add_u64(path, "calls", cost->paths[i].calls);
		json_add_u64(path, "commands", cost->paths[i].commands);
		batches = json_add_array(path, "batches");
		for (int size = 0; size < BATCH_CLASSES; size++)
			json_add_u64(batches, NULL, cost->paths[i].batches[size]);
	}
}

void trace_json_add(struct json line, const struct window *window, bool with_topology)
{
	const struct snapshot *snapshot = &window->snapshot;
	struct json rows;

	trace_json_add_span(line, snapshot);
	if (with_topology)
		topology_json_add(json_add_object(line, "topology"), window);
	if (window->node.knows_health)
		health_json_add(json_add_object(line, "health"), &window->node);
	rows = json_add_array(line, "rows");
	for (size_t i = 0; i < snapshot->row_count; i++)
		if (stage_is_timed(snapshot->rows[i]->key.stage))
			add_row(json_add_object(rows, NULL), snapshot->rows[i], window);
	if (snapshot->knows_inflight)
		add_all_inflight(json_add_array(line, "in_flight"), window);
	if (window->measured & BIT(FEATURE_MIRROR))
		add_mirrors(json_add_array(line, "mirrors"), snapshot);
	if (window->measured & BIT(FEATURE_ERRORS))
		add_events(json_add_array(line, "events"), snapshot);
	if (window->measured & BIT(FEATURE_CPU))
		add_cpu_cost(json_add_object(line, "cpu"), &snapshot->cpu);
	if (snapshot->tcp.is_known)
		tcp_json_add(json_add_object(line, "tcp"), &snapshot->tcp);
	if (window->operations.over_ns)
		operation_log_json_add(json_add_object(line, "why"), &window->operations, true);
}

void trace_json_print(FILE *stream, const struct window *window, bool with_topology)
{
	struct json line = json_begin();

	trace_json_add(line, window, with_topology);
	json_finish(line, stream);
}
