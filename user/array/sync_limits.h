/* SPDX-License-Identifier: MIT */
/* Sets an array's sync_speed_min and sync_speed_max for a governor, and restores them. */
#pragma once

#include "array/governor.h"
#include "plan/executor.h"
#include "util/paths.h"
#include "util/watchdog.h"

/* Opens the array's journal, whose lock one governor at a time holds. */
int sync_limits_open(struct journal *journal, const char *array, struct error *error);
/* Whether a governor holds that lock. */
bool sync_limits_are_paced(const char *array);
int sync_limits_set(struct journal *journal, const struct disk *array, struct sync_speeds speeds,
		    struct error *error);
/*
 * Starts a watchdog that restores the limits of an open journal if we are killed, or do not call
 * watchdog_feed() for five seconds.
 */
int sync_limits_watch(struct watchdog *watchdog, const struct journal *journal,
		      struct error *error);

/*
 * Restores the limits left by governors that were killed with their watchdogs, and adds those
 * arrays to `restored`. Arrays with a running governor are added to `paced`.
 */
int sync_limits_recover(struct strings *restored, struct strings *paced, struct error *error);
