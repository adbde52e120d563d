/* SPDX-License-Identifier: MIT */
/* Starts tracing a disk, in the kernel, as it joins a selected array or device-mapper device. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "sys/host.h"
#include "trace/traced_disks.h"

struct holder_bpf;

/* All zeros at first. */
struct holders {
	struct holder_bpf *bpf; /* NULL unless it is attached */
	bool was_tried;
};

/*
 * Attaches as soon as a selected disk can have members. If the kernel refuses, the next rescan
 * finds a new member, and its I/O until then is counted as lost.
 */
void holders_update(struct holders *holders, const struct host *host,
		    const struct traced_disks *traced);
uint64_t holders_members_added(const struct holders *holders);
void holders_close(struct holders *holders);
