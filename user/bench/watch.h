/* SPDX-License-Identifier: MIT */
/* What the kernel sees while fio runs: the drives' counters, the CPUs and the arrays. */
#pragma once

#include "bench/checks.h"
#include "bench/target.h"
#include "sys/cpus.h"
#include "sys/disk_counters.h"

struct sample {
	uint64_t ns;
	uint64_t bytes; /* that the drives have read and written */
	struct cpu_times cpus;
};

/* Index 0 is the beginning of the run, and 1 is its end. */
struct watched_drive {
	struct disk_counters counters[2];
	struct wear wear[2];
	bool has_wear[2];
};

struct watch {
	const struct host *host;
	const struct node *node;
	const struct bench_target *target;
	LIST_OF(struct sample) samples;
	struct watched_drive *drives; /* in the order of the target's drives */
	struct disk_counters top[2];
	bool is_counted;		/* every drive keeps counters */
	char syncing[96], degraded[96]; /* what was seen of an array, or empty */
	uint64_t unwritten_bytes;
};

/* The first and last sample of the time in which fio did I/O. */
struct measured_span {
	size_t first, last;
	double ios; /* 0 if there is no window */
};

void watch_begin(struct watch *watch, const struct host *host, const struct node *node,
		 const struct bench_target *target, bool asks_drives);
void watch_sample(struct watch *watch);
void watch_end(struct watch *watch);
void watch_free(struct watch *watch);

/* Bytes written to the target since the beginning. */
uint64_t watch_written_bytes(const struct watch *watch);
/* Judges the samples from `first` to `last`. The state is empty if there are too few. */
struct steadiness watch_steadiness(const struct watch *watch, size_t first, size_t last);

/* Adds what was seen to a result that has fio's figures, and checks the two against each other. */
void watch_judge(const struct watch *watch, struct checking *checking);
void watch_judge_cpu(const struct watch *watch, struct measured_span window,
		     struct checking *checking);
