/* SPDX-License-Identifier: MIT */
/* Checks the target's ports against the running filter. */
#pragma once

#include "fabric/export.h"
#include "filter/coverage.h"

/* Notes connection storms, and hosts that the target keeps refusing. */
void target_review_sources(const char *pin_dir, struct plan *plan);
/* Adds a finding where the filter on a port of `target` differs from the saved --allow lists. */
void target_review_filter(const struct target *target, const struct targets *targets,
			  const char *pin_dir, struct plan *plan);
/*
 * Whether the filter drops unlisted sources on each interface that has the port's address or
 * subnet.
 */
bool filter_enforces(const struct filter_coverage *filter, const struct endpoint *endpoint);

/* The --allow of all the port's subsystems. `port` may be NULL. Free the result. */
struct strings port_prefixes(const struct target *saved, const struct part *port);

/* Whether a prefix in `texts` contains all of `prefix`, or any part of it. */
bool prefixes_cover(const struct strings *texts, const struct prefix *prefix);
bool prefixes_overlap(const struct strings *texts, const struct prefix *prefix);
/* Refuses to open a port while the saved, enforcing filter is missing from its interfaces. */
void target_require_filter(const struct target *wanted, const struct targets *targets,
			   const char *pin_dir, struct plan *plan);
