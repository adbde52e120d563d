/* SPDX-License-Identifier: MIT */
/* /proc/mdstat, also as it comes out of a ticket: with any indentation and line ending. */
#pragma once

#include "sys/arrays.h"

/* Appends to `arrays`, and cuts up `text`. `name` is for messages. */
int mdstat_parse(char *text, const char *name, struct md_arrays *arrays, struct error *error);
