// SPDX-License-Identifier: MIT
#include "array/status.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "array/pull.h"

/*
 * md calls all members of a container spares, and mdstat shows a member that is being rebuilt as
 * active. In both cases the role is only "in_use".
 */
static const char *role_of(const struct md_arrays *arrays, const struct md_array *array,
			   const struct array_member *member)
{
	bool is_unsure = array->has_unknown_roles && member->role == MEMBER_ACTIVE;
	bool is_taken = array->redundancy.condition == CONDITION_CONTAINER &&
			member_works(member) && !member_is_container_spare(arrays, array, member);

	return is_unsure || is_taken ? "in_use" : member_state_name(member);
}

static void add_member(struct array_status *status, int root, const struct md_arrays *arrays,
		       const struct array_member *member)
{
	struct drive_status *drive = &status->drives[status->drive_count++];

	*drive = (struct drive_status){
		.member = member,
		.has_vanished = member->has_vanished,
		.role = role_of(arrays, status->array, member),
		.slot = member->slot,
		.is_last_copy = member_is_last_copy(status->array, member),
	};
	text_copy(drive->name, sizeof(drive->name), member->name);
	if (!member->has_vanished)
		drive->identity = identity_read(root, member->disk);
}

/* md may still list a vanished drive, but without its serial. */
static void add_former_member(struct array_status *status, const struct remembered_drive *former)
{
	struct drive_status *drive = status->drives, *end = drive + status->drive_count;

	while (drive < end && (!drive->has_vanished || drive->identity.serial[0] ||
			       strcmp(drive->name, former->name) != 0))
		drive++;
	if (drive == end) {
		status->drive_count++;
		*drive = (struct drive_status){
			.role = former->whereabouts == DRIVE_REMOVED ? "removed" : "vanished",
			.slot = NO_SLOT,
			.has_vanished = former->whereabouts == DRIVE_VANISHED,
		};
	}
	text_copy(drive->name, sizeof(drive->name), former->name);
	drive->identity = former->identity;
}

static int compare_drives(const void *left, const void *right)
{
	const struct drive_status *a = left, *b = right;

	if (a->slot == b->slot)
		return strverscmp(a->name, b->name);
	return (unsigned int)a->slot < (unsigned int)b->slot ? -1 : 1;
}

static void list_drives(int root, const struct md_arrays *arrays, const struct drive_history *known,
			struct array_status *status)
{
	const struct md_array *array = status->array;

	status->drives = g_new0(struct drive_status, array->health.member_count + known->count);
	for (size_t i = 0; i < array->health.member_count; i++)
		add_member(status, root, arrays, &array->health.members[i]);
	for (size_t i = 0; i < known->count; i++)
		if (known->items[i].whereabouts != DRIVE_IN_ARRAY &&
		    !strcmp(known->items[i].array_uuid, array->uuid))
			add_former_member(status, &known->items[i]);
	if (status->drive_count)
		qsort(status->drives, status->drive_count, sizeof(*status->drives), compare_drives);
}

void array_statuses_make(int root, const struct md_arrays *arrays,
			 const struct drive_history *known, struct array_statuses *statuses)
{
	*statuses = (struct array_statuses){ arrays, g_new0(struct array_status, arrays->count) };
	for (size_t i = 0; i < arrays->count; i++) {
		statuses->items[i].array = &arrays->items[i];
		list_drives(root, arrays, known, &statuses->items[i]);
	}
	pull_decide(root, statuses);
}

void array_statuses_free(struct array_statuses *statuses)
{
	for (size_t i = 0; statuses->items && i < statuses->arrays->count; i++)
		g_free(statuses->items[i].drives);
	g_free(statuses->items);
	*statuses = (struct array_statuses){ 0 };
}

bool drive_status_has_failed(const struct drive_status *drive)
{
	return drive->has_vanished || (drive->member && drive->member->role == MEMBER_FAULTY);
}

bool array_statuses_have_problem(const struct array_statuses *statuses)
{
	for (size_t i = 0; i < statuses->arrays->count; i++) {
		const struct array_status *status = &statuses->items[i];

		if (condition_is_problem(status->array->redundancy.condition))
			return true;
		for (size_t k = 0; k < status->drive_count; k++)
			if (drive_status_has_failed(&status->drives[k]))
				return true;
	}
	return false;
}
