/* SPDX-License-Identifier: MIT */
/* Child processes, started by argv and never through a shell. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "util/error.h"

struct child {
	pid_t pid;  /* 0 unless it is running */
	int status; /* as a shell gives it: 128 + signal, 127 not found, 126 not runnable */
};

/* The child writes its standard output to `output_fd`, and starts with no signal blocked. */
int child_start(struct child *child, char *const argv[], int output_fd, struct error *error);

/*
 * Runs a program to its end, with no input, and in its own session so that Ctrl-C does not
 * interrupt it. A status other than 0 is an error that quotes the program's messages. Unless
 * `output` is NULL, it gets the program's standard output; free it whatever the result.
 */
int child_run(char *const argv[], char **output, struct error *error);
/* The same, but it is killed after `limit_s` unless that is 0: -ETIMEDOUT. */
int child_run_within(char *const argv[], unsigned int limit_s, char **output, struct error *error);

/* Whether child_start() would find the program. */
bool child_is_installed(const char *program);

/* Reaps the child if it has ended. Never blocks. */
bool child_is_running(struct child *child);
