/* SPDX-License-Identifier: MIT */
/* The verbs of `fabric`. */
#pragma once

#include "plan/cmd_plan.h"

extern const struct command fabric_export_verb, fabric_unexport_verb, fabric_restore_verb;
extern const struct command fabric_close_verb, fabric_save_verb, fabric_connect_verb;
extern const struct command fabric_status_verb;

#define FABRIC_DRY_RUN OPT_DRY_RUN("only show what would change")

/* The option's field is a `const char *`. The NQN must begin with "nqn.". */
option_parser fabric_parse_nqn;
/* The option's field is a char[40], which gets the UUID in lowercase. */
option_parser fabric_parse_uuid;
