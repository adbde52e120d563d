/* SPDX-License-Identifier: MIT */
/* Gives the detail rows their names, while the disks and cgroups behind them still exist. */
#pragma once

#include <stdint.h>

#include "host/host.h"
#include "trace/roster.h"
#include "trace/snapshot.h"

struct named_detail;

/* All zeros at first. */
struct details {
	struct named_detail *rows;
	uint32_t count;
	struct snapshot kept; /* of rows that were taken back, and whose series go on */
};

int details_name_new(struct details *details, const struct host *host, const struct roster *roster);
/* Reads the rows that have been named. */
int details_read(const struct details *details, const struct roster *roster, uint32_t by,
		 struct snapshot *into);
/*
 * Takes back the rows of disks that the roster has forgotten: closes them at one call, and frees
 * them at the next, which must be seconds later. The stages' counts go to `roster->departed`.
 */
int details_reclaim(struct details *details, const struct host *host, struct roster *roster);
void details_free(struct details *details);
