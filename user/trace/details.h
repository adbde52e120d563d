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
};

int details_name_new(struct details *details, const struct host *host, const struct roster *roster);
/* Reads the rows that have been named. */
int details_read(const struct details *details, const struct roster *roster, uint32_t by,
		 struct snapshot *into);
void details_free(struct details *details);
