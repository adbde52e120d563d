// SPDX-License-Identifier: MIT
#include "report/recording_summary.h"

#include <string.h>

#include "checks/evidence_json.h"
#include "checks/print_diagnosis.h"
#include "record/write.h"
#include "trace/print.h"

struct reading {
	struct timeline *timeline;
	struct evidence evidence;
};

static int take_interval(void *context, const struct recording *recording,
			 const struct snapshot *interval, struct error *error)
{
	struct reading *reading = context;

	if (timeline_add(reading->timeline, interval))
		return error_no_memory(error);
	return evidence_replay(&reading->evidence, recording, interval, error);
}

int recording_summary_read(struct json_stream *stream, const char *path,
			   struct recording_summary *summary, struct error *error)
{
	struct reading reading = { &summary->timeline, { .snapshot = &summary->recording.total } };
	const struct recording_visitor visitor = { take_interval, &reading };
	int result;

	*summary = (struct recording_summary){ .path = path };
	result = recording_read_stream(stream, &visitor, &summary->recording, error);
	if (!result && (device_tree_make(&summary->recording.traced, &summary->tree) ||
			diagnose(&reading.evidence, &summary->diagnosis)))
		result = error_no_memory(error);
	evidence_free(&reading.evidence);
	return result;
}

void recording_summary_free(struct recording_summary *summary)
{
	diagnosis_free(&summary->diagnosis);
	device_tree_free(&summary->tree);
	timeline_free(&summary->timeline);
	recording_free(&summary->recording);
}

struct error recording_summary_name(const struct recording_summary *summary)
{
	struct error name;

	error_set_text(&name, "%s", strcmp(summary->path, "-") ? summary->path : "standard input");
	return name;
}

int recording_summary_print_text(FILE *stream, const struct recording_summary *summary,
				 size_t columns)
{
	const struct recording *recording = &summary->recording;
	const struct trace_text style = {
		.by = BY_DEVICE | BY_OP | (recording->traced.features & BY_EVERYTHING),
		.screen_columns = columns,
	};
	struct diagnosis diagnosis = summary->diagnosis;
	int result;

	fprintf(stream, "%s: %s, Linux %s\n", recording_summary_name(summary).text,
		recording->host.hostname, recording->host.kernel);
	for (size_t i = 0; i < recording->coverage_warnings.count; i++)
		fprintf(stream, "%s\n", recording->coverage_warnings.items[i]);
	result = trace_text_print(stream, &style, "summary", &recording->total, &recording->traced);
	memset(diagnosis.lost, 0, sizeof(diagnosis.lost)); /* the summary has them */
	diagnosis_print_text(stream, &diagnosis, columns);
	return result;
}

void recording_summary_add_json(struct json object, const struct recording_summary *summary)
{
	const struct recording *recording = &summary->recording;
	struct topology topology = recording_topology(recording);
	struct error file;

	text_escape(file.text, sizeof(file.text), summary->path, ESCAPE_NON_ASCII);
	json_add_string(object, "file", file.text);
	json_add_u64(object, "intervals", recording->interval_count);
	json_add_strings(object, "notes", &recording->notes);
	trace_json_add(json_add_object(object, "total"), &recording->total, &topology,
		       &recording->health, true);
	diagnosis_add_json(json_add_object(object, "diagnosis"), &summary->diagnosis,
			   &recording->coverage_warnings);
}
