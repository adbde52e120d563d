/* SPDX-License-Identifier: MIT */
/* The rules. docs/diagnose.md gives each one's thresholds; diagnose.c has their order. */
#pragma once

#include "diagnose/inquiry.h"

void check_refused_initiators(struct inquiry *inquiry);
void check_controllers(struct inquiry *inquiry);
void check_stuck_io(struct inquiry *inquiry);
void check_degraded_arrays(struct inquiry *inquiry);
void check_errors(struct inquiry *inquiry);
void check_slow_drives(struct inquiry *inquiry);
void check_resyncs(struct inquiry *inquiry);
void check_mirror_legs(struct inquiry *inquiry);
void check_md_waits(struct inquiry *inquiry);
void check_noisy_owners(struct inquiry *inquiry);
void check_queue_waits(struct inquiry *inquiry);
void check_remote_completions(struct inquiry *inquiry);
void check_crowded_cpus(struct inquiry *inquiry);
void check_saturated_drives(struct inquiry *inquiry);
void check_submitters(struct inquiry *inquiry);
void check_blocked_threads(struct inquiry *inquiry);
