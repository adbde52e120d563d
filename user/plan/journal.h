/* SPDX-License-Identifier: MIT */
/* The steps that have been applied and not undone. The file is written before each step. */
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
 * Reads NAME.json in the directory. A missing file is an empty journal. Attributes from an earlier
 * boot are left out, since the reboot has reset them. Call journal_close() whatever the result.
 */
int journal_read(struct journal *journal, const char *dir, const char *name, struct error *error);
/* Takes the journal's lock and then reads it. Returns -EBUSY if another process holds the lock. */
int journal_open(struct journal *journal, const char *dir, const char *name, struct error *error);
void journal_close(struct journal *journal);

/* The entry for a step's path and disk, or NULL. */
struct step *journal_find(const struct journal *journal, const struct step *step);
/* Saves the entries that are still applied. If there are none, it removes the file. */
int journal_save(struct journal *journal, struct error *error);

/*
 * Takes the lock NAME.lock in the state directory, without waiting. Returns its descriptor. The
 * lock lasts until that is closed, and every program that was started meanwhile has ended.
 */
int state_lock(const char *dir, const char *name, struct error *error);
/* Releases the lock at once, even if a program has left a daemon that holds the descriptor. */
void state_unlock(int lock);
