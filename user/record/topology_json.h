/* SPDX-License-Identifier: MIT */
#pragma once

#include "trace/tracer.h"
#include "util/json_output.h"

/* Fills the object. */
void topology_json_add(struct json object, const struct topology *topology);
