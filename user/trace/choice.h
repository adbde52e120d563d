/* SPDX-License-Identifier: MIT */
/* Turns the user's --stages, --with, --by and --lean into the features to load. */
#pragma once

#include <stdint.h>

#include "trace/smart_poller.h"
#include "util/options.h"

/* All zeros at first. */
struct choice {
	uint32_t by;
	uint32_t features;
	uint32_t named;		   /* the features asked for by name, and not by "all" */
	struct smart_choice smart; /* the collector "health", which has no BPF program */
};

/* The option's field must be a struct choice. */
option_parser choice_parse_stages, choice_parse_collectors, choice_parse_groups, choice_parse_lean;
void choice_list_stages(char *text, size_t size);
void choice_list_collectors(char *text, size_t size);
void choice_list_groups(char *text, size_t size);

/*
 * Option rows for a command whose options have a `struct choice choice`. Each takes its help text.
 */
#define OPT_STAGES(...)                                                        \
	OPT_CUSTOM("stages", choice, "LIST", choice_parse_stages, __VA_ARGS__, \
		   .list_values = choice_list_stages, .repeat = REPEAT_ADDS)
#define OPT_WITH(...)                                                            \
	OPT_CUSTOM("with", choice, "LIST", choice_parse_collectors, __VA_ARGS__, \
		   .list_values = choice_list_collectors, .repeat = REPEAT_ADDS)
#define OPT_BY(...)                                                        \
	OPT_CUSTOM("by", choice, "LIST", choice_parse_groups, __VA_ARGS__, \
		   .list_values = choice_list_groups, .repeat = REPEAT_ADDS)
#define OPT_LEAN(...) OPT_CUSTOM("lean", choice, NULL, choice_parse_lean, __VA_ARGS__)
#define LEAN_HELP "lowest cost: one probe, and only the device stage"

/* Adds the defaults, and the features that the chosen ones need. Fails if the choices conflict. */
int choice_complete(struct choice *choice, struct error *error);
