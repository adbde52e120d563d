/* SPDX-License-Identifier: MIT */
/* Registers a new node: its inventory, its entry for Prometheus, and the user's hook. */
#pragma once

#include "array/layout.h"
#include "util/json_build.h"

/* A zeroed struct registers nothing. The paths are absolute, or empty. */
struct registration {
	struct strings labels; /* KEY=VALUE */
	struct path inventory, file_sd;
	const char *target; /* NULL for this host's name and the exporter's port */
	const char *hook;   /* may be NULL */
};

/* Refuses a label that is not valid for Prometheus. */
int registration_add_label(struct registration *registration, const char *text,
			   struct error *error);
/* Adds steps with `is_extra`, so the arrays stay if one of them fails. Once the node
 * `is_registered`, the hook runs only if the plan changes something. */
void registration_plan(const struct registration *registration, const struct layout *layout,
		       const char *state_dir, bool is_registered, struct plan *plan);

/*
 * Appends an object for each set. Drives' names change with every boot, so files are written
 * without them.
 */
void layout_add_json(struct json list, const struct layout *layout, bool has_names);
