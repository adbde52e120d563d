/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdio.h>

#include "array/layout.h"

/* Prints a table of each set's drives. */
void layout_print(FILE *stream, const struct layout *layout);
