/* SPDX-License-Identifier: MIT */
/* The steps that build a layout. */
#pragma once

#include "array/layout.h"

/* The plan borrows the layout's drives. */
void creation_plan(const struct layout *layout, const char *state_dir, struct plan *plan);
/* Whether there are several arrays and any spare, so that a spare may have to move between them. */
bool creation_shares_spares(const struct layout *layout);

/*
 * Adds steps that save the drive's first and last MiB in the state directory and then erase its
 * signatures. Adds nothing for a blank drive.
 */
void plan_wipe(struct plan *plan, const struct candidate *candidate, const char *state_dir);
/* Warns if arrays made by that kernel release cannot be assembled by earlier kernels. */
void creation_note_kernel(const char *release, const char *name, struct plan *plan);
