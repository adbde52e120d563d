/* SPDX-License-Identifier: MIT */
/* Which stages and collectors work on this kernel, found by attaching each hook for a moment. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "host/host.h"
#include "trace/names.h"

#define SURVEYED_FEATURES (FIRST_COLLECTOR + COLLECTOR_COUNT)

struct support {
	bool available;
	struct error detail; /* where it attaches and any caveat, or why it cannot */
};

struct survey {
	struct support features[SURVEYED_FEATURES];
};

/* Fails only if nothing could be tried. */
int survey_take(const struct host *host, struct survey *survey, struct error *error);
