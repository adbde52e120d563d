/* SPDX-License-Identifier: MIT */
/* `diagnose --record`: a line of `trace --json`, with the rest of the window as its member
 * "diagnose". */
#pragma once

#include <stdio.h>

#include "model/window.h"
#include "util/field.h"
#include "util/json_build.h"

void diagnose_json_print(FILE *stream, const struct window *window);
/* Adds only that member. */
void diagnose_json_add(struct json line, const struct window *window, bool with_second_trace);
/* Call this after the line's other members have been read into the window. */
void diagnose_json_read(const struct field *object, struct window *window);
