/* SPDX-License-Identifier: MIT */
/*
 * The disks that an apply has seen since the boot, by diskseq. When a disk appears, only that disk
 * is tuned: what somebody has changed on the others stays, and their queues are not frozen.
 */
#pragma once

#include "plan/plan.h"

/* Adds the disks of the plan's steps. The caller holds the journal's lock. */
int tuned_disks_add(const struct plan *plan, struct error *error);
/* Removes every step but those for new disks and their NVMe subsystems. */
void tuned_disks_leave_alone(struct plan *plan);
