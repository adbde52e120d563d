/* SPDX-License-Identifier: MIT */
/* The disks of a trace. Gives each selected disk its pages, and keeps vanished disks' counts. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/node.h"
#include "model/snapshot.h"
#include "sys/host.h"
#include "sys/selection.h"
#include "trace/inflight.h"
#include "trace/inspector.h"
#include "trace/pathless.h"
#include "trace/store.h"
#include "util/error.h"

struct traced_disk {
	struct disk *disk;
	enum trace_state trace_state;
	struct error refusal;
	struct pages *pages;
	struct snapshot retired; /* the counts from its earlier pages, and those drained */
	uint64_t gone_ns;	 /* CLOCK_MONOTONIC, with TRACE_STATE_GONE */
	bool is_new;		 /* first seen by the last update */
	bool had_unknown_disk_io;
	struct inflight_scan scan; /* of its present pages */

	/* For a disk that is not selected, in case it becomes a member of a disk that is. */
	struct pages *reserved;
	uint64_t ios_before_joining; /* the kernel's I/O count from before it became a member */
	uint64_t marked_ios;	     /* the kernel's I/O count just before the current rescan */
	bool is_late;		     /* it became a member, and its I/O since is not yet counted */
	bool has_unknown_loss;	     /* it was late, and the kernel has no count (iostats is off) */
};

struct traced_disks {
	struct store *store;
	const struct selection *selection;
	uint32_t features;
	struct inspector *inspector; /* NULL if it did not load; FEATURE_LEAN requires it */
	struct pathless_watch pathless;
	bool reserves_pages; /* bpf/holder.bpf.c is attached */

	struct traced_disk *entries;
	size_t count, capacity;
	struct snapshot departed; /* the forgotten disks together, by stage and op */
	uint64_t unregistered;	  /* I/O on selected disks while they had no pages */
	uint64_t generation;	  /* rises whenever an entry that is not ignored changes */
};

/* Call before each rescan of the host. */
void traced_disks_mark(struct traced_disks *traced, const struct host *host);
/*
 * Updates the list of traced disks and the store to match the host. Fails only if the kernel
 * refuses the wait for programs that may still use old pages.
 */
int traced_disks_update(struct traced_disks *traced, const struct host *host);
/* Call once the hooks are attached. Counts the I/O of late members until then as lost. */
void traced_disks_count_late_io(struct traced_disks *traced, const struct host *host);

void traced_disks_read(const struct traced_disks *traced, uint32_t by, struct snapshot *into);
/* Keeps the pages' buckets from overflowing. The readings stay the same. */
void traced_disks_drain(struct traced_disks *traced);
/* Starts the clock of the I/O that already waits for a path. */
void traced_disks_note_pathless(struct traced_disks *traced, const struct host *host);
void traced_disks_read_inflight(struct traced_disks *traced, const struct host *host,
				struct snapshot *into);
/* The low half of `diskseq` is enough: the programs keep no more. */
const struct traced_disk *traced_disks_find(const struct traced_disks *traced, uint64_t diskseq);
void traced_disks_forget_gone(struct traced_disks *traced, uint64_t least_age_ns);
void traced_disks_free(struct traced_disks *traced);
