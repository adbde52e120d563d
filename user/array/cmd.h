/* SPDX-License-Identifier: MIT */
/* The verbs of `array`. argv[0] is the verb. */
#pragma once

#include "plan/cmd_verb.h"

int array_run_status(int argc, char **argv);
int array_run_plan(int argc, char **argv);
int array_run_create(int argc, char **argv);
int array_run_replace(int argc, char **argv);
int array_run_rebuild(int argc, char **argv);
int array_run_estimate(int argc, char **argv);

/* Brings the register of drives up to date, as `status` does. It only warns if it cannot. */
void array_remember_drives(const char *state_dir);
/* Restores what killed governors have left, and says so. Lists the arrays with a live one. */
int array_recover_limits(struct invocation *invocation, struct strings *steered);
