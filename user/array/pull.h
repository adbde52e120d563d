/* SPDX-License-Identifier: MIT */
/* Which failed drives may be pulled, judged by all that is on each physical drive. */
#pragma once

#include "array/status.h"

/* All that it marks can be pulled together. */
void pull_decide(int root, struct array_statuses *statuses);
