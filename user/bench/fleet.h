/* SPDX-License-Identifier: MIT */
/* Ranks the nodes of several acceptance tests by their drives' speed. */
#pragma once

#include "bench/run.h"
#include "util/json_build.h"

/* A share is of the fleet's rate for that load on drives of that model and size. */
struct fleet_node {
	const struct run *run;
	char name[660]; /* its host name, with its file if another run has that name too */
	size_t compared_results;
	double median_share; /* of its median drive, in its worst load; NAN if none was compared */
	double lowest_share; /* of its slowest drive */
	const struct result *median_result, *slowest_result;
	bool is_outlier;
};

struct fleet {
	LIST_OF(struct fleet_node) nodes; /* the slowest first; empty with fewer than two tests */
	size_t outlier_count, uncompared_count;
	struct findings findings;
};

void fleet_rank(const struct benchmarks *benchmarks, struct fleet *fleet);
void fleet_free(struct fleet *fleet);
/* Adds "fleet", unless it has no nodes. */
void fleet_add_json(struct json document, const struct benchmarks *benchmarks);
