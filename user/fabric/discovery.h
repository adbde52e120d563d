/* SPDX-License-Identifier: MIT */
/*
 * Port 8009, where `nvme discover` and `nvme connect-all` look by default. A port of the kernel's
 * target lists only its own subsystems, and opens only with one. So each of these ports has a
 * subsystem that admits no host, and refers hosts to the ports of the exports. They follow from the
 * saved target, and are not saved themselves.
 */
#pragma once

#include "fabric/export.h"

#define DISCOVERY_SUBSYSTEM "nvmescope-discovery"

/* Moves the discovery ports and their subsystem out of `from`. Free `discovery`. */
void discovery_split(struct target *from, const struct target *saved, struct target *discovery);
/* The ports for all of `saved`. Each has in `allowed` the prefixes for the filter. Free it too. */
void discovery_describe(const struct target *saved, struct target *discovery);
/*
 * Makes the live discovery ports fit the ports that are open, or that `opening` opens. That may be
 * NULL. Add it last: a failure undoes nothing.
 */
void discovery_plan(struct targets *targets, const struct target *opening, struct plan *plan);
/* Adds findings for ports that should be open and are not, or that lack the exports' filter. */
void discovery_review(const struct targets *targets, struct plan *plan);
