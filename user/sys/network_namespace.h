/* SPDX-License-Identifier: MIT */
/* Other network namespaces than this process's, by the inode number that the kernel knows them by.
 */
#pragma once

#include <stdint.h>

/*
 * Calls `work` inside that namespace, and comes back. Returns its result, or a negative errno:
 * -ENOENT if the namespace has no name in /run/netns and no process that can be seen.
 */
int network_namespace_run(uint32_t number, int (*work)(void *context), void *context);
