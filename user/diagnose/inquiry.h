/* SPDX-License-Identifier: MIT */
/* One diagnosis while it is being made: what the rules read, and how they answer. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/clock.h"
#include "diagnose/diagnose.h"
#include "diagnose/profile.h"
#include "diagnose/wording.h"

/* No median of fewer is believed. */
#define MIN_SAMPLES 30
#define TOO_FEW_SAMPLES "too few samples"

struct inquiry {
	const struct evidence *evidence;
	const struct snapshot *snapshot, *by_queue; /* perhaps the same one */
	struct snapshot by_size;		    /* and by device and op, but nothing else */
	uint32_t measured;			    /* with the groups */
	struct profile *profiles;
	size_t profile_count;

	struct diagnosis *diagnosis;
	int result; /* a lack of memory is remembered here until the end */
};

#define FOR_EACH_PROFILE(each, inquiry)                     \
	for (struct profile * (each) = (inquiry)->profiles; \
	     (each) < (inquiry)->profiles + (inquiry)->profile_count; (each)++)

/* Call inquiry_close() whatever the result. */
int inquiry_open(struct inquiry *inquiry, const struct evidence *evidence,
		 struct diagnosis *diagnosis);
int inquiry_close(struct inquiry *inquiry);

void inquiry_report(struct inquiry *inquiry, const struct finding *finding);
/* Lists a check as not made for a disk, or for any if that is NULL. */
void inquiry_skip(struct inquiry *inquiry, const char *id, const struct disk *disk,
		  const char *reason);
/* Whether these stages, collectors and groups were measured. If not, it skips the check. */
bool inquiry_has(struct inquiry *inquiry, const char *id, uint32_t features);
/* Adds the disk's name in sysfs to a list. */
void inquiry_list(struct inquiry *inquiry, struct strings *names, const struct disk *disk);

/* What the array's members did, in the `device` stage. */
struct histogram inquiry_sum_members(const struct inquiry *inquiry, const struct profile *array,
				     uint32_t ops);

/* What it had in flight at the end; all zeros if nothing. */
struct flight inquiry_flight(const struct inquiry *inquiry, const struct profile *drive);

/* Whether a finding explains its latency: one about itself, or about one of its members. */
bool inquiry_blames(const struct inquiry *inquiry, const struct profile *profile);
