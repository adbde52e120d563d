/* SPDX-License-Identifier: MIT */
/* Everything that `filter status` shows. It holds no lock, so slow output blocks nobody. */
#pragma once

#include "filter/bypass.h"
#include "filter/counts.h"
#include "filter/peers.h"
#include "filter/policy_file.h"
#include "filter/running.h"

struct filter_status {
	struct running running;
	struct filter_counts counts;
	struct peers peers;
	bool has_uses; /* it is known how far their connections have got */
	struct bypasses unfiltered;
	struct policy_hash hash;
	struct policy_hash saved_hash; /* empty if nothing is saved */
	bool saved_enforce;
	bool is_saved_unreadable;
	bool is_saved_hidden; /* unreadable because this container lacks the node's directory */

	/* Set by status_read_target(). */
	struct strings open_ports;    /* nvmet's ports that no listener covers */
	struct strings refused_peers; /* connected, although the enforced policy refuses them */
};

/* Call status_free() whatever the result. */
int status_read(const struct filter_places *places, struct filter_status *status,
		void (*warn)(const char *line), struct error *error);
/* For live views: -EBUSY at once while a command is changing the filter. */
int status_read_now(const struct filter_places *places, struct filter_status *status,
		    void (*warn)(const char *line), struct error *error);
/* Likewise, but only `running`, `counts` and `peers`, so it reads nothing from a disk. */
int status_read_running(const struct filter_places *places, struct filter_status *status,
			struct error *error);
/* These add what takes too long for a live view. The second includes the first. */
int status_read_connections(struct filter_status *status, struct error *error);
int status_read_target(struct filter_status *status, struct error *error);
void status_free(struct filter_status *status);
