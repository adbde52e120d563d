// SPDX-License-Identifier: MIT
#include "model/redundancy.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "model/array_copies.h"
#include "model/rebuild_state.h"

#define MAX_HEIGHT 4 /* of arrays within arrays */
/* Enough for a RAID-6 of 32 drives whose lists of bad blocks are all full. */
#define MAX_STEPS 100000000
#define STEPS_PER_SET 100

/* Which slots can be read, and from which member where that is known. */
struct slots {
	bool is_readable[MAX_ARRAY_SLOTS];
	const struct array_member *members[MAX_ARRAY_SLOTS];
};

static bool is_copy(const struct array_member *member)
{
	return member->role == MEMBER_ACTIVE && member_works(member);
}

static bool members_have_slots(const struct md_array *array)
{
	for (size_t i = 0; i < array->health.member_count; i++)
		if (array->health.members[i].slot != NO_SLOT)
			return true;
	return false;
}

/* Except on RAID-10 it makes no difference which member is in which slot. */
static bool any_slot_will_do(const struct md_array *array)
{
	return !array->has_unknown_roles && strcmp(array->level, "raid10") != 0;
}

static void find_slots(const struct md_array *array, struct slots *slots)
{
	const struct array_health *health = &array->health;
	bool has_slots = members_have_slots(array);
	uint32_t next = 0;

	memset(slots, 0, sizeof(*slots));
	for (uint32_t slot = 0; !has_slots && slot < health->slots; slot++)
		slots->is_readable[slot] = !health->missing || array->is_in_sync[slot];
	for (size_t i = 0; i < health->member_count; i++) {
		const struct array_member *member = &health->members[i];
		uint32_t slot = (uint32_t)member->slot;

		if (!is_copy(member))
			continue;
		if (!has_slots && any_slot_will_do(array)) {
			while (next < health->slots && !slots->is_readable[next])
				next++;
			slot = next < health->slots ? next++ : MAX_ARRAY_SLOTS;
		}
		if (slot < MAX_ARRAY_SLOTS) {
			slots->is_readable[slot] = true;
			slots->members[slot] = member;
		}
	}
}

/* One array, and what is being asked of it. */
struct question {
	const struct md_arrays *arrays;
	const struct md_array *array;
	struct slots slots;
	int result;
	uint64_t *steps; /* taken so far, also for other arrays */

	const struct strings *lost_drives; /* for redundancy_loses_data() */
	bool loses_data;

	struct redundancy *redundancy; /* for redundancy_assess() */
	bool is_failed;
};

/* A made-up recording or mdstat can nest and share its members so that the work has no end. */
static bool may_take(struct question *question, uint64_t steps)
{
	*question->steps += steps;
	if (*question->steps > MAX_STEPS && !question->result)
		question->result = -E2BIG;
	return !question->result;
}

static uint64_t steps_for(const struct question *question, const struct array_member *member,
			  const struct strings *drives)
{
	return 1 + member->drives.count * (drives->count + 1) +
	       member->arrays.count * question->arrays->count;
}

static int find_loss(const struct md_arrays *arrays, const struct md_array *array,
		     const struct strings *drives, uint64_t *steps);

/* NULL also for one that is not lower, so that a recording cannot make a loop. */
static const struct md_array *array_below(const struct question *question, const char *name)
{
	const struct md_array *below = md_arrays_find(question->arrays, name);

	return below && below->redundancy.height &&
			       below->redundancy.height < question->array->redundancy.height
		       ? below
		       : NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): each array below is lower than the last
static bool is_lost_with(struct question *question, const struct array_member *member,
			 const struct strings *drives)
{
	if (!may_take(question, steps_for(question, member, drives)))
		return true;
	for (size_t i = 0; i < member->drives.count; i++)
		if (strings_contain(drives, member->drives.items[i]))
			return true;
	for (size_t i = 0; i < member->arrays.count; i++) {
		const struct md_array *below = array_below(question, member->arrays.items[i]);
		int loses = below ? find_loss(question->arrays, below, drives, question->steps) : 1;

		if (loses < 0)
			question->result = loses;
		if (loses)
			return true;
	}
	return false;
}

static uint32_t count_readable(const struct question *question, const struct copy_set *set)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < set->count; i++)
		count += question->slots.is_readable[set->slots[i]];
	return count;
}

static bool set_is_lost_with(struct question *question, const struct copy_set *set,
			     const struct strings *drives)
{
	uint32_t lost = 0;

	for (uint32_t i = 0; i < set->count; i++) {
		const struct array_member *member = question->slots.members[set->slots[i]];

		lost += member && is_lost_with(question, member, drives);
	}
	return lost && count_readable(question, set) - lost < set->needed;
}

static void try_loss(const struct copy_set *set, void *context)
{
	struct question *question = context;

	if (may_take(question, STEPS_PER_SET + set->count))
		question->loses_data |= set_is_lost_with(question, set, question->lost_drives);
}

