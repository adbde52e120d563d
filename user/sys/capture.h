/* SPDX-License-Identifier: MIT */
/* A copy of the parts of /sys and /proc that `audit` and `array status` read, with its links. */
#pragma once

#include "sys/inventory.h"

/* Empty files that say what the process which took the capture could not see. */
#define HIDDEN_PROCESSES_FILE "hidden-processes"
#define HIDDEN_NICS_FILE "hidden-nics"

/* Makes `dir`, which must not exist. `inventory` is this machine's. */
int capture_write(struct inventory *inventory, const char *dir, struct error *error);
/* A tree that was made by other means has no version, and passes. */
int capture_check_version(int root, const char *name, struct error *error);
