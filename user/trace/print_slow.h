/* SPDX-License-Identifier: MIT */
/* The lines of `slow`. They are printed as they come, so the columns have fixed widths. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "trace/slow.h"
#include "util/json_build.h"

struct slow_view {
	void (*print_heading)(FILE *stream);
	void (*print_request)(FILE *stream, const struct slow_request *request);
	/* Reports the requests that were suppressed or lost during the snapshot's span. */
	void (*print_missed)(FILE *stream, uint64_t suppressed, const struct snapshot *snapshot);
};

extern const struct slow_view slow_text_view, slow_past_view, slow_json_view;

/* The members of its line, other than "schema" and "type". */
void slow_request_json_add(struct json line, const struct slow_request *request);
