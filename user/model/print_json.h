/* SPDX-License-Identifier: MIT */
/* The fields that the lines of `trace` and `slow` share. */
#pragma once

#include "model/snapshot.h"
#include "util/json_output.h"

/* "device", and "path" and "diskseq" where it has them. */
void trace_json_add_disk(struct json object, const struct row_key *key);
/* "time", "interval_s" and "lost". */
void trace_json_add_span(struct json object, const struct snapshot *snapshot);
