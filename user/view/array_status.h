/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdio.h>

#include "provision/array_status.h"

int array_statuses_print_text(FILE *stream, const struct array_status *statuses, size_t count);
int array_statuses_print_json(FILE *stream, const struct array_status *statuses, size_t count,
			      bool is_from_mdstat);
