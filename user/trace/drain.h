/* SPDX-License-Identifier: MIT */
/*
 * Checks that a disk's I/O in flight will complete. Freezing a queue or suspending an array waits
 * for that I/O, and blocks all new I/O meanwhile.
 */
#pragma once

#include "util/error.h"

/*
 * Waits until every request that is in flight now has completed, on the disk of that name in
 * sys/block and on all disks below it. It sends no command and takes no lock. Returns -EHOSTDOWN if
 * a request has waited for over a second, or if something blocks requests. Any other error means
 * that it cannot tell.
 */
int drain_check(const char *name, struct error *error);
