/* SPDX-License-Identifier: MIT */
/* Compares a drive with others: the same model, op and size, and with allowance for its load. */
#pragma once

#include "checks/rule_context.h"

enum peer_group {
	PEERS_PATHS,  /* the other paths to its namespace */
	PEERS_DRIVES, /* other drives of its model */
};

/* From the least to the most conclusive. */
enum peer_result {
	PEERS_TOO_FEW_SAMPLES,
	PEERS_NONE_COMPARABLE,
	PEERS_KEEPS_UP,
	PEERS_SLOWER,
};

/* The other fields are valid only if `result` is PEERS_SLOWER, and describe the clearest case. */
struct comparison {
	enum peer_result result;
	const struct row *row; /* the drive's own, of one op and size */
	uint32_t percent;      /* 50 or 99 */
	size_t peer_count;
	const struct profile *peer; /* the one in the middle; for the tail, the nearest */
	double own_ns, peer_ns;
	double excess; /* their ratio, over what a higher load could explain */
};

struct comparison peers_compare(struct rule_context *context, const struct profile *drive,
				enum peer_group group);
