// SPDX-License-Identifier: MIT
#include "util/command_help.h"

#include <string.h>

#define HELP_COLUMN 27
#define SUMMARY_COLUMN 12
#define LAST_COLUMN 80

/* `term` on the left, and `text` wrapped from `column` on. */
static void print_entry(FILE *stream, const char *term, size_t column, const char *text)
{
	size_t used = 2 + strlen(term);

	fprintf(stream, "  %s", term);
	for (bool is_first = true; *text; is_first = false) {
		const size_t length = strcspn(text, " ");

		if (is_first ? used + 2 > column : used + 1 + length > LAST_COLUMN) {
			fputc('\n', stream);
			used = 0;
		}
		used += (size_t)fprintf(stream, "%*s%.*s", used < column ? (int)(column - used) : 1,
					"", (int)length, text);
		text += length + (text[length] != '\0');
	}
	fputc('\n', stream);
}

static void print_option(FILE *stream, const struct option_row *row)
{
	char term[128] = "", help[1024] = "";

	if (row->letter)
		WRITE(term, "-%c, ", row->letter);
	WRITE(term, "--%s", row->name);
	if (row->argument)
		WRITE(term, " %s", row->argument);
	WRITE(help, "%s", row->help);
	if (row->list_values) {
		WRITE(help, ". Values: ");
		row->list_values(help, sizeof(help));
	} else if (row->repeat == REPEAT_ADDS) {
		WRITE(help, "; repeatable");
	}
	print_entry(stream, term, HELP_COLUMN, help);
}

static void print_usage(FILE *stream, const struct command *command, const char *path)
{
	fprintf(stream, "Usage: %s", path);
	if (command->verbs)
		fputs(" COMMAND", stream);
	if (command->operands)
		fprintf(stream, " %s", command->operands);
	fputs(" [OPTION]...", stream);
	if (command->tail != TAIL_OPERANDS)
		fputs(command->tail == TAIL_COMMAND ? " [-- COMMAND...]" : " [-- OPTION...]",
		      stream);
	fputs("\n\n", stream);
}

void command_print_help(FILE *stream, const struct command *command, const char *path)
{
	print_usage(stream, command, path);
	fprintf(stream, "%s\n", command->description);
	for (const struct command *const *verb = command->verbs; verb && *verb; verb++)
		print_entry(stream, (*verb)->name, SUMMARY_COLUMN, (*verb)->summary);
	for (const struct option_row *row = command->options; row && row->name; row++)
		if (row->help)
			print_option(stream, row);
	if (command->examples)
		fprintf(stream, "\nExamples:\n%s", command->examples);
	if (command->verbs)
		fprintf(stream, "\n'%s COMMAND --help' lists a command's options.\n", path);
}

static void list_rows(FILE *stream, const struct command *parent, const struct command *command)
{
	for (const struct option_row *row = command->options; row && row->name; row++)
		fprintf(stream, "%s%s%s\t--%s\t%s\t%s\n", parent ? parent->name : "",
			parent ? " " : "", command->name, row->name,
			row->argument ? row->argument : "", row->help ? row->help : "");
}

void command_list_options(FILE *stream, const struct command *root)
{
	for (const struct command *const *command = root->verbs; *command; command++) {
		list_rows(stream, NULL, *command);
		for (const struct command *const *verb = (*command)->verbs; verb && *verb; verb++)
			list_rows(stream, *command, *verb);
	}
}
