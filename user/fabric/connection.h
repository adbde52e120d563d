/* SPDX-License-Identifier: MIT */
/* Plans for the initiator, through nvme-cli. */
#pragma once

#include "plan/plan.h"
#include "sys/initiator.h"

/*
 * The kernel's default is 600 s, but a node with many drives and much memory can take longer to
 * boot.
 */
#define DEFAULT_LOSS_TIMEOUT_S 3600
#define NEVER_GIVE_UP (-1)

struct connect_request {
	const char *nqn;
	const struct endpoint *targets;
	size_t target_count;
	uint32_t queue_size;
	int32_t loss_timeout_s; /* how long a lost path is retried before its disks are removed */
	bool is_loss_timeout_given;
	const char *policy, *host_nqn; /* each may be NULL */
	char host_id[40];	       /* may be empty */
	char **more_options;	       /* may be NULL */
};

/* Plans a path to each address that has none. If one fails, the others still connect. */
void connection_plan(const struct connect_request *request, const struct fabric_paths *paths,
		     struct plan *plan);
/* For connected paths: plans the path policy, and notes the queue size that the target granted. */
void connection_plan_policy(const struct connect_request *request, const struct fabric_paths *paths,
			    struct plan *plan);
