// SPDX-License-Identifier: MIT
#include "record/slow_log.h"

#include <string.h>

#include "trace/print_slow.h"
#include "util/parse.h"

void slow_log_add(struct slow_log *log, const struct slow_request *request)
{
	if (!log->requests)
		log->requests = g_array_new(false, false, sizeof(struct slow_request));
	g_array_append_vals(log->requests, request, 1);
}

static int highest_first(const void *left, const void *right)
{
	const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a < b) - (a > b);
}

static void keep_slowest(struct slow_log *log)
{
	const guint count = slow_log_count(log);
	g_autofree uint64_t *times = g_new(uint64_t, count);
	guint kept = 0, ties = 0;

	for (guint i = 0; i < count; i++)
		times[i] = slow_log_at(log, i)->total_ns;
	qsort(times, count, sizeof(*times), highest_first);
	for (guint i = 0; i < SLOW_LOG_REQUESTS; i++)
		ties += times[i] == times[SLOW_LOG_REQUESTS - 1];
	for (guint i = 0; i < count; i++) {
		const struct slow_request request = *slow_log_at(log, i);
		const bool is_tie = request.total_ns == times[SLOW_LOG_REQUESTS - 1];

		if (request.total_ns < times[SLOW_LOG_REQUESTS - 1] || (is_tie && !ties))
			continue;
		ties -= is_tie;
		g_array_index(log->requests, struct slow_request, kept++) = request;
	}
	log->suppressed += count - kept;
	g_array_set_size(log->requests, kept);
}

void slow_log_merge(struct slow_log *log, const struct slow_log *later)
{
	log->over_ns = MAX(log->over_ns, later->over_ns);
	log->suppressed += later->suppressed;
	for (guint i = 0; i < slow_log_count(later); i++)
		slow_log_add(log, slow_log_at(later, i));
	if (slow_log_count(log) > SLOW_LOG_REQUESTS)
		keep_slowest(log);
}

void slow_log_free(struct slow_log *log)
{
	g_clear_pointer(&log->requests, g_array_unref);
	*log = (struct slow_log){ 0 };
}

void slow_log_json_add(struct json line, const struct slow_log *log)
{
	struct json object, list;

	if (!log->over_ns)
		return;
	object = json_add_object(line, "slow");
	json_add_u64(object, "over_ns", log->over_ns);
	json_add_u64(object, "suppressed", log->suppressed);
	list = json_add_array(object, "requests");
	for (guint i = 0; i < slow_log_count(log); i++)
		slow_request_json_add(json_add_object(list, NULL), slow_log_at(log, i));
}

static uint64_t read_ns(struct field field)
{
	return field.node ? field_number(field, UINT64_MAX) : UNKNOWN_NS;
}

static void read_key(const struct field *object, struct row_key *key)
{
	const char *op = field_word(field_need(object, "op"));

	key->stage = STAGE_DEVICE;
	FIELD_TEXT(field_need(object, "device"), key->device);
	FIELD_TEXT(field_get(object, "path"), key->path);
	key->diskseq = field_number(field_get(object, "diskseq"), UINT64_MAX);
	key->queue = (int)field_number(field_need(object, "queue"), UINT16_MAX);
	key->code = (uint32_t)field_number(field_get(object, "nvme_status"), UINT16_MAX);
	text_copy_printable(key->owner, sizeof(key->owner),
			    field_word(field_get(object, "cgroup")));
	while (key->op < OP_OTHER && strcmp(op, op_name(key->op)) != 0)
		key->op++;
}

static void read_request(const struct field *object, struct slow_log *log)
{
	const struct field time = field_need(object, "time"), sector = field_get(object, "sector");
	struct slow_request request = {
		.has_sector = sector.node,
		.sector = field_number(sector, UINT64_MAX),
		.bytes = (uint32_t)field_number(field_need(object, "bytes"), UINT32_MAX),
		.total_ns = read_ns(field_need(object, "total_ns")),
		.queue_ns = read_ns(field_get(object, "queue_ns")),
		.device_ns = read_ns(field_need(object, "device_ns")),
		.complete_ns = read_ns(field_get(object, "complete_ns")),
	};

	if (parse_time(field_word(time), &request.unix_ns))
		field_fail(&time, "is not a time");
	FIELD_TEXT(field_need(object, "status"), request.status.text);
	FIELD_TEXT(field_get(object, "cgroup_name"), request.cgroup_name);
	read_key(object, &request.key);
	slow_log_add(log, &request);
}

void slow_log_json_read(const struct field *line, struct slow_log *log)
{
	const struct field object = field_get(line, "slow"), list = field_get(&object, "requests");

	log->over_ns = field_number(field_get(&object, "over_ns"), UINT64_MAX);
	log->suppressed = field_number(field_get(&object, "suppressed"), UINT64_MAX);
	for (size_t i = 0; i < field_length(&list); i++) {
		const struct field request = field_at(&list, i);

		read_request(&request, log);
	}
}
