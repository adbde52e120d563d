/* SPDX-License-Identifier: MIT */
/* Parses a command's arguments by its table of options. */
#pragma once

#include "util/command.h"

struct command_line {
	const struct command *command;
	const struct command *parent; /* may be NULL */
	char path[64];		      /* "nvmescope array plan" */
	int argc;
	char **argv; /* from the command's own name */
};

#define COMMAND_LINE_WANTS_HELP 1

/*
 * Options and operands come in any order. No option may be abbreviated: a later release's new one
 * would make that ambiguous. The files that they name are noted as util/file_options.h says.
 */
int command_line_parse(const struct command_line *line, struct invocation *invocation,
		       void *options);
