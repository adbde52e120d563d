/* SPDX-License-Identifier: MIT */
/* A running trace and its node, as a window. */
#pragma once

#include "model/window.h"
#include "trace/tracer.h"

enum node_detail {
	DETAIL_DISKS,
	DETAIL_CONTROLLERS, /* and their controllers' states */
	DETAIL_ARRAYS,	    /* and the condition of every array */
};

/*
 * Fills in an empty window, except for its snapshots and its activity. What cannot be read is left
 * unknown, and the rules report that.
 */
void live_window_describe(const struct tracer *tracer, enum node_detail detail,
			  struct window *window);
/* Reads what DETAIL_ARRAYS adds to DETAIL_CONTROLLERS, for a caller that needs to see a failure. */
int live_window_read_arrays(const struct tracer *tracer, struct node *node);
