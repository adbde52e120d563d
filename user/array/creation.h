/* SPDX-License-Identifier: MIT */
/* The steps that build a layout. */
#pragma once

#include "array/layout.h"

/* The plan borrows the layout's drives. */
void creation_plan(const struct layout *layout, const char *state_dir, struct plan *plan);
/* Whether a spare can be needed in another set than its own. */
bool creation_shares_spares(const struct layout *layout);

/* Unless it is blank: saves both its ends in the state directory, then erases its signatures. */
void plan_wipe(struct plan *plan, const struct candidate *candidate, const char *state_dir);
/* Warns if the kernel of that release makes arrays which earlier ones cannot assemble. */
void creation_note_kernel(const char *release, const char *name, struct plan *plan);
