/* SPDX-License-Identifier: MIT */
#pragma once

#include "trace/tracer.h"
#include "view/json.h"

/* Fills the object. */
void topology_json_add(struct json object, const struct topology *topology);
