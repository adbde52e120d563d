/* SPDX-License-Identifier: MIT */
/* The "tcp" object of a recording's line, and of `fabric status`. */
#pragma once

#include "model/tcp.h"
#include "util/field.h"
#include "util/json_build.h"

void tcp_json_add(struct json object, const struct tcp_state *state);
/* Fills an empty state, unless the object is absent. */
void tcp_json_read(struct field object, struct tcp_state *state);
