/* SPDX-License-Identifier: MIT */
/* The reports of `status`, `replay` and the commands that change the filter. */
#pragma once

#include <stdio.h>

#include "filter/change.h"
#include "filter/replay.h"
#include "filter/status.h"

void filter_status_print(FILE *stream, const struct filter_status *status, size_t top,
			 bool as_json);
void filter_replay_print(FILE *stream, const struct replay *replay, size_t top, bool as_json);
void filter_outcome_print(FILE *stream, const struct change_request *request,
			  const struct change_outcome *outcome, bool as_json);
