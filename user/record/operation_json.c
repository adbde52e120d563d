// SPDX-License-Identifier: MIT
#include "record/operation_json.h"

#include <inttypes.h>

#include "util/clock.h"
#include "util/json_schema.h"
#include "util/parse.h"
#include "util/units.h"

#define MAX_NS (10ULL * 366 * 24 * 3600 * NS_PER_S)
/* Of a sum, which must not overflow when those of many lines are added up. */
#define MAX_SUM_NS (1ULL << 62)
#define MAX_CHILDREN 4096

/* clang-format off */
#define JSON_OWNER struct command_key
static const struct json_schema command_schema = JSON_SCHEMA_OF(
	JSON_LABEL("subsystem", subsystem, JSON_REQUIRED),
	JSON_LABEL("initiator", initiator, JSON_REQUIRED),
	JSON_U32("controller_id", controller_id, JSON_REQUIRED, .most = UINT16_MAX),
	JSON_U32("qid", queue, JSON_REQUIRED, .most = UINT16_MAX),
	JSON_U32("initiator_port", initiator_port, JSON_REQUIRED, .most = UINT16_MAX),
	JSON_U32("id", id, JSON_REQUIRED, .most = UINT16_MAX),
	JSON_U32("opcode", opcode, JSON_REQUIRED, .most = UINT8_MAX),
	JSON_U32("nsid", namespace_id, JSON_REQUIRED),
	JSON_U64("block", block, JSON_REQUIRED),
	JSON_U64("stream_from", stream_from, JSON_REQUIRED),
	JSON_U64("stream_to", stream_to, JSON_REQUIRED),
	JSON_U64("ns", ns, JSON_ALWAYS, .most = INT64_MAX));
#undef JSON_OWNER
/* clang-format on */

static void write_command(struct json object, const char *key, const void *place)
{
	const struct command_key *command = *(const struct command_key *const *)place;

	if (command)
		json_schema_write(&command_schema, command, json_add_object(object, key));
}

static void read_command(const struct field *object, void *place)
{
	struct command_key **command = place;

	if (!object->node)
		return;
	*command = g_new0(struct command_key, 1);
	json_schema_read(&command_schema, *command, object);
}

static void write_victim(struct json object, const char *key, const void *place)
{
	const struct victim *victim = place;

	if (victim->initiator[0]) {
		json_add_string(object, "initiator", victim->initiator);
		return;
	}
	json_add_u64(object, "pid", victim->pid);
	json_add_string(object, key, victim->process);
	json_add_string(object, "cgroup", victim->cgroup);
	json_add_unless_empty(object, "cgroup_name", victim->cgroup_name);
}

/* clang-format off */
#define WAIT_ROWS \
	JSON_CHOICE("cause", wait.cause, cause_name, CAUSE_COUNT, JSON_REQUIRED), \
	JSON_LABEL("culprit", wait.culprit, JSON_ALWAYS), \
	JSON_LABEL("culprit_name", wait.culprit_name, JSON_IF_SET), \
	JSON_LABEL("name", wait.name, JSON_IF_SET), \
	JSON_LABEL("at", wait.device, JSON_IF_SET), \
	JSON_LABEL("neighbour", wait.neighbour, JSON_IF_SET), \
	JSON_LABEL("host", wait.host, JSON_IF_SET), \
	JSON_BOOL("self_inflicted", wait.is_self_inflicted, JSON_IF_SET)

#define VICTIM_ROWS \
	JSON_CUSTOM("process", victim, write_victim, NULL), \
	JSON_U32("pid", victim.pid, JSON_NEVER), \
	JSON_LABEL("process", victim.process, JSON_NEVER), \
	JSON_LABEL("cgroup", victim.cgroup, JSON_NEVER), \
	JSON_LABEL("cgroup_name", victim.cgroup_name, JSON_NEVER), \
	JSON_LABEL("initiator", victim.initiator, JSON_NEVER), \
	JSON_LABEL("mount", victim.mount, JSON_IF_SET), \
	JSON_LABEL("device", victim.device, JSON_ALWAYS)

#define JSON_OWNER struct span
static const struct json_schema span_schema = JSON_SCHEMA_OF(
	JSON_CHOICE("layer", layer, layer_name, LAYER_COUNT, JSON_REQUIRED),
	WAIT_ROWS,
	JSON_LABEL("detail", detail, JSON_IF_SET),
	JSON_U64("start_ns", start_ns, JSON_REQUIRED, .most = MAX_NS),
	JSON_U64("ns", duration_ns, JSON_REQUIRED, .most = MAX_NS),
	JSON_BOOL("unfinished", is_unfinished, JSON_IF_SET),
	JSON_BOOL("failed", has_failed, JSON_IF_SET),
	JSON_BOOL("matched_by_time", is_matched_by_time, JSON_IF_SET),
	JSON_CUSTOM("command", command, write_command, read_command),
	JSON_LIST("spans", children, child_count, span_schema, JSON_IF_SET, .most = MAX_CHILDREN));
