// SPDX-License-Identifier: MIT
#include "report/review.h"

#include <string.h>

#include "diagnose/replay.h"
#include "view/diagnosis.h"
#include "view/trace_json.h"
#include "view/trace_text.h"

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

int review_read(struct json_stream *stream, const char *path, struct review *review,
		struct error *error)
{
	struct reading reading = { &review->timeline, { .snapshot = &review->recording.total } };
	const struct recording_visitor visitor = { take_interval, &reading };
	int result;

	*review = (struct review){ .path = path };
	result = recording_read_stream(stream, &visitor, &review->recording, error);
	if (!result && (lineup_make(&review->recording.roster, &review->lineup) ||
			diagnose(&reading.evidence, &review->diagnosis)))
		result = error_no_memory(error);
	evidence_free(&reading.evidence);
	return result;
}

void review_free(struct review *review)
{
	diagnosis_free(&review->diagnosis);
	lineup_free(&review->lineup);
	timeline_free(&review->timeline);
	recording_free(&review->recording);
}

struct error review_name(const struct review *review)
{
	struct error name;

	error_set_text(&name, "%s", strcmp(review->path, "-") ? review->path : "standard input");
	return name;
}

int review_print_text(FILE *stream, const struct review *review, size_t columns)
{
	const struct recording *recording = &review->recording;
	const struct trace_text style = {
		.by = BY_DEVICE | BY_OP | (recording->roster.features & BY_EVERYTHING),
		.screen_columns = columns,
	};
	struct diagnosis diagnosis = review->diagnosis;
	int result;

	fprintf(stream, "%s: %s, Linux %s\n", review_name(review).text, recording->host.hostname,
		recording->host.kernel);
	for (size_t i = 0; i < recording->gaps.count; i++)
		fprintf(stream, "%s\n", recording->gaps.items[i]);
	result = trace_text_print(stream, &style, "summary", &recording->total, &recording->roster);
	memset(diagnosis.lost, 0, sizeof(diagnosis.lost)); /* the summary has them */
	diagnosis_print_text(stream, &diagnosis, columns);
	return result;
}

void review_add_json(struct json object, const struct review *review)
{
	const struct recording *recording = &review->recording;
	struct topology topology = recording_topology(recording);
	struct error file;

	text_escape(file.text, sizeof(file.text), review->path, ESCAPE_NON_ASCII);
	json_add_string(object, "file", file.text);
	json_add_u64(object, "intervals", recording->interval_count);
	json_add_strings(object, "notes", &recording->notes);
	trace_json_add(json_add_object(object, "total"), &recording->total, &topology,
		       &recording->health, true);
	diagnosis_add_json(json_add_object(object, "diagnosis"), &review->diagnosis,
			   &recording->gaps);
}
