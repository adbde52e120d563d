// SPDX-License-Identifier: MIT
#include "model/redundancy.h"

#include <errno.h>
#include <glib.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "model/drive_loss.h"
#include "model/rebuild_state.h"

#define MAX_HEIGHT 4 /* of arrays within arrays */

/* One array while its condition is being worked out. */
struct assessment {
	struct loss_query query;
	struct redundancy *redundancy;
	bool is_failed;
};

static void add_drive(struct loss_query *query, struct strings *list, const char *drive)
{
	if (loss_query_charge(query, 1 + 2 * list->count))
		strings_add_unique(list, drive);
}

// NOLINTNEXTLINE(misc-no-recursion): each array below is lower than the last
static void list_drives(struct loss_query *query, const struct array_member *member,
			unsigned int height, struct strings *drives)
{
	if (!loss_query_charge_member(query, member, drives))
		return;
	for (size_t i = 0; i < member->drives.count; i++)
		add_drive(query, drives, member->drives.items[i]);
	for (size_t i = 0; i < member->arrays.count; i++) {
		const struct md_array *below =
			loss_query_array_below(query, member->arrays.items[i]);

		if (!below || below->redundancy.height >= height ||
		    !loss_query_charge(query, below->health.member_count))
			continue;
		for (size_t k = 0; k < below->health.member_count; k++)
			if (member_holds_data(&below->health.members[k]))
				list_drives(query, &below->health.members[k],
					    below->redundancy.height, drives);
	}
}

/* The drives below a set's members, with the number of members that each is part of. */
struct drive_shares {
	struct strings drives;
	uint32_t members[MAX_ARRAY_SLOTS];
};

static void count_shares(struct loss_query *query, const struct copy_set *set,
			 struct drive_shares *shares)
{
	for (uint32_t i = 0; i < set->count; i++) {
		const struct array_member *member = query->slots.members[set->slots[i]];
		struct strings own = { 0 };

		if (member)
			list_drives(query, member, UINT_MAX, &own);
		for (size_t k = 0; k < own.count && !loss_query_is_over_limit(query); k++) {
			size_t at = 0;

			add_drive(query, &shares->drives, own.items[k]);
			while (at < shares->drives.count &&
			       strcmp(shares->drives.items[at], own.items[k]) != 0)
				at++;
			if (at < shares->drives.count && at < MAX_ARRAY_SLOTS)
				shares->members[at]++;
		}
		strings_free(&own);
	}
}

static int largest_first(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return (a < b) - (a > b);
}

static void add_last_drive(struct assessment *assessment, const struct copy_set *set,
			   const struct strings *drive)
{
	struct loss_query *query = &assessment->query;

	add_drive(query, &assessment->redundancy->last_drives, drive->items[0]);
	for (uint32_t i = 0; i < set->count; i++) {
		const struct array_member *member = query->slots.members[set->slots[i]];

		if (member && member->slot != NO_SLOT &&
		    loss_query_loses_member(query, member, drive))
			assessment->redundancy->is_last_copy[set->slots[i]] = true;
	}
}

/* How many drives can fail if the set can spare `spare` members. The worst case comes first. */
static int count_tolerated_drives(struct assessment *assessment, const struct copy_set *set,
				  int spare)
{
	struct loss_query *query = &assessment->query;
	struct drive_shares shares = { 0 };
	int tolerated = 0;
	size_t count;

	count_shares(query, set, &shares);
	count = MIN(shares.drives.count, MAX_ARRAY_SLOTS);
	for (size_t i = 0; i < count && !loss_query_is_over_limit(query); i++) {
		const struct strings one = { &shares.drives.items[i], 1 };

		if (shares.members[i] > 1 && set->count > set->needed && !set->bad_sectors)
			add_drive(query, &assessment->redundancy->shared_drives, one.items[0]);
		if ((int)shares.members[i] > spare && loss_query_loses_set(query, set, &one))
			add_last_drive(assessment, set, &one);
	}
	qsort(shares.members, count, sizeof(*shares.members), largest_first);
	for (size_t i = 0; spare > 0; i++) {
		spare -= i < count ? (int)shares.members[i] : 1;
		tolerated += spare >= 0;
	}
	strings_free(&shares.drives);
	return tolerated;
}

