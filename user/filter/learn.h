/* SPDX-License-Identifier: MIT */
/* A policy proposed from the node's current ports and connections. */
#pragma once

#include "filter/policy.h"
#include "sys/connections.h"
#include "sys/nvmet.h"

/*
 * `policy` must have one unfinished listener, which may have ports. This adds the target's ports,
 * and allows on all of them every peer that is connected to any of them: discovery connections are
 * too brief to be seen, and a host may fail over to another port.
 */
int learn_policy(struct policy *policy, const struct nvmet *nvmet,
		 const struct connections *connections, size_t *connection_count,
		 struct error *error);

/*
 * Fails if writing to `path` would lose part of a policy: a host that is down now is missing from
 * the proposal. `is_json` says that the proposal will not be written as a policy file.
 */
int learn_check_overwrite(const char *path, const struct policy *proposal, bool is_json,
			  struct error *error);
