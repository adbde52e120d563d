// SPDX-License-Identifier: MIT
#include "record/read_interval.h"

#include <inttypes.h>
#include <json-c/json.h>
#include <math.h>
#include <string.h>

#include "model/names.h"
#include "model/source.h"
#include "record/device_fields_json.h"
#include "record/histogram_json.h"
#include "record/tcp_json.h"
#include "util/clock.h"
#include "util/parse.h"

#define MAX_INTERVAL_S 1e9
#define NO_SUCH_OP OP_COUNT
#define STAGES_WITH_OWN_HOOKS (ALL_STAGES & ~BIT(STAGE_DEVICE) & ~BIT(STAGE_QUEUE))

struct reading {
	struct window *window;
	struct snapshot *interval;
	struct unknowns *unknowns;
};

static uint64_t optional(const struct field *object, const char *key)
{
	return field_number(field_get(object, key), UINT64_MAX);
}

static uint64_t needed(const struct field *object, const char *key)
{
	return field_number(field_need(object, key), UINT64_MAX);
}

/* Returns SERIES_COUNT if no stage has that name. */
static enum stage find_stage(const char *name)
{
	enum stage stage = 0;

	while (stage < SERIES_COUNT &&
	       !(stage_table[stage].name && strcmp(name, stage_table[stage].name) == 0))
		stage++;
	return stage;
}

static int find_op(const char *name)
{
	int op = ANY_OP;

	while (op < NO_SUCH_OP && strcmp(name, op_name(op)) != 0)
		op++;
	return op;
}

static struct row_key read_disk(const struct field *object)
{
	struct row_key key = { .queue = ANY_QUEUE, .diskseq = optional(object, "diskseq") };

	FIELD_TEXT(field_need(object, "device"), key.device);
	FIELD_TEXT(field_get(object, "path"), key.path);
	return key;
}

static uint8_t read_size_class(struct field size)
{
	uint64_t bytes = field_number(size, UINT64_MAX);

	if (!size.node)
		return 0;
	for (uint8_t i = SIZE_CLASS_EMPTY; i + SIZE_CLASS_SHIFT < 64; i++)
		if (size_class_bytes(i) == bytes)
			return i;
	field_fail(&size, "is neither 0 nor a power of two from 512");
	return 0;
}

/* Returns the groups that the row is split by. */
static uint32_t read_splits(const struct field *object, struct row_key *key)
{
	uint32_t by = (field_has(object, "queue") ? BY_QUEUE : 0) |
		      (field_has(object, "size_bytes") ? BY_SIZE : 0);

	if (by & BY_QUEUE)
		key->queue = (int)field_number(field_need(object, "queue"), UINT16_MAX);
	FIELD_TEXT(field_get(object, "subsystem"), key->subsystem);
	key->code = (uint32_t)field_number(field_get(object, "namespace"), UINT32_MAX);
	FIELD_TEXT(field_get(object, "volume"), key->volume);
	FOR_EACH_NAMED_GROUP(group, BY_ANY_NAME) {
		char label[sizeof(key->owner)] = "";

		if (!field_has(object, group_word(group)))
			continue;
		by |= group;
		FIELD_TEXT(field_get(object, group_word(group)), label);
		row_key_set_label(key, group, label);
	}
	key->size_class = read_size_class(field_get(object, "size_bytes"));
	key->is_background = strcmp(field_word(field_get(object, "class")), "background") == 0;
	return by;
}

static void add_row(const struct reading *reading, const struct field *object,
		    const struct row_key *key, const struct histogram *histogram)
{
	if (!object->status->result && !histogram_is_empty(histogram))
		snapshot_add(reading->interval, key, BY_EVERYTHING, histogram);
}

static void read_row(const struct reading *reading, const struct field *object)
{
	enum stage stage = find_stage(field_word(field_need(object, "stage")));
	int op = find_op(field_word(field_need(object, "op")));
	struct histogram histogram = { 0 };
	char cgroup_name[CGROUP_NAME_SIZE] = "";
	struct row_key key;

	if (!stage_is_timed(stage) || op == NO_SUCH_OP) {
		reading->unknowns->rows++;
		return;
	}
	key = read_disk(object);
	key.stage = stage;
	key.op = op;
	reading->window->features |= read_splits(object, &key);
	FIELD_TEXT(field_get(object, "cgroup_name"), cgroup_name);
	cgroup_names_set(&reading->window->cgroup_names, key.owner, cgroup_name);
	reading->window->measured |= BIT(stage) & STAGES_WITH_OWN_HOOKS;
	histogram.bytes = needed(object, "bytes");
	histogram.errors = optional(object, "errors");
	histogram.requeues = optional(object, "requeues");
	histogram.failovers = optional(object, "failovers");
	histogram.remote = optional(object, "remote_completions");
	histogram_json_read(object, &histogram);
	add_row(reading, object, &key, &histogram);
}

static void read_mirror(const struct reading *reading, const struct field *object)
{
	struct histogram reads = { .bytes = needed(object, "read_bytes") }, writes = { 0 };
	struct field last = field_need(object, "last");
	struct row_key key = read_disk(object);
	struct histogram lag = { 0 };

	FIELD_TEXT(field_need(object, "member"), key.owner);
	reads.buckets[0] = needed(object, "reads");
	writes.buckets[0] = needed(object, "writes");
	histogram_json_read(&last, &lag);
	key.stage = SERIES_MEMBER_READ;
	add_row(reading, object, &key, &reads);
	key.stage = SERIES_MEMBER_WRITE;
	add_row(reading, object, &key, &writes);
	key.stage = SERIES_MEMBER_LAST;
	add_row(reading, object, &key, &lag);
}

