/* SPDX-License-Identifier: MIT */
/* A policy proposed from the node's current ports and connections. */
#pragma once

#include "filter/policy.h"
#include "sys/nvmet.h"

struct learned {
	size_t connections;	       /* of the hosts that are allowed */
	uint64_t most_queues;	       /* of one host */
	struct connection_limit limit; /* proposed; all zeros if no host is connected */
	struct strings left_out;       /* peers that are connected, but completed no Connect */
};

/*
 * `policy` must have one unfinished listener, which may have ports. This adds the target's ports,
 * and allows on all of them every host that completed a Connect on any of them: discovery
 * connections are too brief to be seen, and a host may fail over to another port. Free
 * `learned->left_out` whatever the result.
 */
int learn_policy(struct policy *policy, const struct nvmet *nvmet, struct learned *learned,
		 struct error *error);

/*
 * Fails if writing to `path` would lose part of a policy: a host that is down now is missing from
 * the proposal. `is_json` says that the proposal will not be written as a policy file.
 */
int learn_check_overwrite(const char *path, const struct policy *proposal, bool is_json,
			  struct error *error);
