/* SPDX-License-Identifier: MIT */
/*
 * The only code that decides an array's condition: what it can still lose, and why it is or is not
 * rebuilding. It needs all of the node's arrays, since a drive may serve several, and does no I/O.
 */
#pragma once

#include "model/array.h"
#include "model/finding.h"

struct md_array;
struct md_arrays;

/* The first four are running, from best to worst. */
enum array_condition {
	CONDITION_WHOLE,
	CONDITION_AT_RISK, /* no member is missing, but its redundancy is reduced */
	CONDITION_DEGRADED,
	CONDITION_FAILED, /* it has lost more members than it can spare */
	CONDITION_INACTIVE,
	CONDITION_CONTAINER,
	CONDITION_UNREADABLE,
};

/* What becomes of a degraded array's missing members. */
enum rebuild_state {
	REBUILD_NOT_NEEDED,
	REBUILD_RUNNING,
	REBUILD_STARTING,
	REBUILD_DELAYED,    /* by another array on the same drives */
	REBUILD_AFTER_SYNC, /* by its own resync, check or reshape */
	/* From here on, the array does not recover by itself. */
	REBUILD_NO_SPARE,
	REBUILD_UNREACHABLE, /* md waits for the member, and has not failed it */
	REBUILD_UNNOTICED,   /* md has not tried the member since it vanished */
	REBUILD_BLOCKED,     /* the failed member keeps its slot until its I/O has ended */
	REBUILD_FROZEN,
	REBUILD_READ_ONLY,
	REBUILD_PAUSED,
	REBUILD_STALLED, /* it has a spare, and md does not take it */
};

#define UNKNOWN_TOLERANCE (-1)

struct redundancy {
	enum array_condition condition;
	int tolerated; /* more failures that it is sure to survive, of members or of drives */
	bool needs_all_members;		    /* any member's failure loses data */
	bool is_last_copy[MAX_ARRAY_SLOTS]; /* by slot */
	struct strings last_drives;	    /* the physical drives that it cannot lose */

	/* Why it may be at risk. On parity levels, sectors are counted as one member has them. */
	struct strings shared_drives; /* those with several members that protect each other */
	uint64_t bad_sectors;	      /* with a bad copy; the next two are among them */
	uint64_t sectors_with_one_copy, sectors_without_copy;
	bool has_uncounted_bad_blocks; /* so every member is treated as a last copy */
	uint32_t failing_members;      /* md has seen write errors, or wants them replaced */
	bool has_stale_parity, has_lost_journal;
	bool is_only_marked_broken; /* md says "broken", though it has enough members */

	enum rebuild_state rebuild;
	uint32_t spares;	 /* that work, with those of its container */
	uint32_t drives_needed;	 /* for missing members that no spare covers */
	const char *sync_action; /* md's, but NULL unless something is really running or waiting */
	char delayed_by[DISK_NAME_SIZE];

	unsigned int height; /* 1 for an array of drives, 2 for an array of those */
};

/*
 * Sets each array's `redundancy`, and counts as missing the members whose loss md has not noticed.
 */
void redundancy_assess(struct md_arrays *arrays);
void redundancy_free(struct redundancy *redundancy);

/* "whole", "at_risk" */
const char *condition_name(enum array_condition condition);
/* "whole", "at risk" */
const char *condition_words(enum array_condition condition);
const char *rebuild_state_name(enum rebuild_state state);
bool condition_is_problem(enum array_condition condition);
/* Whether it serves I/O for all of its size. */
bool condition_is_running(enum array_condition condition);

/* A degraded array is only a warning while it is recovering by itself. */
enum severity redundancy_severity(const struct redundancy *redundancy);
bool redundancy_has_bad_blocks(const struct redundancy *redundancy);
/* Whether it is in sync, and md has seen it fail a write or wants it replaced. */
bool member_is_failing(const struct md_array *array, const struct array_member *member);
/* Whether the array loses data if this member or its drive fails. False if that is not known. */
bool member_is_last_copy(const struct md_array *array, const struct array_member *member);
/* Whether it is listed by a container, and none of the container's arrays has it. */
bool member_is_container_spare(const struct md_arrays *arrays, const struct md_array *container,
			       const struct array_member *member);

/* Whether it is known which of its members protect each other. */
bool redundancy_knows_layout(const struct md_array *array);
/* An array that loses data if this physical drive fails, or NULL. */
const struct md_array *redundancy_find_dependent(const struct md_arrays *arrays, const char *drive);
/*
 * Whether the array would, or might, lose data if all of these drives failed. `steps` starts at 0
 * and adds up the work of a series of calls. Past a limit, the answer is always true.
 */
bool redundancy_loses_data(const struct md_arrays *arrays, const struct md_array *array,
			   const struct strings *drives, uint64_t *steps);
