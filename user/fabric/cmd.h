/* SPDX-License-Identifier: MIT */
/* The verbs of `fabric`. */
#pragma once

#include "plan/cmd_plan.h"

extern const struct command fabric_export_verb, fabric_unexport_verb, fabric_restore_verb;
extern const struct command fabric_close_verb, fabric_save_verb, fabric_connect_verb;
extern const struct command fabric_status_verb;

#define FABRIC_DRY_RUN OPT_DRY_RUN("only show what would change")

/* Its field is a `const char *`. It wants the standard's "nqn." at the start. */
option_parser fabric_parse_nqn;
/* Its field is a char[40], which gets it in lowercase. */
option_parser fabric_parse_uuid;
