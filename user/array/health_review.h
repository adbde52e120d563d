/* SPDX-License-Identifier: MIT */
/* Asks the drives that are about to join an array for their health. */
#pragma once

#include "plan/plan.h"

/* Adds a note for each PCIe NVMe drive that is failing or hot, or whose health is not known. */
void health_review(const struct candidate *drives, size_t count, struct plan *plan);
