/* SPDX-License-Identifier: MIT */
/* The allowed sources that the program has seen, and the connections that each source has open. */
#pragma once

#include "filter/running.h"
#include "model/source_trouble.h"

struct peer {
	struct in6_addr address;
	uint64_t seen_unix_ns; /* 0 if only its sockets are known */
	uint64_t new_connections, over_limit;
	uint64_t open_connections;
	uint64_t refused_connections; /* those of them that the policy does not allow */
	/* These two are 0 unless they are recent. */
	uint32_t busiest_second; /* its new connections */
	uint32_t refusals;
	/* Of the open connections, after peers_add_uses(). */
	uint64_t queues;     /* that have sent a Connect command */
	uint64_t unused;     /* that have had the time to, and have not */
	bool has_controller; /* one is UDP, or went on after its Connect was answered */
};

/* All zeros is empty. */
struct peers {
	struct peer *items; /* by address */
	size_t count;
	uint64_t since_unix_ns; /* when counting began; 0 if the program is too old to count */
};

/* Needs the lock. Call peers_free() whatever the result. */
int peers_read(struct peers *peers, const struct running *running, struct error *error);
/* Counts the established connections to the policy's ports. */
int peers_add_connections(struct peers *peers, const struct policy *policy, struct error *error);
/* Then adds how far each of them has got. */
int peers_add_uses(struct peers *peers, const struct policy *policy, struct error *error);
struct source_trouble peer_trouble(const struct peer *peer);
void peers_free(struct peers *peers);

/* The sums of the sources within the prefix, and the time of the one that was seen last. */
struct peer peers_within(const struct peers *peers, const struct prefix *prefix);
/* The most connections first. They point into `peers`; free the array. */
GPtrArray *peers_rank(const struct peers *peers);
