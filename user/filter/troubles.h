/* SPDX-License-Identifier: MIT */
/* Finds the sources that deserve a finding, for `diagnose` and `fabric status`. */
#pragma once

#include "filter/peers.h"
#include "model/source_trouble.h"

struct troubles {
	struct source_trouble *items;
	size_t count;
	bool has_target; /* nvmet has a TCP port */
	bool is_counted; /* the filter counts new and refused connections */
};

/*
 * Adds to `peers` the connections to the ports of nvmet and of the running policy. Both are empty
 * without a filter. Free `troubles->items` whatever the result.
 */
int troubles_find(const struct policy *running, struct peers *peers, struct troubles *troubles,
		  struct error *error);
