/* SPDX-License-Identifier: MIT */
/* The output of `filter log`. */
#pragma once

#include <stdio.h>

#include "filter/log_record.h"

void filter_log_print(FILE *stream, const struct log_record *record, bool as_json);
/* As text, it is a policy file. */
void filter_log_print_policy(FILE *stream, const struct log_record *record, bool as_json);
