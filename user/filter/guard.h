/* SPDX-License-Identifier: MIT */
/* Checks a new policy against the node's connections and listening ports. */
#pragma once

#include "filter/policy.h"
#include "sys/connections.h"
#include "sys/nvmet.h"

struct guard {
	const struct policy *policy;
	bool enforce;
	const struct policy *before; /* the running policy, or NULL */
	bool before_drops;	     /* `before` is enforced on every affected interface */
	const struct prefix *cuts;   /* peers that may be cut off */
	size_t cut_count;
	bool cut_is_flag;		  /* the command's --cut takes no address */
	bool is_restoring;		  /* do not warn if --cut covers an allowed host */
	struct listening_sockets sockets; /* borrowed */
	struct nvmet nvmet;		  /* may be empty */
	void (*warn)(const char *line);
};

/*
 * Refuses to enforce an empty allowlist or to cut a connection that --cut does not cover. Smaller
 * problems get a warning.
 */
int guard_check(const struct guard *guard, const struct connections *connections,
		struct error *error);
