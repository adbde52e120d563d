/* SPDX-License-Identifier: MIT */
/* All that the rules may know of a node over a span of time, live or from a recording. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/snapshot.h"
#include "sys/blocked.h"
#include "trace/health.h"
#include "trace/tracer.h"
#include "util/address.h"
#include "util/error.h"

#define MAX_RATES 32

/* Of about a second, or of one longer interval. */
struct rate {
	double ios, bytes, seconds;
};

struct evidence_disk {
	struct disk *disk;
	bool is_untraced; /* the tracer had no room for it, or cannot measure it */
	bool is_gone;	  /* it vanished during the span */
	struct controller_health controller; /* as last seen; an empty state is unknown */
	char sync_action[16];		     /* the last that was seen running, or empty */
	double depth_sum, depth_squares;     /* of the requests in flight, over the looks */
	struct rate rates[MAX_RATES];	     /* the latest, in no order */
	uint64_t rate_count;		     /* so far; it may be over MAX_RATES */
	struct rate next_rate;		     /* of intervals that are too short by themselves */
};

/* Shares of the span. */
struct cpu_share {
	bool is_online;
	double busy;
	double waiting; /* the mean number of tasks that were ready to run; 0 if unknown */
};

/* An initiator that the filter's policy refuses. */
struct refused_peer {
	struct in6_addr address;
	uint64_t frames;   /* refused during the span */
	bool is_connected; /* otherwise the accounting has seen it connect in the past */
};

struct filter_evidence {
	bool is_known;	      /* also where no filter is attached */
	struct error failure; /* why not, if it was tried */
	bool enforces;
	struct refused_peer *peers;
	size_t peer_count;
};

/*
 * Start with all zeros, call evidence_observe() for each interval, and point `snapshot` at their
 * sum. Checks for which something is missing are listed as not made.
 */
struct evidence {
	const struct snapshot *snapshot; /* borrowed: the span, and what is in flight at its end */
	/* Borrowed, or NULL: a second trace of the span, by queue and with the request stages. */
	const struct snapshot *by_queue;
	struct snapshot recorded_by_queue; /* what that points to, if it was read from a file */
	uint32_t measured;		   /* stages, collectors and groups */

	struct strings unmatched; /* the gaps of stages and collectors that matched nothing */

	struct evidence_disk *disks;
	size_t disk_count;
	struct md_arrays arrays; /* as last seen */
	uint64_t looks;		 /* at what is in flight */

	/* checks/live_evidence.h fills these; only a recording of `diagnose` has them. */
	struct cpu_share *cpus; /* by number */
	size_t cpu_count;
	struct filter_evidence filter;
	struct blocked_threads blocked; /* throughout the span */
	bool has_chosen_devices;
};

/*
 * Copies what one moment shows: the disks, their health, and what `moment` has in flight and, if
 * it has a span, completed. Either of the last two may be NULL. Several moments tell a drive that
 * gets bursts from one that is slow; without them, a drive that is busier than its peers is not
 * judged. Fails only for memory.
 */
int evidence_observe(struct evidence *evidence, const struct topology *topology,
		     const struct health *health, const struct snapshot *moment);

/* evidence_observe() does this for its own trace. */
int evidence_add_unmatched(struct evidence *evidence, const struct strings *coverage_warnings);

/* NULL if it has not been observed. */
struct evidence_disk *evidence_find_disk(const struct evidence *evidence, uint64_t diskseq);

/* The word for one of the `enum group` that rules depend on, or else NULL. */
const char *evidence_group_word(uint32_t group);

/* The features that a trace has measured. */
uint32_t evidence_features(const struct topology *topology);

void evidence_free(struct evidence *evidence);
