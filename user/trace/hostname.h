/* SPDX-License-Identifier: MIT */
#pragma once

#include <stddef.h>

#include "util/error.h"

/* The node's hostname as a label, from any UTS namespace. It is "unknown" after a failure. */
int hostname_read(char *label, size_t size, struct error *error);
