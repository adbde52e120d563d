/* SPDX-License-Identifier: MIT */
/* Everything that `filter status` shows. It holds no lock, so it can be printed at leisure. */
#pragma once

#include "filter/counts.h"
#include "filter/policy_file.h"
#include "filter/running.h"

struct filter_status {
	struct running running;
	struct filter_counts counts;
	struct strings unfiltered; /* saved interfaces and bond members that lack the filter */
	struct policy_hash hash;
	struct policy_hash saved_hash; /* empty if nothing is saved */
	bool saved_enforce;
	bool is_saved_unreadable;
};

/* Call status_free() whatever the result. */
int status_read(const struct filter_places *places, struct filter_status *status,
		void (*warn)(const char *line), struct error *error);
/* For live views: -EBUSY at once while a command is changing the filter. */
int status_read_now(const struct filter_places *places, struct filter_status *status,
		    void (*warn)(const char *line), struct error *error);
void status_free(struct filter_status *status);
