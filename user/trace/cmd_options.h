/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "trace/choice.h"
#include "trace/cmd_session.h"
#include "util/error.h"

struct trace_options {
	struct session_options session; /* the caller frees it, whatever the result */
	struct choice choice;
	uint64_t interval_ns; /* 0: one report, at the end */
	size_t table_rows;    /* 0: fit the screen */
	bool with_bars;
};

extern const char trace_help[];

int trace_options_parse(int argc, char **argv, struct trace_options *options, struct error *error);
