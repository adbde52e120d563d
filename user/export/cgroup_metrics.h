/* SPDX-License-Identifier: MIT */
/* `cgroup_info`: the names of the cgroups that other series have in a label. */
#pragma once

#include "checks/incident_tracker.h"
#include "export/metrics.h"
#include "sys/cgroup_namer.h"

/* One series for each cgroup of a row or of a finding. `incidents` may be NULL. */
void cgroup_metrics_add(struct metrics *metrics, struct cgroup_namer *namer,
			const struct snapshot *rows, const struct incident_tracker *incidents);