static void read_event(const struct reading *reading, const struct field *object)
{
	const struct histogram count = { .buckets = { needed(object, "count") } };
	struct field op = field_get(object, "op");
	struct row_key key = read_disk(object);

	key.stage = find_stage(field_word(field_need(object, "kind")));
	key.op = op.node ? find_op(field_word(op)) : OP_OTHER;
	key.code = (uint32_t)field_number(field_get(object, "nvme_status"), UINT16_MAX);
	if (key.stage < SERIES_STATUS || key.stage == SERIES_COUNT || key.op == NO_SUCH_OP)
		reading->unknowns->rows++;
	else
		add_row(reading, object, &key, &count);
}

static void add_inflight(const struct reading *reading, const struct field *object,
			 const struct field *disk, const char *queue_key)
{
	struct inflight inflight = {
		.diskseq = needed(disk, "diskseq"),
		.is_moving = field_bool(field_get(disk, "moving")),
		.queue =
			field_bool(field_get(object, "no_path"))
				? NO_PATH_QUEUE
				: (uint32_t)field_number(field_need(object, queue_key), UINT16_MAX),
	};

	device_fields_json_read(object, PART_INFLIGHT, &inflight);
	snapshot_add_inflight(reading->interval, inflight);
}

/* Without --by queue, all of a disk's requests are put on the queue of its oldest request. */
static void read_inflight(const struct reading *reading, const struct field *object)
{
	struct field queues = field_get(object, "queues");

	if (queues.node)
		reading->window->features |= BY_QUEUE;
	else
		add_inflight(reading, object, object, "oldest_queue");
	for (size_t i = 0; i < field_length(&queues); i++) {
		struct field queue = field_at(&queues, i);

		add_inflight(reading, &queue, object, "queue");
	}
}

static void read_each(const struct reading *reading, struct field list,
		      void (*read_item)(const struct reading *reading, const struct field *object))
{
	for (size_t i = 0; i < field_length(&list); i++) {
		struct field object = field_at(&list, i);

		read_item(reading, &object);
		if (reading->interval->row_count > SOURCE_MAX_ROWS)
			field_fail(&list, "is over the limit of %d rows", SOURCE_MAX_ROWS);
	}
}

static void read_cpu_cost(struct field object, struct cpu_cost *cost)
{
	if (!object.node)
		return;
	cost->busy_ns = needed(&object, "busy_ns");
	cost->reaped_remotely = needed(&object, "reaped_remotely");
	for (int i = 0; i < PATH_COUNT; i++) {
		struct field path = field_need(&object, cpu_path_names[i]);
		struct field batches = field_need(&path, "batches");

		cost->paths[i].ns = needed(&path, "sum_ns");
		cost->paths[i].calls = needed(&path, "calls");
		cost->paths[i].commands = needed(&path, "commands");
		for (size_t size = 0; size < BATCH_CLASSES; size++)
			cost->paths[i].batches[size] =
				field_number(field_at(&batches, size), MAX_COUNT);
	}
}

static void read_losses(const struct reading *reading, struct field object)
{
	uint64_t *lost = reading->interval->lost;

	for (enum lost reason = 0; reason < LOST_COUNT; reason++)
		lost[reason] = optional(&object, lost_terms[reason].name);
	if (object.status->result)
		return;
	for (const struct lh_entry *entry = lh_table_head(json_object_get_object(object.node));
	     entry; entry = lh_entry_next(entry))
		reading->unknowns->lost += optional(&object, lh_entry_k(entry));
	for (enum lost reason = 0; reason < LOST_COUNT; reason++)
		reading->unknowns->lost -= lost[reason];
}

void interval_json_read_span(const struct field *line, struct snapshot *interval)
{
	struct field time = field_need(line, "time"), length = field_need(line, "interval_s");
	double seconds = field_real(length);

	if (parse_time(field_word(time), &interval->unix_ns))
		field_fail(&time, "is '%.40s', and not a time such as 2025-01-31T23:59:59.000Z",
			   field_word(time));
	if (seconds >= 1e-9 && seconds <= MAX_INTERVAL_S)
		interval->span_ns = (uint64_t)llround(seconds * NS_PER_S);
	else
		field_fail(&length, "is %g, which is not a valid length for an interval", seconds);
}

void interval_json_read(const struct field *line, struct window *window, struct unknowns *unknowns)
{
	struct snapshot *interval = &window->snapshot;
	const struct reading reading = { window, interval, unknowns };

	interval_json_read_span(line, interval);
	read_losses(&reading, field_need(line, "lost"));
	read_each(&reading, field_need(line, "rows"), read_row);
	read_each(&reading, field_get(line, "mirrors"), read_mirror);
	read_each(&reading, field_get(line, "events"), read_event);
	interval->knows_inflight = field_get(line, "in_flight").node;
	read_each(&reading, field_get(line, "in_flight"), read_inflight);
	read_cpu_cost(field_get(line, "cpu"), &interval->cpu);
	tcp_json_read(field_get(line, "tcp"), &interval->tcp);
	window->measured |= (field_has(line, "mirrors") ? BIT(FEATURE_MIRROR) : 0) |
			    (field_has(line, "events") ? BIT(FEATURE_ERRORS) : 0) |
			    (field_has(line, "cpu") ? BIT(FEATURE_CPU) : 0) |
			    (interval->tcp.is_known ? BIT(FEATURE_TCP) : 0);
}
