// SPDX-License-Identifier: MIT
#include "record/recording.h"

#include <errno.h>
#include <inttypes.h>
#include <json-c/json.h>
#include <stdlib.h>

#include "record/read.h"
#include "record/recording_disks.h"
#include "util/clock.h"
#include "util/json_stream.h"

#define NEWEST_SCHEMA 1
#define LINE_OPENING "{\"schema\":"
#define TIME_SLACK_NS (5 * NS_PER_MS) /* a line's time has milliseconds */

struct reader {
	struct json_stream *stream;
	struct recording *recording;
	struct unknowns unknowns;
	struct json_object *inferred; /* see recording_infer_disks() */
	bool has_topology;
	bool is_from_diagnose;
	size_t holes_before_last; /* interval that was added */
	size_t overlap_count;
	size_t backward_line; /* the first whose time is before the last one's; or 0 */
};

static void check_kind(const struct field *line, const struct recording *recording)
{
	uint64_t schema = field_number(field_get(line, "schema"), UINT32_MAX);

	if (schema > NEWEST_SCHEMA)
		field_fail_as(line, "unknown-version",
			      "the recording has schema %" PRIu64 ", and nvmescope " VERSION
			      " reads only schema %d: use a newer nvmescope",
			      schema, NEWEST_SCHEMA);
	if (!recording->interval_count && !(schema && field_has(line, "rows")))
		field_fail_as(line, "wrong-file-type",
			      "this is JSON, but not the output of 'nvmescope trace --json'");
	if (!schema)
		field_fail(line, "schema is missing or 0");
}

static void add_interval(const struct field *line, const struct snapshot *interval,
			 struct recording *recording)
{
	if (!recording->interval_count++ && interval->unix_ns > interval->span_ns)
		recording->begin_unix_ns = interval->unix_ns - interval->span_ns;
	if (recording->total.span_ns + interval->span_ns < interval->span_ns)
		field_fail(line, "the intervals add up to centuries");
	field_check_memory(line, snapshot_merge(&recording->total, interval, BY_EVERYTHING));
	if (recording->total.row_count > RECORDING_MAX_ROWS)
		field_fail(line, "the recording is over the limit of %d different rows: split it",
			   RECORDING_MAX_ROWS);
}

static void read_topology(struct reader *reader, const struct field *line)
{
	struct recording *recording = reader->recording;
	const size_t interval_count = recording->interval_count;
	struct field topology = field_get(line, "topology");

	/* Only a topology that was recorded is something that a later one must agree with. */
	if (!reader->has_topology)
		recording->interval_count = 0;
	if (topology.node)
		recorded_topology(&topology, recording);
	else if (!reader->has_topology)
		recording_infer_disks(line, &reader->inferred, recording);
	reader->has_topology |= topology.node != NULL;
	recording->interval_count = interval_count;
}

/* Two traces that shared a file left a hole between their lines, and both counted the same I/O. */
static bool overlaps(const struct reader *reader, const struct snapshot *interval)
{
	return json_stream_holes(reader->stream) > reader->holes_before_last &&
	       reader->recording->interval_count &&
	       interval->unix_ns > reader->recording->begin_unix_ns &&
	       interval->unix_ns + TIME_SLACK_NS <
		       reader->recording->total.unix_ns + interval->span_ns;
}

/* Returns whether the interval was added. */
static bool read_line(struct reader *reader, const struct field *line, struct snapshot *interval)
{
	struct field health = field_get(line, "health");
	struct recording *recording = reader->recording;

	check_kind(line, recording);
	reader->is_from_diagnose |= field_has(line, "diagnose");
	if (reader->is_from_diagnose && recording->interval_count)
		field_fail(line, "a recording by 'diagnose' is one line: %s", TWO_RECORDINGS);
	read_topology(reader, line);
	recorded_health(&health, &recording->traced, &recording->health);
	recorded_interval(line, recording, interval, &reader->unknowns);
	if (line->verdict->result)
		return false;
	if (overlaps(reader, interval)) {
		reader->overlap_count++;
		return false;
	}
	if (!reader->backward_line && interval->unix_ns < recording->total.unix_ns)
		reader->backward_line = json_stream_line(reader->stream);
	reader->holes_before_last = json_stream_holes(reader->stream);
	add_interval(line, interval, recording);
	return true;
}

static int visit(struct reader *reader, const struct recording_visitor *visitor,
		 const struct field *line, const struct snapshot *interval, struct error *error)
{
	const struct field diagnose = field_get(line, "diagnose");
	int result;

	reader->recording->diagnose = diagnose.node ? &diagnose : NULL;
	result = visitor->visit(visitor->context, reader->recording, interval, error);
	reader->recording->diagnose = NULL;
	return result;
}

