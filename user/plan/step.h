/* SPDX-License-Identifier: MIT */
/* One change to the machine: a command, or a change of a path from one state to another. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "util/error.h"
#include "util/text.h"

/* A state is text, or NULL if the path or line does not exist. */
enum step_kind {
	STEP_SET,  /* an attribute in sysfs, procfs or configfs */
	STEP_FILE, /* a whole file */
	STEP_LINE, /* whether a file has the line that is the step's value */
	STEP_DIR,  /* "" if the directory exists */
	STEP_LINK, /* the link's target */
	STEP_RUN,
	STEP_ACTION, /* the step's `write` does it, and its value says what that is */
	STEP_KINDS,
};

enum step_effect {
	EFFECT_LIVE,
	EFFECT_FREEZES_QUEUE, /* the disk's I/O pauses until what is in flight has ended */
	EFFECT_NEXT_BOOT,
	EFFECT_DESTROYS_DATA,
	STEP_EFFECTS,
};

enum step_outcome {
	OUTCOME_PLANNED,
	OUTCOME_UNCHANGED, /* the state was already the wanted one */
	OUTCOME_BEGUN,	   /* in a journal: the change may or may not have been made */
	OUTCOME_DONE,
	OUTCOME_MANAGED, /* the kernel manages this interrupt */
	OUTCOME_FAILED,
	OUTCOME_UNDONE,
	OUTCOME_LEFT, /* not undone: somebody else has changed it since */
	OUTCOME_GONE, /* not undone: its device no longer exists */
	STEP_OUTCOMES,
};

struct step;
typedef int step_hook(const struct step *step, struct error *error);
/* From a `before` hook: the step turns out not to be needed. */
#define STEP_NOT_NEEDED 1

/* The step's plan owns its strings. */
struct step {
	enum step_kind kind;
	enum step_effect effect;
	enum step_outcome outcome;
	const char *id;	     /* "scheduler". Scripts depend on these: add, never change. */
	const char *subject; /* "nvme0n1" */
	const char *failure; /* NULL unless it failed */

	const char *path, *old, *value;
	const char *line; /* for a STEP_LINE that removes it, and so has no value */
	mode_t mode;	  /* of a new file or directory */

	/*
	 * An attribute, and its value, that tell this disk from a later disk with the same name.
	 * NULL if there is no such attribute.
	 */
	const char *identity_check_path, *identity_check;
	/*
	 * Pairs of path and value: other attributes that the kernel resets when this one changes.
	 */
	struct strings collateral;

	struct strings command, undo_command;

	/*
	 * For a command, and for a change with no state to read back, which `write` makes and
	 * nothing undoes. `before` is the last check, and `after` records a success. Each may be
	 * NULL.
	 */
	step_hook *before, *write, *after;
	void *context;	      /* borrowed, for the hooks */
	const char *argument; /* for the hooks; it is never shown */

	bool suspends_array; /* the command pauses its subject until I/O in flight has ended */
	bool is_extra;	     /* the other steps are not undone if this one fails */
	bool is_final;	     /* it cannot be undone exactly, so it stays after a later failure */
	bool needs_no_undo;  /* it is removed along with a directory that an earlier step makes */
	bool may_be_missing; /* not every kernel has this attribute */
	bool is_unshown;     /* the value is a secret, or too long to be of interest */
	bool has_written;    /* set by the executor if anything may have changed, even on failure */
	bool is_undone;	     /* it failed, and its write was undone */
};

/* Frees its lists. */
void step_free(struct step *step);

const char *step_kind_name(enum step_kind kind);
const char *step_effect_name(enum step_effect effect);
const char *step_outcome_name(enum step_outcome outcome);

/* These three are for the kinds before STEP_RUN. Free `*state`. See attribute.h for -EINPROGRESS.
 */
int step_read(const struct step *step, char **state, struct error *error);
int step_write(const struct step *step, const char *state, struct error *error);
/* A `write` hook for an attribute that triggers an action. */
step_hook step_trigger;
bool step_states_match(const struct step *step, const char *a, const char *b);

/*
 * Turns what sysfs shows into what can be written back: "a [b] c" into "b", "5 (local)" into "5",
 * and "5 (system)" into "system".
 */
void attribute_to_writable(char *text);
