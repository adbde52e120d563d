/* SPDX-License-Identifier: MIT */
/* The kernel's own count of a disk's I/O since it appeared. Reading it never blocks. */
#pragma once

#include "sys/host.h"

struct disk_counters {
	uint64_t reads, writes;
	uint64_t read_bytes, written_bytes;
	uint64_t waited_ms; /* the sum of their latencies */
};

/* Adds the counters of sys/block/NAME to `sum`. */
int disk_counters_add(const struct host *host, const char *name, struct disk_counters *sum);
struct disk_counters disk_counters_since(const struct disk_counters *now,
					 const struct disk_counters *earlier);
