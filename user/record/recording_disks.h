/* SPDX-License-Identifier: MIT */
/* Infers the disks of a recording that has no topology from its other fields. */
#pragma once

#include "model/window.h"
#include "util/field.h"

/* `*topology` is NULL at first, and grows with each line. Free it with json_object_put(). */
void recording_infer_disks(const struct field *line, struct json_object **topology,
			   struct window *window);
