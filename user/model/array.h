/* SPDX-License-Identifier: MIT */
/* One array's state as md reports it. The conclusions drawn from it are in redundancy.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/disk.h"

enum member_role {
	MEMBER_ACTIVE,
	MEMBER_REBUILDING,
	MEMBER_SPARE,
	MEMBER_FAULTY,
	MEMBER_JOURNAL,
	MEMBER_ROLES,
};

/* Words of a member's `state` file that its role does not cover. */
enum member_flag {
	MEMBER_WRITE_ERROR = 1 << 0,
	MEMBER_WANTS_REPLACEMENT = 1 << 1,
	MEMBER_IS_REPLACEMENT = 1 << 2,
	MEMBER_WRITE_MOSTLY = 1 << 3,
	MEMBER_IS_JOURNAL = 1 << 4, /* also once it has failed */
};

#define MEMBER_FLAG_COUNT 5
#define NO_SLOT (-1)
#define MAX_ARRAY_SLOTS 2048 /* a superblock has room for 1,920 */
#define MAX_ARRAY_MEMBERS 4096
#define MAX_SECTOR (1ULL << 54) /* the most that md's list of bad blocks can name */

/* In sectors of 512 bytes, from the start of the member's data. */
struct sector_range {
	uint64_t first, count;
};

struct array_member {
	char name[DISK_NAME_SIZE];   /* as md knows it: perhaps a partition */
	char device[DISK_NAME_SIZE]; /* the whole disk; the name, once that has vanished */
	enum member_role role;
	unsigned int flags;
	int slot;
	bool has_vanished; /* md finds out only at its next I/O there */

	struct sector_range *bad_blocks;
	size_t bad_block_count;
	bool has_more_bad_blocks; /* sysfs shows only one page of them */

	/* The rest is set only in a `struct md_arrays`. */
	bool is_unreachable;	   /* it is attached, but its I/O waits or fails */
	struct strings drives;	   /* the physical drives below it, by serial or else by name */
	struct strings arrays;	   /* the md arrays below it, whose drives are not in `drives` */
	char disk[DISK_NAME_SIZE]; /* a disk on its only drive; `device` if there are several */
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
	bool knows_bad_blocks; /* false for mdstat, and for copies that lack the lists */
};

bool array_level_is_mirror(const char *level);
bool array_level_has_parity(const char *level);
bool array_level_is_redundant(const char *level);

const char *member_role_name(enum member_role role);
/* md's word for the flag 1 << `bit`. */
const char *member_flag_name(unsigned int bit);
/* Its role, unless it is "vanished" or "unreachable". */
const char *member_state_name(const struct array_member *member);
/* Whether it has not failed, and can be read now. */
bool member_works(const struct array_member *member);
/* Whether it works and is in sync. */
bool member_holds_data(const struct array_member *member);
uint64_t member_bad_sectors(const struct array_member *member);
void member_add_bad_blocks(struct array_member *member, struct sector_range range);

void array_health_copy(struct array_health *copy, const struct array_health *health);
void array_health_free(struct array_health *health);

/* The progress of a running sync, from 0 to 1. */
double array_sync_share(const struct array_health *health);
/* The time until its sync ends at that speed. */
double array_sync_seconds(const struct array_health *health, uint64_t bytes_per_s);
