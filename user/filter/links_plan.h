/* SPDX-License-Identifier: MIT */
/* Whether the filter can be attached to an interface. Nothing is changed. */
#pragma once

#include "filter/links.h"

/*
 * Adds an interface to `plan` unless it has the filter. Refuses what is sure to fail. At tc, a VRF
 * stands for its members.
 */
int links_plan(struct links *plan, const struct links *existing, const struct nics *nics,
	       const char *name, enum filter_hook hook, struct error *error);
