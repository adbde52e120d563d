/* SPDX-License-Identifier: MIT */
/* The public names of collectors, ops and losses. Scripts depend on them: add, never change. */
#pragma once

#include <stdint.h>

#include "bpf/cpu.h"
#include "model/stages.h"
#include "util/error.h"

#define FIRST_COLLECTOR FEATURE_MIRROR
#define COLLECTOR_COUNT (FEATURE_WHY - FIRST_COLLECTOR + 1)

struct term {
	const char *name;
	const char *meaning;
};

extern const char *const cpu_path_names[PATH_COUNT];
extern const struct term lost_terms[LOST_COUNT];

/* "all" for ANY_OP. */
const char *op_name(int op);

struct name {
	char text[96];
};

/* What the user types for a stage or a collector. */
const char *feature_word(uint32_t stage_or_collector);
/* For messages: "stage queue", "collector mirror". */
struct name feature_name(uint32_t stage_or_feature);
/* Puts that name in front of a failure, which may be `error` itself. Returns `code`. */
int feature_failure(uint32_t stage_or_feature, const struct error *failure, int code,
		    struct error *error);

/* "Unrecovered Read Error" for 0x281. */
struct name nvme_status_name(uint16_t status);
/* The block layer's status: "ok", "medium error". */
struct name block_status_name(int32_t status);
