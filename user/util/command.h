/* SPDX-License-Identifier: MIT */
/* Commands and their verbs as data, and the one dispatcher that runs them. */
#pragma once

#include "util/json_build.h"
#include "util/options.h"
#include "util/output.h"
#include "util/paths.h"

enum exit_status {
	STATUS_OK = 0,
	STATUS_FAILURE = 1,
	STATUS_USAGE = 2,
	STATUS_PROBLEM = 3,
};

/* One run of a command: what the common options and the operands say, and how it went. */
struct invocation {
	struct strings operands;
	char **tail; /* the words after "--": NULL, or ends with NULL */
	struct path state_dir;
	const char *output_path, *token; /* may be NULL */
	char typed_token[64];		 /* `token` points here if it came from the terminal */
	bool as_json, is_dry_run;
	uint64_t lock_timeout_ns;
	uint64_t given; /* a bit for each row of the command's options */
	struct output output;
	struct error error;
	bool is_usage_error, has_problem;
	bool has_result; /* something has been printed and flushed */
};

/* clang-format off */
#define COMMON_ROW(name, member, argument, parse, ...) \
	OPTION_ROW(name, argument, parse, offsetof(struct invocation, member), __VA_ARGS__, .is_common = true)
#define OPT_JSON(help) COMMON_ROW("json", as_json, NULL, option_parse_flag, help)
#define OPT_OUTPUT \
	COMMON_ROW("output", output_path, "FILE", option_parse_text, "write the results to FILE", \
		   .letter = 'o', .file = OPTION_OUTPUT_FILE)
#define OPT_JSON_AND_OUTPUT OPT_JSON("print one JSON object"), OPT_OUTPUT
#define OPT_STATE_DIR \
	COMMON_ROW("state-dir", state_dir, "DIR", option_parse_path, \
		   "where nvmescope keeps its state (default: " DEFAULT_STATE_DIR ")", .file = OPTION_STATE_DIR)
#define OPT_DRY_RUN(help) COMMON_ROW("dry-run", is_dry_run, NULL, option_parse_flag, help)
#define OPT_LOCK_TIMEOUT \
	COMMON_ROW("lock-timeout", lock_timeout_ns, "TIME", option_parse_time, \
		   "wait this long for another command to finish (default: 5m)")
#define OPT_TOKEN(help) COMMON_ROW("token", token, "TOKEN", option_parse_text, help)
/* clang-format on */

/* What follows "--". */
enum command_tail {
	TAIL_OPERANDS,
	TAIL_COMMAND, /* a command to run */
	TAIL_OPTIONS, /* options for another program */
};

struct command {
	const char *name;
	const char *summary;
	const char *description; /* whole lines */
	const char *examples;	 /* likewise, or NULL */
	/* A command has either verbs, in a list that ends with NULL, or the members below. */
	const struct command *const *verbs;
	bool has_json_errors; /* with --json, its verbs also print a failure as JSON */

	const struct option_row *options; /* at most 64; --help needs no row */
	const char *operands;		  /* "OLD NEW" */
	size_t least, most;		  /* of the operands */
	bool operands_are_names;	  /* they are never files, so -o may be the same word */
	enum command_tail tail;
	/*
	 * For a command that is needed most when a drive hangs: it continues without a state file
	 * whose file system does not answer.
	 */
	bool only_observes;

	/* The struct that the options fill. The three callbacks may be NULL. */
	size_t size;
	void (*set_defaults)(void *options);
	/* A failure is reported as a usage error. */
	int (*check)(struct invocation *invocation, void *options);
	void (*free)(void *options);
	/*
	 * Returns 0, a negative errno with the invocation's error set, or an exit status whose
	 * cause it has reported itself.
	 */
	int (*run)(struct invocation *invocation, void *options);
};

/* Finds the verb, parses its options and runs it. argv[0] is the command. Gives the exit status. */
int command_run(const struct command *command, int argc, char **argv);
/* The verb of that name, or NULL. */
const struct command *command_find_verb(const struct command *command, const char *name);

/* For a usage error that only `run` can detect. */
int command_refuse_usage(struct invocation *invocation, const char *id, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/*
 * Opens the output unless it is open already. Pass `columns` to print at once: it gets the width.
 * With NULL, this also makes sure that the file can be written, so call it that way before changing
 * the node.
 */
int command_open_output(struct invocation *invocation, size_t *columns);
/* Flushes what was printed to the output. */
int command_flush(struct invocation *invocation);

/* Adds "error" and "id". */
void command_add_error(struct json document, const struct error *error);

/* Prints one line on standard error. */
void say(const char *line);
/* Likewise, with the error's id in brackets at the end. */
void say_error(const struct error *error);
/* Prints the error, and returns the exit status. */
int fail(const struct error *error);
/* Flushes standard output after the help or the version, and returns the exit status. */
int finish_stdout(void);
