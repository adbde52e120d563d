/* SPDX-License-Identifier: MIT */
/* The public names of stages, ops and losses. Scripts depend on them: add, never change. */
#pragma once

#include "bpf/store.h"

#define ALL_STAGES (STAGE_BIT(STAGE_COUNT) - 1)
#define DEFAULT_STAGES (STAGE_BIT(STAGE_DEVICE) | STAGE_BIT(STAGE_ARRAY))
#define REQUEST_STAGES (ALL_STAGES & ~STAGE_BIT(STAGE_ARRAY))

struct term {
	const char *name;
	const char *meaning;
};

extern const struct term stage_terms[STAGE_COUNT];
extern const struct term lost_terms[LOST_COUNT];

/* "all" for ANY_OP. */
const char *op_name(int op);
