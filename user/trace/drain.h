/* SPDX-License-Identifier: MIT */
/*
 * Whether the I/O that a disk has in flight will end. Freezing a queue or suspending an array waits
 * for that, and holds up all new I/O meanwhile.
 */
#pragma once

#include "util/error.h"

/*
 * Waits until every request that is in flight now has ended, on the disk of that name in sys/block
 * and on all below it. It sends no command and takes no lock. -EHOSTDOWN if a request gets a second
 * old, or if something holds requests back; any other failure means that it cannot tell.
 */
int drain_check(const char *name, struct error *error);
