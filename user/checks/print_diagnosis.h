/* SPDX-License-Identifier: MIT */
#pragma once

#include <stddef.h>
#include <stdio.h>

#include "checks/diagnose.h"
#include "util/json_output.h"

/* A one-line summary: "nothing wrong: 2.10M I/Os on 24 drives and 2 arrays in 10.0s" */
struct error diagnosis_verdict(const struct diagnosis *diagnosis);

/* Sentences are wrapped at `columns`; commands never are. */
void diagnosis_print_text(FILE *stream, const struct diagnosis *diagnosis, size_t columns);
/* `coverage_warnings` are sentences on what was not measured. */
void diagnosis_print_json(FILE *stream, const struct diagnosis *diagnosis,
			  const struct strings *coverage_warnings);
/* The same fields, in the caller's document. */
void diagnosis_add_json(struct json document, const struct diagnosis *diagnosis,
			const struct strings *coverage_warnings);
