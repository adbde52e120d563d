/* SPDX-License-Identifier: MIT */
/* The rules on what drives report of their own health, which `diagnose` and `audit` share. */
#pragma once

#include "checks/rule_context.h"

void check_drive_health(struct rule_context *context);
/* Lists the traced PCIe drives whose health is not known, or not up to date. */
void skip_unknown_health(struct rule_context *context);

/* If the slow drive's counters show thermal throttling, gives that as the cause, with a remedy. */
bool finding_blame_throttling(struct finding *finding, const struct device *drive);
bool finding_blames_heat(const struct finding *finding);
