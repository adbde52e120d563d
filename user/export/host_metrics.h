/* SPDX-License-Identifier: MIT */
/* What the drives and arrays are, and how they stand. */
#pragma once

#include "export/metrics.h"
#include "model/node.h"
#include "trace/tracer.h"

/* Fails if an array that is there could not be read; the rest is still added. */
/* It reads the arrays into the node, which must have the rest. */
int host_metrics_add(struct metrics *metrics, const struct tracer *tracer, struct node *node,
		     struct error *error);
/* The parts of host_metrics_add() for one drive and for one array. */
void host_metrics_add_drive(struct metrics *metrics, const struct node *node,
			    const struct device *device);
void host_metrics_add_array(struct metrics *metrics, const struct md_array *array);
