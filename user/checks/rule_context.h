/* SPDX-License-Identifier: MIT */
/* The rule engine of `diagnose` and `audit`: what a rule reads, and how it reports. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "checks/diagnose.h"
#include "checks/disk_profile.h"
#include "checks/wording.h"
#include "util/clock.h"

/* A median of fewer samples than this is not used. */
#define MIN_SAMPLES 30
#define TOO_FEW_SAMPLES "too few samples"

struct rule_context {
	const struct window *window;
	const struct node *node;		    /* the window's */
	const struct snapshot *snapshot, *by_queue; /* they may be the same snapshot */
	struct snapshot by_size;		    /* split only by device, op and size */
	struct operation_totals operations;	    /* the slow ones, finished or not */
	uint32_t measured;			    /* the stages, collectors and groups */
	struct profile *profiles;
	size_t profile_count;

	struct diagnosis *diagnosis;
};

#define FOR_EACH_PROFILE(each, context)                     \
	for (struct profile * (each) = (context)->profiles; \
	     (each) < (context)->profiles + (context)->profile_count; (each)++)

typedef void rule_function(struct rule_context *context);

/* Applies a NULL-terminated table of rules in order. Free the result with diagnosis_free(). */
void rules_run(rule_function *const *rules, const struct window *window,
	       struct diagnosis *diagnosis);

/* Adds a finding. If an array depends on the drive that it is about, its remedy says so. */
void rule_context_report(struct rule_context *context, const struct finding *finding);
/* Adds the findings about an array's condition, if it has any. */
void rule_context_report_array(struct rule_context *context, const struct md_array *array);
/* Lists a check as not made for a disk, or as not made at all if `disk` is NULL. */
void rule_context_skip(struct rule_context *context, const char *id, const struct disk *disk,
		       const char *reason);
/* The same for a subject that is given by its name. */
void rule_context_skip_named(struct rule_context *context, const char *id, const char *name,
			     const char *reason);
/* Whether these stages, collectors and groups were measured. If not, it skips the check. */
bool rule_context_has(struct rule_context *context, const char *id, uint32_t features);

/* What the array's members did, in the `device` stage. */
struct histogram rule_context_sum_members(const struct rule_context *context,
					  const struct profile *array, uint32_t ops);

/* What the drive had in flight at the end of the span; all zeros if nothing. */
struct inflight rule_context_inflight(const struct rule_context *context,
				      const struct profile *drive);

/* Whether a finding says that I/O has stopped, which can hold up any process. */
bool rule_context_has_stall(const struct rule_context *context);
/* Whether a finding about the disk, or about one of its members, explains its latency. */
bool rule_context_blames(const struct rule_context *context, const struct profile *profile);
