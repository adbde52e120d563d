// SPDX-License-Identifier: MIT
#include "report/cmd.h"

#include <errno.h>
#include <glib.h>

#include "bench/input.h"
#include "commands.h"
#include "record/recording.h"
#include "report/cmd_past.h"

struct report_options {
	struct report_form form;
	struct past_options past;
};

/* Takes ownership of the stream. */
static int read_recording(struct json_stream *stream, const char *path,
			  struct recording_summary *summary, struct error *error)
{
	struct recording recording;
	int result;

	recording_adopt(&recording, stream);
	result = recording_summary_read(&recording.source, path, summary, error);
	recording_close(&recording);
	for (size_t note = 0; note < summary->notes.count; note++)
		fprintf(stderr, "nvmescope: %s: %s\n", recording_summary_name(summary).text,
			summary->notes.items[note]);
	return result;
}

/* Takes ownership of the stream. */
static int read_operations(const struct report_form *form, struct json_stream *stream,
			   struct saved_operations *saved, struct error *error)
{
	if (!form->as_csv && !form->as_json)
		return saved_operations_take(saved, stream, &(struct saved_choice){ 0 }, error);
	error_set(
		error, -EINVAL, "wrong-file-type",
		"%s is the output of 'why', which has a text and an HTML report: for JSON, use 'nvmescope why --from'",
		json_stream_name(stream));
	json_stream_close(stream);
	return -EINVAL;
}

static int read_input(const struct report_form *form, const char *name,
		      struct report_inputs *inputs, struct benchmarks *benchmarks,
		      struct error *error)
{
	const struct path path = input_path(name);
	enum input_kind kind = INPUT_OTHER;
	struct json_stream *stream;
	int result =
		json_stream_open(&stream, path.text, RECORDING_MAX_LINE_MIB, OWN_CHATTER, error);

	if (result)
		return result;
	result = input_kind_of(stream, &kind, error);
	if (result) {
		json_stream_close(stream);
		return result;
	}
	if (kind != INPUT_OTHER) {
		result = benchmarks_read_stream(benchmarks, stream, kind, name, error);
		json_stream_close(stream);
		return result;
	}
	if (stream_is_why_output(stream))
		return read_operations(form, stream, &inputs->operations, error);
	result = read_recording(stream, name, &inputs->summaries[inputs->summary_count++], error);
	if (result)
		return result;
	if (form->as_csv)
		return error_set(error, -EINVAL, "wrong-file-type",
				 "%s is a recording, and --csv is for benchmarks: use --json",
				 name);
	return 0;
}

/* Nothing is written until every file has been read, so bad input leaves an earlier page intact. */
static int read_and_write(const struct report_form *form, const struct strings *files,
			  struct report_inputs *inputs, struct benchmarks *benchmarks,
			  struct error *error)
{
	int result = report_check_targets(form, files, error);

	if (result)
		return result;
	for (size_t i = 0; i < files->count; i++) {
		result = read_input(form, files->items[i], inputs, benchmarks, error);
		if (result)
			return result;
	}
	benchmarks_relate_to_one_drive(benchmarks);
	saved_operations_join(&inputs->operations);
	for (size_t i = 0; i < inputs->operations.notes.count; i++)
		say(inputs->operations.notes.items[i]);
	return report_write(form, inputs, error);
}

static int report_files(struct invocation *invocation, const struct report_form *options)
{
	const struct strings *files = &invocation->operands;
	g_autofree struct recording_summary *summaries =
		g_new0(struct recording_summary, files->count);
	struct benchmarks benchmarks = { 0 };
	struct report_inputs inputs = { summaries, .benchmarks = &benchmarks };
	int result = read_and_write(options, files, &inputs, &benchmarks, &invocation->error);

	invocation->has_problem = benchmarks_have_problem(&benchmarks);
	benchmarks_free(&benchmarks);
	saved_operations_free(&inputs.operations);
	for (size_t i = 0; i < inputs.summary_count; i++) {
		invocation->has_problem |= findings_have_problem(&summaries[i].diagnosis.findings);
		recording_summary_free(&summaries[i]);
	}
	return result;
}

static int run(struct invocation *invocation, void *own)
{
	const struct report_options *options = own;

	return options->past.since ? report_history(invocation, &options->form, &options->past)
				   : report_files(invocation, &options->form);
}

static int check(struct invocation *invocation, void *own)
{
	struct report_options *options = own;
	const bool has_files = invocation->operands.count;

	if (past_options_check(invocation, &options->past,
			       has_files || options->form.as_csv ? "the files and --csv" : NULL))
		return -EINVAL;
	if (!has_files && !options->past.since)
		return command_refuse_usage(invocation, "missing-argument",
					    "report needs FILE..., or --since");
	return report_take_form(&options->form, invocation);
}

#define OPTIONS_TYPE struct report_options
static const struct option_row option_rows[] = {
	OPT_TEXT("html", form.html_path, "FILE", HTML_HELP, .file = OPTION_OUTPUT_FILE),
	OPT_FLAG("csv", form.as_csv, CSV_HELP),
	OPT_PAST("instead of files, summarize what the exporter has recorded since"),
	OPT_JSON_AND_OUTPUT,
	{ 0 },
};

const struct command report_command = {
	.name = "report",
	.summary = "summarize a recording, a benchmark or fio's output as text, JSON or HTML",
	.description =
		"Summarizes recordings of 'trace --json', results of 'bench', and any JSON of\n"
		"fio 2 or 3, with their findings. It needs no root and no access to the measured\n"
		"node. A FILE may be gzipped or cut off; - is standard input. Exits with 3 on a\n"
		"warning or worse, or on an invalid result.\n",
	.examples = "  sudo nvmescope trace --json --by queue --duration 10m -o incident.jsonl\n"
		    "  nvmescope report incident.jsonl --html incident.html\n"
		    "  sudo nvmescope report --since 12h --html night.html\n"
		    "  nvmescope report fio-*.json --csv\n",
	.options = option_rows,
	.operands = "FILE...",
	.most = SIZE_MAX,
	.size = sizeof(struct report_options),
	.check = check,
	.run = run,
};
