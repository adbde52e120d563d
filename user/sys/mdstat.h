/* SPDX-License-Identifier: MIT */
/* Parses /proc/mdstat, even if it was pasted with other indentation and line endings. */
#pragma once

#include "sys/arrays.h"

/* Appends to `arrays`, and modifies `text`. `name` is for messages. */
int mdstat_parse(char *text, const char *name, struct md_arrays *arrays, struct error *error);
