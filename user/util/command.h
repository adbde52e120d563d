/* SPDX-License-Identifier: MIT */
/* What every command shares: exit statuses, messages and option parsing. */
#pragma once

#include <getopt.h>
#include <stdint.h>

#include "util/error.h"

enum exit_status {
	STATUS_OK = 0,
	STATUS_FAILURE = 1,
	STATUS_USAGE = 2,
	STATUS_PROBLEM = 3,
};

struct command {
	const char *name;
	const char *summary;
	const char *help;
	int (*run)(int argc, char **argv); /* argv[0] is the command's name */
};

extern const struct command export_command, array_command, audit_command;
extern const struct command tune_command, fabric_command;
extern const struct command trace_command, slow_command, filter_command, check_command;
extern const struct command diagnose_command, top_command, report_command, bench_command;

/* One line on standard error. */
void say(const char *line);
/* Likewise, with its id in brackets at the end. */
void say_error(const struct error *error);
/* Both say why, and return the exit status. `command` may be NULL. */
int fail(const struct error *error);
int fail_usage(const struct command *command, const struct error *error);

/* For help and version text. Both return the exit status. */
int finish_stdout(void);
int print_help(const struct command *command);

/* Long options with no letter use values from here. */
#define FIRST_LONG_OPTION 256
#define OPTION_END (-1)
#define OPTION_BAD '?'

/*
 * getopt_long() that stops at the first operand, explains OPTION_BAD, and takes no abbreviations:
 * a later release's new option would make them ambiguous. Begin `letters` with "+:". The files
 * that options name are noted as util/file_options.h says.
 */
int next_option(int argc, char **argv, const char *letters, const struct option *options,
		struct error *error);

/* From `least_ns` to a year. */
int take_time(const char *option, uint64_t least_ns, uint64_t *ns, struct error *error);
