/* SPDX-License-Identifier: MIT */
/* The verbs of `fabric`. argv[0] is the verb. */
#pragma once

#include "plan/cmd_verb.h"

int fabric_run_export(int argc, char **argv);
int fabric_run_unexport(int argc, char **argv);
int fabric_run_restore(int argc, char **argv);
int fabric_run_close(int argc, char **argv);
int fabric_run_connect(int argc, char **argv);
int fabric_run_status(int argc, char **argv);
int fabric_run_save(int argc, char **argv);

/* `option` is for the message. It wants the standard's "nqn." at the start. */
int fabric_check_nqn(const char *option, const char *text, struct error *error);
/* Out of optarg, in small letters. */
int fabric_take_uuid(const char *option, char uuid[40], struct error *error);
