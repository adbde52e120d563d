/* SPDX-License-Identifier: MIT */
/* One drive, path or array over the span: what it is, and how hard it worked. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "checks/rows.h"
#include "model/window.h"

/* With fewer samples of the I/O in flight, bursts cannot be told from a steady load. */
#define MIN_LOOKS 5

/* When a queue depth is computed, a request larger than this counts as several. */
#define BYTES_PER_REQUEST (128 * 1024)

struct profile {
	const struct device *known;
	const struct disk *disk;
	uint64_t diskseq;
	bool is_array;
	const struct md_array *md;   /* an array's condition; NULL if it is not known */
	enum stage stage;	     /* `array` or `device` */
	struct rows rows;	     /* of that stage */
	const struct profile *array; /* the first that has it as a member, or NULL */

	uint64_t ios;
	double iops, bytes_per_s, written_bytes_per_s;
	double mean_depth; /* of the requests that were timed */
	double depth;	   /* the same, or the sampled depth if that is higher */
	double slowdown;   /* the mean of its reads and writes over their baseline */
	double busy_depth; /* the depth that a request finds: above the mean in bursts */
	double busy_bytes; /* in flight at that depth */

	/* Set by the rules. A faulty drive's effect on its array is not reported again. */
	bool is_faulty;
	bool is_congested; /* its requests wait in the block layer */
	bool is_resyncing;
	/* For a namespace over TCP: a finding gives the cause, and that may be the network. */
	bool has_fabric_cause, has_network_cause;
};

struct profile profile_make(const struct window *window, const struct device *known);

/* Its depth, with each BYTES_PER_REQUEST of a large request as one. */
double profile_weighted_depth(const struct profile *profile);
/* Whether so much is in flight that most of a request's time may be a wait for the others. */
bool profile_has_queue(const struct profile *profile);

bool profile_is_pcie(const struct profile *profile);
bool profile_is_mirror(const struct profile *profile);
bool profile_has_member(const struct profile *array, const struct profile *member);
/* Whether they are two paths to one namespace. */
bool profiles_are_siblings(const struct profile *a, const struct profile *b);
