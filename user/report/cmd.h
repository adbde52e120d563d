/* SPDX-License-Identifier: MIT */
/* The output options and writers that `report` and `bench` share. */
#pragma once

#include "bench/run.h"
#include "report/recording_summary.h"
#include "util/command.h"
#include "why/saved.h"

/* The paths may be NULL. */
struct report_form {
	const char *html_path, *output_path;
	bool as_json, as_csv;
};

/* What the files held, by kind. */
struct report_inputs {
	struct recording_summary *summaries;
	size_t summary_count;
	const struct benchmarks *benchmarks;
	struct saved_operations operations; /* of all the files of `why` together */
};

#define HTML_HELP "write one self-contained HTML page instead of the text"
#define CSV_HELP "print a CSV row for each benchmark result"

/* Takes --json and -o, and refuses options that do not go together. */
int report_take_form(struct report_form *form, struct invocation *invocation);
/* Fails if an output would overwrite one of `inputs`, a recording or a benchmark's results. */
int report_check_targets(const struct report_form *form, const struct strings *inputs,
			 struct error *error);
int report_write(const struct report_form *form, const struct report_inputs *inputs,
		 struct error *error);
