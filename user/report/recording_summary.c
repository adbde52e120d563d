// SPDX-License-Identifier: MIT
#include "report/recording_summary.h"

#include <string.h>

#include "checks/print_diagnosis.h"
#include "record/write.h"
#include "trace/print.h"

static void add_to_timeline(void *timeline, const struct window *interval)
{
	timeline_add(timeline, &interval->snapshot);
}

int recording_summary_read(struct source *source, const char *path,
			   struct recording_summary *summary, struct error *error)
{
	const struct source_visitor visitor = { add_to_timeline, &summary->timeline };
	int result;

	*summary = (struct recording_summary){ .path = path };
	result = source_sum(source, &visitor, &summary->total, error);
	summary->notes = source->notes;
	source->notes = (struct strings){ 0 };
	if (result)
		return result;
	device_tree_make(&summary->total.node, &summary->tree);
	diagnose(&summary->total, &summary->diagnosis);
	return 0;
}

void recording_summary_free(struct recording_summary *summary)
{
	diagnosis_free(&summary->diagnosis);
	device_tree_free(&summary->tree);
	timeline_free(&summary->timeline);
	window_free(&summary->total);
	strings_free(&summary->notes);
}

struct error recording_summary_name(const struct recording_summary *summary)
{
	struct error name;

	error_set_text(&name, "%s", strcmp(summary->path, "-") ? summary->path : "standard input");
	return name;
}

void recording_summary_print_text(FILE *stream, const struct recording_summary *summary,
				  size_t columns)
{
	const struct window *window = &summary->total;
	const struct trace_text style = {
		.by = BY_DEVICE | BY_OP | (window->features & BY_EVERYTHING),
		.screen_columns = columns,
	};
	struct diagnosis diagnosis = summary->diagnosis;

	fprintf(stream, "%s: %s, Linux %s\n", recording_summary_name(summary).text,
		window->node.hostname, window->node.kernel);
	for (size_t i = 0; i < window->coverage_warnings.count; i++)
		fprintf(stream, "%s\n", window->coverage_warnings.items[i]);
	trace_text_print(stream, &style, "summary", window);
	memset(diagnosis.lost, 0, sizeof(diagnosis.lost)); /* already printed above */
	diagnosis_print_text(stream, &diagnosis, columns);
}

void recording_summary_add_json(struct json object, const struct recording_summary *summary)
{
	const struct window *window = &summary->total;
	struct error file;

	text_escape(file.text, sizeof(file.text), summary->path, ESCAPE_NON_ASCII);
	json_add_string(object, "file", file.text);
	json_add_u64(object, "intervals", window->interval_count);
	json_add_strings(object, "notes", &summary->notes);
	trace_json_add(json_add_object(object, "total"), window, true);
	diagnosis_add_json(json_add_object(object, "diagnosis"), &summary->diagnosis,
			   &window->coverage_warnings);
}