static void assess_set(const struct copy_set *set, void *context)
{
	struct assessment *assessment = context;
	struct loss_query *query = &assessment->query;
	struct redundancy *redundancy = assessment->redundancy;
	int spare = (int)loss_query_count_readable(query, set) - (int)set->needed;
	int tolerated;

	if (!loss_query_charge_set(query, set))
		return;
	tolerated = count_tolerated_drives(assessment, set, spare);
	if (tolerated < redundancy->tolerated)
		redundancy->tolerated = tolerated;
	assessment->is_failed |= spare < 0 && !set->bad_sectors;
	redundancy->bad_sectors += set->bad_sectors;
	redundancy->sectors_with_one_copy += spare ? 0 : set->bad_sectors;
	redundancy->sectors_without_copy += spare < 0 ? set->bad_sectors : 0;
	redundancy->needs_all_members |=
		!spare && !set->bad_sectors && strcmp(query->array->level, "raid10") != 0;
	for (uint32_t i = 0; spare <= 0 && i < set->count; i++)
		redundancy->is_last_copy[set->slots[i]] |= query->slots.is_readable[set->slots[i]];
}

/* The safe assumption where the exact redundancy cannot be computed. */
static void require_all_members(struct assessment *assessment)
{
	struct loss_query *query = &assessment->query;
	struct redundancy *redundancy = assessment->redundancy;

	redundancy->tolerated = 0;
	redundancy->needs_all_members = true;
	for (uint32_t slot = 0; slot < MAX_ARRAY_SLOTS; slot++) {
		redundancy->is_last_copy[slot] = query->slots.is_readable[slot];
		if (query->slots.members[slot])
			list_drives(query, query->slots.members[slot], UINT_MAX,
				    &redundancy->last_drives);
	}
}

bool member_is_failing(const struct md_array *array, const struct array_member *member)
{
	if (!member_holds_data(member))
		return false;
	if (member->flags & MEMBER_WRITE_ERROR)
		return true;
	/* `mdadm --replace` sets want_replacement on a healthy member while it is being copied. */
	for (size_t i = 0; i < array->health.member_count; i++)
		if (array->health.members[i].role == MEMBER_REBUILDING &&
		    array->health.members[i].slot == member->slot)
			return false;
	return member->flags & MEMBER_WANTS_REPLACEMENT;
}

static void assess_members(const struct md_array *array, struct redundancy *redundancy)
{
	bool needs_journal = array->needs_journal, has_journal = false;

	for (size_t i = 0; i < array->health.member_count; i++) {
		const struct array_member *member = &array->health.members[i];

		redundancy->failing_members += member_is_failing(array, member);
		needs_journal |= member->flags & MEMBER_IS_JOURNAL;
		has_journal |= member->flags & MEMBER_IS_JOURNAL && member_works(member);
	}
	redundancy->has_lost_journal = needs_journal && !has_journal;
	redundancy->has_stale_parity =
		array_level_has_parity(array->level) &&
		(array->sync_wait == SYNC_PENDING || !strcmp(array->health.sync_action, "resync"));
}

static void count_missing(struct md_array *array, const struct array_slots *slots)
{
	uint32_t missing = 0;

	for (uint32_t slot = 0; slot < array->health.slots; slot++)
		missing += !slots->is_readable[slot];
	if (missing > array->health.missing)
		array->health.missing = missing;
}

static enum array_condition assess_running(struct assessment *assessment, struct md_array *array)
{
	struct loss_query *query = &assessment->query;
	struct redundancy *redundancy = &array->redundancy;

	loss_query_find_slots(query);
	count_missing(array, &query->slots);
	assess_members(array, redundancy);
	if (array_copies_are_known(array))
		redundancy->tolerated = INT_MAX;
	array_copies_visit(array, assess_set, assessment);
	redundancy->has_uncounted_bad_blocks =
		!array_copies_visit_bad(array, assess_set, assessment);
	if (redundancy->has_uncounted_bad_blocks || redundancy->has_stale_parity)
		require_all_members(assessment);

	if (assessment->is_failed || !strcmp(array->health.state, "broken")) {
		require_all_members(assessment);
		redundancy->is_only_marked_broken = !assessment->is_failed &&
						    array_copies_are_known(array) &&
						    array_level_is_mirror(array->level);
		redundancy->tolerated = UNKNOWN_TOLERANCE;
		return CONDITION_FAILED;
	}
	if (array->health.missing)
		return CONDITION_DEGRADED;
	if (redundancy_has_bad_blocks(redundancy) || redundancy->shared_drives.count ||
	    redundancy->failing_members || redundancy->has_stale_parity ||
	    redundancy->has_lost_journal)
		return CONDITION_AT_RISK;
	return CONDITION_WHOLE;
}

