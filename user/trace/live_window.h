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
 * Fills all of an empty window but its snapshots and its activity. It fails only for lack of
 * memory: what cannot be read is then not known, which the rules say.
 */
int live_window_describe(const struct tracer *tracer, enum node_detail detail,
			 struct window *window);
/* The step from DETAIL_CONTROLLERS to DETAIL_ARRAYS, with any failure. */
int live_window_read_arrays(const struct tracer *tracer, struct node *node);
