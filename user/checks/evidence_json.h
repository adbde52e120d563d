/* SPDX-License-Identifier: MIT */
/* `diagnose --record`: a line of `trace --json`, with all else that the rules read added to it. */
#pragma once

#include <stdio.h>

#include "checks/evidence.h"
#include "record/recording.h"

/* `whole` and `queues` describe the traces that gave `snapshot` and `by_queue`. */
int evidence_json_print(FILE *stream, const struct evidence *evidence, const struct topology *whole,
			const struct topology *queues, const struct health *health);

/* A recording_visitor's function, whose context is a `struct evidence`. */
int evidence_replay(void *context, const struct recording *recording,
		    const struct snapshot *interval, struct error *error);
