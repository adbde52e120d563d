/* SPDX-License-Identifier: MIT */
/* Has the kernel begin to trace each new member of a selected array or device-mapper device. */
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
 * Attaches once a selected disk can have members. Where the kernel refuses, a new member is found
 * by the next rescan, and the tracer declares what it did until then.
 */
void holders_update(struct holders *holders, const struct host *host,
		    const struct traced_disks *traced);
uint64_t holders_members_added(const struct holders *holders);
void holders_close(struct holders *holders);