static void mark_members_on_failed_arrays(const struct loss_query *query, struct md_array *array)
{
	for (size_t i = 0; i < array->health.member_count; i++) {
		struct array_member *member = &array->health.members[i];

		for (size_t k = 0; k < member->arrays.count; k++) {
			const struct md_array *below =
				loss_query_array_below(query, member->arrays.items[k]);

			member->is_unreachable |=
				below && !condition_is_running(below->redundancy.condition);
		}
	}
}

/* Its members, and its container's, are compared with those of all arrays. */
static uint64_t steps_to_compare_members(const struct md_arrays *arrays,
					 const struct md_array *array)
{
	const struct md_array *container = md_arrays_find(arrays, array->container);
	uint64_t all = arrays->count;

	for (size_t i = 0; i < arrays->count; i++)
		all += arrays->items[i].health.member_count;
	return all *
	       (array->health.member_count + (container ? container->health.member_count : 0));
}

static void give_up(struct md_array *array)
{
	unsigned int height = array->redundancy.height;

	redundancy_free(&array->redundancy);
	array->redundancy.height = height;
	array->redundancy.condition = CONDITION_UNREADABLE;
	error_set(&array->failure, -E2BIG, "too-many-entries",
		  "the arrays have too many members and bad blocks to assess their redundancy");
}

static void assess(const struct md_arrays *arrays, struct md_array *array, uint64_t *steps)
{
	struct redundancy *redundancy = &array->redundancy;
	struct assessment assessment = { .query = { .arrays = arrays, .array = array },
					 .redundancy = redundancy };
	struct loss_query *query = &assessment.query;

	query->steps = steps;
	mark_members_on_failed_arrays(query, array);
	if (!loss_query_charge(query, steps_to_compare_members(arrays, array)) ||
	    array->failure.text[0] || array->health.slots > MAX_ARRAY_SLOTS ||
	    array->health.missing > MAX_ARRAY_SLOTS)
		redundancy->condition = CONDITION_UNREADABLE;
	else if (!strcmp(array->level, "container"))
		redundancy->condition = CONDITION_CONTAINER;
	else if (!strcmp(array->health.state, "inactive"))
		redundancy->condition = CONDITION_INACTIVE;
	else
		redundancy->condition = assess_running(&assessment, array);
	if (loss_query_is_over_limit(query))
		give_up(array);
	rebuild_state_assess(arrays, array);
}

static bool waits_for_array_below(const struct md_arrays *arrays, const struct md_array *array,
				  unsigned int height)
{
	for (size_t i = 0; i < array->health.member_count; i++) {
		const struct strings *names = &array->health.members[i].arrays;

		for (size_t k = 0; k < names->count; k++) {
			const struct md_array *below = md_arrays_find(arrays, names->items[k]);

			if (below &&
			    (!below->redundancy.height || below->redundancy.height == height))
				return true;
		}
	}
	return false;
}

void redundancy_assess(struct md_arrays *arrays)
{
	uint64_t steps = 0;

	for (size_t i = 0; i < arrays->count; i++)
		redundancy_free(&arrays->items[i].redundancy);
	for (unsigned int height = 1; height <= MAX_HEIGHT; height++) {
		for (size_t i = 0; i < arrays->count; i++) {
			struct md_array *array = &arrays->items[i];

			if (array->redundancy.height ||
			    (height < MAX_HEIGHT && waits_for_array_below(arrays, array, height)))
				continue;
			array->redundancy.height = height;
			assess(arrays, array, &steps);
		}
	}
}

void redundancy_free(struct redundancy *redundancy)
{
	strings_free(&redundancy->last_drives);
	strings_free(&redundancy->shared_drives);
	*redundancy = (struct redundancy){ .tolerated = UNKNOWN_TOLERANCE };
}

bool member_is_last_copy(const struct md_array *array, const struct array_member *member)
{
	const struct redundancy *redundancy = &array->redundancy;
	uint32_t slot = (uint32_t)member->slot;

	if (redundancy->tolerated || !member_holds_data(member) || array->has_unknown_roles)
		return false;
	for (size_t i = 0; i < member->drives.count; i++)
		if (strings_contain(&redundancy->last_drives, member->drives.items[i]))
			return true;
	return redundancy->needs_all_members ||
	       (slot < MAX_ARRAY_SLOTS && redundancy->is_last_copy[slot]);
}
