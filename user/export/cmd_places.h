/* SPDX-License-Identifier: MIT */
/* Where the exporter finds the node's state, when it may be in a container. */
#pragma once

#include "export/cmd_options.h"

struct places {
	struct path pin_dir, state_dir, history_dir;
};

/* A standard place is looked for below --host-root. Any other path is used as it was given. */
int places_find(const struct export_options *options, struct places *places, struct error *error);
