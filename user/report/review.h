/* SPDX-License-Identifier: MIT */
/* All that `report` learns from one recording, in a single pass. */
#pragma once

#include <stdio.h>

#include "diagnose/diagnose.h"
#include "report/timeline.h"
#include "trace/recording.h"
#include "view/json.h"
#include "view/lineup.h"

struct review {
	const char *path;
	struct recording recording;
	struct timeline timeline;
	struct lineup lineup;
	struct diagnosis diagnosis;
};

/* `path` must outlive it. Call review_free() whatever the result. */
int review_read(struct json_stream *stream, const char *path, struct review *review,
		struct error *error);
void review_free(struct review *review);

/* The path, safe to print. */
struct error review_name(const struct review *review);

/* These fail only for lack of memory. */
int review_print_text(FILE *stream, const struct review *review, size_t columns);
void review_add_json(struct json object, const struct review *review);
/* Its part of a page: see report/html.h. */
int review_print_html(FILE *stream, const struct review *review);
