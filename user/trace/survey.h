/* SPDX-License-Identifier: MIT */
/* Which stages work on this kernel, found by attaching each hook for a moment. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "bpf/store.h"
#include "host/host.h"

struct stage_support {
	bool available;
	struct error detail; /* where it attaches and any caveat, or why it cannot */
};

struct survey {
	struct stage_support stages[STAGE_COUNT];
};

/* Fails only if nothing could be tried. */
int survey_take(const struct host *host, struct survey *survey, struct error *error);
