/* SPDX-License-Identifier: MIT */
/* The verbs of `array`. */
#pragma once

#include "plan/cmd_plan.h"

extern const struct command array_status_verb, array_plan_verb, array_create_verb;
extern const struct command array_replace_verb, array_rebuild_verb, array_estimate_verb;
extern const struct command array_destroy_verb, array_scrub_verb, array_locate_verb;

#define INVENTORY_HELP "update this inventory (default: the one that create wrote)"

/* Updates the history of drives, as `status` does. A failure is only a warning. */
void array_remember_drives(const char *state_dir);
/*
 * Restores the sync limits that killed governors have left, and prints a line for each array. Adds
 * the arrays that have a running governor to `paced`.
 */
int array_recover_limits(struct invocation *invocation, struct strings *paced);
/* The same, and it tells whether there were any. */
int array_restore_limits(struct invocation *invocation, struct strings *paced, bool *has_restored);
