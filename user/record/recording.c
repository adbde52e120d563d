// SPDX-License-Identifier: MIT
#include "record/recording.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <json-c/json.h>
#include <stdarg.h>

#include "record/diagnose_json.h"
#include "record/health_json.h"
#include "record/operation_json.h"
#include "record/recording_disks.h"
#include "record/topology_json.h"
#include "util/clock.h"
#include "util/json_stream.h"

#define NEWEST_SCHEMA 1
#define LINE_OPENING "{\"schema\":"
#define TIME_SLACK_NS (5 * NS_PER_MS) /* a line's time has milliseconds */

void recording_check_schema(const struct field *line)
{
	uint64_t schema = field_number(field_get(line, "schema"), UINT32_MAX);

	if (schema > NEWEST_SCHEMA)
		field_fail_as(line, "unknown-version",
			      "the recording has schema %" PRIu64 ", and nvmescope " VERSION
			      " reads only schema %d: use a newer nvmescope",
			      schema, NEWEST_SCHEMA);
}

static void check_kind(const struct field *line, const struct recording *recording)
{
	const bool has_schema = field_number(field_get(line, "schema"), UINT32_MAX);

	recording_check_schema(line);
	if (!recording->interval_count && !(has_schema && field_has(line, "rows")))
		field_fail_as(line, "wrong-file-type",
			      "this is JSON, but not the output of 'nvmescope trace --json'");
	if (!has_schema)
		field_fail(line, "schema is missing or 0");
}

static void read_topology(struct recording *recording, const struct field *line)
{
	struct field topology = field_get(line, "topology");

	/* A later topology must agree with a recorded topology, but not with an inferred one. */
	if (topology.node)
		topology_json_read(&topology, !recording->has_topology, &recording->line);
	else if (!recording->has_topology)
		recording_infer_disks(line, &recording->inferred, &recording->line);
	recording->has_topology |= topology.node != NULL;
}

/* Two traces that shared a file left a hole between their lines, and both counted the same I/O. */
static bool overlaps(const struct recording *recording, const struct snapshot *interval)
{
	return json_stream_holes(recording->stream) > recording->holes_before_last &&
	       recording->interval_count && interval->unix_ns > recording->begin_unix_ns &&
	       interval->unix_ns + TIME_SLACK_NS < recording->end_unix_ns + interval->span_ns;
}

static void count_interval(struct recording *recording, const struct field *line,
			   const struct snapshot *interval)
{
	if (!recording->backward_line && interval->unix_ns < recording->end_unix_ns)
		recording->backward_line = json_stream_line(recording->stream);
	if (!recording->interval_count++ && interval->unix_ns > interval->span_ns)
		recording->begin_unix_ns = interval->unix_ns - interval->span_ns;
	if (__builtin_add_overflow(recording->span_ns, interval->span_ns, &recording->span_ns))
		field_fail(line, "the intervals add up to centuries");
	recording->end_unix_ns = interval->unix_ns;
	recording->holes_before_last = json_stream_holes(recording->stream);
}

void recording_read_window(struct recording *recording, const struct field *line)
{
	const struct field health = field_get(line, "health"),
			   diagnose = field_get(line, "diagnose"),
			   operations = field_get(line, "why");
	struct window *window = &recording->line;

	snapshot_free(&window->snapshot);
	cgroup_names_free(&window->cgroup_names);
	read_topology(recording, line);
	health_json_read(&health, &window->node);
	interval_json_read(line, window, &recording->unknowns);
	operation_log_free(&window->operations);
	if (operations.node) {
		operation_log_json_read(&operations, &window->operations);
		window->measured |= BIT(FEATURE_WHY);
	}
	if (diagnose.node)
		diagnose_json_read(&diagnose, window);
}

/* Returns false if the line is invalid, or overlaps the previous line. */
static bool read_line(struct recording *recording, const struct field *line)
{
	const struct field diagnose = field_get(line, "diagnose");
	const struct window *window = &recording->line;

	check_kind(line, recording);
	recording->is_from_diagnose |= field_has(line, "diagnose");
	/* Only the history's steps are without it. */
	if (diagnose.node)
		field_need(&diagnose, "by_queue");
	if (recording->is_from_diagnose && recording->interval_count)
		field_fail(line, "a recording by 'diagnose' has only one line: %s", TWO_RECORDINGS);
	recording_read_window(recording, line);
	if (line->status->result)
		return false;
	if (overlaps(recording, &window->snapshot)) {
		recording->overlap_count++;
		return false;
	}
	count_interval(recording, line, &window->snapshot);
	return true;
}

