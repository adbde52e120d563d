/* SPDX-License-Identifier: MIT */
/* A policy proposed from what the node is doing now. */
#pragma once

#include "filter/policy.h"
#include "host/connections.h"
#include "host/nvmet.h"

/*
 * `policy` has one listener begun, perhaps with ports. It gets the target's ports too, and every
 * peer that is connected to any of them: discovery is too brief to be seen, and a host may fail
 * over to another port.
 */
int learn_policy(struct policy *policy, const struct nvmet *nvmet,
		 const struct connections *connections, size_t *connection_count,
		 struct error *error);
