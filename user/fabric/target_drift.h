/* SPDX-License-Identifier: MIT */
/* Finds, reports and saves the differences between the live target and the saved one. */
#pragma once

#include "fabric/export.h"

enum drift {
	DRIFT_NONE,
	DRIFT_UNSAVED, /* a boot would lose the live value */
	DRIFT_WEAKER,  /* the live target lacks a protection that is saved */
};

/* Compares one setting of a live part with its saved value. `saved` may be NULL. */
enum drift setting_drift(const struct target *live_target, const struct part *live,
			 const struct part *saved, const char *file);
/* Whether a live namespace uses a different device from the saved one. */
bool namespace_was_repointed(const struct part *live, const struct part *saved);

/* Copies a part's live values into the saved target, but never drops a saved protection. */
void save_live_part(struct targets *targets, const struct part *part);
/* The same for a subsystem with its hosts, namespaces and ports, also those added by hand. */
void save_live_subsystem(struct targets *targets, const char *nqn, struct plan *plan);

/* Adds findings for what a reboot would lose, and for what is saved but not live. */
void target_review_boot(const struct targets *targets, struct plan *plan);
/* Whether systemd is running, and the unit would restore that state if it were enabled. */
bool unit_is_disabled(const char *state_dir, const char *unit);
