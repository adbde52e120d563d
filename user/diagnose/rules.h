/* SPDX-License-Identifier: MIT */
/* The rules. docs/diagnose.md gives each one's thresholds; diagnose.c has their order. */
#pragma once

#include "diagnose/inquiry.h"

void check_stuck_io(struct inquiry *inquiry);
void check_slow_drives(struct inquiry *inquiry);