G_GNUC_PRINTF(2, 3) static void add_note(struct recording *recording, const char *format, ...)
{
	g_autofree char *note = NULL;
	va_list arguments;

	va_start(arguments, format);
	note = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	strings_add(&recording->source.notes, note);
}

static void note_rotation(struct recording *recording)
{
	const size_t holes = json_stream_holes(recording->stream);

	if (holes)
		add_note(
			recording,
			"skipped %zu %s of zeros or incomplete text; truncating the file causes this",
			holes, holes == 1 ? "stretch" : "stretches");
	if (recording->overlap_count)
		add_note(
			recording,
			"intervals left out, because a second trace in this file covers their time: %zu",
			recording->overlap_count);
	if (recording->backward_line)
		add_note(
			recording,
			"the time goes back in line %zu, so the last line may not be the latest: join the parts with the oldest first",
			recording->backward_line);
	if (!recording->has_topology)
		add_note(
			recording,
			"the first line, which has the topology, is missing: the host and the drives' models are unknown, so drives are compared only within an array");
}

static void note_unread_parts(struct recording *recording)
{
	const struct unknowns *unknowns = &recording->unknowns;

	if (json_stream_is_cut(recording->stream))
		add_note(recording,
			 "the recording is cut off in line %zu; read the %zu %s before it",
			 json_stream_line(recording->stream), recording->interval_count,
			 recording->interval_count == 1 ? "interval" : "intervals");
	if (unknowns->rows)
		add_note(recording,
			 "rows left out, because nvmescope " VERSION
			 " does not know their stage, op or kind: %" PRIu64,
			 unknowns->rows);
	if (unknowns->lost)
		add_note(recording,
			 "I/Os not measured, for reasons that nvmescope " VERSION
			 " does not know: %" PRIu64,
			 unknowns->lost);
}

static int finish(struct recording *recording, struct error *error)
{
	const struct json_stream *stream = recording->stream;

	if (!recording->interval_count)
		return error_set(
			error, -ENODATA, "wrong-file-type", "%s %s", json_stream_name(stream),
			json_stream_is_cut(stream)
				? "is cut off before the end of its first interval"
				: "is empty: make a recording with 'nvmescope trace --json'");
	note_rotation(recording);
	note_unread_parts(recording);
	return 0;
}

static int next_window(struct source *source, struct window **window, struct error *error)
{
	struct recording *recording = (struct recording *)source;
	struct field_status status = { 0 };
	struct field line = { .status = &status };

	for (*window = NULL; !*window;) {
		int result = json_stream_next(recording->stream, &line.node, error);

		if (result || !line.node)
			return result ? result : finish(recording, error);
		if (read_line(recording, &line))
			*window = &recording->line;
		if (status.result)
			return error_set(error, status.result, status.error.id, "%s:%zu: %s",
					 source->name, json_stream_line(recording->stream),
					 status.error.text);
	}
	return 0;
}

void recording_adopt(struct recording *recording, struct json_stream *stream)
{
	*recording =
		(struct recording){ .source = { next_window, .name = json_stream_name(stream) },
				    .stream = stream };
	json_stream_resume_at(stream, LINE_OPENING);
}

int recording_open(struct recording *recording, const char *path, struct error *error)
{
	struct json_stream *stream;
	int result = json_stream_open(&stream, path, RECORDING_MAX_LINE_MIB, OWN_CHATTER, error);

	*recording = (struct recording){ .stream = stream };
	if (!result)
		recording_adopt(recording, stream);
	return result;
}

void recording_close(struct recording *recording)
{
	json_stream_close(recording->stream);
	json_object_put(recording->inferred);
	window_free(&recording->line);
	strings_free(&recording->source.notes);
	*recording = (struct recording){ 0 };
}
