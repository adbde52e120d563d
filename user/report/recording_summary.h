/* SPDX-License-Identifier: MIT */
/* All that `report` learns from one recording, in a single pass. */
#pragma once

#include <stdio.h>

#include "checks/diagnose.h"
#include "model/source.h"
#include "report/timeline.h"
#include "trace/device_tree.h"
#include "util/json_output.h"

struct recording_summary {
	const char *path;
	struct window total;
	struct strings notes; /* warnings from reading the source */
	struct timeline timeline;
	struct device_tree tree;
	struct diagnosis diagnosis;
};

/* `path` must outlive the summary. Call recording_summary_free() whatever the result. */
int recording_summary_read(struct source *source, const char *path,
			   struct recording_summary *summary, struct error *error);
void recording_summary_free(struct recording_summary *summary);

/* Returns the path in a form that is safe to print. */
struct error recording_summary_name(const struct recording_summary *summary);

void recording_summary_print_text(FILE *stream, const struct recording_summary *summary,
				  size_t columns);
void recording_summary_add_json(struct json object, const struct recording_summary *summary);
/* Prints the summary between html_begin() and html_end(). */
void recording_summary_print_html(FILE *stream, const struct recording_summary *summary);
