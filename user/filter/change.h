/* SPDX-License-Identifier: MIT */
/* The commands that change the filter. Each takes the lock, and changes nothing if it refuses. */
#pragma once

#include "filter/bypass.h"
#include "filter/differences.h"
#include "filter/entries.h"
#include "filter/running.h"
#include "util/text.h"

enum change_kind {
	CHANGE_ATTACH,
	CHANGE_RELOAD,
	CHANGE_ENTRIES,
	CHANGE_CONFIRM,
	CHANGE_RESTORE,
	CHANGE_DETACH,
};

#define UNCHANGED (-1)

struct change_request {
	enum change_kind kind;
	struct filter_places places;
	const struct strings *interfaces;
	enum filter_hook hook;
	const struct policy *policy;	   /* NULL keeps the running policy */
	bool lacks_ports, lacks_allowlist; /* the policy came from options that omit these */
	int enforce;			   /* these three may be UNCHANGED */
	int first_bytes;
	int accounting;
	const struct connection_limit *limit; /* NULL keeps it */
	struct entry_change entries;	      /* with CHANGE_ENTRIES */
	const struct prefix *cuts;
	size_t cut_count;
	uint64_t rollback_ns; /* 0: the change is confirmed at once */
	bool is_dry_run;
	void (*warn)(const char *line);
};

struct change_outcome {
	bool is_attached;
	bool enforce;
	bool swapped_policy;
	bool upgraded_program;
	bool moved_first;
	bool saved_state;	  /* what the next boot restores has changed */
	bool is_program_outdated; /* another release's program is still running */
	size_t closed_connections;
	GArray *differences; /* of struct difference */
	struct bypasses unfiltered;
	bool is_unfiltered_unknown; /* the interfaces could not be examined */
	size_t port_count, prefix_count;
	uint64_t trial_left_ns;		   /* 0 unless a rollback is pending */
	struct strings interfaces;	   /* with the filter, after this command */
	struct strings attached, detached; /* by this command */
};

/* Call change_outcome_free() whatever the result. */
int filter_change(const struct change_request *request, struct change_outcome *outcome,
		  struct error *error);
int filter_detach(const struct change_request *request, struct change_outcome *outcome,
		  struct error *error);
bool change_outcome_has_changed(const struct change_outcome *outcome);
void change_outcome_free(struct change_outcome *outcome);
