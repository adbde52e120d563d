// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "sys/access.h"
#include "trace/cmd_session.h"
#include "util/file_options.h"
#include "util/file_uses.h"

/* Returns -ENOENT for an option that is the command's own. */
static int take_common(int option, struct session_options *options, struct error *error)
{
	switch (option) {
	case 'd':
		return strings_add(&options->devices, optarg) ? error_no_memory(error) : 0;
	case OPTION_DURATION:
		return take_time("--duration", MIN_INTERVAL_NS, &options->duration_ns, error);
	case OPTION_JSON:
		options->as_json = true;
		return 0;
	case 'o':
		options->output_path = optarg;
		return 0;
	case 'v':
		be_verbose();
		return 0;
	case 'h':
		options->wants_help = true;
		return 0;
	case OPTION_BAD:
		return -EINVAL;
	default:
		return -ENOENT;
	}
}

static void note_command_files(char **command)
{
	/* Without a slash, the program is found through PATH. */
	for (char **word = command + !strchr(command[0], '/'); *word; word++)
		note_file_operand(*word);
	file_use_descriptor(FILE_INPUT, STDIN_FILENO);
}

int session_options_parse(int argc, char **argv, const struct option_table *table, void *own,
			  struct session_options *options, struct error *error)
{
	int option, consumed = optind;

	*options = (struct session_options){ 0 };
	while ((option = next_option(argc, argv, table->letters, table->options, error)) !=
	       OPTION_END) {
		int result = take_common(option, options, error);

		if (result == -ENOENT)
			result = table->take(option, own, error);
		if (result || options->wants_help)
			return result;
		consumed = optind;
	}
	/* getopt steps over the "--" that ends the options. */
	if (optind > consumed && optind == argc)
		return error_set(error, -EINVAL, "missing-argument", "no command after --");
	if (optind == consumed && optind < argc)
		return error_set(
			error, -EINVAL, "unexpected-argument",
			"unexpected argument '%.64s': put -d before a device, or -- before a command",
			argv[optind]);
	if (optind < argc) {
		options->command = &argv[optind];
		note_command_files(options->command);
	}
	return 0;
}

void session_options_free(struct session_options *options)
{
	strings_free(&options->devices);
}
