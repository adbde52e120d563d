/* SPDX-License-Identifier: MIT */
/* Finds an array by its UUID: among the running arrays, and in mdadm.conf. */
#pragma once

#include "plan/plan.h"

#define FSTAB "/etc/fstab"

/* Whether an array with that UUID is running. If so, `name` gets the kernel's name for it. */
bool array_find_running(const char *uuid, char name[DISK_NAME_SIZE]);
/* The same as a device; -ENODEV if it is not running. */
int array_read_running(const char *uuid, struct drive *array, struct error *error);
bool array_is_read_only(const char *name);
/* Whether udev has put the drive in an array that has not started, which `name` then gets. */
bool drive_find_inactive_array(const struct drive *drive, char name[DISK_NAME_SIZE]);

/*
 * Names this boot, this start of the array, and how much it has written since. So two equal marks
 * prove that nothing was written between them. Empty if the kernel does not count its I/O.
 */
struct write_mark {
	char text[96];
};

struct write_mark array_write_mark(const char *name);
/* Whether `mark` is not empty, and is still the array's. */
bool array_is_unwritten_since(const char *name, const struct write_mark *mark);

/* Whether the link /dev/md/NAME leads to no array. Only udev removes it when its array stops. */
bool array_link_is_stale(const char *link);

const char *mdadm_conf_path(void);
/* The UUID as mdadm writes it, in four groups of eight digits. */
const char *mdadm_uuid(struct plan *plan, const char *uuid);
/* Adds the ARRAY entries with that UUID, each with its continuation lines. */
int mdadm_conf_find(const char *uuid, struct strings *entries, struct error *error);
/* The spare-group of the array with that UUID; empty if it has none. */
struct path mdadm_conf_spare_group(const char *uuid);
