/* SPDX-License-Identifier: MIT */
/* Removes things from the target. A removal is refused if it would leave a host with access. */
#pragma once

#include "fabric/target_hosts.h"

/*
 * Removes the request's namespace, hosts and prefixes from the live and the saved target. If the
 * request names none of those, removes the subsystem and the ports that served only it.
 */
void unexport_plan(const struct export_request *request, struct targets *targets,
		   struct plan *plan);
/*
 * After unexport_plan() is applied: closes the sockets of the removed hosts, or without --cut fails
 * if any is left.
 */
int unexport_end_access(const struct export_request *request, struct error *error);

/* Closes the ports of the saved exports. Hosts keep their disks, and retry until a restore. */
void close_plan(const struct targets *targets, struct plan *plan);

/* The part of unexport_plan() for --allow. It saves the target, and reloads the filter. */
void unexport_plan_prefixes(const struct export_request *request, struct targets *targets,
			    const struct connected_hosts *hosts, struct plan *plan);
