/* SPDX-License-Identifier: MIT */
/* The report of `check`. */
#pragma once

#include <stdio.h>

#include "filter/program.h"
#include "host/host.h"
#include "trace/survey.h"

int survey_print_text(FILE *stream, const struct host *host, const struct survey *survey,
		      const struct xdp_support xdp[BUFFERINGS]);
int survey_print_json(FILE *stream, const struct host *host, const struct survey *survey,
		      const struct xdp_support xdp[BUFFERINGS]);
