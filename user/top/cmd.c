// SPDX-License-Identifier: MIT
#include "top/cmd.h"

#include <errno.h>
#include <string.h>

#include "commands.h"
#include "filter/cmd_options.h"
#include "model/names.h"
#include "top/terminal.h"

static int refuse_other_output(const struct option_value *value, struct error *error)
{
	(void)value;
	return error_set(error, -EINVAL, "conflicting-options",
			 "top only draws on the terminal: 'nvmescope trace' has --json and -o");
}

static void set_defaults(void *options)
{
	((struct top_options *)options)->places = DEFAULT_FILTER_PLACES;
}

static int check(struct invocation *invocation, void *own)
{
	struct top_options *options = own;
	uint32_t *features = &options->choice.features;
	const bool has_choices = options->session.devices.count || *features ||
				 options->choice.by || options->choice.smart.is_on;

	if (past_options_check(invocation, &options->past,
			       options->recording || has_choices
				       ? "--from, -d, --stages, --by and --with"
				       : NULL))
		return -EINVAL;
	if (options->session.skips_health && options->choice.smart.is_on)
		return command_refuse_usage(invocation, "conflicting-options",
					    "choose --no-health or --with health");
	options->choice.smart.is_on = !options->session.skips_health;
	if (options->recording && has_choices)
		return command_refuse_usage(
			invocation, "conflicting-options",
			"--from shows what was recorded: it cannot be used with -d, --stages, --by or --with; press / in top to choose disks");
	if (options->recording && !strcmp(options->recording, "-"))
		return command_refuse_usage(
			invocation, "conflicting-options",
			"--from needs a file, because top reads the keyboard from standard input");
	if (options->choice.by & ~(uint32_t)(BY_PROCESS | BY_FILE))
		return command_refuse_usage(
			invocation, "bad-value",
			"top splits only by process and file; 'nvmescope trace' has the other groups");
	*features |= *features & ALL_STAGES ? DEFAULT_STAGES : ALL_STAGES & ~NAMED_ONLY_FEATURES;
	*features |= BIT(FEATURE_TCP);
	return choice_complete(&options->choice, &invocation->error);
}

static int run(struct invocation *invocation, void *own)
{
	const struct top_options *options = own;
	int result = terminal_check(&invocation->error);

	if (result)
		return result;
	if (options->past.since)
		return top_history(options);
	return options->recording ? top_replay(options) : top_live(options);
}

#define OPTIONS_TYPE struct top_options
static const struct option_row option_rows[] = {
	OPT_DEVICE(DEVICE_HELP),
	OPT_TIME("interval", interval_ns, MIN_INTERVAL_NS, "time between updates (default: 3s)",
		 .letter = 'i'),
	OPT_STAGES("what to time; device and array are always on (default: all)"),
	OPT_CUSTOM("by", choice, "LIST", choice_parse_groups,
		   "split the applications' pane by process, file or both", .repeat = REPEAT_ADDS),
	OPT_WITH("collectors to add"),
	OPT_TEXT("from", recording, "RECORDING", "play the output of 'trace --json'; needs no root",
		 .file = OPTION_INPUT_FILE),
	OPT_NO_HEALTH,
	OPT_PAST("step through what the exporter has recorded since"),
	OPT_DURATION("quit after this long"),
	OPT_FILTER_PLACES(places, false),
	OPT_VERBOSE,
	OPT_WHOLE("json", NULL, refuse_other_output, NULL),
	OPT_WHOLE("output", "FILE", refuse_other_output, NULL, .letter = 'o'),
	{ 0 },
};

const struct command top_command = {
	.name = "top",
	.summary = "a full-screen live view, with findings",
	.description =
		"Shows arrays, drives, queues and findings on the full screen. The ? key lists\n"
		"the keys, and q quits.\n",
	.examples = "  nvmescope top -d /data --with mirror\n"
		    "  nvmescope top --since 03:10\n"
		    "  nvmescope top --from incident.jsonl -i 100ms\n",
	.options = option_rows,
	.only_observes = true,
	.size = sizeof(struct top_options),
	.set_defaults = set_defaults,
	.check = check,
	.run = run,
};
