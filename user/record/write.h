/* SPDX-License-Identifier: MIT */
/* One line of `trace --json`. docs/json.md is the contract: fields are added, never changed. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "model/print_json.h"
#include "model/snapshot.h"
#include "trace/health.h"
#include "trace/tracer.h"

int trace_json_print(FILE *stream, const struct snapshot *snapshot, const struct topology *topology,
		     const struct health *health, bool with_topology);
/* The same fields, in a document of the caller's. */
void trace_json_add(struct json line, const struct snapshot *snapshot,
		    const struct topology *topology, const struct health *health,
		    bool with_topology);
