/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdio.h>

#include "checks/audit.h"

void audit_print_text(FILE *stream, const struct node *node, const struct diagnosis *diagnosis,
		      bool with_queues, size_t columns);
void audit_print_json(FILE *stream, const struct node *node, const struct diagnosis *diagnosis);
