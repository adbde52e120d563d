/* SPDX-License-Identifier: MIT */
/* The rules. docs/diagnose.md gives each one's thresholds; diagnose.c has their order. */
#pragma once

#include "checks/rule_context.h"

void check_refused_initiators(struct rule_context *context);
void check_connections(struct rule_context *context);
void check_controllers(struct rule_context *context);
void check_fabric_faults(struct rule_context *context);
void check_fabric_latency(struct rule_context *context);
void check_stuck_io(struct rule_context *context);
void check_degraded_arrays(struct rule_context *context);
void check_errors(struct rule_context *context);
void check_slow_drives(struct rule_context *context);
void check_resyncs(struct rule_context *context);
void check_mirror_lag(struct rule_context *context);
void check_md_waits(struct rule_context *context);
void check_noisy_owners(struct rule_context *context);
void check_queue_waits(struct rule_context *context);
void check_remote_completions(struct rule_context *context);
void check_crowded_cpus(struct rule_context *context);
void check_saturated_drives(struct rule_context *context);
void check_submitters(struct rule_context *context);
void check_halted_io(struct rule_context *context);
void check_noisy_writers(struct rule_context *context);
void check_file_system_waits(struct rule_context *context);
void check_unexplained_waits(struct rule_context *context);
void check_blocked_threads(struct rule_context *context);
