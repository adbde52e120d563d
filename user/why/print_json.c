// SPDX-License-Identifier: MIT
#include "why/print.h"

#include "record/operation_json.h"
#include "util/clock.h"
#include "util/json_output.h"
#include "util/units.h"
#include "why/streams.h"

static void print_operation(FILE *stream, const struct operation *operation)
{
	const struct json line = json_begin();

	json_add_string(line, "type", "operation");
	operation_json_add(line, operation);
	json_finish(line, stream);
}

static struct json begin_span(const char *type, uint64_t unix_ns, uint64_t span_ns)
{
	const struct json line = json_begin();

	json_add_string(line, "type", type);
	json_add_string(line, "time", format_time(unix_ns).text);
	json_add_seconds(line, "interval_s", span_ns);
	return line;
}

static void print_missed(FILE *stream, const struct missed_operations *missed)
{
	const struct operation_log *log = missed->log;
	const uint64_t unexamined = log->finished.unexamined + log->waiting.unexamined;
	const struct json line = begin_span("missed", missed->unix_ns, missed->span_ns);
	const struct json lost = json_add_object(line, "lost");

	json_add_u64(lost, "untimed", log->untimed);
	json_add_u64(lost, "recursion", log->skipped_probes);
	json_add_u64(line, "suppressed", missed->unlisted + unexamined);
	json_add_u64(line, "unexamined", unexamined);
	json_finish(line, stream);
}

static void add_join_counts(struct json line, const struct join_counts *counts)
{
	struct json object;

	if (!counts->matched && !counts->fast_in_target && !counts->unmatched)
		return;
	object = json_add_object(line, "commands");
	json_add_u64(object, "matched", counts->matched);
	json_add_u64(object, "fast_in_target", counts->fast_in_target);
	json_add_u64(object, "unmatched", counts->unmatched);
	json_add_u64(object, "only_in_target", counts->only_in_target);
	if (!counts->clock_error_ns)
		return;
	json_add_decimal(object, "clock_offset_s", (double)counts->clock_offset_ns / NS_PER_S);
	json_add_seconds(object, "clock_error_s", counts->clock_error_ns);
}

static void print_summary(FILE *stream, const struct why_summary *summary)
{
	const struct json line = begin_span("summary", summary->unix_ns, summary->span_ns);

	json_add_string(line, "hostname", summary->hostname);
	json_add_strings(line, "gaps", &summary->coverage_warnings);
	operation_log_json_add(line, &summary->log, false);
	streams_json_add(line, summary->streams);
	add_join_counts(line, &summary->commands);
	json_finish(line, stream);
}

const struct why_view why_json_view = { print_operation, print_missed, print_summary };
