/* SPDX-License-Identifier: MIT */
/* The commands, each defined in its feature's directory. */
#pragma once

#include "util/command.h"

extern const struct command diagnose_command, top_command, trace_command, slow_command;
extern const struct command report_command, export_command, filter_command, audit_command;
extern const struct command tune_command, array_command, fabric_command, bench_command;
extern const struct command check_command, why_command, history_command;
