/* SPDX-License-Identifier: MIT */
/*
 * The drives that each array has had. A drive that vanishes takes its serial and its place out of
 * sysfs, just when somebody has to find it.
 */
#pragma once

#include "host/arrays.h"
#include "host/identity.h"

enum whereabouts {
	DRIVE_IN_ARRAY,
	DRIVE_REMOVED, /* from the array, but still attached */
	DRIVE_VANISHED,
};

struct registered {
	char array_uuid[40];
	char name[DISK_NAME_SIZE]; /* when it was last seen */
	struct identity identity;
	enum whereabouts whereabouts; /* set by register_update() */
};

/* All zeros is an empty one. */
struct drive_register {
	struct registered *items;
	size_t count;
};

/* A missing file is an empty register. Call register_free() whatever the result. */
int register_read(const char *folder, struct drive_register *drives, struct error *error);
/* Leaves the file alone if it holds the same. */
int register_write(const char *folder, const struct drive_register *drives, struct error *error);
void register_free(struct drive_register *drives);

/*
 * Adds the present members. Drops a drive that another has replaced, one that has left a whole
 * array but still works, and with `forgets` every one that has left.
 */
int register_update(struct drive_register *drives, int root, const struct md_arrays *arrays,
		    bool forgets);
