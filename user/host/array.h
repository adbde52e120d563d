/* SPDX-License-Identifier: MIT */
/* An md array's health at this moment. None of these attributes waits for the array or a drive. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "host/host.h"

enum member_role {
	MEMBER_ACTIVE,
	MEMBER_REBUILDING,
	MEMBER_SPARE,
	MEMBER_FAULTY,
	MEMBER_JOURNAL,
	MEMBER_ROLES,
};

#define NO_SLOT (-1)
#define MAX_ARRAY_SLOTS 2048 /* a superblock has room for 1,920 */

struct array_member {
	char name[DISK_NAME_SIZE];   /* as md knows it: perhaps a partition */
	char device[DISK_NAME_SIZE]; /* the whole disk; the name, once that has vanished */
	enum member_role role;
	int slot;
	bool has_vanished; /* md finds out only at its next I/O there */
};

struct array_health {
	char state[24];	      /* md's array_state: "clean", "active", "inactive", "broken" */
	char sync_action[16]; /* empty without redundancy */
	uint32_t slots;
	uint32_t missing; /* slots without a member that is in sync */
	bool is_syncing;  /* the next three are 0 otherwise */
	uint64_t sync_done_bytes, sync_total_bytes, sync_bytes_per_s;
	struct array_member *members; /* in the order of their names */
	size_t member_count;
};

/* The number that an attribute begins with, or 0: raid_disks reads "6 (4)" during a reshape. */
uint32_t array_read_number(int md, const char *name);

bool array_level_is_mirror(const char *level);
const char *member_role_name(enum member_role role);

/* Call array_health_free() whatever the result, which sysfs_is_absent() if `array` is gone. */
int array_health_read(const struct host *host, const struct disk *array,
		      struct array_health *health);
/* The same from a descriptor of its md/ folder. */
int array_health_read_at(int md, struct array_health *health);
void array_health_free(struct array_health *health);
