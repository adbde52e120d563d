/* SPDX-License-Identifier: MIT */
#include "model/drive_loss.h"

#include <string.h>

/* Enough for a RAID-6 of 32 drives whose lists of bad blocks are all full. */
#define MAX_STEPS 100000000
#define STEPS_PER_SET 100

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

void loss_query_find_slots(struct loss_query *query)
{
	const struct md_array *array = query->array;
	struct array_slots *slots = &query->slots;
	const struct array_health *health = &array->health;
	bool has_slots = members_have_slots(array);
	uint32_t next = 0;

	memset(slots, 0, sizeof(*slots));
	for (uint32_t slot = 0; !has_slots && slot < health->slots; slot++)
		slots->is_readable[slot] = !health->missing || array->is_in_sync[slot];
	for (size_t i = 0; i < health->member_count; i++) {
		const struct array_member *member = &health->members[i];
		uint32_t slot = (uint32_t)member->slot;

		if (!member_holds_data(member))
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

bool loss_query_is_over_limit(const struct loss_query *query)
{
	return *query->steps > MAX_STEPS;
}

bool loss_query_charge(struct loss_query *query, uint64_t steps)
{
	*query->steps += steps;
	return !loss_query_is_over_limit(query);
}

bool loss_query_charge_set(struct loss_query *query, const struct copy_set *set)
{
	return loss_query_charge(query, STEPS_PER_SET + set->count);
}

bool loss_query_charge_member(struct loss_query *query, const struct array_member *member,
			      const struct strings *drives)
{
	return loss_query_charge(query, 1 + member->drives.count * (drives->count + 1) +
						member->arrays.count * query->arrays->count);
}

const struct md_array *loss_query_array_below(const struct loss_query *query, const char *name)
{
	const struct md_array *below = md_arrays_find(query->arrays, name);

	if (!below || !below->redundancy.height ||
	    below->redundancy.height >= query->array->redundancy.height)
		return NULL;
	return below;
}

// NOLINTNEXTLINE(misc-no-recursion): each array below is lower than the last
bool loss_query_loses_member(struct loss_query *query, const struct array_member *member,
			     const struct strings *drives)
{
	if (!loss_query_charge_member(query, member, drives))
		return true;
	for (size_t i = 0; i < member->drives.count; i++)
		if (strings_contain(drives, member->drives.items[i]))
			return true;
	for (size_t i = 0; i < member->arrays.count; i++) {
		const struct md_array *below =
			loss_query_array_below(query, member->arrays.items[i]);

		if (!below || redundancy_loses_data(query->arrays, below, drives, query->steps))
			return true;
	}
	return false;
}

uint32_t loss_query_count_readable(const struct loss_query *query, const struct copy_set *set)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < set->count; i++)
		count += query->slots.is_readable[set->slots[i]];
	return count;
}

bool loss_query_loses_set(struct loss_query *query, const struct copy_set *set,
			  const struct strings *drives)
{
	uint32_t lost = 0;

	for (uint32_t i = 0; i < set->count; i++) {
		const struct array_member *member = query->slots.members[set->slots[i]];

		lost += member && loss_query_loses_member(query, member, drives);
	}
	return lost && loss_query_count_readable(query, set) - lost < set->needed;
}

struct loss_search {
	struct loss_query query;
	const struct strings *drives;
	bool loses_data;
};

static void search_set(const struct copy_set *set, void *context)
{
	struct loss_search *search = context;

	if (loss_query_charge_set(&search->query, set))
		search->loses_data |= loss_query_loses_set(&search->query, set, search->drives);
}

bool redundancy_knows_layout(const struct md_array *array)
{
	return array_copies_are_known(array) &&
	       (members_have_slots(array) || any_slot_will_do(array));
}

/* Whether too little is known to rely on any member's copy. */
static bool is_uncertain(const struct md_array *array)
{
	return !redundancy_knows_layout(array) || array->redundancy.has_uncounted_bad_blocks ||
	       array->redundancy.has_stale_parity;
}

// NOLINTNEXTLINE(misc-no-recursion): through loss_query_loses_member()
bool redundancy_loses_data(const struct md_arrays *arrays, const struct md_array *array,
			   const struct strings *drives, uint64_t *steps)
{
	struct loss_search search = { .query = { .arrays = arrays, .array = array },
				      .drives = drives };
	struct loss_query *query = &search.query;
	enum array_condition condition = array->redundancy.condition;
	bool loses_copy = false;

	query->steps = steps;
	if (!loss_query_charge(query, STEPS_PER_SET))
		return true;
	if (condition == CONDITION_CONTAINER)
		return false;
	for (size_t i = 0; i < array->health.member_count; i++) {
		const struct array_member *member = &array->health.members[i];

		if (!loss_query_loses_member(query, member, drives))
			continue;
		/* A write-back journal has data that no other member has yet. */
		if (!condition_is_running(condition) || member->role == MEMBER_JOURNAL)
			return true;
		loses_copy |= member_holds_data(member);
	}
	if (!loses_copy)
		return loss_query_is_over_limit(query);
	if (is_uncertain(array))
		return true;
	loss_query_find_slots(query);
	array_copies_visit(array, search_set, &search);
	array_copies_visit_bad(array, search_set, &search);
	return search.loses_data || loss_query_is_over_limit(query);
}
