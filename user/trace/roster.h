/* SPDX-License-Identifier: MIT */
/* The disks of a trace: gives each selected disk its pages, and keeps the counts of those gone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "host/host.h"
#include "host/selection.h"
#include "trace/flights.h"
#include "trace/inspector.h"
#include "trace/snapshot.h"
#include "trace/store.h"

enum standing {
	STANDING_IGNORED, /* not selected, or in no stage that is on */
	STANDING_EMPTY,	  /* has no medium and has done no I/O, so it has no pages yet */
	STANDING_TRACED,
	STANDING_REFUSED, /* selected, but it cannot be traced */
	STANDING_GONE,	  /* was traced */
};

struct roster_entry {
	struct disk *disk;
	enum standing standing;
	struct error refusal;
	struct pages *pages;
	struct snapshot retired; /* from pages that it no longer has */
	uint64_t gone_ns;	 /* CLOCK_MONOTONIC, with STANDING_GONE */
	bool is_new;		 /* first seen by the last update */
	bool has_strayed;
	struct sweep sweep; /* of its present pages */

	/* While it is not selected, in case it becomes a member of a disk that is. */
	struct pages *reserved;
	uint64_t unwanted_ios; /* the kernel's count, at a time when it was not yet a member */
	uint64_t marked_ios;   /* that count, just before the present rescan */
	bool is_late;	       /* it has become one, and nothing has counted its I/O since */
	bool has_unknown_loss; /* and the kernel keeps no count either */
};

struct roster {
	struct store *store;
	const struct selection *selection;
	uint32_t features;
	struct inspector *inspector; /* NULL if it did not load, and then never with FEATURE_LEAN */
	bool reserves_pages;	     /* bpf/holder.bpf.c is attached */

	struct roster_entry *entries;
	size_t count;
	struct snapshot departed; /* the forgotten disks together, by stage and op */
	uint64_t unregistered;	  /* I/O on wanted disks before they had pages, or after */
	uint64_t generation;	  /* rises whenever an entry that is not ignored changes */
};

/* Call before each rescan of the host. */
void roster_mark(struct roster *roster, const struct host *host);
/* Brings the roster and the store in line with the host. Fails only for lack of memory. */
int roster_update(struct roster *roster, const struct host *host);
/* Call once the hooks for its disks are attached: declares what late members did until then. */
void roster_declare_late(struct roster *roster, const struct host *host);

int roster_read(const struct roster *roster, uint32_t by, struct snapshot *into);
int roster_read_flights(struct roster *roster, const struct host *host, struct snapshot *into);
/* The low half of `diskseq` is enough: the programs keep no more. */
const struct roster_entry *roster_find(const struct roster *roster, uint64_t diskseq);
void roster_forget_gone(struct roster *roster, uint64_t least_age_ns);
void roster_free(struct roster *roster);
