/* SPDX-License-Identifier: MIT */
/* The report of `check`. */
#pragma once

#include <stdio.h>

#include "filter/program.h"
#include "sys/host.h"
#include "trace/feature_probe.h"

/* BPF programs that are neither a stage nor a collector, and are loaded separately. */
enum extra {
	EXTRA_SLOW,
	EXTRA_IN_FLIGHT,
	EXTRAS
};

struct check_report {
	struct host host;
	struct feature_probe probe;
	struct support extras[EXTRAS];
	struct xdp_support xdp[BUFFERINGS];
};

void feature_probe_print_text(FILE *stream, const struct check_report *report);
void feature_probe_print_json(FILE *stream, const struct check_report *report);
