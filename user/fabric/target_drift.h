/* SPDX-License-Identifier: MIT */
/* Where the live target differs from the saved one: reporting that, and saving what is live. */
#pragma once

#include "fabric/export.h"

enum drift {
	DRIFT_NONE,
	DRIFT_UNSAVED, /* a boot would lose the live value */
	DRIFT_WEAKER,  /* the live target lacks a protection that is saved */
};

/* Of one setting of a live part. `saved` may be NULL. */
enum drift setting_drift(const struct target *live_target, const struct part *live,
			 const struct part *saved, const char *file);
/* Whether a live namespace has another device than its saved counterpart names. */
bool namespace_was_repointed(const struct part *live, const struct part *saved);

/* Takes the live values of a part into the saved target. It never weakens what is saved. */
void save_live_part(struct targets *targets, const struct part *part);
/* The same for a subsystem with its hosts, namespaces and ports, also those added by hand. */
void save_live_subsystem(struct targets *targets, const char *nqn, struct plan *plan);

/* Findings for what a boot would lose, and for what is saved but not live. */
void target_review_boot(const struct targets *targets, struct plan *plan);
