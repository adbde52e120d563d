/* SPDX-License-Identifier: MIT */
/* A histogram's sum, percentiles and buckets. */
#pragma once

#include "model/histogram.h"
#include "util/field.h"
#include "util/json_build.h"

/* Far above any real count, and low enough that a histogram's total cannot wrap. */
#define MAX_COUNT (1ULL << 53)

/* The caller adds "count", which the reader checks against the buckets. */
void histogram_json_add(struct json object, const struct histogram *histogram);
void histogram_json_read(const struct field *object, struct histogram *histogram);
