// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/output.h"
#include "report/html.h"
#include "report/review.h"

enum {
	OPTION_HTML = FIRST_LONG_OPTION,
	OPTION_JSON,
};

struct options {
	struct strings files;
	const char *html_path, *output_path;
	bool as_json, wants_help;
};

/* What the files held, by kind. */
struct inputs {
	struct review *reviews;
	size_t review_count;
};

static bool is_standard(const char *path)
{
	return !path || !strcmp(path, "-");
}

static int check_options(const struct options *options, struct error *error)
{
	const char *html = options->html_path, *output = options->output_path;

	if (!options->files.count)
		return error_set(error, -EINVAL, "name a recording, or - for standard input");
	if (html && (options->as_json || output) &&
	    (is_standard(html) ? is_standard(output) : output && !strcmp(html, output)))
		return error_set(error, -EINVAL, "the page needs a file of its own");
	return 0;
}

/* Files and options come in any order. */
static int parse_options(int argc, char **argv, struct options *options, struct error *error)
{
	static const struct option long_options[] = {
		{ "html", required_argument, NULL, OPTION_HTML },
		{ "json", no_argument, NULL, OPTION_JSON },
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
			options->html_path = optarg;
		if (option == 'o')
			options->output_path = optarg;
		options->as_json |= option == OPTION_JSON;
		options->wants_help |= option == 'h';
		if (option == OPTION_END && optind > first)
			only_files = true; /* getopt has stepped over "--" */
		else if (option == OPTION_END && strings_add(&options->files, argv[optind++]))
			return error_no_memory(error);
	}
	return options->wants_help ? 0 : check_options(options, error);
}

static bool is_input(const struct options *options, const struct stat *target)
{
	for (size_t i = 0; i < options->files.count; i++) {
		const char *path = options->files.items[i];
		struct stat input;

		if (!(is_standard(path) ? fstat(STDIN_FILENO, &input) : stat(path, &input)) &&
		    input.st_dev == target->st_dev && input.st_ino == target->st_ino)
			return true;
	}
	return false;
}

static int stop_reading(void *is_recording, const struct recording *recording,
			const struct snapshot *interval, struct error *error)
{
	(void)recording, (void)interval, (void)error;
	*(bool *)is_recording = true;
	return -ECANCELED;
}

/* `report --html *.jsonl` would take the first recording for the name of the page. */
static int check_target(const struct options *options, const char *path, struct error *error)
{
	bool is_recording = false;
	struct recording recording;
	struct stat target;

	if (is_standard(path) || stat(path, &target) || !S_ISREG(target.st_mode))
		return 0;
	recording_read(path, &(struct recording_visitor){ stop_reading, &is_recording }, &recording,
		       error);
	recording_free(&recording);
	if (is_recording || is_input(options, &target))
		return error_set(error, -EEXIST,
				 "%s is %s, and is left untouched: name another file to write",
				 path, is_recording ? "a recording" : "an input");
	return 0;
}

static int read_inputs(const struct options *options, struct inputs *inputs, struct error *error)
{
	int result = 0;

	inputs->reviews = calloc(options->files.count + 1, sizeof(*inputs->reviews));
	if (!inputs->reviews)
		return error_no_memory(error);
	for (size_t i = 0; i < options->files.count && !result; i++) {
		struct review *review = &inputs->reviews[inputs->review_count++];

		result = review_read(options->files.items[i], review, error);
		for (size_t note = 0; note < review->recording.notes.count; note++)
			fprintf(stderr, "nvmescope: %s: %s\n", review_name(review).text,
				review->recording.notes.items[note]);
	}
	return result;
}

static int print_text(const struct output *output, const struct inputs *inputs)
{
	size_t lines, columns;
	int result = 0;

	output_screen_size(output, &lines, &columns);
	for (size_t i = 0; i < inputs->review_count && !result; i++) {
		fputs(i ? "\n" : "", output->stream);
		result = review_print_text(output->stream, &inputs->reviews[i], columns);
	}
	return result;
}

static int print_json(const struct output *output, const struct inputs *inputs)
{
	bool failed;
	struct json document = json_begin(&failed), list = json_add_array(document, "recordings");

	for (size_t i = 0; i < inputs->review_count; i++)
		review_add_json(json_add_object(list, NULL), &inputs->reviews[i]);
	return json_finish(document, output->stream);
}

static int print_html(const struct output *output, const struct inputs *inputs)
{
	struct strings hosts = { 0 };
	char title[256];
	int result = 0;

	for (size_t i = 0; i < inputs->review_count && !result; i++)
		result = strings_add_unique(&hosts, inputs->reviews[i].recording.host.hostname);
	strings_summarize(&hosts, title, sizeof(title));
	strings_free(&hosts);
	html_begin(output->stream, title);
	for (size_t i = 0; i < inputs->review_count && !result; i++)
		result = review_print_html(output->stream, &inputs->reviews[i]);
	html_end(output->stream);
	return result;
}

static int write_to(const char *path,
		    int (*print)(const struct output *output, const struct inputs *inputs),
		    const struct inputs *inputs, struct error *error)
{
	struct output output;
	int result = output_open(&output, path, error);

	if (!result)
		result = output_flush(&output, print(&output, inputs), error);
	return output_close(&output, result, error);
}

/* Nothing is written until every file has been read, so bad input leaves an earlier page whole. */
static int report(const struct options *options)
{
	struct inputs inputs = { 0 };
	bool has_problem = false;
	struct error error;
	int result = check_target(options, options->html_path, &error);

	if (!result)
		result = check_target(options, options->output_path, &error);
	if (!result)
		result = read_inputs(options, &inputs, &error);
	if (!result && options->html_path)
		result = write_to(options->html_path, print_html, &inputs, &error);
	if (!result && (!options->html_path || options->as_json || options->output_path))
		result = write_to(options->output_path, options->as_json ? print_json : print_text,
				  &inputs, &error);
	for (size_t i = 0; i < inputs.review_count; i++) {
		has_problem |= findings_have_problem(&inputs.reviews[i].diagnosis.findings);
		review_free(&inputs.reviews[i]);
	}
	free(inputs.reviews);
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
	.summary = "a recording as text, JSON or one HTML page",
	.help = "Usage: nvmescope report FILE... [OPTION]...\n"
		"\n"
		"Sums up recordings, which 'trace --json' makes, with their findings. It needs\n"
		"no root and nothing of the recorded node. A FILE may be gzipped or cut off;\n"
		"- is standard input. The status is 3 if there is a warning or worse.\n"
		"\n"
		"  --html FILE        write one self-contained page instead of the text\n"
		"  --json             one JSON object instead of the text\n"
		"  -o, --output FILE  write the text or JSON to FILE\n"
		"\n"
		"Example:\n"
		"  sudo nvmescope trace --json --by queue --duration 10m -o incident.jsonl\n"
		"  nvmescope report incident.jsonl --html incident.html\n",
	.run = run_report,
};
