/* SPDX-License-Identifier: MIT */
/* Finds what is unsafe or wrong in a target. The findings go to a plan's notes. */
#pragma once

#include "fabric/export.h"
#include "sys/initiator.h"

/* Checks the configuration alone. */
void target_review(const struct target *target, struct plan *plan);
/* Checks the live target's devices and key files, and the node's addresses. */
void target_review_live(const struct targets *targets, struct plan *plan);
void paths_review(const struct fabric_paths *paths, struct plan *plan);
void target_review_tlshd(const struct target *target, struct plan *plan);
