/* SPDX-License-Identifier: MIT */
/* The I/O that waits because an NVMe namespace has no usable path. */
#pragma once

#include <glib.h>

#include "sys/host.h"
#include "util/error.h"

/* All zeros at first. Its programs are loaded when a namespace is first seen without a path. */
struct pathless_watch {
	struct pathless_bpf *bpf;
	struct error failure;
	GArray *waits; /* what waited at the last look */
};

struct pathless_count {
	uint32_t count;
	uint64_t oldest_ns; /* an age: if the kernel has no stamp, since the I/O was first seen */
};

/* `disk` is any path of the namespace, or without multipath the namespace itself. */
struct pathless_count pathless_read(struct pathless_watch *watch, const struct host *host,
				    const struct disk *disk);
void pathless_close(struct pathless_watch *watch);
