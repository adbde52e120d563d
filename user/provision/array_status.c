// SPDX-License-Identifier: MIT
#include "provision/array_status.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void add_member(struct array_status *status, int root, const struct array_member *member)
{
	struct drive_status *drive = &status->drives[status->drive_count++];
	bool is_unsure = status->array->has_unknown_roles && member->role == MEMBER_ACTIVE;

	*drive = (struct drive_status){
		.has_vanished = member->has_vanished,
		.role = is_unsure ? "in_use" : member_role_name(member->role),
		.slot = member->slot,
		.is_last_copy = !is_unsure && redundancy_needs(&status->redundancy, member),
		.should_be_pulled = member->role == MEMBER_FAULTY || member->has_vanished,
	};
	text_copy(drive->name, sizeof(drive->name), member->name);
	if (member->has_vanished)
		drive->role = "vanished";
	else
		drive->identity = identity_read(root, member->device);
	status->spares += member->role == MEMBER_SPARE && !member->has_vanished;
}

/* md may still list it, but without a serial. */
static void add_leaver(struct array_status *status, const struct registered *leaver)
{
	struct drive_status *drive = status->drives, *end = drive + status->drive_count;

	while (drive < end && (!drive->has_vanished || drive->identity.serial[0] ||
			       strcmp(drive->name, leaver->name) != 0))
		drive++;
	if (drive == end) {
		status->drive_count++;
		*drive = (struct drive_status){
			.role = leaver->whereabouts == DRIVE_REMOVED ? "removed" : "vanished",
			.slot = NO_SLOT,
			.should_be_pulled = leaver->whereabouts == DRIVE_VANISHED,
		};
	}
	text_copy(drive->name, sizeof(drive->name), leaver->name);
	drive->identity = leaver->identity;
}

static int compare_drives(const void *left, const void *right)
{
	const struct drive_status *a = left, *b = right;

	if (a->slot == b->slot)
		return strverscmp(a->name, b->name);
	return (unsigned int)a->slot < (unsigned int)b->slot ? -1 : 1;
}

int array_status_make(int root, const struct md_array *array, const struct drive_register *known,
		      struct array_status *status)
{
	*status = (struct array_status){ .array = array, .redundancy = redundancy_of(array) };
	status->drives =
		calloc(array->health.member_count + known->count + 1, sizeof(*status->drives));
	if (!status->drives)
		return -ENOMEM;
	for (size_t i = 0; i < array->health.member_count; i++)
		add_member(status, root, &array->health.members[i]);
	for (size_t i = 0; i < known->count; i++)
		if (known->items[i].whereabouts != DRIVE_IN_ARRAY &&
		    !strcmp(known->items[i].array_uuid, array->uuid))
			add_leaver(status, &known->items[i]);
	qsort(status->drives, status->drive_count, sizeof(*status->drives), compare_drives);
	/* md lists every member of an array that it has not started as a spare. */
	if (status->redundancy.condition >= CONDITION_INACTIVE)
		status->spares = 0;
	return 0;
}

bool array_status_is_problem(const struct array_status *status)
{
	for (size_t i = 0; i < status->drive_count; i++)
		if (status->drives[i].should_be_pulled)
			return true;
	return status->redundancy.condition != CONDITION_WHOLE &&
	       status->redundancy.condition != CONDITION_CONTAINER;
}

double array_sync_seconds(const struct array_health *health, uint64_t bytes_per_s)
{
	if (health->sync_done_bytes >= health->sync_total_bytes)
		return 0;
	return (double)(health->sync_total_bytes - health->sync_done_bytes) / (double)bytes_per_s;
}
