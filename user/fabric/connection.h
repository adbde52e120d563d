/* SPDX-License-Identifier: MIT */
/* Plans for the initiator. */
#pragma once

#include "fabric/address.h"
#include "fabric/key_file.h"
#include "sys/initiator.h"

/*
 * The kernel's default is 600 s, but a node with many drives and much memory can take longer to
 * boot.
 */
#define DEFAULT_LOSS_TIMEOUT_S 3600
#define NEVER_GIVE_UP (-1)
#define CONNECT_LOCK "connect"

/* One wanted path. Any of its texts but the NQN may be empty. */
struct path_request {
	char nqn[NQN_SIZE];
	struct fabric_address target;
	char host_nqn[NQN_SIZE], host_id[40];
	char source[64], interface[IF_NAMESIZE];
	char keys[KEY_KINDS][KEY_TEXT_SIZE];
	uint32_t queue_size;
	int loss_timeout_s; /* how long a lost path is retried before its disks are removed */
	bool is_loss_timeout_given;
	char policy[24];
	struct strings options; /* more, for nvme-cli; those that are known are --NAME[=VALUE] */
};

struct path_requests {
	struct path_request *items;
	size_t count;
};

void path_requests_add(struct path_requests *requests, const struct path_request *request);
void path_requests_free(struct path_requests *requests);

/* The NQN that the request connects as. Empty if nvme-cli would make one up. */
struct path path_request_host(const struct path_request *request);
/* Whether the path is to the request's subsystem and address, as its host and from its source. */
bool path_request_matches(const struct path_request *request, const struct fabric_path *path);
/* NULL if there is none. */
const struct fabric_path *path_request_find(const struct path_request *request,
					    const struct fabric_paths *paths);
/* Whether two texts are the same source address, however they are written. */
bool sources_equal(const char *a, const char *b);

/* Plans each path that is missing. If one fails, the others still connect. */
void connection_plan(const struct path_requests *requests, const struct fabric_paths *paths,
		     struct plan *plan);
/* For connected paths: plans the path policy, hides their keys, and notes their queue size. */
void connection_plan_settings(const struct path_requests *requests,
			      const struct fabric_paths *paths, struct plan *plan);

/* The rest is in connection_options.c. */

/* Takes the words after "--". Those that say who connects, or from where, go to their members. */
int path_request_take_options(struct path_request *request, char **words, struct error *error);
/* Adds the step that makes the path. `has_sibling`: another path leads to the same address. */
void connection_add_step(const struct path_request *request, const char *host_id, bool has_sibling,
			 struct plan *plan);
