/* SPDX-License-Identifier: MIT */
/* Tells the programs which bios are md's own: resync, recovery, check and reshape. */
#pragma once

#include <stdint.h>

#include "sys/host.h"
#include "trace/store.h"
#include "util/error.h"

/* All zeros at first. */
struct background {
	uint32_t levels;      /* those that had an array at the last look */
	struct error failure; /* empty unless the last look failed */
};

/* Fails if the addresses that it would need are hidden. */
int background_check(const struct host *host, struct error *error);

/* Looks again when a level gains its first array, for which its module may just have been loaded.
 */
int background_update(struct background *background, const struct host *host,
		      const struct store *store);
