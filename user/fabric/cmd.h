/* SPDX-License-Identifier: MIT */
/* The verbs of `fabric`. */
#pragma once

#include "fabric/connection.h"
#include "plan/cmd_plan.h"

#define MAX_PATHS 64

extern const struct command fabric_export_verb, fabric_unexport_verb, fabric_restore_verb;
extern const struct command fabric_close_verb, fabric_save_verb, fabric_connect_verb;
extern const struct command fabric_disconnect_verb, fabric_status_verb;

#define FABRIC_DRY_RUN OPT_DRY_RUN("only show what would change")

#define OPT_KEY(name, member, help)                                                              \
	OPT_CUSTOM(name, member, "FILE", fabric_parse_key_path, help, .file = OPTION_INPUT_FILE, \
		   .repeat = REPEAT_REFUSED)

/* The option's field is a `const char *`. */
option_parser fabric_parse_key_path;
/* The option's field is a `const char *`. The NQN must begin with "nqn.". */
option_parser fabric_parse_nqn;
/* The option's field is a char[40], which gets the UUID in lowercase. */
option_parser fabric_parse_uuid;
/* Their fields are the members of a struct path_request. */
option_parser fabric_parse_host_nqn, fabric_parse_source, fabric_parse_interface;

/* Takes the operands NQN ADDRESS..., and adds a copy of `common` for each address. */
int fabric_take_paths(struct invocation *invocation, struct path_request *common,
		      struct path_requests *paths);
