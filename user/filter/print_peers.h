/* SPDX-License-Identifier: MIT */
/* The parts of `status` on how the allowlist's entries are used, and on each source's connections.
 */
#pragma once

#include <stdio.h>

#include "filter/peers.h"
#include "util/json_output.h"

/* Each table has at most `top` rows: the entries that were unused longest, and the busiest sources.
 */
void filter_peers_print(FILE *stream, const struct policy *policy, const struct peers *peers,
			size_t top);
void filter_peers_add(struct json document, const struct policy *policy, const struct peers *peers);
