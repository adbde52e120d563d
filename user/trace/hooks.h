/* SPDX-License-Identifier: MIT */
/* The BPF objects, each loaded apart so that one that is refused costs only its own stage. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "bpf/store.h"
#include "trace/store.h"

/* In the order in which they attach: the block hooks, which count, come after those they read. */
enum hook_id {
	HOOK_ARRAY,
	HOOK_REAP,
	HOOK_SUBMIT_PCIE,
	HOOK_SUBMIT_TCP,
	HOOK_SUBMIT_RDMA,
	HOOK_SUBMIT_FC,
	HOOK_SUBMIT_LOOP,
	HOOK_BLOCK,
	HOOK_COUNT,
};

struct hook_kind {
	enum stage stage;   /* every request stage also needs the hook of `device` */
	const char *points; /* where it attaches, in words */
	/* For `submit` only. */
	const char *transport;
	const char *module;
};

extern const struct hook_kind hook_kinds[HOOK_COUNT];

struct hook;

/* Nothing is pinned: whatever ends the process detaches it. */
int hook_attach(enum hook_id id, const struct store *store, struct hook **hook,
		struct error *error);
void hook_detach(struct hook *hook);

/* Whether a submit hook also covers nvme_queue_rqs. */
bool hook_batches(const struct hook *hook);

/* Runs that the kernel skipped because the same program was already running on the CPU. */
uint64_t hook_missed_runs(const struct hook *hook);
