/* SPDX-License-Identifier: MIT */
/* Asks the kernel what one hardware queue has in flight, without touching the drive. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "bpf/inspect.h"
#include "host/host.h"

struct inspector;

int inspector_open(struct inspector **inspector, struct error *error);
void inspector_close(struct inspector *inspector);

/*
 * Looks at SLOTS_PER_PAGE tags of a queue from host_open_queue(). The result lasts until the next
 * call. NULL if the disk has gone.
 */
const struct inspection *inspector_look(struct inspector *inspector, int queue_directory,
					const struct disk *disk, uint32_t first_tag);

/* True only if the kernel is seen not to record when the disk's requests are issued. */
bool inspector_finds_no_stamps(struct inspector *inspector, const struct host *host,
			       const struct disk *disk);
