// SPDX-License-Identifier: MIT
#include "checks/diagnose.h"

#include <errno.h>
#include <string.h>

#include "checks/cmd_diagnose_live.h"
#include "checks/print_diagnosis.h"
#include "checks/read_evidence.h"
#include "util/signals.h"

#define DEFAULT_DURATION_NS (10 * NS_PER_S)

enum {
	OPTION_FROM = FIRST_OWN_OPTION,
	OPTION_RECORD,
};

struct recording_paths {
	const char *from, *record;
};

static int print_diagnosis(const struct evidence *evidence, const struct strings *coverage_warnings,
			   bool as_json, struct output *output, bool *found_problem,
			   struct error *error)
{
	struct diagnosis diagnosis;
	int result = diagnose(evidence, &diagnosis);
	size_t lines, columns;

	output_screen_size(output, &lines, &columns);
	if (!result && as_json)
		result = diagnosis_print_json(output->stream, &diagnosis, coverage_warnings);
	else if (!result)
		diagnosis_print_text(output->stream, &diagnosis, columns);
	*found_problem = !result && diagnosis.outcome == OUTCOME_PROBLEM;
	diagnosis_free(&diagnosis);
	return output_flush(output, result, error);
}

/* `record` is open if a recording is wanted. A failure to write it does not cost the verdict. */
static int watch_node(const struct session_options *options, struct output *record)
{
	struct node_watch watch;
	struct session *session = &watch.session;
	bool found_problem = false;
	struct error record_error;
	int result = node_watch_run(&watch, options), recorded = 0, status;

	if (result) {
		/* With the failure, so that an earlier file stays in its place. */
		output_close(record, result, &record_error);
		return node_watch_close(&watch, result);
	}
	result = print_diagnosis(&watch.evidence, &watch.coverage_warnings, options->as_json,
				 &session->output, &found_problem, &session->error);
	if (record->stream)
		recorded = output_flush(record, node_watch_print(&watch, record->stream),
					&record_error);
	status = node_watch_close(&watch, result);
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

static int diagnose_recording(const char *path, const struct session_options *options)
{
	struct recording recording;
	struct evidence evidence = { .snapshot = &recording.total };
	const struct recording_visitor visitor = { evidence_replay, &evidence };
	struct output output = { 0 };
	struct strings coverage_warnings = { 0 };
	bool found_problem = false;
	struct error error;
	int result = recording_read(path, &visitor, &recording, &error);

	if (!result &&
	    (coverage_warnings_collect(&coverage_warnings, &recording.coverage_warnings, false) ||
	     coverage_warnings_collect(&coverage_warnings, &recording.notes, false)))
		result = error_no_memory(&error);
	if (!result)
		result = output_open_report(&output, options->output_path, &error);
	if (!result)
		result = print_diagnosis(&evidence, &coverage_warnings, options->as_json, &output,
					 &found_problem, &error);
	result = output_close(&output, result, &error);
	strings_free(&coverage_warnings);
	evidence_free(&evidence);
	recording_free(&recording);
	if (result)
		return fail(&error);
	return found_problem ? STATUS_PROBLEM : STATUS_OK;
}

static int take_option(int option, void *context, struct error *error)
{
	struct recording_paths *paths = context;
	const char **path = option == OPTION_FROM ? &paths->from : &paths->record;

	if (*path)
		return error_set(error, -EINVAL, "given-twice", "%s takes one recording",
				 option == OPTION_FROM ? "--from" : "--record");
	*path = optarg;
	return 0;
}

static int check_record_option(const struct recording_paths *paths,
			       const struct session_options *options, struct error *error)
{
	if (paths->from)
		return error_set(error, -EINVAL, "conflicting-options",
				 "--record watches this node: leave out --from");
	if (output_is_standard(paths->record)
		    ? output_is_standard(options->output_path)
		    : options->output_path && !strcmp(paths->record, options->output_path))
		return error_set(
			error, -EINVAL, "conflicting-options",
			"--record and the results need a file each: change --record or -o");
	return 0;
}

static int check_recording_options(const char *recording, const struct session_options *options,
				   struct error *error)
{
	if (options->command || options->duration_ns || options->devices.count)
		return error_set(
			error, -EINVAL, "conflicting-options",
			"--from judges the whole recording: leave out -d, --duration and the command");
	if (!output_is_standard(options->output_path) && !strcmp(recording, options->output_path))
		return error_set(error, -EINVAL, "output-in-use",
				 "-o would overwrite the recording %s", recording);
	return 0;
}

static int run_diagnose(int argc, char **argv)
{
	static const struct option long_options[] = {
		SESSION_LONG_OPTIONS,
		{ "from", required_argument, NULL, OPTION_FROM },
		{ "record", required_argument, NULL, OPTION_RECORD },
		{ 0 },
	};
	static const struct option_table table = { SESSION_LETTERS, long_options, take_option };
	struct session_options options;
	struct recording_paths paths = { 0 };
	struct error error;
	int result = session_options_parse(argc, argv, &table, &paths, &options, &error);

	if (!result && !options.wants_help && paths.record)
		result = check_record_option(&paths, &options, &error);
	if (!result && !options.wants_help && paths.from)
		result = check_recording_options(paths.from, &options, &error);
	options.has_one_report = true;
	if (!options.command && !options.duration_ns)
		options.duration_ns = DEFAULT_DURATION_NS;
	if (result)
		result = fail_usage(&diagnose_command, &error);
	else if (options.wants_help)
		result = print_help(&diagnose_command);
	else
		result = paths.from ? diagnose_recording(paths.from, &options)
				    : diagnose_node(&options, paths.record);
	session_options_free(&options);
	return result;
}

const struct command diagnose_command = {
	.name = "diagnose",
	.summary = "say what is wrong, and what to do next",
	.help = "Usage: nvmescope diagnose [OPTION]... [-- COMMAND...]\n"
		"       nvmescope diagnose --from RECORDING [--json] [-o FILE]\n"
		"\n"
		"Watches for ten seconds, or while the command runs, and says what is wrong, the most\n"
		"important first. Exits with 3 if it finds a problem, and with 0 if it finds none.\n"
		"\n"
		"  --from RECORDING     judge a file from 'trace --json' or --record; needs no privilege\n"
		"  --record FILE        also save all that was seen, for --from\n"
		"  -d, --device DEVICE  as for trace; drives are compared only with those chosen\n"
		"  --duration SECONDS   watch for this long\n"
		"  --json               one JSON object\n"
		"  -o, --output FILE    write the results to FILE\n"
		"  -v, --verbose        show libbpf's and the verifier's logs\n"
		"\n"
		"Examples:\n"
		"  nvmescope diagnose\n"
		"  nvmescope diagnose -d /data -- fio job.fio\n"
		"  nvmescope diagnose --from incident.jsonl\n",
	.run = run_diagnose,
};
