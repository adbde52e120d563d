/* SPDX-License-Identifier: MIT */
/* The commands that remove things from the target. None leaves a removed host with access. */
#pragma once

#include "fabric/removal.h"

/*
 * Removes the request's namespace, hosts and prefixes from the live and the saved target. If the
 * request names none of those, removes the subsystem and the ports that served only it.
 */
void unexport_plan(const struct export_request *request, struct targets *targets,
		   struct plan *plan);

/* Closes the ports of the saved exports. Hosts keep their disks, and retry until a restore. */
void close_plan(struct targets *targets, struct plan *plan);

/* As export_plan(), but what `wanted` lacks is removed first. Without an NQN, that is everything.
 */
void exact_plan(const struct export_request *request, struct targets *targets,
		struct target *wanted, struct plan *plan);

/* The rest is in unexport_prefixes.c. */

/* Whether the running filter's policy is from `fabric export`, so that a reload loses nothing. */
bool filter_is_ours(const struct targets *targets);
/*
 * Takes the `allowed` prefixes out of the saved subsystem, whose `hosts` are removed too. Returns
 * whether the running filter admits any of them.
 */
bool remove_prefixes(struct remover *remover, const char *nqn, const struct strings *allowed,
		     const struct strings *hosts, bool is_filter_ours);
/* Whether a filter is running, with no rollback pending, and differs from the saved exports. */
bool filter_needs_reload(const struct targets *targets);
