/* SPDX-License-Identifier: MIT */
/* --wipe: erasing a drive's signatures, and going on after a run that was interrupted. */
#pragma once

#include "plan/plan.h"

/*
 * Adds steps that save the drive's first and last MiB in the state directory and then erase its
 * signatures. Adds nothing for a blank drive. `begun_ms` is in the copies' names.
 */
void plan_wipe(struct plan *plan, const struct candidate *candidate, uint64_t begun_ms);

/*
 * As write_check_drive(), for a drive with the `contents` that a stored plan's token covered. It
 * passes if only that plan has written to it since. `*is_untouched` says that not even it has.
 */
int wipe_check_resumed(const struct candidate *agreed, uint64_t begun_ms, bool *is_untouched,
		       struct error *error);
/* As plan_wipe(), after that check has found that erasing had begun. */
void plan_wipe_again(struct plan *plan, const struct candidate *candidate);
