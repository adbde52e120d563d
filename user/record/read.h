/* SPDX-License-Identifier: MIT */
/* The parts of a recording's line, as docs/json.md has them. Failures go to the field's verdict. */
#pragma once

#include <stdint.h>

#include "record/recording.h"
#include "util/field.h"

#define TWO_RECORDINGS "another recording begins here, so split the file"

/* Brings the recording's host, roster and gaps up to date. */
void recorded_topology(const struct field *object, struct recording *recording);
/* `object` may be absent. */
void recorded_health(const struct field *object, const struct traced_disks *traced,
		     struct health *health);

/* What a later release wrote and this one has no name for. */
struct unknowns {
	uint64_t rows; /* of another stage, op or kind of event */
	uint64_t lost; /* I/O that was not measured, for another reason */
};

/* Adds the groups that the line shows to the recording's features. */
void recorded_interval(const struct field *line, struct recording *recording,
		       struct snapshot *interval, struct unknowns *unknowns);
