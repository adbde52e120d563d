/* SPDX-License-Identifier: MIT */
/* The verbs of `array`. */
#pragma once

#include "plan/cmd_plan.h"

extern const struct command array_status_verb, array_plan_verb, array_create_verb;
extern const struct command array_replace_verb, array_rebuild_verb, array_estimate_verb;

/* Brings the history of drives up to date, as `status` does. It only warns if it cannot. */
void array_remember_drives(const char *state_dir);
/* Restores what killed governors have left, and says so. Lists the arrays with a live one. */
int array_recover_limits(struct invocation *invocation, struct strings *steered);
