/* SPDX-License-Identifier: MIT */
/* Warnings about what a trace does not measure, so that an empty table is not read as "no I/O". */
#pragma once

#include "sys/host.h"
#include "trace/coverage.h"
#include "trace/probes.h"
#include "trace/tcp_reader.h"
#include "trace/traced_disks.h"
#include "util/error.h"
#include "util/text.h"

struct warning_sources {
	const struct host *host;
	const struct traced_disks *traced;
	const struct probes *probes;
	/* Empty unless they failed. */
	const struct error *inspector_failure;
	const struct error *background_failure;
	bool only_failures;
	const struct coverage *coverage;
	const struct tcp_reader *tcp;
};

void coverage_warnings_describe(const struct warning_sources *sources,
				struct strings *coverage_warnings);
