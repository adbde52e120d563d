/* SPDX-License-Identifier: MIT */
/* The identity and state of the drives and arrays. */
#pragma once

#include "export/metrics.h"
#include "model/node.h"
#include "trace/tracer.h"

/*
 * Reads the arrays into `node`, which must already have the devices. Fails if an array cannot be
 * read, but still adds the other metrics.
 */
int host_metrics_add(struct metrics *metrics, const struct tracer *tracer, struct node *node,
		     struct error *error);
/* The parts of host_metrics_add() for one drive and for one array. */
void host_metrics_add_drive(struct metrics *metrics, const struct node *node,
			    const struct device *device);
void host_metrics_add_array(struct metrics *metrics, const struct md_array *array);