#undef JSON_OWNER

#define JSON_OWNER struct time_part
static const struct json_schema part_schema = JSON_SCHEMA_OF(
	WAIT_ROWS,
	JSON_LABEL("detail", detail, JSON_IF_SET),
	JSON_U64("ns", ns, JSON_REQUIRED));
#undef JSON_OWNER
/* clang-format on */

static void write_time(struct json object, const char *key, const void *unix_ns)
{
	json_add_string(object, key, format_time_us(*(const uint64_t *)unix_ns).text);
}

static void read_time(const struct field *field, void *unix_ns)
{
	if (parse_time(field_word(*field), unix_ns))
		field_fail(field, "is '%.40s', and not a time such as 2025-01-31T23:59:59.000Z",
			   field_word(*field));
}

static void write_parts(struct json object, const char *key, const void *whole)
{
	const struct operation *operation = whole;
	const struct wait *largest = &operation_main_part(operation)->wait;
	struct json parts;

	json_add_string(object, "cause", cause_name(largest->cause));
	json_add_string(object, "culprit", largest->culprit);
	json_add_unless_empty(object, "culprit_name", largest->culprit_name);
	json_add_unless_empty(object, "host", largest->host);
	parts = json_add_array(object, key);
	for (size_t i = 0; i < operation->part_count; i++)
		json_schema_write(&part_schema, &operation->parts[i], json_add_object(parts, NULL));
}

/* clang-format off */
#define JSON_OWNER struct operation
static const struct json_schema operation_schema = JSON_SCHEMA_OF(
	JSON_CUSTOM("time", unix_ns, write_time, read_time, .presence = JSON_REQUIRED),
	JSON_U64("total_ns", root.duration_ns, JSON_REQUIRED, .most = MAX_NS),
	JSON_BOOL("finished", is_finished, JSON_REQUIRED),
	JSON_BOOL("began_earlier", began_earlier, JSON_ALWAYS),
	JSON_CHOICE("op", kind, operation_kind_name, KIND_OTHER, JSON_ALWAYS),
	JSON_CHOICE("interface", interface, interface_name, INTERFACE_COUNT, JSON_ALWAYS),
	JSON_LABEL("call", call, JSON_IF_SET),
	VICTIM_ROWS,
	JSON_U32("tid", tid, JSON_ALWAYS),
	JSON_LABEL("file", file, JSON_ALWAYS),
	JSON_U64("bytes", bytes, JSON_ALWAYS),
	JSON_U32("errno", error, JSON_IF_SET, .most = 4095),
	JSON_U64("running_ns", running_ns, JSON_ALWAYS, .most = MAX_NS),
	JSON_U64("brief_cpu_waits_ns", brief_cpu_waits_ns, JSON_ALWAYS, .most = MAX_NS),
	JSON_LABEL("rest", root.wait.name, JSON_IF_SET),
	JSON_CUSTOM("command", root.command, write_command, read_command),
	JSON_WHOLE("parts", write_parts, NULL),
	JSON_LIST("spans", root.children, root.child_count, span_schema, JSON_REQUIRED, .most = MAX_CHILDREN));
#undef JSON_OWNER

#define JSON_OWNER struct lost_time
static const struct json_schema lost_time_schema = JSON_SCHEMA_OF(
	WAIT_ROWS,
	VICTIM_ROWS,
	JSON_U64("ns", ns, JSON_REQUIRED, .most = MAX_SUM_NS),
	JSON_U64("major_ns", major_ns, JSON_REQUIRED, .most = MAX_SUM_NS),
	JSON_U64("operations", count, JSON_REQUIRED, .most = MAX_SUM_NS),
	JSON_U64("longest_ns", longest_ns, JSON_REQUIRED, .most = MAX_NS));
#undef JSON_OWNER

#define JSON_OWNER struct operation_totals
static const struct json_schema totals_schema = JSON_SCHEMA_OF(
	JSON_U64("operations", count, JSON_REQUIRED, .most = MAX_SUM_NS),
	JSON_U64("ns", ns, JSON_REQUIRED, .most = MAX_SUM_NS),
	JSON_U64("unexamined", unexamined, JSON_ALWAYS, .most = MAX_SUM_NS),
	JSON_U64("unexamined_ns", unexamined_ns, JSON_ALWAYS, .most = MAX_SUM_NS),
	JSON_LIST("waits", lost_times, lost_time_count, lost_time_schema, JSON_ALWAYS,
		  .most = 2 * MAX_LOST_TIMES + CAUSE_COUNT));
