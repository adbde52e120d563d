/* SPDX-License-Identifier: MIT */
/* The hooks on applications' operations: rows of the table in hooks.c. */
#pragma once

#include "trace/hooks.h"

/* Each feature has one hook of tracepoints, and one of fentry probes, which a kernel may refuse. */
int open_why(struct hook *hook, const struct hook_context *context);
int open_why_functions(struct hook *hook, const struct hook_context *context);
int open_file(struct hook *hook, const struct hook_context *context);
int open_file_functions(struct hook *hook, const struct hook_context *context);
int open_why_initiator(struct hook *hook, const struct hook_context *context);
int open_why_target(struct hook *hook, const struct hook_context *context);
int open_why_target_functions(struct hook *hook, const struct hook_context *context);