static int read_lines(struct reader *reader, const struct recording_visitor *visitor,
		      struct error *error)
{
	struct json_stream *stream = reader->stream;
	struct verdict verdict = { 0 };
	struct field line = { .verdict = &verdict };
	int result = 0;

	json_stream_resume_at(stream, LINE_OPENING);
	while (!result && !(result = json_stream_next(stream, &line.node, error)) && line.node) {
		struct snapshot interval = { 0 };
		const bool was_added = read_line(reader, &line, &interval);

		if (!verdict.result && visitor && was_added)
			result = visit(reader, visitor, &line, &interval, error);
		if (verdict.result)
			result = error_set(error, verdict.result, verdict.error.id, "%s:%zu: %s",
					   json_stream_name(stream), json_stream_line(stream),
					   verdict.error.text);
		snapshot_free(&interval);
	}
	return result;
}

static int note_rotation(const struct reader *reader)
{
	const size_t holes = json_stream_holes(reader->stream);
	struct strings *notes = &reader->recording->notes;
	struct error note;
	int result = 0;

	if (holes) {
		error_set_text(
			&note,
			"passed over %zu %s of zeros or of a line cut short, as a truncation leaves",
			holes, holes == 1 ? "stretch" : "stretches");
		result = strings_add(notes, note.text);
	}
	if (!result && reader->overlap_count) {
		error_set_text(
			&note,
			"intervals left out, because a second trace in this file covers their time: %zu",
			reader->overlap_count);
		result = strings_add(notes, note.text);
	}
	if (!result && reader->backward_line) {
		error_set_text(
			&note,
			"the time goes back in line %zu, so the last line may not be the latest: join parts oldest first",
			reader->backward_line);
		result = strings_add(notes, note.text);
	}
	if (!result && !reader->has_topology)
		result = strings_add(
			notes,
			"the first line, which has the topology, is missing: the host and the drives' models are unknown, so drives are compared only within an array");
	return result;
}

static int write_notes(const struct json_stream *stream, const struct unknowns *unknowns,
		       struct recording *recording)
{
	struct error note;
	int result = 0;

	if (json_stream_is_cut(stream)) {
		error_set_text(&note,
			       "the recording is cut off in line %zu; read the %zu %s before it",
			       json_stream_line(stream), recording->interval_count,
			       recording->interval_count == 1 ? "interval" : "intervals");
		result = strings_add(&recording->notes, note.text);
	}
	if (!result && unknowns->rows) {
		error_set_text(&note,
			       "rows left out, because nvmescope " VERSION
			       " does not know their stage, op or kind: %" PRIu64,
			       unknowns->rows);
		result = strings_add(&recording->notes, note.text);
	}
	if (!result && unknowns->lost) {
		error_set_text(&note,
			       "not measured, for reasons that nvmescope " VERSION
			       " does not know: %" PRIu64,
			       unknowns->lost);
		result = strings_add(&recording->notes, note.text);
	}
	return result;
}

int recording_read_stream(struct json_stream *stream, const struct recording_visitor *visitor,
			  struct recording *recording, struct error *error)
{
	struct reader reader = { .stream = stream, .recording = recording };
	int result;

	*recording = (struct recording){ .host.root = -1 };
	result = read_lines(&reader, visitor, error);
	json_object_put(reader.inferred);
	if (!result && !recording->interval_count)
		result = error_set(
			error, -ENODATA, "wrong-file-type", "%s %s", json_stream_name(stream),
			json_stream_is_cut(stream)
				? "is cut off before the end of its first interval"
				: "is empty: make a recording with 'nvmescope trace --json'");
	if (!result && (note_rotation(&reader) || write_notes(stream, &reader.unknowns, recording)))
		result = error_no_memory(error);
	return result;
}

int recording_read(const char *path, const struct recording_visitor *visitor,
		   struct recording *recording, struct error *error)
{
	struct json_stream *stream;
	int result = json_stream_open(&stream, path, RECORDING_MAX_LINE_MIB, OWN_CHATTER, error);

	*recording = (struct recording){ .host.root = -1 };
	if (!result)
		result = recording_read_stream(stream, visitor, recording, error);
	json_stream_close(stream);
	return result;
}

void recording_free(struct recording *recording)
{
	snapshot_free(&recording->total);
	health_free(&recording->health);
	strings_free(&recording->notes);
	strings_free(&recording->coverage_warnings);
	free(recording->host.disks);
	traced_disks_free(&recording->traced);
	*recording = (struct recording){ .host.root = -1 };
}

struct topology recording_topology(const struct recording *recording)
{
	return (struct topology){
		.host = &recording->host,
		.traced = &recording->traced,
		.coverage_warnings = &recording->coverage_warnings,
		.measured = recording->measured,
		.generation = recording->traced.generation,
	};
}
