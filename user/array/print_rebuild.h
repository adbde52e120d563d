/* SPDX-License-Identifier: MIT */
/* A rebuild's progress, and the summary of a governor's run. */
#pragma once

#include <stdio.h>

#include "array/governor.h"
#include "sys/array.h"
#include "util/json_build.h"

struct rebuild_summary {
	const char *array;
	const struct governor *governor;
	uint64_t synced_bytes; /* of each member */
	uint64_t lost[LOST_COUNT];
	bool has_ended;
	uint32_t missing_slots;
};

/* "md0: recover 41%, 12.0M/s, 17 min to go" */
struct error sync_progress(const char *array, const struct array_health *health);

void rebuild_summary_print(FILE *stream, const struct rebuild_summary *summary);
void rebuild_summary_add_json(struct json document, const struct rebuild_summary *summary);
