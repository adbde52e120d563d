// SPDX-License-Identifier: MIT
#include "why/saved.h"

#include <errno.h>
#include <string.h>

#include "record/operation_json.h"
#include "record/read_interval.h"
#include "record/recording.h"
#include "why/streams.h"

#define MAX_LINE_MIB 64

/* One file, while it is being read. */
struct reading {
	struct saved_operations *saved;
	const struct saved_choice *choice;
	struct joined_host host;
	struct operation_log whole;  /* from its summaries */
	struct operation_log listed; /* from its chosen operations */
	uint64_t span_ns, first_unix_ns, last_unix_ns;
	size_t line_count;
	bool ends_with_summary;
};

static bool is_narrowed(const struct saved_choice *choice)
{
	return choice->over_ns || choice->pid_count || choice->cgroup;
}

static bool is_in_cgroup(const char *path, const char *cgroup)
{
	size_t length;

	path += strspn(path, "/");
	cgroup += strspn(cgroup, "/");
	length = strlen(cgroup);
	while (length && cgroup[length - 1] == '/')
		length--;
	return !length ||
	       (!strncmp(path, cgroup, length) && (!path[length] || path[length] == '/'));
}

bool saved_choice_has(const struct saved_choice *choice, const struct operation *operation)
{
	bool has_pid = !choice->pid_count;

	for (size_t i = 0; i < choice->pid_count; i++)
		has_pid |= choice->pids[i] == operation->victim.pid ||
			   choice->pids[i] == operation->tid;
	return has_pid && operation->root.duration_ns > choice->over_ns &&
	       (!choice->cgroup || is_in_cgroup(operation->victim.cgroup, choice->cgroup));
}

static void take_operation(struct reading *reading, const struct field *line,
			   const struct operation *operation)
{
	const uint64_t start_ns = operation->unix_ns - operation->root.duration_ns;
	struct operation_log *listed = &reading->listed;
	GArray *kept = reading->saved->operations;
	struct operation copy;

	reading->first_unix_ns =
		reading->last_unix_ns ? MIN(reading->first_unix_ns, start_ns) : start_ns;
	reading->last_unix_ns = MAX(reading->last_unix_ns, operation->unix_ns);
	if (!saved_choice_has(reading->choice, operation) && !operation->root.command)
		return;
	if (!saved_choice_has(reading->choice, operation))
		kept = reading->saved->unchosen_commands;
	if (kept->len == MAX_SAVED_OPERATIONS) {
		field_fail_as(
			line, "file-too-large", "it is over the limit of %d operations: %s",
			MAX_SAVED_OPERATIONS,
			operation->root.command
				? "give only part of a target's file, such as the lines of one initiator"
				: "choose fewer with --over, -p or --cgroup");
		return;
	}
	operation_copy(&copy, operation);
	copy.origin = reading->saved->hosts->len;
	g_array_append_val(kept, copy);
	if (kept != reading->saved->operations)
		return;
	operation_totals_add(operation->is_finished ? &listed->finished : &listed->waiting,
			     operation);
	if (!listed->over_ns || operation->root.duration_ns < listed->over_ns)
		listed->over_ns = operation->root.duration_ns;
}

static void read_operation(struct reading *reading, const struct field *line)
{
	struct operation operation;

	operation_json_read(line, &operation);
	if (!line->status->result)
		take_operation(reading, line, &operation);
	operation_free(&operation);
}

static void read_span(struct reading *reading, const struct field *line)
{
	struct snapshot span = { 0 };

	interval_json_read_span(line, &span);
	reading->last_unix_ns = MAX(reading->last_unix_ns, span.unix_ns);
	if (__builtin_add_overflow(reading->span_ns, span.span_ns, &reading->span_ns))
		field_fail(line, "the intervals add up to centuries");
}

static void read_host(struct reading *reading, const struct field *object)
{
	struct why_summary *summary = &reading->saved->summary;

	if (!summary->hostname[0])
		FIELD_TEXT(field_get(object, "hostname"), summary->hostname);
	if (field_has(object, "hostname"))
		text_copy_printable(reading->host.name, sizeof(reading->host.name),
				    field_word(field_get(object, "hostname")));
	field_texts(field_get(object, "gaps"), &summary->coverage_warnings);
}

