/* SPDX-License-Identifier: MIT */
#pragma once

#include <stddef.h>
#include <stdio.h>

#include "model/node.h"
#include "model/snapshot.h"

/* Prints a table of the device fields that have VIEW_TRACE, if there are any. */
void device_fields_print(FILE *stream, const struct snapshot *snapshot, const struct node *node,
			 size_t width);
