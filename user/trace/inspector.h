/* SPDX-License-Identifier: MIT */
/* Asks the kernel what one hardware queue has in flight, without touching the drive. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "bpf/inspect.h"
#include "sys/host.h"
#include "util/error.h"

struct inspector;

int inspector_open(struct inspector **inspector, struct error *error);
void inspector_close(struct inspector *inspector);

/*
 * Looks at SLOTS_PER_PAGE tags of a queue from host_open_queue(). The result lasts until the next
 * call. NULL if the disk has gone.
 */
const struct inspection *inspector_look(struct inspector *inspector, int queue_directory,
					const struct disk *disk, uint32_t first_tag);

/* All zeros at first. The times are by the kernel's clock. */
struct queue_backlog {
	uint64_t now_ns;	  /* before the first queue was read */
	uint64_t oldest_issue_ns; /* 0 if nothing is in flight */
	bool is_frozen;
};

/*
 * Adds all the tags of one hardware queue; with `includes_sharers`, also those that other disks of
 * its controller hold. False if the disk has gone.
 */
bool inspector_add_backlog(struct inspector *inspector, int queue_directory, uint64_t diskseq,
			   bool includes_sharers, struct queue_backlog *backlog);

/* Whether the kernel records no issue times for the disk's requests. False if that is unknown. */
bool inspector_finds_no_stamps(struct inspector *inspector, const struct host *host,
			       const struct disk *disk);