#undef JSON_OWNER

#define JSON_OWNER struct operation_log
static const struct json_schema log_schema = JSON_SCHEMA_OF(
	JSON_U64("over_ns", over_ns, JSON_REQUIRED, .most = MAX_NS),
	JSON_U64("untimed", untimed, JSON_ALWAYS, .most = MAX_SUM_NS),
	JSON_U64("skipped_probes", skipped_probes, JSON_ALWAYS, .most = MAX_SUM_NS),
	JSON_U64("unconfirmed", unconfirmed, JSON_ALWAYS, .most = MAX_SUM_NS),
	JSON_TEXTS("frozen", frozen, JSON_ALWAYS),
	JSON_TEXTS("suspended", suspended, JSON_ALWAYS));
#undef JSON_OWNER
/* clang-format on */

void operation_json_add(struct json object, const struct operation *operation)
{
	json_schema_write(&operation_schema, operation, object);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the document
static bool children_lie_inside(const struct span *span)
{
	for (size_t i = 0; i < span->child_count; i++) {
		const struct span *child = &span->children[i];

		if (child->start_ns < span->start_ns || span_end_ns(child) > span_end_ns(span) ||
		    (i && child->start_ns < child[-1].start_ns) || !children_lie_inside(child))
			return false;
	}
	return true;
}

void operation_json_read(const struct field *object, struct operation *operation)
{
	*operation = (struct operation){ .root.wait.cause = CAUSE_UNEXPLAINED };
	json_schema_read(&operation_schema, operation, object);
	operation->root.is_unfinished = !operation->is_finished;
	if (!operation->root.duration_ns || operation->root.duration_ns > operation->unix_ns)
		field_fail(object, "has a total_ns that is 0, or longer than its time allows");
	if (!children_lie_inside(&operation->root))
		field_fail(object, "has spans that are out of order, or outside their parent");
	if (!object->status->result)
		operation_find_parts(operation);
}

static void add_totals(struct json object, const struct operation_totals *totals, bool with_worst)
{
	struct json worst;

	json_schema_write(&totals_schema, totals, object);
	if (!with_worst)
		return;
	worst = json_add_array(object, "worst");
	for (size_t i = 0; i < totals->worst_count; i++)
		operation_json_add(json_add_object(worst, NULL), &totals->worst[i]);
}

static void add_causes(struct json list, const struct operation_log *log)
{
	struct operation_totals totals = operation_log_totals(log);
	size_t count;
	g_autofree struct ranked_cause *causes = operation_totals_rank(&totals, &count);

	for (const struct ranked_cause *cause = causes; cause < causes + count; cause++) {
		const struct json object = json_add_object(list, NULL);

		json_add_string(object, "cause", cause_name(cause->largest->wait.cause));
		json_add_string(object, "culprit", cause->largest->wait.culprit);
		json_add_unless_empty(object, "culprit_name", cause->largest->wait.culprit_name);
		json_add_unless_empty(object, "host", cause->largest->wait.host);
		json_add_unless_empty(object, "neighbour", cause->largest->wait.neighbour);
		json_add_bool(object, "self_inflicted", cause->largest->wait.is_self_inflicted);
		json_add_u64(object, "ns", cause->ns);
		json_add_u64(object, "operations", cause->count);
		json_add_u64(object, "longest_ns", cause->longest_ns);
		json_add_u64(object, "victims", cause->victim_count);
		write_victim(object, "process", &cause->largest->victim);
	}
	operation_totals_free(&totals);
}

void operation_log_json_add(struct json object, const struct operation_log *log, bool with_worst)
{
	json_schema_write(&log_schema, log, object);
	add_causes(json_add_array(object, "causes"), log);
	add_totals(json_add_object(object, "finished"), &log->finished, with_worst);
	add_totals(json_add_object(object, "waiting"), &log->waiting, with_worst);
}

static void read_totals(struct field object, struct operation_totals *totals)
{
	const struct field worst = field_get(&object, "worst");

	json_schema_read(&totals_schema, totals, &object);
	for (size_t i = 0; i < field_length(&worst); i++) {
		const struct field item = field_at(&worst, i);
		struct operation operation;

		operation_json_read(&item, &operation);
		if (!item.status->result)
			operation_totals_keep_if_worst(totals, &operation);
		operation_free(&operation);
	}
}

void operation_log_json_read(const struct field *object, struct operation_log *log)
{
	json_schema_read(&log_schema, log, object);
	if (!log->over_ns)
		field_fail(object, "has an over_ns of 0");
	read_totals(field_need(object, "finished"), &log->finished);
	read_totals(field_need(object, "waiting"), &log->waiting);
}
