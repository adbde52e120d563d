/* SPDX-License-Identifier: MIT */
/* The member "health" of a line: the controllers' states, and the arrays. */
#pragma once

#include "model/node.h"
#include "util/field.h"
#include "util/json_build.h"

void health_json_add(struct json object, const struct node *node);
/* Replaces the node's controller states and arrays. `object` may be absent. */
void health_json_read(const struct field *object, struct node *node);
