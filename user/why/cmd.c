// SPDX-License-Identifier: MIT
#include "why/cmd.h"

#include <errno.h>

#include "commands.h"

#define MAX_PER_SECOND 2000
#define LEAST_OVER_NS (10 * NS_PER_US)
#define HIGHEST_PID (1 << 22)

static int parse_pids(const struct option_value *value, struct error *error)
{
	struct why_choice *choice = value->field;
	g_auto(GStrv) words = g_strsplit_set(value->text, ", \n", -1);
	const uint32_t earlier_count = choice->pid_count;

	for (char **word = words; *word; word++) {
		uint64_t pid;
		int result = **word ? option_read_number(*word, 1, HIGHEST_PID, &pid, error) : 0;

		if (result)
			return result;
		if (**word && choice->pid_count == MAX_WATCHED_PIDS)
			return error_set(error, -E2BIG, "bad-value",
					 "at most %d processes can be named; use --cgroup for more",
					 MAX_WATCHED_PIDS);
		if (**word)
			choice->pids[choice->pid_count++] = (uint32_t)pid;
	}
	if (choice->pid_count == earlier_count)
		return error_set(error, -EINVAL, "bad-value", "no PID is given");
	return 0;
}

static int check(struct invocation *invocation, void *own)
{
	struct why_options *options = own;
	const struct session_options *session = &options->session;

	session_options_take(&options->session, invocation);
	if (options->timeline_path && output_is_standard(options->timeline_path) &&
	    output_is_standard(session->output_path))
		return command_refuse_usage(
			invocation, "conflicting-options",
			"--timeline and the results cannot both go to standard output: give a file to one of them");
	if (options->saved.count &&
	    (session->command || session->duration_ns || session->devices.count))
		return command_refuse_usage(
			invocation, "conflicting-options",
			"--from shows what was saved: leave out -d, --duration and the command");
	return past_options_check(invocation, &options->past,
				  options->saved.count || session->command ||
						  session->duration_ns || session->devices.count
					  ? "--from, -d, --duration and the command"
					  : NULL);
}

static int run(struct invocation *invocation, void *own)
{
	const struct why_options *options = own;

	if (options->past.since)
		return why_history(invocation, options);
	return options->saved.count ? why_from_files(invocation, options) : why_live(options);
}

#define OPTIONS_TYPE struct why_options
static const struct option_row option_rows[] = {
	OPT_DEVICE("only operations on this mount point or device, or on one above or below it"),
	OPT_CUSTOM("pid", choice, "PID", parse_pids, "only operations of this process or thread",
		   .letter = 'p', .repeat = REPEAT_ADDS),
	OPT_TEXT("cgroup", cgroup, "PATH", "only operations of this cgroup and those below it",
		 .repeat = REPEAT_REFUSED),
	OPT_LATENCY("over", choice.over_ns, LEAST_OVER_NS,
		    "explain operations slower than this; needs a unit (default: 10ms)"),
	OPT_NUMBER(
		"rate", per_second, 1, MAX_PER_SECOND,
		"list N operations a second; the summary has more (default: 10, and in JSON 1000 of a target's commands)"),
	OPT_DURATION("stop after this long"),
	OPT_TEXT("timeline", timeline_path, "FILE",
		 "also write the listed operations as Trace Event JSON, for Perfetto",
		 .file = OPTION_OUTPUT_FILE, .repeat = REPEAT_REFUSED),
	OPT_LIST(
		"from", saved, "FILE",
		"read the output of 'why --json', or a recording; needs no root. An initiator's and its target's are joined",
		.file = OPTION_INPUT_FILE),
	OPT_PAST("show those that 'export --with why' has recorded since"),
	OPT_JSON("print one JSON object per line"),
	OPT_OUTPUT,
	OPT_VERBOSE,
	{ 0 },
};

const struct command why_command = {
	.name = "why",
	.summary = "follow each slow read, write or fsync down to its cause",
	.description =
		"Lists the reads, writes and fsyncs of applications that take long, each with its\n"
		"time divided into causes and their culprits. At Ctrl-C or the end of the\n"
		"command, it lists those that are still waiting, and ranks the causes.\n",
	.examples = "  nvmescope why\n"
		    "  nvmescope why -d /data --over 2ms --duration 1m\n"
		    "  nvmescope why --since 03:10 --until 03:20\n"
		    "  nvmescope why --json -o why.jsonl --timeline perfetto.json\n"
		    "  nvmescope why --from why.jsonl -p 4711\n"
		    "  nvmescope why --from initiator.jsonl --from target.jsonl\n",
	.options = option_rows,
	.tail = TAIL_COMMAND,
	.only_observes = true,
	.size = sizeof(struct why_options),
	.check = check,
	.run = run,
};
