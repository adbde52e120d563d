// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "bench/input.h"
#include "record/recording.h"
#include "report/bench_charts.h"
#include "report/cmd.h"
#include "report/html.h"
#include "report/operations_html.h"
#include "util/file_options.h"
#include "util/output.h"

int report_take_form(struct report_form *form, struct invocation *invocation)
{
	struct error *error = &invocation->error;

	form->as_json = invocation->as_json;
	form->output_path = invocation->output_path;
	const char *html = form->html_path, *output = form->output_path;

	if (form->as_json && form->as_csv)
		return error_set(error, -EINVAL, "conflicting-options", "choose --json or --csv");
	if (html && (form->as_json || form->as_csv || output) &&
	    (output_is_standard(html) ? output_is_standard(output)
				      : output && !strcmp(html, output)))
		return error_set(error, -EINVAL, "conflicting-options",
				 "--html and the other output cannot go to the same file");
	return 0;
}

/* Takes ownership of the stream. */
static bool is_recording(struct json_stream *stream)
{
	struct recording recording;
	struct window *first = NULL;
	struct error ignored;
	bool has_interval;

	recording_adopt(&recording, stream);
	has_interval = !recording.source.next(&recording.source, &first, &ignored) && first;
	recording_close(&recording);
	return has_interval;
}

/* Takes ownership of the stream. */
static const char *describe_other(struct json_stream *stream)
{
	if (!stream_is_why_output(stream))
		return is_recording(stream) ? "a recording" : NULL;
	json_stream_close(stream);
	return "the output of 'why'";
}

/*
 * Describes the measurement in `path` that must not be overwritten, or returns NULL. JSON output
 * may replace an earlier report's JSON.
 */
static const char *find_measurement(const char *path, bool is_for_json)
{
	enum input_kind kind = INPUT_OTHER;
	struct json_stream *stream;
	struct error ignored;

	if (!json_stream_open(&stream, path, RECORDING_MAX_LINE_MIB, OWN_CHATTER, &ignored) &&
	    !input_kind_of(stream, &kind, &ignored) && kind == INPUT_OTHER)
		return describe_other(stream);
	json_stream_close(stream);
	if (kind == INPUT_OTHER)
		return NULL;
	if (kind == INPUT_FIO)
		return "fio's output";
	return is_for_json ? NULL : "a benchmark's results";
}

struct target {
	const char *path;
	bool is_for_json;
};

/* `report --html *.jsonl` would take the first recording for the name of the page. */
static int refuse_measurement(const void *context, GString *reply, struct error *error)
{
	const struct target *target = context;
	struct stat status;
	const char *held;

	(void)reply;
	if (stat(target->path, &status) || !S_ISREG(status.st_mode))
		return 0;
	held = find_measurement(target->path, target->is_for_json);
	if (!held)
		return 0;
	return error_set(error, -EEXIST, "output-in-use",
			 "%s is %s, so it will not be overwritten: name another output file",
			 target->path, held);
}

static int check_target(const char *path, bool is_for_json, struct error *error)
{
	const struct target target = { path, is_for_json };
	const struct file_work work = { path, refuse_measurement, &target, WORKER_LIMIT_NS };
	int result = output_is_standard(path) ? 0 : worker_run(&work, NULL, error);

	return result ? result : output_check(path, error);
}

int report_check_targets(const struct report_form *form, const struct strings *inputs,
			 struct error *error)
{
	int result;

	for (size_t i = 0; i < inputs->count; i++)
		note_file_operand(input_path(inputs->items[i]).text);
	result = check_target(form->html_path, false, error);
	return result ? result : check_target(form->output_path, form->as_json, error);
}

static void print_text(const struct output *output, const struct report_inputs *inputs)
{
	size_t lines, columns;

	output_screen_size(output, &lines, &columns);
	for (size_t i = 0; i < inputs->summary_count; i++) {
		fputs(i ? "\n" : "", output->stream);
		recording_summary_print_text(output->stream, &inputs->summaries[i], columns);
	}
	if (inputs->operations.hosts)
		why_text_view.print_summary(output->stream, &inputs->operations.summary);
	if (!inputs->benchmarks->runs.count)
		return;
	fputs(inputs->summary_count ? "\n" : "", output->stream);
	benchmarks_print_text(output->stream, inputs->benchmarks, columns);
}

static void print_csv(const struct output *output, const struct report_inputs *inputs)
{
	benchmarks_print_csv(output->stream, inputs->benchmarks);
}

static void print_json(const struct output *output, const struct report_inputs *inputs)
{
	struct json document = json_begin(), list;

	if (inputs->benchmarks->runs.count)
		benchmarks_add_json(document, inputs->benchmarks);
	list = json_add_array(document, "recordings");
	for (size_t i = 0; i < inputs->summary_count; i++)
		recording_summary_add_json(json_add_object(list, NULL), &inputs->summaries[i]);
	json_finish(document, output->stream);
}

static void print_html(const struct output *output, const struct report_inputs *inputs)
{
	struct strings hosts = { 0 };
	char title[256];

	for (size_t i = 0; i < inputs->summary_count; i++)
		strings_add_unique(&hosts, inputs->summaries[i].total.node.hostname);
	for (size_t i = 0; i < inputs->benchmarks->runs.count; i++) {
		const struct run *run = &inputs->benchmarks->runs.items[i];

		strings_add_unique(&hosts, run->hostname[0] ? run->hostname : run->source);
	}
	for (guint i = 0; inputs->operations.hosts && i < inputs->operations.hosts->len; i++)
		strings_add_unique(
			&hosts,
			g_array_index(inputs->operations.hosts, struct joined_host, i).name);
	strings_summarize(&hosts, title, sizeof(title));
	strings_free(&hosts);
	html_begin(output->stream, title);
	for (size_t i = 0; i < inputs->summary_count; i++)
		recording_summary_print_html(output->stream, &inputs->summaries[i]);
	saved_operations_print_html(output->stream, &inputs->operations);
	benchmarks_print_html(output->stream, inputs->benchmarks);
	html_end(output->stream);
}

static int write_to(const char *path,
		    void (*print)(const struct output *output, const struct report_inputs *inputs),
		    const struct report_inputs *inputs, struct error *error)
{
	struct output output;
	int result = output_open_whole(&output, path, 0666, error);

	if (result)
		return output_close(&output, result, error);
	print(&output, inputs);
	result = output_flush(&output, error);
	return output_close(&output, result, error);
}

int report_write(const struct report_form *form, const struct report_inputs *inputs,
		 struct error *error)
{
	int result = form->html_path ? write_to(form->html_path, print_html, inputs, error) : 0;

	if (result || (form->html_path && !form->as_json && !form->as_csv && !form->output_path))
		return result;
	return write_to(form->output_path,
			form->as_json  ? print_json
			: form->as_csv ? print_csv
				       : print_text,
			inputs, error);
}
