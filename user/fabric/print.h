/* SPDX-License-Identifier: MIT */
/* What a node exports, and what it is connected to. */
#pragma once

#include <stdio.h>

#include "model/finding.h"
#include "model/tcp.h"
#include "sys/connections.h"
#include "sys/initiator.h"
#include "util/json_output.h"

struct fabric_status {
	const struct target *target, *discovery;
	const struct connections *connections; /* NULL if the target is only a file */
	const struct fabric_paths *paths;
	const struct findings *findings;
	const struct tcp_state *tcp; /* since each connection was made; NULL for a file */
	bool with_queues;
};

void fabric_status_print(FILE *stream, const struct fabric_status *status, bool as_json,
			 size_t columns);

/* Each prints nothing if its table would be empty. */
void target_print_namespaces(FILE *stream, const struct target *target);
void paths_print(FILE *stream, const struct fabric_paths *paths);
/* These add the keys "subsystems" and "paths". */
void target_add_json(struct json document, const struct target *target);
void paths_add_json(struct json document, const struct fabric_paths *paths);
