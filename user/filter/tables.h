/* SPDX-License-Identifier: MIT */
/* A policy in the form that the BPF program reads: one map, which never changes once it is made. */
#pragma once

#include "filter/policy.h"

/* Returns the map's descriptor. Uses only the mode, the serial and the expiry of `settings`. */
int tables_create(const struct policy *policy, const struct filter_settings *settings,
		  struct error *error);

/* Returns the descriptor of the tables in a slot, or -ENOENT if it is empty. */
int tables_open(int slots, enum filter_slot slot, struct filter_settings *settings);

/* How many denials with a time the program still applies, or a negative errno. */
int tables_count_timed_denials(int tables);

/* A negative `tables` empties the slot. On return no frame is still reading the old ones. */
int tables_install(int slots, enum filter_slot slot, int tables, struct error *error);
