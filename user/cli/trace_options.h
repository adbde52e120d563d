/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/text.h"

struct trace_options {
	struct strings devices; /* the caller frees it, whatever the result */
	uint32_t by;
	uint32_t stages;
	uint32_t named_stages; /* those asked for by name */
	uint64_t interval_ns;  /* 0: one report, at the end */
	uint64_t duration_ns;  /* 0: no limit */
	size_t table_rows;     /* 0: fit the screen */
	bool with_bars;
	bool as_json;
	bool is_verbose;
	bool wants_help;
	const char *output_path;
	char **command; /* NULL if there is none */
};

extern const char trace_help[];

int trace_options_parse(int argc, char **argv, struct trace_options *options, struct error *error);
