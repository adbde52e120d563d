/* SPDX-License-Identifier: MIT */
#pragma once

#include "trace/health.h"
#include "view/json.h"

/* Fills the object. */
void health_json_add(struct json object, const struct health *health, const struct roster *roster);
