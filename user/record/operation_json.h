/* SPDX-License-Identifier: MIT */
/* Slow operations and their log as JSON: in the lines of `why --json`, and in a recording. */
#pragma once

#include "model/operation_log.h"
#include "util/field.h"
#include "util/json_build.h"

void operation_json_add(struct json object, const struct operation *operation);
/* Its parts are found from its spans again. Free it whatever the result. */
void operation_json_read(const struct field *object, struct operation *operation);

/* The lines of `why --json` have the worst operations already, so its summary leaves them out. */
void operation_log_json_add(struct json object, const struct operation_log *log, bool with_worst);
/* The log must be empty. */
void operation_log_json_read(const struct field *object, struct operation_log *log);
