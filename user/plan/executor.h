/* SPDX-License-Identifier: MIT */
/* The only code that applies and undoes steps. */
#pragma once

#include "plan/journal.h"

/* Each member may be NULL. */
struct executor {
	struct journal
		*journal; /* gets each old value before the change; no commands, no removals */
	bool (*should_stop)(void);
	void (*announce)(const struct step *step); /* before a command, which may take a while */
};

/* That the programs exist, the preconditions hold, and no array that a step would pause is hung. */
int plan_check_ready(const struct plan *plan, struct error *error);
/*
 * First checks that the plan is ready, and that the drives are as they were checked.
 * Each value is read back. If a step that is no extra fails, or is next when a stop is asked for,
 * what it wrote and those before it are undone. The first failure is the result; the outcomes tell
 * the rest.
 */
int plan_apply(struct plan *plan, const struct executor *executor, struct error *error);

/* Undoes the entries from the last, but only where they are still as we left them. */
int journal_revert(struct journal *journal, struct error *error);
