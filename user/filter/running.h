/* SPDX-License-Identifier: MIT */
/* The filter as it is now, read back from the kernel under the lock. */
#pragma once

#include "filter/links.h"
#include "filter/pins.h"
#include "filter/policy.h"
#include "filter/program.h"

struct filter_places {
	const char *pin_dir, *state_dir;
};

/* A trial is a change made with --rollback-after that has not been confirmed. */
enum trial {
	TRIAL_NONE,
	TRIAL_PENDING,
	TRIAL_ROLLED_BACK,
};

struct running {
	struct pins pins;
	struct nics nics;
	struct links links;

	/* The rest is set only if there is a link. Descriptors are otherwise -1. */
	int maps[MAPS_OPENED];
	int tables[FILTER_SLOTS];
	struct filter_settings settings[FILTER_SLOTS];
	enum trial trial;
	uint64_t trial_left_ns;
	bool enforce; /* this and `policy` are in force now, after any rollback */
	struct policy policy;
	bool has_shifted_denials; /* the clock was set, so the program and `policy` disagree on
				     which have ended */
};

/* Takes the lock, and reads interfaces and links. Call running_close() whatever the result. */
int running_open_links(struct running *running, const char *pin_dir, enum pins_use use,
		       struct error *error);
/* The same, and also reads the maps and the policy. */
int running_open(struct running *running, const char *pin_dir, enum pins_use use,
		 struct error *error);
/* The second half of running_open(). */
int running_read(struct running *running, struct error *error);
int running_open_maps(struct running *running, struct error *error);
void running_close(struct running *running);

/* Whether one of the names is that of its interface or, at tc, of that interface's VRF. */
bool running_is_named(const struct running *running, const struct link *link,
		      const struct strings *names);

/* Whether the program on every link notes peers, and so also knows limits and timed denials. */
bool running_counts_peers(const struct running *running);

/* Fails if there is no link, but there may be a filter whose pins this process cannot see. */
int running_check_visible(const struct running *running, struct error *error);
/* Fails also if an interface has a filter that is pinned in another directory. */
int running_check_absent(const struct running *running, struct error *error);
/* Fails, saying what to do, unless the filter is on some interface. */
int running_require(const struct running *running, struct error *error);
