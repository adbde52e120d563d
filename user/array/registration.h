/* SPDX-License-Identifier: MIT */
/* Making a new node known: its inventory, its entry for Prometheus, and the user's hook. */
#pragma once

#include "array/layout.h"
#include "util/json_build.h"

#define INVENTORY_VERSION 1

/* All zeros registers nothing. The paths are absolute, or empty. */
struct registration {
	struct strings labels; /* KEY=VALUE */
	struct path inventory, file_sd;
	const char *target; /* NULL for this host's name and the exporter's port */
	const char *hook;   /* may be NULL */
};

/* It must suit Prometheus. */
int registration_add_label(struct registration *registration, const char *text,
			   struct error *error);
/* Its steps are extras: the arrays stay if one fails. */
void registration_plan(const struct registration *registration, const struct layout *layout,
		       const char *state_dir, struct plan *plan);

/* Appends an object for each set. Drives' names change with every boot, so a file has none. */
void layout_add_json(struct json list, const struct layout *layout, bool has_names);
