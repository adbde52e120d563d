/* SPDX-License-Identifier: MIT */
/* Which stages and collectors work on this kernel, found by attaching each hook for a moment. */
#pragma once

#include <stdbool.h>

#include "model/names.h"
#include "sys/host.h"
#include "util/error.h"

#define PROBED_FEATURES (FIRST_COLLECTOR + COLLECTOR_COUNT)

struct support {
	bool available;
	struct error detail; /* where it attaches and any caveat, or why it cannot */
};

struct feature_probe {
	struct support features[PROBED_FEATURES];
};

/* Fails only if nothing could be tried. */
int feature_probe_run(const struct host *host, struct feature_probe *probe, struct error *error);