// NOLINTNEXTLINE(misc-no-recursion): through is_lost_with()
static int find_loss(const struct md_arrays *arrays, const struct md_array *array,
		     const struct strings *drives, uint64_t *steps)
{
	struct question question = { .arrays = arrays, .array = array, .lost_drives = drives };
	const struct redundancy *redundancy = &array->redundancy;
	bool is_touched = false, is_unsure;

	question.steps = steps;
	if (!may_take(&question, STEPS_PER_SET))
		return question.result;
	if (redundancy->condition == CONDITION_CONTAINER)
		return 0;
	is_unsure = !condition_is_running(redundancy->condition) ||
		    !array_copies_are_known(array) || redundancy->has_uncounted_bad_blocks ||
		    redundancy->has_stale_parity ||
		    (!members_have_slots(array) && !any_slot_will_do(array));
	for (size_t i = 0; i < array->health.member_count; i++) {
		const struct array_member *member = &array->health.members[i];

		if (!is_lost_with(&question, member, drives))
			continue;
		/* A write-back journal has data that no other member has yet. */
		if (!condition_is_running(redundancy->condition) || member->role == MEMBER_JOURNAL)
			return 1;
		is_touched |= is_copy(member);
	}
	if (!is_touched || is_unsure)
		return question.result ? question.result : is_touched;
	find_slots(array, &question.slots);
	array_copies_visit(array, try_loss, &question);
	if (array_copies_visit_bad(array, try_loss, &question) == -ENOMEM)
		return -ENOMEM;
	return question.result ? question.result : question.loses_data;
}

int redundancy_loses_data(const struct md_arrays *arrays, const struct md_array *array,
			  const struct strings *drives, uint64_t *steps)
{
	int result = find_loss(arrays, array, drives, steps);

	return result == -E2BIG ? 1 : result;
}

static void note(struct question *question, struct strings *list, const char *drive)
{
	if (may_take(question, 1 + 2 * list->count) && strings_add_unique(list, drive))
		question->result = -ENOMEM;
}

// NOLINTNEXTLINE(misc-no-recursion): each array below is lower than the last
static void list_drives(struct question *question, const struct array_member *member,
			unsigned int height, struct strings *drives)
{
	if (!may_take(question, steps_for(question, member, drives)))
		return;
	for (size_t i = 0; i < member->drives.count; i++)
		note(question, drives, member->drives.items[i]);
	for (size_t i = 0; i < member->arrays.count; i++) {
		const struct md_array *below = array_below(question, member->arrays.items[i]);

		if (!below || below->redundancy.height >= height ||
		    !may_take(question, below->health.member_count))
			continue;
		for (size_t k = 0; k < below->health.member_count; k++)
			if (is_copy(&below->health.members[k]))
				list_drives(question, &below->health.members[k],
					    below->redundancy.height, drives);
	}
}

/* The drives below a set's members, with the number of members that each is part of. */
struct drive_shares {
	struct strings drives;
	uint32_t members[MAX_ARRAY_SLOTS];
};

