/* SPDX-License-Identifier: MIT */
/* One line of `trace --json`. docs/json.md is the contract: fields are added, never changed. */
#pragma once

#include <stdio.h>

#include "trace/snapshot.h"
#include "trace/tracer.h"

/* `topology` is NULL if it has not changed since the last line. */
int trace_json_print(FILE *stream, const struct snapshot *snapshot,
		     const struct topology *topology);
