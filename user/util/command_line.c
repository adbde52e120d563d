// SPDX-License-Identifier: MIT
#include "util/command_line.h"

#include <assert.h>
#include <errno.h>
#include <getopt.h>
#include <string.h>
#include <unistd.h>

#include "util/file_uses.h"

#define MAX_OPTIONS 64 /* the bits of an invocation's `given` */
#define FIRST_ROW 256  /* getopt_long() returns this plus a long option's row */

struct getopt_table {
	struct option options[MAX_OPTIONS + 2];
	char letters[2 * MAX_OPTIONS + 4];
};

static void make_getopt_table(const struct option_row *rows, struct getopt_table *table)
{
	int count = 0;

	*table = (struct getopt_table){ .letters = "+:h" };
	for (const struct option_row *row = rows; row && row->name; row++, count++) {
		assert(count < MAX_OPTIONS);
		table->options[count] =
			(struct option){ row->name, row->argument ? required_argument : no_argument,
					 NULL, FIRST_ROW + count };
		if (row->letter)
			WRITE(table->letters, "%c%s", row->letter, row->argument ? ":" : "");
	}
	table->options[count] = (struct option){ "help", no_argument, NULL, 'h' };
}

static int refuse_unknown(const struct command_line *line, const char *word, struct error *error)
{
	const size_t length = strcspn(word, "=");

	for (const struct command *const *verb = line->parent ? line->parent->verbs : NULL;
	     verb && *verb; verb++)
		if (option_find((*verb)->options, word + 2, length - 2))
			return error_set(error, -EINVAL, "unknown-option",
					 "%s does not take '%.*s'; %s does", line->command->name,
					 (int)length, word, (*verb)->name);
	return error_set(error, -EINVAL, "unknown-option", "unknown option '%.*s'", (int)length,
			 word);
}

static int take_row(const struct option_row *rows, int option, struct invocation *invocation,
		    void *options)
{
	size_t index = option >= FIRST_ROW ? (size_t)(option - FIRST_ROW) : 0;
	const struct option_row *row;
	char name[64] = "";

	while (option < FIRST_ROW && rows[index].letter != option)
		index++;
	row = &rows[index];
	if (option < FIRST_ROW)
		WRITE(name, "-%c", option);
	else
		WRITE(name, "--%s", row->name);
	if (row->repeat == REPEAT_REFUSED && (invocation->given & 1ULL << index))
		return error_set(&invocation->error, -EINVAL, "given-twice",
				 "%s is given twice: keep one", name);
	invocation->given |= 1ULL << index;
	return option_apply(row, name, optarg, row->is_common ? invocation : options,
			    &invocation->error);
}

static int take_option(const struct command_line *line, const struct getopt_table *table,
		       struct invocation *invocation, void *options)
{
	const struct option_row *rows = line->command->options;
	struct error *error = &invocation->error;
	const char *word = line->argv[optind];
	const size_t length = strcspn(word, "=");
	const bool is_long = word[1] == '-';
	int option;

	if (is_long && strcmp(word, "--help") != 0 && !option_find(rows, word + 2, length - 2))
		return refuse_unknown(line, word, error);
	option = getopt_long(line->argc, line->argv, table->letters, table->options, NULL);
	if (option == 'h')
		return COMMAND_LINE_WANTS_HELP;
	if (option == ':')
		return error_set(error, -EINVAL, "missing-value", "%s needs a value", word);
	if (option == '?' && is_long)
		return error_set(error, -EINVAL, "unexpected-value", "%.*s takes no value",
				 (int)length, word);
	if (option == '?' || !rows)
		return error_set(error, -EINVAL, "unknown-option", "unknown option '%s'", word);
	return take_row(rows, option, invocation, options);
}

static int take_operand(const struct command *command, const char *word,
			struct invocation *invocation)
{
	if (invocation->operands.count == command->most)
		return error_set(&invocation->error, -EINVAL, "unexpected-argument",
				 "unexpected argument '%.64s'%s", word,
				 command->tail == TAIL_COMMAND
					 ? ": put -d before a device, or -- before a command"
					 : "");
	if (!command->operands_are_names)
		note_file_operand(word);
	strings_add(&invocation->operands, word);
	return 0;
}

static int take_tail(const struct command *command, char **words, struct invocation *invocation)
{
	if (command->tail == TAIL_OPERANDS) {
		for (; *words; words++) {
			int result = take_operand(command, *words, invocation);

			if (result)
				return result;
		}
		return 0;
	}
	invocation->tail = words;
	if (command->tail == TAIL_COMMAND) {
		if (!*words)
			return error_set(&invocation->error, -EINVAL, "missing-argument",
					 "no command after --");
		file_use_descriptor(FILE_INPUT, STDIN_FILENO);
		/* Without a slash, the program is found through PATH. */
		words += !strchr(*words, '/');
	}
	for (; *words; words++)
		note_command_word(*words);
	return 0;
}

static int take_words(const struct command_line *line, struct invocation *invocation, void *options)
{
	const struct command *command = line->command;
	struct getopt_table table;

	make_getopt_table(command->options, &table);
	/* An index of 0 makes getopt forget an earlier command line. */
	optind = opterr = 0;
	(void)getopt(1, line->argv, "+");
	while (optind < line->argc) {
		const char *word = line->argv[optind];
		int result;

		if (!strcmp(word, "--"))
			return take_tail(command, line->argv + optind + 1, invocation);
		if (word[0] == '-' && word[1])
			result = take_option(line, &table, invocation, options);
		else
			result = take_operand(command, line->argv[optind++], invocation);
		if (result)
			return result;
	}
	return 0;
}

int command_line_parse(const struct command_line *line, struct invocation *invocation,
		       void *options)
{
	const struct command *command = line->command;
	int result = take_words(line, invocation, options);

	if (result)
		return result;
	if (invocation->operands.count < command->least)
		return error_set(&invocation->error, -EINVAL, "missing-argument", "%s needs %s",
				 command->name, command->operands);
	return 0;
}
