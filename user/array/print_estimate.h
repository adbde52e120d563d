/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "array/estimate.h"

void estimate_print(FILE *stream, const struct fleet *fleet, bool as_json);
