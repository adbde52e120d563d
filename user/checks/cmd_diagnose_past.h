/* SPDX-License-Identifier: MIT */
/* `diagnose --since`. */
#pragma once

#include "record/cmd_past.h"

/* Returns as a command's `run` does. */
int diagnose_history(struct invocation *invocation, const struct past_options *past);
