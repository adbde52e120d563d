/* SPDX-License-Identifier: MIT */
/*
 * One measured load, from our runs or from anyone's fio output. A real number that was not measured
 * is NAN. Texts are UTF-8 without control characters, and may hold markup.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/finding.h"
#include "util/text.h"

#define LIST_OF(type)         \
	struct {              \
		type *items;  \
		size_t count; \
	}

enum direction {
	IO_READ,
	IO_WRITE,
	IO_TRIM,
	IO_SYNC,
	IO_TOTAL, /* all but the syncs */
	IO_DIRECTIONS,
};

enum percentile {
	P50,
	P90,
	P99,
	P999,
	P9999,
	PERCENTILES,
};

struct io_figures {
	uint64_t ios, bytes;
	double iops, bytes_per_s;
	double mean_ns, max_ns; /* from submission to completion */
	double percentiles_ns[PERCENTILES];
	double p99_at_most_ns; /* where several jobs' percentiles could not be merged */
};

/* A stream of a mix, one of several identical jobs, or all jobs of one client. */
struct result_part {
	char name[160];
	struct io_figures io[IO_DIRECTIONS];
	double share, byte_share, asked_share;
};
typedef LIST_OF(struct result_part) part_list;

/* In cores: 1 is a core that is always busy. */
struct cpu_use {
	double fio_cores, fio_user_cores;
	double window_s, host_cores, other_user_cores;
	double mean_share, busiest_share;
	uint64_t online, busiest_cpu;
	double ns_per_io, iops_per_core, bytes_per_s_per_core;
};

struct member_use {
	char device[32];
	uint64_t reads, writes, read_bytes, written_bytes;
	double share, depth, mean_ns, link_bytes_per_s;
	double lifetime_bytes_before, lifetime_bytes_after;
};

struct stage_bucket {
	uint64_t upper_ns, count;
};

struct stage_row {
	char stage[16], op[16];
	uint64_t count, bytes;
	double mean_ns, p50_ns, p99_ns, p999_ns;
	LIST_OF(struct stage_bucket) buckets;
};

struct steadiness {
	char state[16]; /* "steady", "unsteady", or empty */
	double range_share, drift_share;
};

struct repeat {
	bool is_valid;
	double iops, bytes_per_s, p99_ns;
};

/* What was asked of fio. Empty or 0 where its output does not say. */
struct load {
	char rw[32], bs[64], engine[32];
	uint64_t depth, jobs;
	double read_percent;
	bool is_polled, has_huge_pages;
};

struct result {
	char name[160], category[32], origin[16];
	uint64_t run; /* its index in the list of runs */
	char rung[16], target[256];
	uint64_t drive_count;
	struct load load;

	bool is_valid, is_finished;
	struct findings findings;
	struct strings unchecked; /* "CHECK: why not" */

	double runtime_s, ramp_s, achieved_depth;
	char percentiles_of[16]; /* "total" or "completion" latency */
	struct io_figures io[IO_DIRECTIONS];
	part_list streams, tenants, clients;
	double fairness, client_fairness; /* the slowest one's IOPS divided by the fastest's */
	struct cpu_use cpu;
	LIST_OF(struct member_use) members;
	LIST_OF(struct stage_row) stages;
	uint64_t untraced_ios;
	struct steadiness steadiness;

	/* The figures above are those of the median repeat. */
	LIST_OF(struct repeat) repeats;
	double spread_share;
	double one_drive_ratio;
};
typedef LIST_OF(struct result) result_list;

#define RUNG_DRIVE "drive"
#define RUNG_DRIVES "drives"
#define RUNG_ARRAY "array"
#define RUNG_FILESYSTEM "filesystem"
