/* SPDX-License-Identifier: MIT */
/* Which drive goes where: RAID-10 sets, their mirrors and the spares. */
#pragma once

#include "array/lookup.h"
#include "util/file.h"

#define DEFAULT_SPARES UINT32_MAX
#define MAX_LAYOUT_DRIVES 1024
#define MAX_NAME_LENGTH 9 /* leaves room for the set's number in a 12-byte XFS label */

struct layout_options {
	const char *name;
	uint32_t set_size, copies, spares;
	uint64_t chunk_kib;
	bool has_bitmap, assumes_clean;
	const char *mount_dir; /* NULL for no file system */
};

/* How far a set is known to have come. It may be one step further. */
enum set_stage {
	SET_PLANNED,
	SET_CREATED,
	SET_FORMATTED,
	SET_DESTROYED,
	SET_STAGES,
};

struct raid_set {
	char name[24];
	char uuid[40], fs_uuid[40]; /* newly generated */
	/* Each mirror's drives are side by side, as md has them; the spares follow. */
	const struct candidate *drives;
	uint32_t member_count, spare_count;
	uint64_t usable_bytes; /* before md's metadata */
	enum set_stage stage;
	struct write_mark empty_mark; /* taken while the array had never been written to */
};

struct layout {
	const struct layout_options *options;
	struct candidate *drives; /* borrowed, and put in the order of the sets */
	size_t drive_count;
	struct raid_set *sets;
	size_t set_count;
	uint32_t spare_count;
};

/*
 * The same drives give the same layout, whatever their names and order. Call layout_free()
 * whatever the result.
 */
int layout_make(struct layout *layout, const struct layout_options *options,
		struct candidate *drives, size_t count, struct error *error);
void layout_free(struct layout *layout);
/* Unless it has a failure domain, gives the drive that of its PCIe root port. */
void candidate_set_default_domain(struct candidate *candidate);
/* Adds notes on the layout's weaknesses to the plan. */
void layout_review(const struct layout *layout, struct plan *plan);
/* The token covers the drives, their positions, and the options that shape the arrays. */
struct token layout_token(const struct layout *layout);

/* The device node, such as "/dev/md/data0", and the mount point. */
struct path raid_set_node(const struct raid_set *set);
struct path raid_set_mount(const struct layout *layout, const struct raid_set *set);
