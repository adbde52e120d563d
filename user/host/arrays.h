/* SPDX-License-Identifier: MIT */
/* Every md array below a root, from sysfs or else from /proc/mdstat alone. */
#pragma once

#include "host/array.h"

enum sync_wait {
	SYNC_NOT_WAITING,
	SYNC_DELAYED, /* another array is using one of its drives */
	SYNC_PENDING, /* until its first write */
};

struct md_array {
	char name[DISK_NAME_SIZE];
	char level[24];	      /* "container" holds arrays with a vendor's metadata */
	char uuid[40];	      /* empty from mdstat */
	struct error failure; /* empty unless it could not be read; then only the name is set */
	struct array_health health;
	uint64_t size_bytes;
	uint32_t near_copies, far_copies; /* of RAID-10; 0 if unknown */
	enum sync_wait sync_wait;
	uint64_t least_bytes_per_s; /* what a sync keeps under load; 0 if unknown */
	bool is_in_sync[MAX_ARRAY_SLOTS];
	bool has_unknown_roles; /* mdstat does not say which of the active members is rebuilding */
};

/* All zeros is none. */
struct md_arrays {
	struct md_array *items; /* in the order of their names */
	size_t count;
	bool is_from_mdstat; /* then no member has a slot */
};

/* Call md_arrays_free() whatever the result. */
int md_arrays_read(int root, const char *root_name, struct md_arrays *arrays, struct error *error);
void md_arrays_free(struct md_arrays *arrays);

/* Whether an `mdadm --monitor` is running, which alone moves spares between arrays. */
bool md_monitor_is_running(void);

/* Appends an empty one, or returns NULL. */
struct md_array *md_arrays_add(struct md_arrays *arrays, const char *name);