static void count_shares(struct question *question, const struct copy_set *set,
			 struct drive_shares *shares)
{
	for (uint32_t i = 0; i < set->count; i++) {
		const struct array_member *member = question->slots.members[set->slots[i]];
		struct strings own = { 0 };

		if (member)
			list_drives(question, member, UINT_MAX, &own);
		for (size_t k = 0; k < own.count && !question->result; k++) {
			size_t at = 0;

			note(question, &shares->drives, own.items[k]);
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

static void note_last_drive(struct question *question, const struct copy_set *set,
			    const struct strings *drive)
{
	note(question, &question->redundancy->last_drives, drive->items[0]);
	for (uint32_t i = 0; i < set->count; i++) {
		const struct array_member *member = question->slots.members[set->slots[i]];

		if (member && member->slot != NO_SLOT && is_lost_with(question, member, drive))
			question->redundancy->is_last_copy[set->slots[i]] = true;
	}
}

/* How many drives can fail if the set can spare `spare` members. The worst case comes first. */
static int judge_drives(struct question *question, const struct copy_set *set, int spare)
{
	struct drive_shares shares = { 0 };
	int tolerated = 0;
	size_t count;

	count_shares(question, set, &shares);
	count = shares.drives.count < MAX_ARRAY_SLOTS ? shares.drives.count : MAX_ARRAY_SLOTS;
	for (size_t i = 0; i < count && !question->result; i++) {
		const struct strings one = { &shares.drives.items[i], 1 };

		if (shares.members[i] > 1 && set->count > set->needed && !set->bad_sectors)
			note(question, &question->redundancy->shared_drives, one.items[0]);
		if ((int)shares.members[i] > spare && set_is_lost_with(question, set, &one))
			note_last_drive(question, set, &one);
	}
	qsort(shares.members, count, sizeof(*shares.members), largest_first);
	for (size_t i = 0; spare > 0; i++) {
		spare -= i < count ? (int)shares.members[i] : 1;
		tolerated += spare >= 0;
	}
	strings_free(&shares.drives);
	return tolerated;
}

static void judge_set(const struct copy_set *set, void *context)
{
	struct question *question = context;
	struct redundancy *redundancy = question->redundancy;
	int spare = (int)count_readable(question, set) - (int)set->needed;
	int tolerated;

	if (!may_take(question, STEPS_PER_SET + set->count))
		return;
	tolerated = judge_drives(question, set, spare);
	if (tolerated < redundancy->tolerated)
		redundancy->tolerated = tolerated;
	question->is_failed |= spare < 0 && !set->bad_sectors;
	redundancy->bad_sectors += set->bad_sectors;
	redundancy->sectors_with_one_copy += spare ? 0 : set->bad_sectors;
	redundancy->sectors_without_copy += spare < 0 ? set->bad_sectors : 0;
	redundancy->needs_everyone |=
		!spare && !set->bad_sectors && strcmp(question->array->level, "raid10") != 0;
	for (uint32_t i = 0; spare <= 0 && i < set->count; i++)
		redundancy->is_last_copy[set->slots[i]] |=
			question->slots.is_readable[set->slots[i]];
}

/* For what cannot be judged more exactly. */
static void need_everyone(struct question *question)
{
	struct redundancy *redundancy = question->redundancy;

	redundancy->tolerated = 0;
	redundancy->needs_everyone = true;
	for (uint32_t slot = 0; slot < MAX_ARRAY_SLOTS; slot++) {
		redundancy->is_last_copy[slot] = question->slots.is_readable[slot];
		if (question->slots.members[slot])
			list_drives(question, question->slots.members[slot], UINT_MAX,
				    &redundancy->last_drives);
	}
}

bool member_is_failing(const struct md_array *array, const struct array_member *member)
{
	if (!is_copy(member))
		return false;
	if (member->flags & MEMBER_WRITE_ERROR)
		return true;
	/* `mdadm --replace` marks a healthy member so while it is being copied. */
	for (size_t i = 0; i < array->health.member_count; i++)
		if (array->health.members[i].role == MEMBER_REBUILDING &&
		    array->health.members[i].slot == member->slot)
			return false;
	return member->flags & MEMBER_WANTS_REPLACEMENT;
}

static void judge_members(const struct md_array *array, struct redundancy *redundancy)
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

static void count_missing(struct md_array *array, const struct slots *slots)
{
	uint32_t missing = 0;

	for (uint32_t slot = 0; slot < array->health.slots; slot++)
		missing += !slots->is_readable[slot];
	if (missing > array->health.missing)
		array->health.missing = missing;
}

static enum array_condition judge_running(struct question *question, struct md_array *array)
{
	struct redundancy *redundancy = &array->redundancy;
	int placed;

	find_slots(array, &question->slots);
	count_missing(array, &question->slots);
	judge_members(array, redundancy);
	if (array_copies_are_known(array))
		redundancy->tolerated = INT_MAX;
	array_copies_visit(array, judge_set, question);
	placed = array_copies_visit_bad(array, judge_set, question);
	if (placed == -ENOMEM)
		question->result = placed;
	redundancy->has_uncounted_bad_blocks = placed;
	if (placed || redundancy->has_stale_parity)
		need_everyone(question);

	if (question->is_failed || !strcmp(array->health.state, "broken")) {
		need_everyone(question);
		redundancy->is_only_marked_broken = !question->is_failed &&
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

static void mark_members_on_failed_arrays(const struct question *question, struct md_array *array)
{
	for (size_t i = 0; i < array->health.member_count; i++) {
		struct array_member *member = &array->health.members[i];

		for (size_t k = 0; k < member->arrays.count; k++) {
			const struct md_array *below =
				array_below(question, member->arrays.items[k]);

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
		  "the arrays have too many members and bad blocks to be judged");
}

static int assess(const struct md_arrays *arrays, struct md_array *array, uint64_t *steps)
{
	struct redundancy *redundancy = &array->redundancy;
	struct question question = { .arrays = arrays, .array = array, .redundancy = redundancy };

	question.steps = steps;
	mark_members_on_failed_arrays(&question, array);
	if (!may_take(&question, steps_to_compare_members(arrays, array)) ||
	    array->failure.text[0] || array->health.slots > MAX_ARRAY_SLOTS ||
	    array->health.missing > MAX_ARRAY_SLOTS)
		redundancy->condition = CONDITION_UNREADABLE;
	else if (!strcmp(array->level, "container"))
		redundancy->condition = CONDITION_CONTAINER;
	else if (!strcmp(array->health.state, "inactive"))
		redundancy->condition = CONDITION_INACTIVE;
	else
		redundancy->condition = judge_running(&question, array);
	if (question.result == -E2BIG)
		give_up(array);
	rebuild_state_assess(arrays, array);
	return question.result == -E2BIG ? 0 : question.result;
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

int redundancy_assess(struct md_arrays *arrays)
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
			if (assess(arrays, array, &steps))
				return -ENOMEM;
		}
	}
	return 0;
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

	if (redundancy->tolerated || !is_copy(member) || array->has_unknown_roles)
		return false;
	for (size_t i = 0; i < member->drives.count; i++)
		if (strings_contain(&redundancy->last_drives, member->drives.items[i]))
			return true;
	return redundancy->needs_everyone ||
	       (slot < MAX_ARRAY_SLOTS && redundancy->is_last_copy[slot]);
}
