/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdio.h>

#include "checks/audit.h"

int audit_print_text(FILE *stream, const struct audit *audit, bool with_queues, size_t columns);
int audit_print_json(FILE *stream, const struct audit *audit);
