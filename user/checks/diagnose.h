/* SPDX-License-Identifier: MIT */
/* From a window to findings. It reads nothing else, so a recording is judged as a live node is. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "model/finding.h"
#include "model/window.h"
#include "util/text.h"

enum outcome {
	OUTCOME_NOTHING_WRONG,
	OUTCOME_TOO_FEW_SAMPLES, /* nothing wrong was seen, but no disk did enough I/O to judge */
	OUTCOME_PROBLEM,	 /* a warning or worse */
};

/* A check that applies to this node and could not be made. */
struct unchecked {
	const char
		*id; /* of the finding that it looks for; in an audit, words such as "PCIe link" */
	char reason[sizeof(struct error)];
	struct strings subjects; /* the disks or arrays; empty if the whole check was skipped */
};

/* A drive, path or array that completed enough I/O to be judged. The figures are of all its ops. */
struct busy_disk {
	char device[DISK_NAME_SIZE];
	char path[DISK_NAME_SIZE]; /* empty unless it is NVMe multipath */
	double iops, bytes_per_s, depth;
	uint64_t median_ns, p99_ns;
};

struct diagnosis {
	enum outcome outcome;
	char no_verdict_reason[128]; /* what was not measured, if that rules out an all-clear */
	struct findings findings;
	struct unchecked *unchecked;
	size_t unchecked_count;

	/* What was examined. */
	uint64_t span_ns;
	uint64_t ios; /* completed by drives */
	size_t drive_count, array_count;
	struct busy_disk *busy_disks;
	size_t busy_disk_count;
	bool has_polled_tcp;
	uint64_t operations_over_ns; /* 0 unless applications' operations were traced */
	uint64_t slow_operations;
	uint64_t lost[LOST_COUNT];
};

/* Free the result with diagnosis_free(). */
void diagnose(const struct window *window, struct diagnosis *diagnosis);
void diagnosis_free(struct diagnosis *diagnosis);