/* Runs that were appended to one file each have their own end. */
static void add_log(struct operation_log *sum, const struct operation_log *log)
{
	sum->over_ns = MAX(sum->over_ns, log->over_ns);
	operation_totals_merge(&sum->finished, &log->finished);
	operation_totals_merge(&sum->waiting, &log->waiting);
	sum->untimed += log->untimed;
	sum->skipped_probes += log->skipped_probes;
	sum->unconfirmed += log->unconfirmed;
	for (size_t i = 0; i < log->frozen.count; i++)
		strings_add_unique(&sum->frozen, log->frozen.items[i]);
	for (size_t i = 0; i < log->suspended.count; i++)
		strings_add_unique(&sum->suspended, log->suspended.items[i]);
}

static void read_summary(struct reading *reading, const struct field *line)
{
	struct operation_log log = { 0 };

	read_span(reading, line);
	read_host(reading, line);
	operation_log_json_read(line, &log);
	streams_json_read(line, &reading->host.streams);
	add_log(&reading->whole, &log);
	operation_log_free(&log);
}

/* A recording keeps only the worst of each interval. Those that wait are taken at its end. */
static void read_interval(struct reading *reading, const struct field *line)
{
	const struct field object = field_get(line, "why"), topology = field_get(line, "topology");
	struct operation_log log = { 0 };

	read_span(reading, line);
	read_host(reading, &topology);
	if (object.node)
		operation_log_json_read(&object, &log);
	for (size_t i = 0; i < log.finished.worst_count; i++)
		take_operation(reading, line, &log.finished.worst[i]);
	operation_log_append(&reading->whole, &log);
	operation_log_free(&log);
}

static void read_line(struct reading *reading, const struct field *line)
{
	const char *type = field_word(field_get(line, "type"));
	const bool is_summary = !strcmp(type, "summary");

	recording_check_schema(line);
	if (!strcmp(type, "operation"))
		read_operation(reading, line);
	else if (is_summary)
		read_summary(reading, line);
	else if (field_has(line, "rows"))
		read_interval(reading, line);
	else if (!reading->line_count &&
		 !(!strcmp(type, "missed") && field_has(line, "unexamined")))
		field_fail_as(
			line, "wrong-file-type",
			"this is JSON, but not the output of 'nvmescope why --json' or a recording");
	reading->ends_with_summary = is_summary || field_has(line, "rows");
	reading->line_count++;
}

static void take_waiting_of_recording(struct reading *reading, const struct field *place)
{
	for (size_t i = 0; i < reading->whole.waiting.worst_count; i++)
		take_operation(reading, place, &reading->whole.waiting.worst[i]);
}

static int read_lines(struct reading *reading, struct json_stream *stream, struct error *error)
{
	struct field_status status = { 0 };
	struct field line = { .status = &status };

	do {
		int result = json_stream_next(stream, &line.node, error);

		if (result)
			return result;
		if (line.node)
			read_line(reading, &line);
		else
			take_waiting_of_recording(reading, &line);
		if (status.result)
			return error_set(error, status.result, status.error.id, "%s:%zu: %s",
					 json_stream_name(stream), json_stream_line(stream),
					 status.error.text);
	} while (line.node);
	return 0;
}

static void add_note(struct reading *reading, const char *name, const char *text)
{
	struct error note;

	error_set_text(&note, "%s: %s", name, text);
	strings_add(&reading->saved->notes, note.text);
}

static void add_to_summary(struct reading *reading, const char *name)
{
	struct why_summary *summary = &reading->saved->summary;
	const bool is_whole = reading->ends_with_summary;
	const uint64_t span_ns = is_whole || !reading->first_unix_ns
					 ? reading->span_ns
					 : reading->last_unix_ns - reading->first_unix_ns;
	struct operation_log *listed = &reading->listed;

	summary->unix_ns = MAX(summary->unix_ns, reading->last_unix_ns);
	summary->span_ns += span_ns;
	reading->saved->longest_span_ns = MAX(reading->saved->longest_span_ns, span_ns);
	if (is_whole && !is_narrowed(reading->choice)) {
		add_log(&summary->log, &reading->whole);
		return;
	}
	if (!is_whole)
		add_note(
			reading, name,
			"it ends without a summary, so only the operations that it lists are counted");
	if (reading->whole.finished.count + reading->whole.waiting.count ||
	    reading->whole.finished.unexamined + reading->whole.waiting.unexamined)
		strings_add_unique(
			&summary->coverage_warnings,
			"slow operations that the file sums up but does not list; its own summary shows without -p, --cgroup and --over");
	listed->untimed = reading->whole.untimed;
	listed->skipped_probes = reading->whole.skipped_probes;
	for (size_t i = 0; i < reading->whole.frozen.count; i++)
		strings_add_unique(&listed->frozen, reading->whole.frozen.items[i]);
	for (size_t i = 0; i < reading->whole.suspended.count; i++)
		strings_add_unique(&listed->suspended, reading->whole.suspended.items[i]);
	if (reading->whole.over_ns || reading->choice->over_ns)
		listed->over_ns = MAX(reading->whole.over_ns, reading->choice->over_ns);
	add_log(&summary->log, listed);
}

