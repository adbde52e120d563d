/* SPDX-License-Identifier: MIT */
/* What is unsafe or amiss in a target. The findings go to a plan's notes. */
#pragma once

#include "fabric/export.h"
#include "sys/initiator.h"

/* From the configuration alone. */
void target_review(const struct target *target, struct plan *plan);
/* The live target against its devices, its keys' files and the node's addresses. */
void target_review_live(const struct targets *targets, struct plan *plan);
void paths_review(const struct fabric_paths *paths, struct plan *plan);
