/* SPDX-License-Identifier: MIT */
/* The JSON form of runs and results. docs/bench.md is the contract: add, never change. */
#pragma once

#include "bench/run.h"
#include "util/json_schema.h"

extern const struct json_schema benchmarks_schema, run_schema, result_schema, part_schema,
	member_schema;
extern const struct json_schema stage_schema, bucket_schema, repeat_schema, drive_schema,
	array_schema;
extern const struct json_schema setting_schema, step_schema;

#define RESULT_TEXT(array, from) text_copy_printable(array, sizeof(array), from)
