/* SPDX-License-Identifier: MIT */
/* The slow requests of a span, and their JSON. */
#pragma once

#include "trace/slow.h"
#include "util/field.h"
#include "util/json_build.h"

/* A second's requests at the rate of `slow`. A merged log keeps this many: the slowest. */
#define SLOW_LOG_REQUESTS 100

/* All zeros means that they were not traced. */
struct slow_log {
	uint64_t over_ns;
	uint64_t suppressed; /* only counted */
	GArray *requests;    /* of struct slow_request, by their ends; may be NULL */
};

static inline guint slow_log_count(const struct slow_log *log)
{
	return log->requests ? log->requests->len : 0;
}

static inline const struct slow_request *slow_log_at(const struct slow_log *log, guint index)
{
	return &g_array_index(log->requests, struct slow_request, index);
}

void slow_log_add(struct slow_log *log, const struct slow_request *request);
void slow_log_merge(struct slow_log *log, const struct slow_log *later);
void slow_log_free(struct slow_log *log);

/* As the member "slow" of a line, if they were traced. */
void slow_log_json_add(struct json line, const struct slow_log *log);
/* The log must be empty. */
void slow_log_json_read(const struct field *line, struct slow_log *log);
