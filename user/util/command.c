// SPDX-License-Identifier: MIT
#include "util/command.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "util/clock.h"
#include "util/file_options.h"
#include "util/parse.h"
#include "util/text.h"
#include "util/units.h"

#define MAX_TIME_NS (366ULL * 24 * 3600 * NS_PER_S)

void say(const char *line)
{
	fprintf(stderr, "nvmescope: %s\n", line);
}

void say_error(const struct error *error)
{
	fprintf(stderr, "nvmescope: %s [%s]\n", error->text, error->id);
}

int fail(const struct error *error)
{
	say_error(error);
	return STATUS_FAILURE;
}

int fail_usage(const struct command *command, const struct error *error)
{
	fprintf(stderr, "nvmescope: %s; see 'nvmescope %s%s--help' [%s]\n", error->text,
		command ? command->name : "", command ? " " : "", error->id);
	return STATUS_USAGE;
}

int finish_stdout(void)
{
	struct error error;

	if (fflush(stdout) == 0 || errno == EPIPE)
		return STATUS_OK;
	error_set(&error, -errno, "cannot-write", "cannot write to standard output: %s",
		  strerror(errno));
	return fail(&error);
}

int print_help(const struct command *command)
{
	fputs(command->help, stdout);
	return finish_stdout();
}

static bool is_spelled_out(const char *word, const struct option *options)
{
	size_t length = strcspn(word, "=");

	for (; options->name; options++)
		if (strlen(options->name) == length && strncmp(word, options->name, length) == 0)
			return true;
	return false;
}

int next_option(int argc, char **argv, const char *letters, const struct option *options,
		struct error *error)
{
	const char *word = argv[optind];
	int length, option;
	bool is_long;

	if (optind >= argc)
		return OPTION_END;
	is_long = text_starts_with(word, "--") && word[2];
	length = (int)strcspn(word, "=");
	if (is_long && !is_spelled_out(word + 2, options))
		return error_set(error, OPTION_BAD, "unknown-option", "unknown option '%.*s'",
				 length, word);
	opterr = 0;
	option = getopt_long(argc, argv, letters, options, NULL);
	if (option == ':')
		return error_set(error, OPTION_BAD, "missing-value", "%s needs a value", word);
	if (option == OPTION_BAD && is_long)
		return error_set(error, OPTION_BAD, "unexpected-value", "%.*s takes no value",
				 length, word);
	if (option == OPTION_BAD)
		return error_set(error, OPTION_BAD, "unknown-option", "unknown option '%s'", word);
	for (; option != OPTION_END && options->name; options++)
		if (options->val == option && options->has_arg == required_argument)
			note_file_option(options->name, optarg);
	return option;
}

int take_time(const char *option, uint64_t least_ns, uint64_t *ns, struct error *error)
{
	int result = parse_duration(optarg, ns);

	if (result == -EINVAL)
		return error_set(error, result, "bad-value",
				 "%s: '%.64s' is not a time: write 5, 0.25, 100ms or 2m", option,
				 optarg);
	if (result || *ns < least_ns || *ns > MAX_TIME_NS)
		return error_set(error, -ERANGE, "out-of-range",
				 "%s: '%.64s' is out of range: use %s to a year", option, optarg,
				 format_ns((double)least_ns).text);
	return 0;
}
