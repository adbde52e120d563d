/* SPDX-License-Identifier: MIT */
/* A node's md arrays, each with its condition. */
#pragma once

#include "model/redundancy.h"
#include "util/error.h"

#define MAX_ARRAYS 4096

enum sync_wait {
	SYNC_NOT_WAITING,
	SYNC_DELAYED, /* another array is using one of its drives */
	SYNC_PENDING, /* until its first write, or until it is no longer read-only or frozen */
	SYNC_PAUSED,  /* it has reached md/sync_max */
	SYNC_WAITS,
};

struct md_array {
	char name[DISK_NAME_SIZE];
	char level[24];			/* "container" holds arrays with a vendor's metadata */
	char uuid[40];			/* empty from mdstat */
	char container[DISK_NAME_SIZE]; /* the container that it is in, or empty */
	uint64_t diskseq;		/* 0 from mdstat */
	bool is_left_out;		/* by a trace's choice of devices */
	struct error failure; /* empty unless it could not be read; then only the name is set */
	struct array_health health;

	uint64_t size_bytes;
	uint64_t member_sectors, chunk_bytes; /* of RAID-10; 0 if unknown */
	uint32_t layout;		      /* of RAID-10, as md encodes it; 0 if unknown */
	uint32_t near_copies, far_copies;     /* from `layout` */
	uint32_t old_slots, old_layout;	      /* during a reshape; 0 if they do not change */

	enum sync_wait sync_wait;
	uint64_t least_bytes_per_s;	  /* md's sync_speed_min; 0 if unknown */
	bool has_write_behind;		  /* md does not wait for its write-mostly members */
	bool needs_journal;		  /* md fails its writes while it has none */
	bool is_in_sync[MAX_ARRAY_SLOTS]; /* only from mdstat, where no member has a slot */
	bool has_unknown_roles; /* mdstat does not say which of the active members is rebuilding */

	struct redundancy redundancy;
};

/* All zeros is an empty list. */
struct md_arrays {
	struct md_array *items; /* in the order of their names */
	size_t count, capacity;
	bool is_from_mdstat;
};

void md_arrays_copy(struct md_arrays *copy, const struct md_arrays *arrays);
void md_arrays_free(struct md_arrays *arrays);

/* Both give NULL if there is none. */
const struct md_array *md_arrays_find(const struct md_arrays *arrays, const char *name);
const struct md_array *md_arrays_find_diskseq(const struct md_arrays *arrays, uint64_t diskseq);

/* Appends an empty array. Pointers to the others become invalid. */
struct md_array *md_arrays_add(struct md_arrays *arrays, const char *name);
void md_array_set_layout(struct md_array *array, uint32_t layout);
/* From md's metadata_version. Set its level first. */
void md_array_set_metadata(struct md_array *array, const char *metadata);
const char *sync_wait_name(enum sync_wait wait);
