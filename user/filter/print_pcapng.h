/* SPDX-License-Identifier: MIT */
/* Refused frames as pcapng, each with its interface, and its verdict and reason as a comment. */
#pragma once

#include <stdio.h>

#include "filter/watch.h"

/* Writes the file's header. Returns the indexes of the interfaces that it lists; free them. */
GArray *filter_pcapng_begin(FILE *stream, const struct running *running);
void filter_pcapng_add(FILE *stream, const GArray *interfaces, const struct refused_frame *refused);
