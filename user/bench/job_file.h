/* SPDX-License-Identifier: MIT */
/* Writes a workload as a fio job file. The only user input in it is checked names and values. */
#pragma once

#include "bench/target.h"
#include "bench/workload.h"

/* How fio submits. */
struct engine {
	const char *name;
	bool is_polled;
	uint64_t huge_page_bytes; /* 0 for ordinary pages */
};

struct job_order {
	const struct workload *workload;
	const struct bench_target *target;
	struct engine engine;
	uint64_t jobs;	     /* of each stream, over all of the target's drives; on each client */
	uint64_t runtime_ns; /* 0: go over the region `passes` times instead */
	uint64_t passes;
	uint64_t region_bytes; /* 0: all of a device that only the clients can see */
	uint64_t start_bytes;  /* unless 0, every job does all of the region, which begins here */
	uint64_t write_limit_bytes; /* fio enforces it in a timed run; 0 for no limit */
};

/* `client` is its index, or 0 without clients. The caller frees the text with g_free(). */
char *job_file_text(const struct job_order *order, size_t client);

/* Returns the size of fio's buffers, in whole huge pages if it uses them. */
uint64_t job_order_memory(const struct job_order *order);
/*
 * Returns the bytes, read and written, after which a job of that stream ends the run: its share of
 * the write limit. That is UINT64_MAX without a limit, and 0 if the share is less than a block.
 */
uint64_t job_order_io_limit(const struct job_order *order, const struct stream *stream);
/* Each sequential job has its own share of the region, which must hold a block. */
bool job_order_fits(const struct job_order *order);
