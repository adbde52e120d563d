/* SPDX-License-Identifier: MIT */
/* From a user's lists of stages, collectors and groups to the features that must be loaded. */
#pragma once

#include <stdint.h>

#include "util/error.h"

/* All zeros at first. */
struct choice {
	uint32_t by;
	uint32_t features;
	uint32_t named; /* the features asked for by name, and not by "all" */
};

/* `setting` is the option or key that held the list, for the message. */
int choice_add_stages(struct choice *choice, const char *setting, const char *list,
		      struct error *error);
int choice_add_collectors(struct choice *choice, const char *setting, const char *list,
			  struct error *error);
int choice_add_groups(struct choice *choice, const char *setting, const char *list,
		      struct error *error);
void choice_add_lean(struct choice *choice);

/* Adds the defaults and what the rest depends on. Refuses what cannot be combined. */
int choice_complete(struct choice *choice, struct error *error);
