/* SPDX-License-Identifier: MIT */
/* What a replacement reads from and writes to the inventory and the stored plan of its array. */
#pragma once

#include "array/replacement.h"

/* Sets the new drive's failure domain, and warns if a mirror would lie within that domain. */
void replacement_review_domain(struct replacement *replacement, struct plan *plan);
/* Adds the steps that list the array's drives as they are, or will be, without the old one. */
void replacement_plan_records(const struct replacement *replacement, struct plan *plan);
