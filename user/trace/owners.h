/* SPDX-License-Identifier: MIT */
/* The cgroups, processes and so on that rows are named after, and how long they are kept. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sys/host.h"

enum owner_kind {
	OWNER_CGROUP,
	OWNER_INITIATOR,
	OWNER_PROCESS,
	OWNER_FILE,
	OWNER_SUBSYSTEM,
	OWNER_KIND_COUNT,
};

/*
 * Owners are identified by name, so that a restarted service continues its series. Times are
 * CLOCK_MONOTONIC.
 */
struct owner {
	enum owner_kind kind;
	char *name;
	uint32_t serial;      /* higher than that of any earlier owner of the name */
	uint32_t kernel_rows; /* it does not expire while it has any */
	uint32_t kept_rows;   /* in user space */
	uint64_t changed_ns;  /* its counts last changed no later than this */
	uint64_t released_ns; /* when it last gave up a kernel row */
	bool has_expired;

	/* The last answer of owner_presence(). */
	uint64_t checked_id, checked_ns;
	enum presence presence;
};

/* All zeros at first. */
struct owners {
	GTree *tree; /* sorted by kind and name; NULL until the first is added */
	uint32_t last_serial;
};

struct owner *owners_find(const struct owners *owners, enum owner_kind kind, const char *name);
struct owner *owners_find_or_add(struct owners *owners, enum owner_kind kind, const char *name);
void owners_reset_kept_rows(struct owners *owners);

/* `id` is used only for a cgroup. Calls with the same `now_ns` reuse the first one's answer. */
enum presence owner_presence(struct owner *owner, const struct host *host, uint64_t id,
			     uint64_t now_ns);

struct expiry {
	uint64_t now_ns;
	uint64_t least_age_ns;
	uint64_t read_ns; /* the last reading of the rows */
};

/*
 * Marks the owners that have had no kernel row for `least_age_ns`. If the other departed owners
 * hold too many rows, it marks the oldest of those too.
 */
void owners_mark_expired(struct owners *owners, const struct host *host, struct expiry expiry);
/* Whether it was marked only for lack of room, and before its last counts were read. */
bool owner_expired_unread(const struct owner *owner, struct expiry expiry);
void owners_remove_expired(struct owners *owners);
void owners_free(struct owners *owners);
