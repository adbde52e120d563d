/* SPDX-License-Identifier: MIT */
/* Evidence from a recording. checks/write_evidence.h writes the part that only `diagnose` records.
 */
#pragma once

#include "checks/evidence.h"
#include "record/recording.h"

/* A recording_visitor's function, whose context is a `struct evidence`. */
int evidence_replay(void *context, const struct recording *recording,
		    const struct snapshot *interval, struct error *error);
