/* SPDX-License-Identifier: MIT */
/* What the program has counted since it was first attached. */
#pragma once

#include "bpf/filter.h"
#include "filter/program.h"
#include "util/address.h"
#include "util/text.h"

struct source_counts {
	struct in6_addr address;
	struct filter_tally tally;
};

struct initiator_counts {
	struct in6_addr address;
	struct filter_initiator counts;
	struct strings host_nqns; /* escaped to printable ASCII */
};

struct filter_counts {
	struct filter_counters totals;
	struct source_counts *sources; /* refused sources, busiest first */
	size_t source_count;
	struct initiator_counts *initiators; /* by address */
	size_t initiator_count;
	struct filter_unlisted unlisted; /* the accounting that is not in `initiators` */
};

/* Call counts_free() whatever the result. */
int counts_read(const int maps[MAPS_OPENED], struct filter_counts *counts, struct error *error);
void counts_free(struct filter_counts *counts);

/*
 * Returns how many it read, or a negative errno. It makes one pass over the buckets, because a walk
 * from key to key starts over whenever its key is evicted.
 */
int counts_read_entries(int map, void *keys, void *values, __u32 capacity);

/* Summed over the CPUs. */
int counts_read_totals(const int maps[MAPS_OPENED], struct filter_counters *totals,
		       struct error *error);

/* Includes the initiators whose rows have been freed. */
struct filter_initiator counts_sum_initiators(const struct filter_counts *counts);
bool counts_have_unlisted(const struct filter_counts *counts);
uint64_t counts_of_verdict(const struct filter_counters *totals, enum filter_verdict verdict);
/* Dropped, or passed only because the filter was observing. */
uint64_t counts_refused(const struct filter_counters *totals);

struct in6_addr counts_address(const union filter_address *address);
