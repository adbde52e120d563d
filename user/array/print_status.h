/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdio.h>

#include "array/status.h"

void array_statuses_print_text(FILE *stream, const struct array_statuses *statuses);
void array_statuses_print_json(FILE *stream, const struct array_statuses *statuses);
