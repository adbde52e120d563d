/* SPDX-License-Identifier: MIT */
/* Writes batches of records to the history, within its size. Any call may hang with its disk. */
#pragma once

#include "record/history_file.h"
#include "record/history_record.h"

#define LEAST_HISTORY_BYTES (4ULL << 20)
#define DEFAULT_HISTORY_BYTES (1ULL << 30)

struct history_store {
	const char *dir;
	uint64_t most_bytes;

	int lock; /* -1 while it is closed */
	struct history_file file;
	/* The exporter's second `first_second` is step `first_step`, which is 0 until one is
	 * stored. */
	int64_t first_step, newest_step;
	uint64_t first_second;

	struct history_record topology;
	GString *topology_contents;
	int64_t topology_id; /* 0 until it is stored */
};

struct store_outcome {
	int result; /* of the first failure */
	struct error error;
	struct error notice; /* empty unless a damaged file was set aside */
	uint64_t dropped_ns;
	uint64_t bytes; /* of the files */
};

/* `dir` must outlive the store. */
void history_store_init(struct history_store *store, const char *dir, uint64_t most_bytes);
/* Opens the file if need be, also after a failure. */
struct store_outcome history_store_add(struct history_store *store, const char *batch, size_t size);
void history_store_free(struct history_store *store);
