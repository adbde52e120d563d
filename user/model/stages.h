/* SPDX-License-Identifier: MIT */
/* What each stage measures. Text, JSON, top, HTML, metrics and --help all read this table. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "bpf/store.h"

/* The groups that the BPF programs need are also features, so one mask can hold both. */
enum group {
	BY_QUEUE = BIT(FEATURE_BY_QUEUE),
	BY_SIZE = BIT(FEATURE_BY_SIZE),
	BY_CGROUP = BIT(FEATURE_BY_CGROUP),
	BY_INITIATOR = BIT(FEATURE_BY_INITIATOR),
	BY_PROCESS = BIT(FEATURE_BY_PROCESS),
	BY_FILE = BIT(FEATURE_BY_FILE),
	BY_CLASS = BIT(FEATURE_BACKGROUND),
	BY_DEVICE = BIT(FEATURE_COUNT),
	BY_OP = BIT(FEATURE_COUNT + 1),
	BY_ANY_NAME = BY_CGROUP | BY_INITIATOR | BY_PROCESS | BY_FILE,
	BY_EVERYTHING = BY_QUEUE | BY_SIZE | BY_CGROUP | BY_INITIATOR | BY_PROCESS | BY_FILE |
			BY_CLASS | BY_DEVICE | BY_OP,
};

/* What a user types for one group, or NULL if it has no word. */
const char *group_word(uint32_t group);

/* What a stage's rows belong to. */
enum stage_scope {
	SCOPE_NONE,	 /* a collector's counts, which are not latencies */
	SCOPE_DRIVE,	 /* a blk-mq disk */
	SCOPE_ARRAY,	 /* an md array */
	SCOPE_ANY_DISK,	 /* a disk of any kind, which need not be a traced one */
	SCOPE_NAMESPACE, /* a namespace of the NVMe target, with its subsystem */
};

struct stage_info {
	const char *name; /* scripts depend on it: add, never change. NULL if it is never shown */
	const char *meaning;
	/* For the stage that times a whole I/O in its scope, which gets charts: "Drives". */
	const char *title;
	enum stage_scope scope;
	uint32_t groups;       /* that can split its rows, besides device and op */
	unsigned int position; /* rising from the outside in; 0 with SCOPE_NONE */
	bool has_bytes, has_errors, has_requeues;
	bool needs_nvme; /* other drivers never have it */
};

extern const struct stage_info stage_table[SERIES_COUNT];

#define ALL_STAGES (BIT(STAGE_COUNT) - 1)
/* These hook every system call, so "all" leaves them out. */
#define NAMED_ONLY_FEATURES (BIT(STAGE_FILE) | BIT(FEATURE_WHY))
#define DEFAULT_STAGES (BIT(STAGE_DEVICE) | BIT(STAGE_ARRAY))
#define REQUEST_STAGES stages_of_scope(SCOPE_DRIVE)

/* A bit for each stage in that scope that a user can ask for. */
uint32_t stages_of_scope(enum stage_scope scope);
/* Whether rows of this kind are latencies. */
bool stage_is_timed(enum stage stage);
/* Whether its rows have a subsystem and a namespace id. */
bool stage_has_namespaces(enum stage stage);
/* Whether its rows belong to a traced drive or array, and so to a device of the node. */
bool stage_has_traced_disks(enum stage stage);
/* The groups of `by` that mean something in this stage. */
uint32_t stage_groups(enum stage stage, uint32_t by);

/* The timed stage with the next higher position, or SERIES_COUNT. */
enum stage stage_after(unsigned int position);
/* From the outside in. */
#define FOR_EACH_TIMED_STAGE(stage)                                      \
	for (enum stage(stage) = stage_after(0); (stage) < SERIES_COUNT; \
	     (stage) = stage_after(stage_table[stage].position))
