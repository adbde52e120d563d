/* SPDX-License-Identifier: MIT */
/* --cut: ending the connections of peers that an enforced policy refuses. */
#pragma once

#include "filter/bypass.h"

struct cut {
	const struct policy *policy;
	const struct prefix *peers;
	size_t peer_count;
	const struct network *network;
	/* If a peer could reconnect without passing the filter, warn and skip it. Do not fail. */
	bool skips_unfiltered;
	void (*warn)(const char *line);
};

/*
 * Counts the TCP connections that cut_close() would close. Fails if a peer reaches the port
 * without passing the filter, because it would just connect again.
 */
int cut_check(const struct cut *cut, size_t *count, struct error *error);
/* Call it once the policy is in force, so that it also finds a peer that has just connected. */
int cut_close(const struct cut *cut, size_t *count, struct error *error);
