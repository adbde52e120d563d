/* SPDX-License-Identifier: MIT */
/* The report of `check`. */
#pragma once

#include <stdio.h>

#include "filter/program.h"
#include "host/host.h"
#include "trace/survey.h"

/* What is neither a stage nor a collector, and loads apart from them. */
enum extra {
	EXTRA_SLOW,
	EXTRA_IN_FLIGHT,
	EXTRAS
};

struct check_report {
	struct host host;
	struct survey survey;
	struct support extras[EXTRAS];
	struct xdp_support xdp[BUFFERINGS];
};

int survey_print_text(FILE *stream, const struct check_report *report);
int survey_print_json(FILE *stream, const struct check_report *report);
