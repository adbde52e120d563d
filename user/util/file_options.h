/* SPDX-License-Identifier: MIT */
/* Tells util/file_uses.h of the files that the command line names, before any is opened. */
#pragma once

#include "util/error.h"

/* Those that every command has: the state folders, and standard error. */
void note_default_files(void);
/* `name` is the long option's, without its dashes. */
void note_file_option(const char *name, const char *value);
/* An operand, or a word of the user's command, which may or may not be a file's name. */
void note_file_operand(const char *word);
/* For a process that runs another command, as the tests of the readers do. */
void forget_noted_files(void);

/* The files that a plan adds to, which util/output.h never sees, may be nothing else's either. */
int check_merged_files(struct error *error);
