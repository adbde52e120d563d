// SPDX-License-Identifier: MIT
#include "trace/print_slow.h"

#include <inttypes.h>

#include "model/print_json.h"
#include "trace/labels.h"

#define COLUMNS "%-12s %-9s %5s %-7s %11s %5s %6s %6s %6s %8s %-6s %s\n"

static void print_text_heading(FILE *stream)
{
	fprintf(stream, COLUMNS, "TIME(UTC)", "DEVICE", "HWQ", "OP", "SECTOR", "SIZE", "TOTAL",
		"QUEUE", "DEVICE", "COMPLETE", "STATUS", "CGROUP");
}

static struct figure format_stage(uint64_t ns)
{
	return ns == UNKNOWN_NS ? (struct figure){ "-" } : format_ns((double)ns);
}

static void print_text_request(FILE *stream, const struct slow_request *request)
{
	static const struct snapshot no_others;
	const struct row_key *key = &request->key;
	char time[sizeof("23:59:59.999")], sector[24] = "-";

	text_copy(time, sizeof(time), format_time(request->unix_ns).text + sizeof("YYYY-MM-DD"));
	if (request->has_sector)
		snprintf(sector, sizeof(sector), "%" PRIu64, request->sector);
	fprintf(stream, COLUMNS, time, device_label(&no_others, key).text,
		format_count((uint64_t)key->queue).text, op_name(key->op), sector,
		format_bytes(request->bytes).text, format_stage(request->total_ns).text,
		format_stage(request->queue_ns).text, format_stage(request->device_ns).text,
		format_stage(request->complete_ns).text, request->status.text,
		name_or_path(request->cgroup_name, key->owner));
}

static void print_suppressed(FILE *stream, uint64_t suppressed, const struct snapshot *snapshot,
			     const char *advice)
{
	if (suppressed)
		fprintf(stream, "suppressed: %" PRIu64 " more slow requests in %s%s\n", suppressed,
			format_ns((double)snapshot->span_ns).text, advice);
	print_losses(stream, snapshot->lost);
}

static void print_text_missed(FILE *stream, uint64_t suppressed, const struct snapshot *snapshot)
{
	print_suppressed(stream, suppressed, snapshot, "; raise --rate to list them");
}

/* A span of the history can have several days. */
static void print_past_heading(FILE *stream)
{
	fprintf(stream, "%-11s", "DATE");
	print_text_heading(stream);
}

static void print_past_request(FILE *stream, const struct slow_request *request)
{
	fprintf(stream, "%.10s ", format_time(request->unix_ns).text);
	print_text_request(stream, request);
}

static void print_past_missed(FILE *stream, uint64_t suppressed, const struct snapshot *snapshot)
{
	print_suppressed(stream, suppressed, snapshot, ", of any device");
}

static void print_no_heading(FILE *stream)
{
	(void)stream;
}

static void add_if_known(struct json object, const char *key, bool is_known, uint64_t value)
{
	if (is_known)
		json_add_u64(object, key, value);
	else
		json_add_null(object, key);
}

void slow_request_json_add(struct json line, const struct slow_request *request)
{
	json_add_string(line, "time", format_time(request->unix_ns).text);
	trace_json_add_disk(line, &request->key);
	json_add_u64(line, "queue", (uint64_t)request->key.queue);
	json_add_string(line, "op", op_name(request->key.op));
	add_if_known(line, "sector", request->has_sector, request->sector);
	json_add_u64(line, "bytes", request->bytes);
	json_add_string(line, "status", request->status.text);
	json_add_u64(line, "nvme_status", request->key.code);
	json_add_string(line, "cgroup", request->key.owner);
	json_add_unless_empty(line, "cgroup_name", request->cgroup_name);
	json_add_u64(line, "total_ns", request->total_ns);
	add_if_known(line, "queue_ns", request->queue_ns != UNKNOWN_NS, request->queue_ns);
	json_add_u64(line, "device_ns", request->device_ns);
	add_if_known(line, "complete_ns", request->complete_ns != UNKNOWN_NS, request->complete_ns);
}

static void print_json_request(FILE *stream, const struct slow_request *request)
{
	struct json line = json_begin();

	json_add_string(line, "type", "request");
	slow_request_json_add(line, request);
	json_finish(line, stream);
}

static void print_json_missed(FILE *stream, uint64_t suppressed, const struct snapshot *snapshot)
{
	struct json line = json_begin();

	json_add_string(line, "type", "missed");
	trace_json_add_span(line, snapshot);
	json_add_u64(line, "suppressed", suppressed);
	json_finish(line, stream);
}

const struct slow_view slow_text_view = { print_text_heading, print_text_request,
					  print_text_missed };
const struct slow_view slow_past_view = { print_past_heading, print_past_request,
					  print_past_missed };
const struct slow_view slow_json_view = { print_no_heading, print_json_request, print_json_missed };
