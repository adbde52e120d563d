/* SPDX-License-Identifier: MIT */
/* Tells the BPF programs how to recognise md's resync, recovery, check and reshape bios. */
#pragma once

#include <stdint.h>

#include "sys/host.h"
#include "trace/store.h"
#include "util/error.h"

/* All zeros at first. */
struct background {
	uint32_t levels;      /* the RAID levels that had an array at the last update */
	struct error failure; /* empty unless the last lookup of symbols failed */
};

/* Fails if /proc/kallsyms hides its addresses, or if the kernel is in lockdown. */
int background_check(const struct host *host, struct error *error);

/*
 * Looks up md's completion functions whenever a RAID level gets its first array, because the
 * level's module may just have been loaded.
 */
int background_update(struct background *background, const struct host *host,
		      const struct store *store);
