// SPDX-License-Identifier: MIT
#include "checks/diagnose.h"

#include <errno.h>
#include <string.h>

#include "checks/cmd_diagnose_live.h"
#include "checks/cmd_diagnose_past.h"
#include "checks/print_diagnosis.h"
#include "commands.h"
#include "record/diagnose_json.h"
#include "record/recording.h"
#include "util/signals.h"

#define DEFAULT_DURATION_NS (10 * NS_PER_S)

struct diagnose_options {
	struct session_options session;
	struct past_options past;
	const char *recording, *record_path; /* to read, and to write */
};

static int print_diagnosis(const struct window *window, bool as_json, struct output *output,
			   bool *found_problem, struct error *error)
{
	struct diagnosis diagnosis;
	size_t lines, columns;

	diagnose(window, &diagnosis);
	output_screen_size(output, &lines, &columns);
	if (as_json)
		diagnosis_print_json(output->stream, &diagnosis, &window->coverage_warnings);
	else
		diagnosis_print_text(output->stream, &diagnosis, columns);
	*found_problem = diagnosis.outcome == OUTCOME_PROBLEM;
	diagnosis_free(&diagnosis);
	return output_flush(output, error);
}

/* `record` is open if a recording is wanted. The findings are printed even if writing it fails. */
static int watch_node(const struct session_options *options, struct output *record)
{
	struct live_source live;
	struct session *session = &live.session;
	struct window window = { 0 };
	bool found_problem = false;
	struct error record_error;
	int result = live_source_open(&live, options), recorded = 0, status;

	if (!result)
		result = source_sum(&live.source, NULL, &window, &session->error);
	if (result) {
		/* Pass the error, so that an existing file is not replaced. */
		output_close(record, result, &record_error);
		window_free(&window);
		return live_source_close(&live, result);
	}
	result = print_diagnosis(&window, options->as_json, &session->output, &found_problem,
				 &session->error);
	if (record->stream) {
		diagnose_json_print(record->stream, &window);
		recorded = output_flush(record, &record_error);
	}
	window_free(&window);
	status = live_source_close(&live, result);
	if (output_close(record, recorded, &record_error))
		return fail(&record_error);
	if (signals_exit_status())
		return status;
	return found_problem && (!result || result == -EPIPE) ? STATUS_PROBLEM : status;
}

static int diagnose_node(const struct session_options *options, const char *record_path)
{
	struct output record = { 0 };
	struct error error;
	int result = record_path ? output_open_report(&record, record_path, &error) : 0;

	if (!result)
		return watch_node(options, &record);
	output_close(&record, result, &error);
	return fail(&error);
}

/* The parts of a recording that could not be read count as not measured. */
static void say_warnings(struct window *window, const struct strings *notes)
{
	for (size_t i = 0; i < notes->count; i++)
		strings_add_unique(&window->coverage_warnings, notes->items[i]);
	for (size_t i = 0; i < window->coverage_warnings.count; i++)
		say(window->coverage_warnings.items[i]);
}

static int diagnose_recording(struct invocation *invocation, const char *path)
{
	struct error *error = &invocation->error;
	struct recording recording;
	struct window window = { 0 };
	int result = recording_open(&recording, path, error);

	if (result)
		goto out;
	result = source_sum(&recording.source, NULL, &window, error);
	if (result)
		goto out;
	say_warnings(&window, &recording.source.notes);
	result = output_open_report(&invocation->output, invocation->output_path, error);
	if (result)
		goto out;
	result = print_diagnosis(&window, invocation->as_json, &invocation->output,
				 &invocation->has_problem, error);
out:
	window_free(&window);
	recording_close(&recording);
	return result;
}

static int check_record_path(struct invocation *invocation, const struct diagnose_options *options)
{
	const char *output_path = invocation->output_path;

	if (options->recording)
		return command_refuse_usage(
			invocation, "conflicting-options",
			"--record saves a live run, so it cannot be used with --from");
	if (output_is_standard(options->record_path)
		    ? output_is_standard(output_path)
		    : output_path && !strcmp(options->record_path, output_path))
		return command_refuse_usage(
			invocation, "conflicting-options",
			"--record and the results cannot go to the same file: change --record or -o");
	return 0;
}

static int check(struct invocation *invocation, void *own)
{
	struct diagnose_options *options = own;
	struct session_options *session = &options->session;

	session_options_take(session, invocation);
	session->has_one_report = true;
	if (past_options_check(invocation, &options->past,
			       options->recording || options->record_path || session->command ||
					       session->duration_ns || session->devices.count
				       ? "--from, --record, -d, --duration and the command"
				       : NULL))
		return -EINVAL;
	if (options->record_path && check_record_path(invocation, options))
		return -EINVAL;
	if (!options->recording) {
		if (!session->command && !session->duration_ns)
			session->duration_ns = DEFAULT_DURATION_NS;
		return 0;
	}
	if (session->command || session->duration_ns || session->devices.count)
		return command_refuse_usage(
			invocation, "conflicting-options",
			"--from examines the whole recording: leave out -d, --duration and the command");
	if (!output_is_standard(session->output_path) &&
	    !strcmp(options->recording, session->output_path))
		return command_refuse_usage(invocation, "output-in-use",
					    "-o would overwrite the recording %s",
					    options->recording);
	return 0;
}

static int run(struct invocation *invocation, void *own)
{
	const struct diagnose_options *options = own;

	if (options->past.since)
		return diagnose_history(invocation, &options->past);
	return options->recording ? diagnose_recording(invocation, options->recording)
				  : diagnose_node(&options->session, options->record_path);
}

#define OPTIONS_TYPE struct diagnose_options
static const struct option_row option_rows[] = {
	OPT_TEXT("from", recording, "RECORDING",
		 "examine the output of 'trace --json' or of --record; needs no root",
		 .file = OPTION_INPUT_FILE, .repeat = REPEAT_REFUSED),
	OPT_TEXT("record", record_path, "FILE",
		 "also save the measurements, to examine later with --from",
		 .file = OPTION_OUTPUT_FILE, .repeat = REPEAT_REFUSED),
	OPT_DEVICE(DEVICE_HELP ". Drives are compared only with other selected drives"),
	OPT_DURATION("watch for this long (default: 10s)"),
	OPT_NO_HEALTH,
	OPT_PAST("examine what the exporter has recorded since"),
	OPT_JSON_AND_OUTPUT,
	OPT_VERBOSE,
	{ 0 },
};

const struct command diagnose_command = {
	.name = "diagnose",
	.summary = "say what is wrong, and what to do next",
	.description =
		"Watches for ten seconds, or while the command runs, and lists what is wrong,\n"
		"most important first. Exits with 3 if it finds a problem, and with 0 if not.\n",
	.examples = "  nvmescope diagnose\n"
		    "  nvmescope diagnose -d /data -- fio job.fio\n"
		    "  nvmescope diagnose --since 12h\n"
		    "  nvmescope diagnose --from incident.jsonl\n",
	.options = option_rows,
	.tail = TAIL_COMMAND,
	.only_observes = true,
	.size = sizeof(struct diagnose_options),
	.check = check,
	.run = run,
};
