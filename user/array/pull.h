/* SPDX-License-Identifier: MIT */
/* Decides which failed drives may be pulled, given everything that is on each physical drive. */
#pragma once

#include "array/status.h"

/* Sets `should_be_pulled` or `keep_reason`. All the marked drives can be pulled together. */
void pull_decide(int root, struct array_statuses *statuses);
