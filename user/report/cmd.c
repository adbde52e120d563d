// SPDX-License-Identifier: MIT
#include "report/cmd.h"

#include <errno.h>
#include <stdlib.h>

#include "bench/input.h"
#include "util/command.h"

enum {
	OPTION_HTML = FIRST_LONG_OPTION,
	OPTION_JSON,
	OPTION_CSV,
};

struct options {
	struct strings files;
	struct report_form form;
	bool wants_help;
};

static int check_options(const struct options *options, struct error *error)
{
	if (!options->files.count)
		return error_set(
			error, -EINVAL, "missing-argument",
			"name a recording, a benchmark's results or fio's JSON, or - for standard input");
	return report_check_form(&options->form, error);
}

/* Files and options come in any order. */
static int parse_options(int argc, char **argv, struct options *options, struct error *error)
{
	static const struct option long_options[] = {
		{ "html", required_argument, NULL, OPTION_HTML },
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "csv", no_argument, NULL, OPTION_CSV },
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	bool only_files = false;

	*options = (struct options){ 0 };
	while (optind < argc && !options->wants_help) {
		int first = optind;
		int option = only_files ? OPTION_END
					: next_option(argc, argv, "+:o:h", long_options, error);

		if (option == OPTION_BAD)
			return -EINVAL;
		if (option == OPTION_HTML)
			options->form.html_path = optarg;
		if (option == 'o')
			options->form.output_path = optarg;
		options->form.as_json |= option == OPTION_JSON;
		options->form.as_csv |= option == OPTION_CSV;
		options->wants_help |= option == 'h';
		if (option == OPTION_END && optind > first)
			only_files = true; /* getopt has stepped over "--" */
		else if (option == OPTION_END && strings_add(&options->files, argv[optind++]))
			return error_no_memory(error);
	}
	return options->wants_help ? 0 : check_options(options, error);
}

static int read_recording(struct json_stream *stream, const char *path,
			  struct recording_summary *summary, struct error *error)
{
	int result = recording_summary_read(stream, path, summary, error);

	for (size_t note = 0; note < summary->recording.notes.count; note++)
		fprintf(stderr, "nvmescope: %s: %s\n", recording_summary_name(summary).text,
			summary->recording.notes.items[note]);
	return result;
}

static int read_input(const struct options *options, const char *name, struct report_inputs *inputs,
		      struct benchmarks *benchmarks, struct error *error)
{
	const struct path path = input_path(name);
	enum input_kind kind = INPUT_OTHER;
	struct json_stream *stream;
	int result =
		json_stream_open(&stream, path.text, RECORDING_MAX_LINE_MIB, OWN_CHATTER, error);

	if (!result)
		result = input_kind_of(stream, &kind, error);
	if (!result && kind != INPUT_OTHER)
		result = benchmarks_read_stream(benchmarks, stream, kind, name, error);
	else if (!result)
		result = read_recording(stream, name, &inputs->summaries[inputs->summary_count++],
					error);
	if (!result && kind == INPUT_OTHER && options->form.as_csv)
		result = error_set(error, -EINVAL, "wrong-file-type",
				   "%s is a recording, and --csv is for benchmarks: use --json",
				   json_stream_name(stream));
	json_stream_close(stream);
	return result;
}

/* Nothing is written until every file has been read, so bad input leaves an earlier page whole. */
static int report(const struct options *options)
{
	struct benchmarks benchmarks = { 0 };
	struct report_inputs inputs = { calloc(options->files.count + 1, sizeof(*inputs.summaries)),
					0, &benchmarks };
	struct error error;
	bool has_problem;
	int result;

	if (!inputs.summaries) {
		error_no_memory(&error);
		return fail(&error);
	}
	result = report_check_targets(&options->form, &options->files, &error);
	for (size_t i = 0; i < options->files.count && !result; i++)
		result = read_input(options, options->files.items[i], &inputs, &benchmarks, &error);
	if (!result && benchmarks_relate_to_one_drive(&benchmarks))
		result = error_no_memory(&error);
	if (!result)
		result = report_write(&options->form, &inputs, &error);
	has_problem = benchmarks_have_problem(&benchmarks);
	benchmarks_free(&benchmarks);
	for (size_t i = 0; i < inputs.summary_count; i++) {
		has_problem |= findings_have_problem(&inputs.summaries[i].diagnosis.findings);
		recording_summary_free(&inputs.summaries[i]);
	}
	free(inputs.summaries);
	if (result)
		return fail(&error);
	return has_problem ? STATUS_PROBLEM : STATUS_OK;
}

static int run_report(int argc, char **argv)
{
	struct options options;
	struct error error;
	int status;

	if (parse_options(argc, argv, &options, &error))
		status = fail_usage(&report_command, &error);
	else
		status = options.wants_help ? print_help(&report_command) : report(&options);
	strings_free(&options.files);
	return status;
}

const struct command report_command = {
	.name = "report",
	.summary = "a recording, a benchmark or fio's JSON as text, JSON or one HTML page",
	.help = "Usage: nvmescope report FILE... [OPTION]...\n"
		"\n"
		"Sums up recordings, which 'trace --json' makes, the results of 'bench', and any\n"
		"JSON of fio 2 or 3, with their findings. It needs no root and nothing of the\n"
		"measured node. A FILE may be gzipped, and a recording cut off; - is standard\n"
		"input. The status is 3 if there is a warning or worse, or an invalid result.\n"
		"\n"
		"  --html FILE        write one self-contained page instead of the text\n"
		"  --json             one JSON object instead of the text\n"
		"  --csv              a row for each benchmark result instead of the text\n"
		"  -o, --output FILE  write the text, JSON or CSV to FILE\n"
		"\n"
		"Examples:\n"
		"  sudo nvmescope trace --json --by queue --duration 10m -o incident.jsonl\n"
		"  nvmescope report incident.jsonl --html incident.html\n"
		"  nvmescope report fio-*.json --csv\n",
	.run = run_report,
};
