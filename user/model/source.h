/* SPDX-License-Identifier: MIT */
/* Where windows come from: the running node, a recording, or anything else that can fill them. */
#pragma once

#include "model/window.h"

/* The most different rows in a sum: about 3 KiB of memory each. */
#define SOURCE_MAX_ROWS 200000

struct source {
	/*
	 * Gives the next window, or NULL after the last. The source owns it, and it is valid until
	 * the next call; window_add() may take parts of it.
	 */
	int (*next)(struct source *source, struct window **window, struct error *error);
	const char *name; /* for messages */
	/* What could not be read. Show these sentences to the user after the last window. */
	struct strings notes;
	unsigned int kept_owner_rows; /* for snapshot_limit_owners() on its sum; 0 keeps all */
};

/* Called for each window, before it is added. */
struct source_visitor {
	void (*visit)(void *context, const struct window *window);
	void *context;
};

/* Adds up all of its windows. `visitor` may be NULL. Call window_free() whatever the result. */
int source_sum(struct source *source, const struct source_visitor *visitor, struct window *sum,
	       struct error *error);
