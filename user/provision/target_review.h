/* SPDX-License-Identifier: MIT */
/* What is unsafe or amiss in a target. The findings go to a plan's notes. */
#pragma once

#include "filter/running.h"
#include "host/initiator.h"
#include "provision/export.h"

/* From the configuration alone. */
void target_review(const struct target *target, struct plan *plan);
/* The live target against the saved one, the listeners and the mounts. */
void target_review_live(const struct targets *targets, struct plan *plan);
/* The ports of `target` against the running filter, and what the saved one wants it to admit. */
void target_review_filter(const struct target *target, const struct targets *targets,
			  const char *pin_folder, struct plan *plan);
void paths_review(const struct fabric_paths *paths, struct plan *plan);

/* Fails while an interface lacks the enforcing filter that is saved for it. */
int filter_check_restored(const struct filter_places *places, struct error *error);
