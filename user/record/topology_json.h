/* SPDX-License-Identifier: MIT */
/* The member "topology" of a line: the host, what was traced, and the disks. */
#pragma once

#include "model/window.h"
#include "util/field.h"
#include "util/json_build.h"

#define RECORDING_MAX_DISKS 4096
#define TWO_RECORDINGS "another recording begins here, so split the file"

void topology_json_add(struct json object, const struct window *window);
/* Updates the window. Unless `is_first`, the topology must be of the same trace as before. */
void topology_json_read(const struct field *object, bool is_first, struct window *window);
