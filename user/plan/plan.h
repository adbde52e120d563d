/* SPDX-License-Identifier: MIT */
/*
 * Steps, and what must hold for them to be safe. Making a plan changes nothing; it is then printed,
 * written as a script, or given to the executor.
 */
#pragma once

#include "model/finding.h"
#include "plan/step.h"
#include "plan/write_check.h"

enum precondition_kind {
	PRECONDITION_ABSENT,   /* nothing has this path */
	PRECONDITION_EMPTY,    /* it is an empty directory that nothing is mounted on, or absent */
	PRECONDITION_UNLISTED, /* the file lacks the word, outside comments */
};

struct precondition {
	enum precondition_kind kind;
	const char *path, *word;
};

/* A zeroed struct is an empty plan. */
struct plan {
	struct step *steps;
	size_t count;
	struct precondition *preconditions;
	size_t precondition_count;
	struct findings notes;

	/* Borrowed. Each is checked again before the first command that names its node. */
	const struct candidate *drives;
	size_t drive_count;

	/* Set by the executor while the kernel has not finished a change in configfs. */
	bool is_target_blocked;

	/* The first error in making the plan. It is safe to go on adding steps after an error. */
	int result;
	struct error error;
	struct strings texts;
};

/* Formats a string that the plan owns. */
const char *plan_text(struct plan *plan, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* Copies a string into the plan. NULL stays NULL. */
const char *plan_copy(struct plan *plan, const char *text);
/* Replaces the value of one of the plan's steps, and frees the previous value. */
void plan_set_value(struct plan *plan, struct step *step, const char *value);
/* Records `result` and `why` if they are the plan's first error. Returns the first error. */
int plan_check(struct plan *plan, int result, const struct error *why);
void plan_refuse(struct plan *plan, int code, const char *id, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

/* Adds a copy of a step as it is. The result is valid until the next step is added. */
struct step *plan_append(struct plan *plan, const struct step *step);
/* Adds a copy of a step, and reads the path's present state into `old`. */
struct step *plan_add(struct plan *plan, const struct step *step);

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
/* Adds a STEP_RUN, to which plan_add_words() may add more. `undo` may be NULL. */
void plan_add_run(struct plan *plan, const struct step *step, const char *const *command,
		  const char *const *undo);
void plan_add_words(struct plan *plan, const char *const *command, const char *const *undo);
/* Adds a STEP_DIR for each missing directory of the absolute `step->path`. */
void plan_add_dirs(struct plan *plan, const struct step *step);
/* Adds the steps that enable a systemd unit at boot. Returns false if it is not installed. */
bool plan_enable_unit(struct plan *plan, const char *unit);
bool unit_is_installed(const char *unit);

/* Adds a precondition, and fails the plan if it does not hold now. */
void plan_require(struct plan *plan, struct precondition precondition);
int precondition_check(const struct precondition *precondition, struct error *error);

/* Adds a finding to the plan. `remedy` is plain text; `format` gives the evidence. */
void plan_note(struct plan *plan, const char *id, enum severity severity, const char *subject,
	       const char *remedy, const char *format, ...) __attribute__((format(printf, 6, 7)));

/* The first command that names the drive's node, alone or after a '='; NULL if none does. */
const struct step *plan_first_use(const struct plan *plan, const struct candidate *drive);
/* Where the drive's node begins in the word, or NULL if the word does not name it. */
const char *word_find_node(const char *word, const struct candidate *drive);

size_t plan_count(const struct plan *plan, enum step_outcome outcome);
/* After the plan was applied: whether the node differs from before, or may. */
bool plan_has_changed(const struct plan *plan);
/* Whether a step with that id changes anything. */
bool plan_has(const struct plan *plan, const char *id);
/* Moves the next step with that id forward to `place`. */
void plan_move(struct plan *plan, const char *id, size_t place);
/* Sets `is_extra` in the steps from `first` on. */
void plan_make_extra(struct plan *plan, size_t first);
/* Returns `plan->result`, and copies the plan's error if there is one. */
int plan_finish(const struct plan *plan, struct error *error);
void plan_free(struct plan *plan);
