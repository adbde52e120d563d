/* SPDX-License-Identifier: MIT */
/* Tables of NVMe/TCP's connections and of their NICs. They print nothing if there are none. */
#pragma once

#include <stdio.h>

#include "model/tcp.h"

/* A table with more than `most_rows` shows those in the most trouble. */
void tcp_print(FILE *stream, const struct tcp_state *state, uint64_t span_ns, bool with_queues,
	       size_t most_rows);
/* For a cumulative state. */
void tcp_print_totals(FILE *stream, const struct tcp_state *state, bool with_queues);
