/* SPDX-License-Identifier: MIT */
/* The section of a recording's page on slow operations: their causes, and the worst as waterfalls.
 */
#pragma once

#include <stdio.h>

#include "model/window.h"

/* Prints nothing if operations were not traced. */
void operations_print_html(FILE *stream, const struct window *window);
