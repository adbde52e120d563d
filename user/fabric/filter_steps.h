/* SPDX-License-Identifier: MIT */
/* Steps that give the exports' policy to the filter. Plan them after target_plan_saving(). */
#pragma once

#include "fabric/export.h"

/*
 * Puts the policy's file and a reload at `place`. Both must come before the saved target, or a run
 * that is killed would leave the next one no trace of what to remove.
 */
void plan_filter_reload(const char *state_dir, const struct strings *cuts, size_t place,
			struct plan *plan);
/* If the plan opens a port: first attaches the enforcing filter to the request's interfaces. */
void plan_filter_first(const struct export_request *request, const struct targets *targets,
		       const struct target *wanted, struct plan *plan);
