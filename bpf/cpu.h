/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
#pragma once

#include <linux/types.h>

/* Where the NVMe PCIe driver spends CPU time. Each can be interrupted by those before it. */
enum cpu_path {
	PATH_INTERRUPT,
	PATH_SOFTIRQ,
	PATH_POLL,
	PATH_SUBMIT,
	PATH_COUNT,
};

/* Batches of 1, 2, up to 4, 8, 16, 32, 64, and more. */
#define BATCH_CLASSES 8

struct path_cost {
	__u64 ns; /* without the time in paths that interrupted it */
	__u64 calls;
	__u64 commands;		      /* submitted or reaped; the softirq does neither */
	__u64 batches[BATCH_CLASSES]; /* of the calls that had a command */
};

struct cpu_cost {
	struct path_cost paths[PATH_COUNT];
	__u64 reaped_remotely; /* on another CPU than the submitter's */
	__u64 busy_ns;	       /* of all CPUs; filled by user space */
};

struct open_call {
	__u64 start_ns; /* 0 if there is none */
	__u64 interruptions_ns;
	__u64 time_slice; /* the task, and how often it had been switched out */
	__u64 commands;
};

struct cpu_state {
	struct cpu_cost cost;
	struct open_call calls[PATH_COUNT];
};
