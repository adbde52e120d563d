/* SPDX-License-Identifier: MIT */
/* Groups of columns that several tables share. */
#pragma once

#include <stdint.h>

#include "model/histogram.h"
#include "sys/disk.h"
#include "util/table.h"

#define HISTOGRAM_COLUMNS 9

/* From COUNT to MAX<=. */
void columns_of_histogram(struct table *table);
void cells_of_histogram(struct table *table, const struct histogram *histogram, uint64_t span_ns);

/* TYPE, CPUS and IRQ. They are "-" if `disk` is NULL or has no such queue. */
void columns_of_queue(struct table *table);
void cells_of_queue(struct table *table, const struct disk *disk, int number);
