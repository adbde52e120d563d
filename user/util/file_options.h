/* SPDX-License-Identifier: MIT */
/* Tells util/file_uses.h of the files that the command line names, before any is opened. */
#pragma once

#include "util/error.h"

/* What an option's value names. */
enum option_file {
	OPTION_NO_FILE,
	OPTION_INPUT_FILE, /* a file that a command reads itself is also noted then */
	OPTION_OUTPUT_FILE,
	OPTION_MERGED_FILE, /* a plan adds to it */
	OPTION_DEVICE_OR_FILE,
	OPTION_STATE_DIR,
	OPTION_CAPTURE_DIR,
	OPTION_HISTORY_DIR,
	OPTION_RESULTS_DIR,
};

/* Notes the files that every command has: the state directories, and standard error. */
void note_default_files(void);
/* `name` is the long option's, without its dashes. */
void note_file_option(enum option_file kind, const char *name, const char *value);
/* An operand, which may or may not be a file's name. */
void note_file_operand(const char *word);
/* Likewise for a word after "--", which may also be another program's option with a file. */
void note_command_word(const char *word);
/* For a process that runs another command, as the tests of the readers do. */
void forget_noted_files(void);

/* Fails if a file that a plan adds to has another use. util/output.h never sees those files. */
int check_merged_files(struct error *error);
