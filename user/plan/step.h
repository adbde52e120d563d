/* SPDX-License-Identifier: MIT */
/* One change to the machine. But for a command, it takes a path from one state to another. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "util/error.h"
#include "util/text.h"

/* A state is text, or NULL for "it is not there". */
enum step_kind {
	STEP_SET,  /* an attribute in sysfs, procfs or configfs */
	STEP_FILE, /* a whole file */
	STEP_LINE, /* whether a file has the line that is the step's value */
	STEP_DIR,  /* "" if it is there */
	STEP_LINK, /* its target */
	STEP_RUN,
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
	OUTCOME_UNCHANGED, /* it was so already */
	OUTCOME_BEGUN,	   /* in a journal: the change may or may not have been made */
	OUTCOME_DONE,
	OUTCOME_MANAGED, /* an interrupt that the kernel will not let go of */
	OUTCOME_FAILED,
	OUTCOME_UNDONE,
	OUTCOME_LEFT, /* not undone: somebody else has changed it since */
	OUTCOME_GONE, /* not undone: what it belonged to no longer exists */
	STEP_OUTCOMES,
};

/* Its plan owns the texts. */
struct step {
	enum step_kind kind;
	enum step_effect effect;
	enum step_outcome outcome;
	const char *id;	     /* "scheduler". Scripts depend on these: add, never change. */
	const char *subject; /* "nvme0n1" */
	const char *failure; /* NULL unless it failed */

	const char *path, *old, *value;
	mode_t mode; /* of a new file or directory */

	/* An attribute that tells this disk from a later one with its name; NULL if none does. */
	const char *identity_check_path, *identity_check;
	/* Path, value, path, value: what the kernel resets when this one changes. */
	struct strings collateral;

	struct strings command, undo_command;

	bool suspends_array; /* a command that pauses its subject until the I/O in flight has ended
			      */
	bool is_extra;	     /* the rest of the plan stands if this fails */
	bool needs_no_undo;  /* it goes with a directory that an earlier step makes */
	bool may_be_missing; /* not every kernel has this attribute */
	bool is_unshown;     /* the value is a secret, or too long to be of interest */
	bool has_written; /* the executor's: it changed something, or may have, even if it failed */
};

const char *step_kind_name(enum step_kind kind);
const char *step_effect_name(enum step_effect effect);
const char *step_outcome_name(enum step_outcome outcome);

/* These three are for every kind but STEP_RUN. Free `*state`. See attribute.h for -EINPROGRESS. */
int step_read(const struct step *step, char **state, struct error *error);
int step_write(const struct step *step, const char *state, struct error *error);
bool step_states_match(const struct step *step, const char *a, const char *b);

/* Leaves of "a [b] c" the choice, of "5 (local)" the 5, and of "5 (system)" the word. */
void attribute_to_writable(char *text);
