/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdio.h>

#include "top/panes.h"

/* A drive's busy queues, sorted as the drives are, and the number of the idle ones. */
void queue_table_print(FILE *stream, const struct frame *frame, const struct disk *disk);
