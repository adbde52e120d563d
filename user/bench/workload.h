/* SPDX-License-Identifier: MIT */
/* Loads to measure: the built-in ones and users' own. */
#pragma once

#include "bench/result.h"
#include "util/clock.h"
#include "util/error.h"

#define WORKLOAD_FILE_VERSION 1
#define MAX_WORKLOADS 4096 /* of one file */
#define MAX_STREAMS 64
#define MAX_DEPTH 4096
#define MAX_JOBS 1024
#define MAX_REPEATS 100
#define MAX_BLOCK_BYTES (64ULL << 20)
#define SECTOR_BYTES 512
#define WORKLOAD_NAME_SIZE 64
#define WORKLOAD_LEAST_TIME_NS (100 * NS_PER_MS)
#define WORKLOAD_MAX_TIME_NS (7ULL * 24 * 3600 * NS_PER_S)

enum pattern {
	PATTERN_READ,
	PATTERN_WRITE,
	PATTERN_RW,
	PATTERN_RANDREAD,
	PATTERN_RANDWRITE,
	PATTERN_RANDRW,
	PATTERNS,
};

/* fio's words for them. */
extern const char *const pattern_names[PATTERNS];

struct stream {
	char name[WORKLOAD_NAME_SIZE]; /* empty unless it is one of several */
	enum pattern pattern;
	uint64_t block_bytes, depth;
	uint64_t read_percent;	   /* of PATTERN_RW and PATTERN_RANDRW */
	uint64_t fsync, fdatasync; /* after this many writes; 0 is never */
	uint64_t flow;		   /* its weight among the streams */
	uint64_t rate_iops;	   /* of each job; 0 is no limit */

	/* Only fio's job files set the rest. `block_bytes` is then the largest size. */
	uint64_t jobs;	     /* 0 for the workload's */
	uint64_t span_bytes; /* how much of the target its jobs use together; 0 for all */
	const char *engine;  /* NULL for the run's */
	/* Checked lines for the job file, or NULL. They are never freed. */
	const char *options, *engine_options;
};

struct workload {
	char name[WORKLOAD_NAME_SIZE], category[32];
	const char *origin;		       /* "stated", "reconstructed" or "user" */
	uint64_t jobs;			       /* of each stream */
	uint64_t runtime_ns, ramp_ns, repeats; /* 0 for the run's default */
	struct stream streams[MAX_STREAMS];
	size_t stream_count;
};
typedef LIST_OF(struct workload) workload_list;

/* Appends an empty workload. The caller frees `items` with g_free(). */
struct workload *workloads_add(workload_list *workloads);
void workloads_add_built_in(workload_list *workloads);
/* The file is in our format, or is a job file of fio. `notes` gets what was overridden in it. */
int workloads_add_file(workload_list *workloads, const char *path, struct strings *notes,
		       struct error *error);

/*
 * Copies the workloads that match one of the shell patterns or categories, grouped by category. A
 * pattern or category that matches nothing is an error.
 */
int workloads_choose(const workload_list *all, const struct strings *patterns,
		     const struct strings *categories, workload_list *chosen, struct error *error);

bool pattern_is_mixed(enum pattern pattern);
bool workload_writes(const struct workload *workload);

struct size_word {
	char text[24];
};

/* Formats a size for fio: "4k", "1m", "512". */
struct size_word size_word(uint64_t bytes);
/* K, M, G and T are powers of 1024, as they are to fio, with or without iB or B after them. */
int parse_size(const char *text, uint64_t *bytes);
