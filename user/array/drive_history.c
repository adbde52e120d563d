// SPDX-License-Identifier: MIT
#include "array/drive_history.h"

#include <glib.h>
#include <string.h>

#include "sys/sysfs.h"

struct attached {
	struct identity *items;
	size_t count;
};

static struct attached read_attached(int root)
{
	struct strings names = { 0 };
	struct attached attached;

	sysfs_list(root, "sys/block", &names);
	attached = (struct attached){ g_new(struct identity, names.count), names.count };
	for (size_t i = 0; i < names.count; i++)
		attached.items[i] = identity_read(root, names.items[i]);
	strings_free(&names);
	return attached;
}

static void remember_drive(struct drive_history *drives, const struct remembered_drive *member)
{
	for (size_t i = 0; i < drives->count; i++) {
		struct remembered_drive *known = &drives->items[i];

		/* One drive can have several partitions or namespaces in an array. */
		if (known->whereabouts != DRIVE_IN_ARRAY &&
		    !strcmp(known->array_uuid, member->array_uuid) &&
		    !strcmp(known->identity.serial, member->identity.serial)) {
			*known = *member;
			return;
		}
	}
	drives->items = g_renew(struct remembered_drive, drives->items, drives->count + 1);
	drives->items[drives->count++] = *member;
}

static void remember_members(struct drive_history *drives, int root, const struct md_array *array)
{
	for (size_t i = 0; array->uuid[0] && i < array->health.member_count; i++) {
		const struct array_member *member = &array->health.members[i];
		struct remembered_drive drive = { .identity = identity_read(root, member->disk) };

		text_copy(drive.array_uuid, sizeof(drive.array_uuid), array->uuid);
		text_copy(drive.name, sizeof(drive.name), member->name);
		if (drive.identity.serial[0] && !member->has_vanished)
			remember_drive(drives, &drive);
	}
}

static bool is_same_place(const struct identity *a, const struct identity *b)
{
	if (a->bay[0])
		return !strcmp(a->bay, b->bay);
	return a->pci_address[0] && !strcmp(a->pci_address, b->pci_address);
}

/* Sets the whereabouts of a drive that is no longer a member. Returns whether to remember it. */
static bool locate_former_member(struct remembered_drive *drive, const struct attached *attached,
				 const struct md_arrays *arrays)
{
	bool is_replaced = false;

	for (size_t i = 0; i < attached->count; i++) {
		if (!strcmp(attached->items[i].serial, drive->identity.serial))
			drive->whereabouts = DRIVE_REMOVED;
		else if (attached->items[i].serial[0])
			is_replaced |= is_same_place(&drive->identity, &attached->items[i]);
	}
	for (size_t i = 0; drive->whereabouts == DRIVE_REMOVED && i < arrays->count; i++)
		if (!strcmp(arrays->items[i].uuid, drive->array_uuid))
			return arrays->items[i].health.missing;
	return drive->whereabouts == DRIVE_REMOVED || !is_replaced;
}

void drive_history_update(struct drive_history *drives, int root, const struct md_arrays *arrays,
			  bool forgets)
{
	struct attached attached = read_attached(root);
	size_t kept = 0;

	for (size_t i = 0; i < drives->count; i++)
		drives->items[i].whereabouts = DRIVE_VANISHED;
	for (size_t i = 0; i < arrays->count; i++)
		remember_members(drives, root, &arrays->items[i]);
	for (size_t i = 0; i < drives->count; i++)
		if (drives->items[i].whereabouts == DRIVE_IN_ARRAY ||
		    (!forgets && locate_former_member(&drives->items[i], &attached, arrays)))
			drives->items[kept++] = drives->items[i];
	drives->count = kept;
	g_free(attached.items);
}

void drive_history_free(struct drive_history *drives)
{
	g_free(drives->items);
	*drives = (struct drive_history){ 0 };
}
