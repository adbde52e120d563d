/* SPDX-License-Identifier: MIT */
#pragma once

#include "trace/health.h"
#include "util/json_output.h"

/* Fills the object. */
void health_json_add(struct json object, const struct health *health,
		     const struct traced_disks *traced);
