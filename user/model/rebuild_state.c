// SPDX-License-Identifier: MIT
#include "model/rebuild_state.h"

#include <glib.h>
#include <string.h>

#include "util/array_size.h"

const char *rebuild_state_name(enum rebuild_state state)
{
	static const char *const names[] = {
		"not_needed", "running",     "starting",  "delayed", "after_sync",
		"no_spare",   "unreachable", "unnoticed", "blocked", "frozen",
		"read_only",  "paused",	     "stalled",
	};

	return names[state];
}

static bool has_device(const struct md_array *array, const char *device)
{
	for (size_t i = 0; i < array->health.member_count; i++)
		if (!strcmp(array->health.members[i].device, device))
			return true;
	return false;
}

bool member_is_container_spare(const struct md_arrays *arrays, const struct md_array *container,
			       const struct array_member *member)
{
	if (strcmp(container->level, "container") != 0 || !member_works(member))
		return false;
	for (size_t i = 0; i < arrays->count; i++)
		if (!strcmp(arrays->items[i].container, container->name) &&
		    has_device(&arrays->items[i], member->device))
			return false;
	return true;
}

static uint32_t count_container_spares(const struct md_arrays *arrays,
				       const struct md_array *container)
{
	uint32_t count = 0;

	for (size_t i = 0; container && i < container->health.member_count; i++)
		count +=
			member_is_container_spare(arrays, container, &container->health.members[i]);
	return count;
}

/* How many members are in each state. */
struct tally {
	uint32_t spares;
	uint32_t rebuilding;		 /* into a slot that has no working member */
	uint32_t replacing;		 /* beside a member that works */
	uint32_t unreachable, unnoticed; /* md takes them to be in sync */
	uint32_t blocking;		 /* failed, but still in their slots */
};

static bool has_copy_in_slot(const struct md_array *array, int slot)
{
	for (size_t i = 0; i < array->health.member_count; i++) {
		const struct array_member *member = &array->health.members[i];

		if (member->slot == slot && member_holds_data(member))
			return true;
	}
	return false;
}

static struct tally count_members(const struct md_array *array)
{
	const struct array_health *health = &array->health;
	struct tally tally = { 0 };
	uint32_t active = 0;

	for (size_t i = 0; i < health->member_count; i++) {
		const struct array_member *member = &health->members[i];
		bool works = member_works(member);

		active += member->role == MEMBER_ACTIVE;
		if (member->role == MEMBER_SPARE)
			tally.spares += works;
		else if (member->role == MEMBER_FAULTY)
			tally.blocking += member->slot != NO_SLOT;
		else if (member->role == MEMBER_JOURNAL)
			continue;
		else if (!works)
			++*(member->has_vanished ? &tally.unnoticed : &tally.unreachable);
		else if (member->role == MEMBER_REBUILDING)
			++*(has_copy_in_slot(array, member->slot) ? &tally.replacing
								  : &tally.rebuilding);
	}
	if (array->has_unknown_roles)
		tally.rebuilding += active - (health->slots - health->missing);
	return tally;
}

/*
 * After any failure md says "recover" until it has looked for a spare, which a hung member delays.
 */
static const char *real_sync_action(const struct md_array *array, const struct tally *tally)
{
	static const char *const actions[] = { "resync", "recover", "check", "repair", "reshape" };
	const struct array_health *health = &array->health;

	if (!strcmp(health->sync_action, "recover") && !health->is_syncing && !array->sync_wait &&
	    !tally->rebuilding && !tally->replacing && (!tally->spares || tally->blocking))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(actions); i++)
		if (!strcmp(health->sync_action, actions[i]))
			return actions[i];
	return array->sync_wait == SYNC_PENDING ? "resync" : NULL;
}

/* md lets one array at a time sync on a disk. */
static const char *find_delayer(const struct md_arrays *arrays, const struct md_array *array)
{
	for (size_t i = 0; i < arrays->count; i++) {
		const struct md_array *other = &arrays->items[i];

		for (size_t k = 0; other->health.is_syncing && k < other->health.member_count; k++)
			if (other != array && has_device(array, other->health.members[k].device))
				return other->name;
	}
	return "";
}

static enum rebuild_state find_state(const struct md_array *array, const struct tally *tally)
{
	const char *action = array->redundancy.sync_action;
	bool is_rebuild = action && !strcmp(action, "recover");

	if (tally->unreachable)
		return REBUILD_UNREACHABLE;
	if (!tally->rebuilding && !array->redundancy.spares)
		return REBUILD_NO_SPARE;
	if (!strcmp(array->health.sync_action, "frozen"))
		return REBUILD_FROZEN;
	if (g_str_has_prefix(array->health.state, "read"))
		return REBUILD_READ_ONLY;
	if (array->sync_wait == SYNC_PAUSED)
		return REBUILD_PAUSED;
	if (!tally->rebuilding && tally->unnoticed)
		return REBUILD_UNNOTICED;
	if (!tally->rebuilding && tally->blocking)
		return REBUILD_BLOCKED;
	if (!action)
		return REBUILD_STALLED;
	if (array->sync_wait == SYNC_DELAYED)
		return REBUILD_DELAYED;
	if (!is_rebuild || (!tally->rebuilding && array->health.is_syncing))
		return REBUILD_AFTER_SYNC;
	return array->health.is_syncing ? REBUILD_RUNNING : REBUILD_STARTING;
}

void rebuild_state_assess(const struct md_arrays *arrays, struct md_array *array)
{
	struct redundancy *redundancy = &array->redundancy;
	uint32_t covered;
	struct tally tally;

	if (redundancy->condition == CONDITION_CONTAINER)
		redundancy->spares = count_container_spares(arrays, array);
	/* md lists every member of an array that it has not started as a spare. */
	if (redundancy->condition > CONDITION_FAILED)
		return;
	tally = count_members(array);
	redundancy->spares = tally.spares;
	if (array_level_is_redundant(array->level))
		redundancy->spares +=
			count_container_spares(arrays, md_arrays_find(arrays, array->container));
	redundancy->sync_action = real_sync_action(array, &tally);
	if (array->sync_wait == SYNC_DELAYED)
		text_copy(redundancy->delayed_by, sizeof(redundancy->delayed_by),
			  find_delayer(arrays, array));
	if (redundancy->condition == CONDITION_FAILED)
		return;
	if (redundancy->condition == CONDITION_DEGRADED)
		redundancy->rebuild = find_state(array, &tally);
	covered = redundancy->spares + tally.rebuilding + tally.unreachable;
	redundancy->drives_needed =
		array->health.missing > covered ? array->health.missing - covered : 0;
}
