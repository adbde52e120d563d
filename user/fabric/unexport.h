/* SPDX-License-Identifier: MIT */
/* Taking things off the target. A removal ends the access that it gave, or is refused. */
#pragma once

#include "fabric/target_hosts.h"

/*
 * Takes the request's namespace, hosts and prefixes off the live and the saved target; or if it has
 * none, the subsystem, with the ports that only it was on.
 */
void unexport_plan(const struct export_request *request, struct targets *targets,
		   struct plan *plan);
/* Once that is applied: closes the sockets of the removed hosts, or without --cut fails if any is
 * left. */
int unexport_end_access(const struct export_request *request, struct error *error);

/* Closes the ports of the saved exports. Hosts keep their disks, and retry until a restore. */
void close_plan(const struct targets *targets, struct plan *plan);

/* The part of unexport_plan() for --allow. It saves the target, and has the filter follow. */
void unexport_plan_prefixes(const struct export_request *request, struct targets *targets,
			    const struct connected_hosts *hosts, struct plan *plan);
