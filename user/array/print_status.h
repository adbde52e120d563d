/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdio.h>

#include "array/status.h"

int array_statuses_print_text(FILE *stream, const struct array_statuses *statuses);
int array_statuses_print_json(FILE *stream, const struct array_statuses *statuses);
