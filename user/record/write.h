/* SPDX-License-Identifier: MIT */
/* A window as one line of `trace --json`. docs/json.md is the contract: fields are added, never
 * changed. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "model/print_json.h"
#include "model/window.h"

void trace_json_print(FILE *stream, const struct window *window, bool with_topology);
/* Adds the same fields to the caller's document. */
void trace_json_add(struct json line, const struct window *window, bool with_topology);
