/* SPDX-License-Identifier: MIT */
/* The only code that applies and undoes steps. */
#pragma once

#include "plan/journal.h"

/* Each member may be NULL. */
struct executor {
	/* Records each old value before the change. It cannot record commands or removals. */
	struct journal *journal;
	bool (*should_stop)(void);
	void (*announce)(const struct step *step); /* called before each command */
};

/*
 * Checks that the programs are installed, that the preconditions hold, and that no step would
 * suspend a hung array.
 */
int plan_check_ready(const struct plan *plan, struct error *error);
/*
 * Checks that the plan is ready and that its drives have not changed, then applies the steps and
 * reads each value back. If a step without `is_extra` fails, or a stop is requested before it, its
 * own write and all earlier steps are undone. Returns the first error; each step has its own
 * outcome.
 */
int plan_apply(struct plan *plan, const struct executor *executor, struct error *error);

/* Undoes the entries in reverse order. A value that someone else has changed since is kept. */
int journal_revert(struct journal *journal, struct error *error);
/* Only marks the entries: as planned if journal_revert() would undo them. Do not save them then. */
void journal_predict_revert(struct journal *journal);
