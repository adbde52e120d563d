/* SPDX-License-Identifier: MIT */
/* The checks between a policy and the node's initiators. */
#pragma once

#include "filter/policy.h"
#include "sys/connections.h"
#include "sys/nvmet.h"

struct guard {
	const struct policy *policy;
	bool enforce;
	const struct policy *before; /* the running one, or NULL */
	bool before_drops;	     /* it is enforced on every interface concerned */
	const struct prefix *cuts;   /* peers that may be cut off */
	size_t cut_count;
	bool is_restoring;		  /* its --cut is no attempt to revoke an allowed host */
	struct listening_sockets sockets; /* borrowed */
	struct nvmet nvmet;		  /* may be empty */
	void (*warn)(const char *line);
};

/* Refuses to enforce an empty allowlist or to cut a connection unasked. Warns of lesser things. */
int guard_check(const struct guard *guard, const struct connections *connections,
		struct error *error);
