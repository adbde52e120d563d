/* SPDX-License-Identifier: MIT */
/* What a trace does not measure, in words, so that an empty table is never taken for no I/O. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "host/host.h"
#include "trace/coverage.h"
#include "trace/probes.h"
#include "trace/roster.h"

struct gap_sources {
	const struct host *host;
	const struct roster *roster;
	const struct probes *probes;
	/* Empty unless they failed. */
	const struct error *inspector_failure;
	const struct error *background_failure;
	bool only_failures;
	const struct coverage *coverage;
};

int gaps_describe(const struct gap_sources *sources, struct strings *gaps);
