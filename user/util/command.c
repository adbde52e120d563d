// SPDX-License-Identifier: MIT
#include "util/command.h"

#include <errno.h>
#include <glib.h>
#include <stdarg.h>
#include <string.h>

#include "util/clock.h"
#include "util/command_help.h"
#include "util/command_line.h"
#include "util/json_output.h"

#define LOCK_TIMEOUT_NS (300 * NS_PER_S)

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

void command_add_error(struct json document, const struct error *error)
{
	g_autofree char *text = g_utf8_make_valid(error->text, -1);

	json_add_string(document, "error", text);
	json_add_string(document, "id", error->id);
}

/* Parsing stops at the first mistake, which may come before --json. */
static bool asks_for_json(const struct command_line *line)
{
	for (int i = 1; i < line->argc && strcmp(line->argv[i], "--") != 0; i++)
		if (!strcmp(line->argv[i], "--json"))
			return true;
	return false;
}

/* Always to standard output: a failure leaves the file of -o as it was. */
static void print_json_error(const struct command_line *line, const struct error *error)
{
	const struct command *family = line->command->verbs ? line->command : line->parent;
	struct json document;

	if (!family || !family->has_json_errors || !asks_for_json(line))
		return;
	document = json_begin();
	command_add_error(document, error);
	json_finish(document, stdout);
}

static int fail_usage(const struct command_line *line, const struct error *error)
{
	print_json_error(line, error);
	fprintf(stderr, "nvmescope: %s; see '%s --help' [%s]\n", error->text, line->path,
		error->id);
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

int command_refuse_usage(struct invocation *invocation, const char *id, const char *format, ...)
{
	struct error raw;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(raw.text, sizeof(raw.text), format, arguments);
	va_end(arguments);
	invocation->is_usage_error = true;
	return error_set(&invocation->error, -EINVAL, id, "%s", raw.text);
}

int command_open_output(struct invocation *invocation, size_t *columns)
{
	struct output *output = &invocation->output;
	const char *path = invocation->output_path;
	struct error *error = &invocation->error;
	size_t lines;

	if (!columns)
		return output->stream ? output_await_open(output, error)
				      : output_open(output, path, error);
	if (!output->stream) {
		int result = output_open_report(output, path, error);

		if (result)
			return result;
	}
	output_screen_size(output, &lines, columns);
	return 0;
}

int command_flush(struct invocation *invocation)
{
	invocation->has_result = true;
	return output_flush(&invocation->output, &invocation->error);
}

const struct command *command_find_verb(const struct command *command, const char *name)
{
	for (const struct command *const *verb = command->verbs; verb && *verb && name; verb++)
		if (!strcmp((*verb)->name, name))
			return *verb;
	return NULL;
}

static int print_help(const struct command_line *line)
{
	command_print_help(stdout, line->command, line->path);
	return finish_stdout();
}

static void free_options(const struct command *command, void *options)
{
	for (const struct option_row *row = command->options; row && row->name; row++)
		if (row->parse == option_parse_list)
			strings_free((struct strings *)((char *)options + row->offset));
	if (command->free)
		command->free(options);
	g_free(options);
}

static int parse_and_run(const struct command_line *line, struct invocation *invocation,
			 void *options)
{
	const struct command *command = line->command;
	int result;

	if (command->set_defaults)
		command->set_defaults(options);
	result = command_line_parse(line, invocation, options);
	if (result == COMMAND_LINE_WANTS_HELP)
		return print_help(line);
	if (result) {
		invocation->is_usage_error = result < 0;
		return result;
	}
	result = command->check ? command->check(invocation, options) : 0;
	invocation->is_usage_error = result < 0;
	if (result)
		return result;
	result = check_merged_files(&invocation->error);
	return result ? result : command->run(invocation, options);
}

static int run_verb(const struct command_line *line)
{
	struct invocation invocation = { .state_dir = { DEFAULT_STATE_DIR },
					 .lock_timeout_ns = LOCK_TIMEOUT_NS };
	void *options = g_malloc0(MAX(line->command->size, 1));
	int result = parse_and_run(line, &invocation, options);

	free_options(line->command, options);
	strings_free(&invocation.operands);
	if (result > 0)
		return result;
	if (invocation.is_usage_error)
		return fail_usage(line, &invocation.error);
	if (!output_close(&invocation.output, result, &invocation.error))
		return invocation.has_problem ? STATUS_PROBLEM : STATUS_OK;
	/* A result that was printed has the error in it. */
	if (!invocation.has_result || !output_is_standard(invocation.output_path))
		print_json_error(line, &invocation.error);
	return fail(&invocation.error);
}

static int refuse_verb(const struct command_line *line)
{
	const struct command *command = line->command;
	char names[256] = "";
	struct error error;

	for (const struct command *const *verb = command->verbs; *verb; verb++)
		WRITE(names, "%s%s", names[0] ? ", " : "", (*verb)->name);
	if (line->argc > 1)
		error_set(&error, -EINVAL, "unknown-command", "'%.64s' is not one of %s",
			  line->argv[1], names);
	else
		error_set(&error, -EINVAL, "missing-argument", "%s needs one of %s", command->name,
			  names);
	return fail_usage(line, &error);
}

static bool is_help(const char *word)
{
	return !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help");
}

int command_run(const struct command *command, int argc, char **argv)
{
	struct command_line line = { .command = command, .argc = argc, .argv = argv };
	bool wants_help = false;

	WRITE(line.path, "%s", command->name);
	for (; line.command->verbs && line.argc > 1; line.argc--, line.argv++) {
		const struct command *verb = command_find_verb(line.command, line.argv[1]);

		if (is_help(line.argv[1])) {
			wants_help = true;
			continue;
		}
		if (!verb)
			break;
		line.parent = line.command;
		line.command = verb;
		WRITE(line.path, " %s", verb->name);
	}
	if (wants_help)
		return print_help(&line);
	return line.command->verbs ? refuse_verb(&line) : run_verb(&line);
}
