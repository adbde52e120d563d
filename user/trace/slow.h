/* SPDX-License-Identifier: MIT */
/* The slow requests of a trace that has FEATURE_SLOW, one by one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/names.h"
#include "trace/tracer.h"
#include "util/error.h"

#define UNKNOWN_NS UINT64_MAX
#define DEFAULT_SLOW_OVER_NS (5 * NS_PER_MS)

struct slow_request {
	uint64_t unix_ns;   /* of its completion */
	struct row_key key; /* with its cgroup as the owner, and its NVMe status as the code */
	char cgroup_name[CGROUP_NAME_SIZE];
	bool has_sector;
	uint64_t sector;
	uint32_t bytes;
	struct name status;
	uint64_t total_ns;
	uint64_t queue_ns, device_ns, complete_ns; /* or UNKNOWN_NS */
};

struct slow_reader;

/* slow_reader_drain() calls `take` for each request. */
int slow_reader_open(struct slow_reader **reader, const struct tracer *tracer,
		     void (*take)(void *context, const struct slow_request *request), void *context,
		     struct error *error);
void slow_reader_close(struct slow_reader *reader);

/* Passes on what has arrived. Never waits. */
void slow_reader_drain(struct slow_reader *reader);
/* Slow requests that were over the rate, so far. */
uint64_t slow_reader_suppressed(const struct slow_reader *reader);
