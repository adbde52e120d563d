/* SPDX-License-Identifier: MIT */
/* The steps that have been applied and not undone, in a file that is written before each. */
#pragma once

#include <limits.h>

#include "plan/plan.h"

#define JOURNAL_VERSION 1

struct journal {
	const char *dir; /* borrowed */
	char name[NAME_MAX + 1];
	char boot_id[40];
	int lock; /* -1 if it is only being read */
	struct plan entries;
	bool is_unsaved;
};

/*
 * NAME.json in the directory; a missing one is empty. Attributes from an earlier boot are left out,
 * since the kernel has forgotten them. Call journal_close() whatever the result.
 */
int journal_read(struct journal *journal, const char *dir, const char *name, struct error *error);
/* The same under its lock. -EBUSY if another holds it. */
int journal_open(struct journal *journal, const char *dir, const char *name, struct error *error);
void journal_close(struct journal *journal);

/* The entry for a step's path and disk, or NULL. */
struct step *journal_find(const struct journal *journal, const struct step *step);
/* Saves the entries that are still in force; with none, it removes the file. */
int journal_save(struct journal *journal, struct error *error);

/*
 * Takes the lock NAME.lock in the state directory, without waiting. Returns its descriptor. The
 * lock lasts until that is closed, and every program that was started meanwhile has ended.
 */
int state_lock(const char *dir, const char *name, struct error *error);
/* Ends it at once, though a program may have left a daemon that has the descriptor. */
void state_unlock(int lock);
