// SPDX-License-Identifier: MIT
#include "top/cmd.h"

#include <errno.h>
#include <string.h>

#include "filter/saved.h"
#include "model/names.h"
#include "top/terminal.h"

enum {
	OPTION_STAGES = FIRST_OWN_OPTION,
	OPTION_WITH,
	OPTION_FROM,
	OPTION_PIN_DIR,
	OPTION_STATE_DIR,
};

static int take_option(int option, void *own, struct error *error)
{
	struct top_options *options = own;

	switch (option) {
	case OPTION_STAGES:
		return choice_add_stages(&options->choice, "--stages", optarg, error);
	case OPTION_WITH:
		return choice_add_collectors(&options->choice, "--with", optarg, error);
	case OPTION_FROM:
		options->recording = optarg;
		return 0;
	case OPTION_PIN_DIR:
		options->places.pin_dir = optarg;
		return 0;
	case OPTION_STATE_DIR:
		options->places.state_dir = optarg;
		return 0;
	default:
		return take_time("-i", MIN_INTERVAL_NS, &options->interval_ns, error);
	}
}

static int check_options(const struct top_options *options, struct error *error)
{
	const struct session_options *session = &options->session;

	if (session->as_json || session->output_path || session->command)
		return error_set(
			error, -EINVAL, "conflicting-options",
			"top only draws on the terminal: 'nvmescope trace' has --json, -o and -- COMMAND");
	if (options->recording && (session->devices.count || options->choice.features))
		return error_set(
			error, -EINVAL, "conflicting-options",
			"--from shows what was recorded: leave out -d, --stages and --with, and choose disks with the / key");
	if (options->recording && !strcmp(options->recording, "-"))
		return error_set(error, -EINVAL, "conflicting-options",
				 "--from needs a file, because the keys come from standard input");
	return 0;
}

static int parse_options(int argc, char **argv, struct top_options *options, struct error *error)
{
	static const struct option long_options[] = {
		SESSION_LONG_OPTIONS,
		{ "stages", required_argument, NULL, OPTION_STAGES },
		{ "with", required_argument, NULL, OPTION_WITH },
		{ "from", required_argument, NULL, OPTION_FROM },
		{ "interval", required_argument, NULL, 'i' },
		{ "pin-dir", required_argument, NULL, OPTION_PIN_DIR },
		{ "state-dir", required_argument, NULL, OPTION_STATE_DIR },
		{ 0 },
	};
	static const struct option_table table = { SESSION_LETTERS "i:", long_options,
						   take_option };
	uint32_t *features = &options->choice.features;
	int result;

	*options = (struct top_options){ .places = { DEFAULT_PIN_DIR, DEFAULT_STATE_DIR } };
	result = session_options_parse(argc, argv, &table, options, &options->session, error);
	if (result || options->session.wants_help)
		return result;
	result = check_options(options, error);
	*features |= *features & ALL_STAGES ? DEFAULT_STAGES : ALL_STAGES;
	return result ? result : choice_complete(&options->choice, error);
}

static int run_top(int argc, char **argv)
{
	struct top_options options;
	struct error error;
	int status;

	if (parse_options(argc, argv, &options, &error))
		status = fail_usage(&top_command, &error);
	else if (options.session.wants_help)
		status = print_help(&top_command);
	else if (terminal_check(&error))
		status = fail(&error);
	else
		status = options.recording ? top_replay(&options) : top_live(&options);
	session_options_free(&options.session);
	return status;
}

const struct command top_command = {
	.name = "top",
	.summary = "a full-screen live view, with findings",
	.help = "Usage: nvmescope top [OPTION]...\n"
		"\n"
		"Arrays, drives and queues on the full screen, with what is wrong. The ? key\n"
		"lists the keys, and q quits.\n"
		"\n"
		"  -d, --device DEVICE     as for trace; repeatable\n"
		"  -i, --interval SECONDS  time between pictures (default: 3)\n"
		"  --stages LIST           as for trace; device and array are always on\n"
		"                          (default: all)\n"
		"  --with LIST             collectors: mirror, background, errors, cpu, or all\n"
		"  --from RECORDING        play the output of 'trace --json'; needs no root\n"
		"  --duration SECONDS      quit after this long\n"
		"  --pin-dir FOLDER, --state-dir FOLDER\n"
		"                          where the filter is, as for that command\n"
		"  -v, --verbose           show libbpf's and the verifier's logs\n"
		"\n"
		"Examples:\n"
		"  nvmescope top -d /data --with mirror\n"
		"  nvmescope top --from incident.jsonl -i 100ms\n",
	.run = run_top,
};
