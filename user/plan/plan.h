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
	PRECONDITION_UNLISTED, /* the file lacks the word, comments aside */
};

struct precondition {
	enum precondition_kind kind;
	const char *path, *word;
};

/* All zeros is an empty one. */
struct plan {
	struct step *steps;
	size_t count;
	struct precondition *preconditions;
	size_t precondition_count;
	struct findings notes;

	/* Borrowed. Each is checked again before the first command that names its node. */
	const struct candidate *drives;
	size_t drive_count;

	bool is_target_blocked; /* the executor's: the kernel has not finished a change in configfs
				 */

	/* The first failure in making it; adding more is then harmless. */
	int result;
	struct error error;
	struct strings texts;
};

/* A text that lives as long as the plan. */
const char *plan_text(struct plan *plan, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* The same; NULL stays NULL. */
const char *plan_copy(struct plan *plan, const char *text);
/* Sets one of its steps' values, and frees the one before. */
void plan_set_value(struct plan *plan, struct step *step, const char *value);
/* Keeps the first failure, and returns it. `why` is NULL for lack of memory. */
int plan_check(struct plan *plan, int result, const struct error *why);
void plan_refuse(struct plan *plan, int code, const char *id, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

/* Adds a copy of a step as it is. The result is valid until the next step is added. */
struct step *plan_append(struct plan *plan, const struct step *step);
/* The same, with the path's present state as `old`. */
struct step *plan_add(struct plan *plan, const struct step *step);

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
/* Adds a STEP_RUN, to which plan_add_words() may add more. `undo` may be NULL. */
void plan_add_run(struct plan *plan, const struct step *step, const char *const *command,
		  const char *const *undo);
void plan_add_words(struct plan *plan, const char *const *command, const char *const *undo);
/* A STEP_DIR for each missing part of the absolute `step->path`. */
void plan_add_dirs(struct plan *plan, const struct step *step);
/* Has systemd start the unit at boot. False if it is not installed. */
bool plan_enable_unit(struct plan *plan, const char *unit);

/* Fails the plan unless it holds now. */
void plan_require(struct plan *plan, struct precondition precondition);
int precondition_check(const struct precondition *precondition, struct error *error);

/* `remedy` is a literal. */
void plan_note(struct plan *plan, const char *id, enum severity severity, const char *subject,
	       const char *remedy, const char *format, ...) __attribute__((format(printf, 6, 7)));

/* The first command that names the drive's node, alone or after a '='; NULL if none does. */
const struct step *plan_first_use(const struct plan *plan, const struct candidate *drive);
/* Where in the word the node begins, or NULL. */
const char *word_find_node(const char *word, const struct candidate *drive);

size_t plan_count(const struct plan *plan, enum step_outcome outcome);
/* Returns `plan->result`, with its text. */
int plan_finish(const struct plan *plan, struct error *error);
void plan_free(struct plan *plan);
