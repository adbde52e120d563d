/* SPDX-License-Identifier: MIT */
/* The NVMe/TCP commands that have not ended. Each takes NULL for a hook that is not attached. */
#pragma once

#include <glib.h>

#include "trace/hooks.h"

/* Appends a struct sent_command for each that began before that time. `hook` is HOOK_WHY_INITIATOR.
 */
void sent_commands_list(const struct hook *hook, uint64_t before_ns, GArray *commands);
/* False if it has ended, or is not one that was asked for. `hook` is HOOK_WHY_TARGET. */
bool received_command_read(const struct hook *hook, uint64_t key, struct operation_record *record);
