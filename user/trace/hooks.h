/* SPDX-License-Identifier: MIT */
/* The BPF objects. Each is loaded separately, so that a failure disables only its own feature. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "bpf/slow.h"
#include "bpf/store.h"
#include "bpf/why.h"
#include "sys/selection.h"
#include "trace/programs.h"
#include "trace/store.h"
#include "util/error.h"

/* In the order in which they attach. The block hooks clear the slots, and so must run last. */
enum hook_id {
	HOOK_FILE,
	HOOK_FILE_FUNCTIONS,
	HOOK_VOLUME,
	HOOK_ARRAY,
	HOOK_MIRROR_RAID1,
	HOOK_MIRROR_RAID10,
	HOOK_TARGET,
	HOOK_ERRORS,
	HOOK_RESETS,
	HOOK_TIMEOUT_PCIE,
	HOOK_TIMEOUT_TCP,
	HOOK_TIMEOUT_RDMA,
	HOOK_TIMEOUT_FC,
	HOOK_CPU,
	HOOK_REAP,
	HOOK_SUBMIT_PCIE,
	HOOK_SUBMIT_TCP,
	HOOK_SUBMIT_RDMA,
	HOOK_SUBMIT_FC,
	HOOK_SUBMIT_LOOP,
	HOOK_WHY,
	HOOK_WHY_FUNCTIONS,
	HOOK_WHY_INITIATOR,
	HOOK_WHY_TARGET,
	HOOK_WHY_TARGET_FUNCTIONS,
	HOOK_LEAN,
	HOOK_BLOCK,
	HOOK_COUNT,
};

struct hook;

struct hook_context {
	const struct store *store;
	struct hook *const *hooks; /* NULL unless attached; some read an earlier one's tables */
	struct slow_limits slow;
	const struct why_settings *why;
	bool has_selection;
};

struct hook_kind {
	uint32_t feature;   /* or a stage; request stages also need the `device` hook */
	const char *points; /* for messages; the function to hook, if the object serves several */
	const char *module; /* NULL if the hook needs no module */
	const char *serves; /* the NVMe transport or md level of the disks that need it, or NULL */
	int (*open)(struct hook *hook, const struct hook_context *context);
	const char *without; /* what is lost if it fails, where that is not its whole feature */
};

extern const struct hook_kind hook_kinds[HOOK_COUNT];

/* False if the hook is for another NVMe transport or md level than the disk's. */
bool hook_serves(enum hook_id id, const struct disk *disk);

/* Nothing is pinned: whatever ends the process detaches it. */
int hook_attach(enum hook_id id, const struct hook_context *context, struct hook **hook,
		struct error *error);
void hook_detach(struct hook *hook);
/* Calls programs_update_spares(). Both this and hook_detach() accept NULL. */
void hook_update_spares(struct hook *hook);

/* For a hook whose disks are not in the directory. It does nothing for another, or for NULL. */
void hook_select_disks(struct hook *hook, const struct host *host,
		       const struct selection *selection);

/* Sentences on the parts that this kernel has no hook for. */
const struct strings *hook_missing(const struct hook *hook);
/* Whether it also covers nvme_queue_rqs. */
bool hook_batches(const struct hook *hook);

/* All zeros for NULL. */
struct hook_runs hook_runs(const struct hook *hook);

/* Only for HOOK_CPU. */
int hook_read_cpu_cost(const struct hook *hook, struct cpu_cost *cost);
/* Only for HOOK_BLOCK, in a trace with FEATURE_SLOW. */
int hook_slow_ring(const struct hook *hook);
uint64_t hook_slow_suppressed(const struct hook *hook);
