/* SPDX-License-Identifier: MIT */
/* The slow operations of a span of time, added up. Its size is bounded. */
#pragma once

#include "model/operation.h"
#include "util/text.h"

/* The time that the processes of one name, cgroup and file system lost to one wait. */
struct lost_time {
	struct wait wait;
	struct victim victim; /* with the PID of the longest wait */
	uint64_t ns, count, longest_ns;
	uint64_t major_ns; /* of `ns`, the parts that were a quarter of their operation or more */
};

/* Past this, new victims are added up as OTHERS. At twice as many, new culprits are too. */
#define MAX_LOST_TIMES 512
#define OTHERS "(others)"
#define MAX_WORST_OPERATIONS 20

struct operation_totals {
	uint64_t count, ns; /* of those that were examined */
	/* Over the limits on records, or with records missing. They are in nothing else here. */
	uint64_t unexamined, unexamined_ns;
	struct lost_time *lost_times;
	size_t lost_time_count;
	struct operation *worst; /* the longest first, with room kept for each cause */
	size_t worst_count;
};

/* All zeros means that operations were not traced. */
struct operation_log {
	uint64_t over_ns; /* the threshold */
	struct operation_totals finished;
	uint64_t untimed;	 /* operations that had no room, or no start or end to hook */
	uint64_t skipped_probes; /* runs that the kernel skipped, also for unrelated calls */

	/* At the end of the span. */
	struct operation_totals waiting;
	uint64_t unconfirmed;  /* requests that have not ended, but have nothing in flight either */
	struct strings frozen; /* mount points */
	struct strings suspended; /* arrays and device-mapper devices */
};

void operation_totals_add(struct operation_totals *totals, const struct operation *operation);
/* The part of the above that keeps a copy. */
void operation_totals_keep_if_worst(struct operation_totals *totals,
				    const struct operation *operation);
void operation_totals_merge(struct operation_totals *into, const struct operation_totals *from);
void operation_totals_free(struct operation_totals *totals);

/* Appends a later span, whose end replaces this one's. */
void operation_log_append(struct operation_log *log, const struct operation_log *later);
/* The finished and the waiting operations together. Free the result. */
struct operation_totals operation_log_totals(const struct operation_log *log);
void operation_log_free(struct operation_log *log);

/* The time that all victims lost to one cause and culprit. */
struct ranked_cause {
	const struct lost_time
		*largest; /* the victim that lost most, other than a noisy neighbour */
	uint64_t ns, count, longest_ns;
	size_t victim_count; /* processes of different names or cgroups */
};

/*
 * The largest first, but what processes do to themselves last. They point into `totals`; free the
 * array.
 */
struct ranked_cause *operation_totals_rank(const struct operation_totals *totals, size_t *count);
