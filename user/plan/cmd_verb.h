/* SPDX-License-Identifier: MIT */
/* What the verbs of tune, array and fabric share: dispatch, options, and showing or applying a
 * plan. */
#pragma once

#include "plan/executor.h"
#include "plan/print.h"
#include "util/command.h"
#include "util/file.h"
#include "util/output.h"

struct named_verb {
	const char *name; /* NULL ends a list */
	int (*run)(int argc, char **argv);
};

int verb_dispatch(const struct command *command, const struct named_verb *verbs, int argc,
		  char **argv);

enum {
	VERB_JSON = FIRST_LONG_OPTION,
	VERB_STATE_DIR,
	VERB_DRY_RUN,
	VERB_TOKEN,
	FIRST_VERB_OPTION,
};

/* clang-format off */
#define VERB_OPTIONS \
	{ "json", no_argument, NULL, VERB_JSON }, \
	{ "state-dir", required_argument, NULL, VERB_STATE_DIR }, \
	{ "output", required_argument, NULL, 'o' }, \
	{ "help", no_argument, NULL, 'h' }
#define VERB_DRY_RUN_OPTION { "dry-run", no_argument, NULL, VERB_DRY_RUN }
#define VERB_TOKEN_OPTION { "token", required_argument, NULL, VERB_TOKEN }
/* clang-format on */

struct verb_form {
	const struct command *command;
	const struct option *options;
	/* For the verb's own options, whose value is in optarg. */
	int (*take)(int option, void *own, struct error *error);
	size_t least, most;
	const char *operands; /* "OLD NEW" */
	bool passes_on;	      /* what follows "--" is for another program */
};

struct invocation {
	const struct command *command;
	struct strings operands;
	char **passed_on; /* NULL, or ends with NULL */
	struct path state_dir;
	const char *output_path, *token; /* may be NULL */
	bool as_json, is_dry_run;
	struct output output;
	struct error error;
	bool is_usage_error, has_problem;
};

/*
 * Parses options and operands in any order, calls `run`, and gives the exit status: `run` returns a
 * negative errno with the invocation's error set, or 0.
 */
int verb_run(int argc, char **argv, const struct verb_form *form, void *own,
	     int (*run)(struct invocation *invocation, void *own));

int verb_refuse_usage(struct invocation *invocation, const char *id, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/*
 * Opens the output unless it is open. With `columns` it is for printing at once, and gives the
 * width. With NULL it also makes sure that the file can be written: do that before any change.
 */
int verb_open_output(struct invocation *invocation, size_t *columns);

/* What goes before the steps. Each member may be NULL. */
struct plan_heading {
	const struct token *token;
	const void *subject;
	int (*print)(FILE *stream, const void *subject);
	void (*add_json)(struct json document, const void *subject);
};

int verb_show(struct invocation *invocation, const struct plan *plan, enum plan_showing showing,
	      const struct plan_heading *heading);
/* Wants the token, from --token or typed at a terminal after the plan. It never waits elsewhere. */
int verb_confirm(struct invocation *invocation, const struct plan *plan,
		 const struct plan_heading *heading);
/* Applies it between signals. `journal` may be NULL. */
int verb_apply(struct invocation *invocation, struct plan *plan, struct journal *journal);
/* Shows what became of it if anything was tried, and keeps `result` and its error. */
int verb_show_applied(struct invocation *invocation, const struct plan *plan,
		      const struct plan_heading *heading, int result);

/* Against the working folder, since it gets stored or run later. */
int absolute_path(const char *option, const char *text, struct path *path, struct error *error);
/* From `least` to `most`, out of optarg. */
int take_count(const char *option, uint32_t least, uint32_t most, uint32_t *count,
	       struct error *error);
