// SPDX-License-Identifier: MIT
#include "diagnose/diagnose.h"

#include <errno.h>
#include <string.h>

#include "cli/diagnose_watch.h"
#include "cli/signals.h"
#include "trace/recording.h"
#include "view/diagnosis.h"

#define DEFAULT_DURATION_NS (10 * NS_PER_S)

enum {
	OPTION_FROM = FIRST_OWN_OPTION,
};

static int print_diagnosis(const struct evidence *evidence, const struct strings *gaps,
			   bool as_json, struct output *output, bool *found_problem,
			   struct error *error)
{
	struct diagnosis diagnosis;
	int result = diagnose(evidence, &diagnosis);
	size_t lines, columns;

	output_screen_size(output, &lines, &columns);
	if (!result && as_json)
		result = diagnosis_print_json(output->stream, &diagnosis, gaps);
	else if (!result)
		diagnosis_print_text(output->stream, &diagnosis, columns);
	*found_problem = !result && diagnosis.outcome == OUTCOME_PROBLEM;
	diagnosis_free(&diagnosis);
	return output_flush(output, result, error);
}

static int diagnose_node(const struct session_options *options)
{
	struct node_watch watch;
	struct session *session = &watch.session;
	bool found_problem = false;
	int result = node_watch_run(&watch, options), status;

	if (!result)
		result = print_diagnosis(&watch.evidence, &watch.gaps, options->as_json,
					 &session->output, &found_problem, &session->error);
	status = node_watch_close(&watch, result);
	if (signals_exit_status())
		return status;
	return found_problem && (!result || result == -EPIPE) ? STATUS_PROBLEM : status;
}

static int observe_interval(void *evidence, const struct recording *recording,
			    const struct snapshot *interval, struct error *error)
{
	struct topology topology = recording_topology(recording);

	return evidence_observe(evidence, &topology, &recording->health, interval)
		       ? error_no_memory(error)
		       : 0;
}

static int diagnose_recording(const char *path, const struct session_options *options)
{
	struct recording recording;
	struct evidence evidence = { .snapshot = &recording.total };
	const struct recording_visitor visitor = { observe_interval, &evidence };
	struct output output = { 0 };
	struct strings gaps = { 0 };
	bool found_problem = false;
	struct error error;
	int result = recording_read(path, &visitor, &recording, &error);

	if (!result && (gaps_collect(&gaps, &recording.gaps, false) ||
			gaps_collect(&gaps, &recording.notes, false)))
		result = error_no_memory(&error);
	if (!result)
		result = output_open_report(&output, options->output_path, &error);
	if (!result)
		result = print_diagnosis(&evidence, &gaps, options->as_json, &output,
					 &found_problem, &error);
	result = output_close(&output, result, &error);
	strings_free(&gaps);
	evidence_free(&evidence);
	recording_free(&recording);
	if (result)
		return fail(&error);
	return found_problem ? STATUS_PROBLEM : STATUS_OK;
}

static int take_option(int option, void *recording, struct error *error)
{
	const char **path = recording;

	(void)option;
	if (*path)
		return error_set(error, -EINVAL, "--from takes one recording");
	*path = optarg;
	return 0;
}

static int check_recording_options(const char *recording, const struct session_options *options,
				   struct error *error)
{
	if (options->command || options->duration_ns || options->devices.count)
		return error_set(
			error, -EINVAL,
			"--from judges the whole recording: leave out -d, --duration and the command");
	if (!output_is_standard(options->output_path) && !strcmp(recording, options->output_path))
		return error_set(error, -EINVAL, "-o would overwrite the recording %s", recording);
	return 0;
}

static int run_diagnose(int argc, char **argv)
{
	static const struct option long_options[] = {
		SESSION_LONG_OPTIONS,
		{ "from", required_argument, NULL, OPTION_FROM },
		{ 0 },
	};
	static const struct option_table table = { SESSION_LETTERS, long_options, take_option };
	struct session_options options;
	const char *recording = NULL;
	struct error error;
	int result = session_options_parse(argc, argv, &table, &recording, &options, &error);

	if (!result && !options.wants_help && recording)
		result = check_recording_options(recording, &options, &error);
	options.has_one_report = true;
	if (!options.command && !options.duration_ns)
		options.duration_ns = DEFAULT_DURATION_NS;
	if (result)
		result = fail_usage(&diagnose_command, &error);
	else if (options.wants_help)
		result = print_help(&diagnose_command);
	else
		result = recording ? diagnose_recording(recording, &options)
				   : diagnose_node(&options);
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
		"  --from RECORDING     judge the output of 'trace --json'; needs no privilege\n"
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
