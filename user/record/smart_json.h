/* SPDX-License-Identifier: MIT */
/* The members "smart" and "smart_error" of a drive in a line's "health". */
#pragma once

#include "model/smart.h"
#include "util/field.h"
#include "util/json_build.h"

void smart_json_add(struct json drive, const struct smart_sample *sample);
/* The sample must be empty. */
void smart_json_read(const struct field *drive, struct smart_sample *sample);
