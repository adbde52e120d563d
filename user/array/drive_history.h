/* SPDX-License-Identifier: MIT */
/*
 * The drives that each array has had. When a drive vanishes, sysfs loses its serial and bay, which
 * are needed to find it.
 */
#pragma once

#include "sys/arrays.h"
#include "sys/identity.h"

enum whereabouts {
	DRIVE_IN_ARRAY,
	DRIVE_REMOVED, /* from the array, but still attached */
	DRIVE_VANISHED,
};

struct remembered_drive {
	char array_uuid[40];
	char name[DISK_NAME_SIZE]; /* when it was last seen */
	struct identity identity;
	enum whereabouts whereabouts; /* set by drive_history_update() */
};

/* A zeroed struct is an empty history. */
struct drive_history {
	struct remembered_drive *items;
	size_t count;
};

/* A missing file is an empty history. Call drive_history_free() whatever the result. */
int drive_history_read(const char *dir, struct drive_history *drives, struct error *error);
/* Does not rewrite the file if its contents would not change. */
int drive_history_write(const char *dir, const struct drive_history *drives, struct error *error);
void drive_history_free(struct drive_history *drives);

/*
 * Adds the present members. Drops a former member if another drive is now in its place, or if it is
 * still attached and its array lacks no member. With `forgets`, drops every former member.
 */
void drive_history_update(struct drive_history *drives, int root, const struct md_arrays *arrays,
			  bool forgets);
