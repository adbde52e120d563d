// SPDX-License-Identifier: MIT
#include "trace/recording.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/json_stream.h"
#include "trace/recorded.h"

#define NEWEST_SCHEMA 1

static void check_kind(const struct field *line, const struct recording *recording)
{
	uint64_t schema = field_number(field_get(line, "schema"), UINT32_MAX);

	if (schema > NEWEST_SCHEMA)
		field_fail(line,
			   "the recording has schema %" PRIu64 ", and nvmescope " VERSION
			   " reads only schema %d: use a newer nvmescope",
			   schema, NEWEST_SCHEMA);
	if (!recording->interval_count && !(schema && field_has(line, "rows")))
		field_fail(line, "this is JSON, but not the output of 'nvmescope trace --json'");
	if (!schema)
		field_fail(line, "schema is missing or 0");
	if (!recording->interval_count && !field_get(line, "topology").node)
		field_fail(
			line,
			"there is no topology: when you take part of a recording, keep its first line");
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

static void read_line(const struct field *line, struct recording *recording,
		      struct snapshot *interval, struct unknowns *unknowns)
{
	struct field topology = field_get(line, "topology"), health = field_get(line, "health");

	check_kind(line, recording);
	if (topology.node)
		recorded_topology(&topology, recording);
	recorded_health(&health, &recording->health);
	recorded_interval(line, recording, interval, unknowns);
	if (!line->verdict->result)
		add_interval(line, interval, recording);
}

static int read_lines(struct json_stream *stream, const struct recording_visitor *visitor,
		      struct recording *recording, struct unknowns *unknowns, struct error *error)
{
	struct verdict verdict = { 0 };
	struct field line = { .verdict = &verdict };
	int result = 0;

	while (!result && !(result = json_stream_next(stream, &line.node, error)) && line.node) {
		struct snapshot interval = { 0 };

		read_line(&line, recording, &interval, unknowns);
		if (verdict.result)
			result = error_set(error, verdict.result, "%s:%zu: %s",
					   json_stream_name(stream), json_stream_line(stream),
					   verdict.error.text);
		else if (visitor)
			result = visitor->visit(visitor->context, recording, &interval, error);
		snapshot_free(&interval);
	}
	return result;
}

static int write_notes(const struct json_stream *stream, const struct unknowns *unknowns,
		       struct recording *recording)
{
	struct error note;
	int result = 0;

	if (json_stream_is_cut(stream)) {
		error_set(&note, 0,
			  "the recording is cut off in line %zu; read the %zu %s before it",
			  json_stream_line(stream), recording->interval_count,
			  recording->interval_count == 1 ? "interval" : "intervals");
		result = strings_add(&recording->notes, note.text);
	}
	if (!result && unknowns->rows) {
		error_set(&note, 0,
			  "rows left out, because nvmescope " VERSION
			  " does not know their stage, op or kind: %" PRIu64,
			  unknowns->rows);
		result = strings_add(&recording->notes, note.text);
	}
	if (!result && unknowns->lost) {
		error_set(&note, 0,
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
	struct unknowns unknowns = { 0 };
	int result;

	*recording = (struct recording){ .host.root = -1 };
	result = read_lines(stream, visitor, recording, &unknowns, error);
	if (!result && !recording->interval_count)
		result = error_set(
			error, -ENODATA, "%s %s", json_stream_name(stream),
			json_stream_is_cut(stream)
				? "is cut off before the end of its first interval"
				: "is empty: make a recording with 'nvmescope trace --json'");
	if (!result && write_notes(stream, &unknowns, recording))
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
	strings_free(&recording->gaps);
	free(recording->host.disks);
	roster_free(&recording->roster);
	*recording = (struct recording){ .host.root = -1 };
}

struct topology recording_topology(const struct recording *recording)
{
	return (struct topology){
		.host = &recording->host,
		.roster = &recording->roster,
		.gaps = &recording->gaps,
		.measured = recording->measured,
		.generation = recording->roster.generation,
	};
}
