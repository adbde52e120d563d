/* SPDX-License-Identifier: MIT */
/* An array's sync_speed_min and _max while a governor steers them, and the way back. */
#pragma once

#include "array/governor.h"
#include "plan/executor.h"
#include "util/paths.h"
#include "util/watchdog.h"

/* Opens the array's journal, whose lock one governor at a time holds. */
int sync_limits_open(struct journal *journal, const char *array, struct error *error);
int sync_limits_set(struct journal *journal, const struct disk *array, struct sync_speeds speeds,
		    struct error *error);
/* Restores the limits of an open journal when we are killed, or have not fed it for five seconds.
 */
int sync_limits_watch(struct watchdog *watchdog, const struct journal *journal,
		      struct error *error);

/*
 * Restores the limits left by governors that were killed with their watchdogs, and adds those
 * arrays to `restored`. Arrays with a running governor are added to `steered`.
 */
int sync_limits_recover(struct strings *restored, struct strings *steered, struct error *error);
