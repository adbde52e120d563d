/* SPDX-License-Identifier: MIT */
/* A command's tables as text. `path` is what a user types for it, such as "nvmescope array". */
#pragma once

#include <stdio.h>

#include "util/command.h"

void command_print_help(FILE *stream, const struct command *command, const char *path);

/*
 * A line for each option of each command below `root`, for completion. Tabs separate the command,
 * the option, its argument and its help. An option without help is not to be offered.
 */
void command_list_options(FILE *stream, const struct command *root);
