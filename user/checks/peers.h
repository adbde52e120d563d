/* SPDX-License-Identifier: MIT */
/* Compares a drive with others: the same model, op and size, and with allowance for its load. */
#pragma once

#include "checks/rule_context.h"

enum peer_group {
	PEERS_PATHS,  /* the other paths to its namespace */
	PEERS_DRIVES, /* other drives of its model */
};

/* In rising order of what was learnt. */
enum standing_among_peers {
	PEERS_TOO_FEW_SAMPLES,
	PEERS_NONE_ALIKE,
	PEERS_KEEPS_UP,
	PEERS_SLOWER,
};

/* But for the standing, it is set only if that is PEERS_SLOWER: to the clearest case. */
struct comparison {
	enum standing_among_peers standing;
	const struct row *row; /* the drive's own, of one op and size */
	uint32_t percent;      /* 50 or 99 */
	size_t peer_count;
	const struct profile *peer; /* the one in the middle; for the tail, the nearest */
	double own_ns, peer_ns;
	double excess; /* their ratio, over what a higher load could explain */
};

struct comparison peers_compare(struct rule_context *context, const struct profile *drive,
				enum peer_group group);