static int check_contents(const struct reading *reading, const struct json_stream *stream,
			  struct error *error)
{
	if (reading->whole.over_ns || reading->first_unix_ns)
		return 0;
	if (reading->ends_with_summary)
		return error_set(
			error, -ENODATA, "wrong-file-type",
			"%s is a recording without applications' operations: make it with 'trace --with why' or 'diagnose --record'",
			json_stream_name(stream));
	return error_set(
		error, -ENODATA, "wrong-file-type",
		"%s has neither an operation nor a summary: make it with 'nvmescope why --json'",
		json_stream_name(stream));
}

int saved_operations_take(struct saved_operations *saved, struct json_stream *stream,
			  const struct saved_choice *choice, struct error *error)
{
	struct reading reading = { saved, choice, .line_count = 0 };
	int result;

	if (!saved->operations) {
		saved->operations = g_array_new(false, false, sizeof(struct operation));
		saved->unchosen_commands = g_array_new(false, false, sizeof(struct operation));
		saved->hosts = g_array_new(false, false, sizeof(struct joined_host));
	}
	text_copy_printable(reading.host.name, sizeof(reading.host.name), json_stream_name(stream));
	result = read_lines(&reading, stream, error);
	if (!result)
		result = check_contents(&reading, stream, error);
	if (!result) {
		if (json_stream_is_cut(stream))
			add_note(&reading, json_stream_name(stream), "its last line is cut off");
		add_to_summary(&reading, json_stream_name(stream));
	}
	reading.host.over_ns = reading.whole.over_ns;
	g_array_append_val(saved->hosts, reading.host);
	operation_log_free(&reading.whole);
	operation_log_free(&reading.listed);
	json_stream_close(stream);
	return result;
}

int saved_operations_read(struct saved_operations *saved, const char *path,
			  const struct saved_choice *choice, struct error *error)
{
	struct json_stream *stream;
	const int result = json_stream_open(&stream, path, MAX_LINE_MIB, OWN_CHATTER, error);

	if (!result)
		return saved_operations_take(saved, stream, choice, error);
	json_stream_close(stream);
	return result;
}

/* A recording has rows before its operations, and `slow` has neither of the last two keys. */
bool stream_is_why_output(struct json_stream *stream)
{
	struct error unused;
	const char *text;

	return !json_stream_peek(stream, &text, &unused) && strstr(text, "\"type\"") &&
	       !strstr(text, "\"rows\"") &&
	       (strstr(text, "\"parts\"") || strstr(text, "\"unexamined\""));
}

static int compare_ends(const void *left, const void *right)
{
	const struct operation *a = left, *b = right;

	return (a->unix_ns > b->unix_ns) - (a->unix_ns < b->unix_ns);
}

void saved_operations_sort(struct saved_operations *saved)
{
	g_array_sort(saved->operations, compare_ends);
}

static void free_operations(GArray *operations)
{
	for (guint i = 0; i < operations->len; i++)
		operation_free(&g_array_index(operations, struct operation, i));
	g_array_unref(operations);
}

void saved_operations_free(struct saved_operations *saved)
{
	g_clear_pointer(&saved->operations, free_operations);
	g_clear_pointer(&saved->unchosen_commands, free_operations);
	for (guint i = 0; saved->hosts && i < saved->hosts->len; i++)
		g_clear_pointer(&g_array_index(saved->hosts, struct joined_host, i).streams,
				g_array_unref);
	g_clear_pointer(&saved->hosts, g_array_unref);
	operation_log_free(&saved->summary.log);
	strings_free(&saved->summary.coverage_warnings);
	strings_free(&saved->notes);
	*saved = (struct saved_operations){ 0 };
}
