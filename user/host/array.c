// SPDX-License-Identifier: MIT
#include "host/array.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/parse.h"
#include "host/sysfs.h"

#define SECTOR_BYTES 512
#define MEMBER_PREFIX "dev-"

bool array_level_is_mirror(const char *level)
{
	return !strcmp(level, "raid1") || !strcmp(level, "raid10");
}

const char *member_role_name(enum member_role role)
{
	static const char *const names[MEMBER_ROLES] = { "active", "rebuilding", "spare", "faulty",
							 "journal" };

	return names[role];
}

/* `flags` is like "in_sync,write_mostly". md calls a member that is being rebuilt a spare. */
static enum member_role role_of(const char *flags, int slot)
{
	if (strstr(flags, "faulty"))
		return MEMBER_FAULTY;
	if (strstr(flags, "journal"))
		return MEMBER_JOURNAL;
	if (strstr(flags, "in_sync"))
		return MEMBER_ACTIVE;
	return slot == NO_SLOT ? MEMBER_SPARE : MEMBER_REBUILDING;
}

/* For copies of sysfs that lack the members' slot files. */
static int find_slot_link(int md, const char *entry, uint32_t slots)
{
	char link[16], target[NAME_MAX + 1];

	for (uint32_t slot = 0; slot < slots && slot < MAX_ARRAY_SLOTS; slot++) {
		snprintf(link, sizeof(link), "rd%u", slot);
		if (!sysfs_link_part(md, link, 0, target, sizeof(target)) && !strcmp(target, entry))
			return (int)slot;
	}
	return NO_SLOT;
}

static int read_member(int md, const char *entry, uint32_t slots, struct array_member *member)
{
	int directory = openat(md, entry, O_PATH | O_DIRECTORY | O_CLOEXEC), result;
	char flags[256], disk[DISK_NAME_SIZE];
	uint64_t slot;

	if (directory < 0)
		return -errno;
	text_escape(member->name, sizeof(member->name), entry + strlen(MEMBER_PREFIX),
		    ESCAPE_NON_ASCII);
	if (sysfs_exists(directory, "block/partition") &&
	    !sysfs_link_part(directory, "block", 1, disk, sizeof(disk)))
		text_escape(member->device, sizeof(member->device), disk, ESCAPE_NON_ASCII);
	else
		text_copy(member->device, sizeof(member->device), member->name);
	member->slot =
		sysfs_read_u64(directory, "slot", &slot) || slot > INT_MAX ? NO_SLOT : (int)slot;
	if (!sysfs_exists(directory, "slot"))
		member->slot = find_slot_link(md, entry, slots);
	member->has_vanished = !sysfs_link_part(directory, "block", 0, disk, sizeof(disk)) &&
			       faccessat(directory, "block", F_OK, 0);
	result = sysfs_read(directory, "state", flags, sizeof(flags));
	member->role = role_of(flags, member->slot);
	close(directory);
	return result;
}

static int read_members(int md, struct array_health *health)
{
	struct strings entries;
	int result = sysfs_list(md, ".", &entries);

	if (result)
		return result;
	health->members = calloc(entries.count + 1, sizeof(*health->members));
	result = health->members ? 0 : -ENOMEM;
	for (size_t i = 0; i < entries.count && !result; i++) {
		if (!text_starts_with(entries.items[i], MEMBER_PREFIX))
			continue;
		result = read_member(md, entries.items[i], health->slots,
				     &health->members[health->member_count]);
		if (!result)
			health->member_count++;
		else if (sysfs_is_absent(result))
			result = 0;
	}
	strings_free(&entries);
	return result;
}

uint32_t array_read_number(int md, const char *name)
{
	uint64_t number = 0;
	char text[64];

	sysfs_read(md, name, text, sizeof(text));
	text[strcspn(text, " ")] = '\0';
	return parse_u64(text, &number) || number > UINT32_MAX ? 0 : (uint32_t)number;
}

/* sync_completed is "DONE / TOTAL" in sectors, "delayed" or "none". */
static void read_progress(int md, struct array_health *health)
{
	char text[64], done[21], total[21];
	uint64_t done_sectors, total_sectors, kib_per_s;

	sysfs_read(md, "sync_completed", text, sizeof(text));
	if (sscanf(text, "%20[0-9] / %20[0-9]", done, total) != 2 ||
	    parse_u64(done, &done_sectors) || parse_u64(total, &total_sectors) || !total_sectors)
		return;
	sysfs_read_u64(md, "sync_speed", &kib_per_s);
	health->is_syncing = true;
	health->sync_done_bytes = done_sectors * SECTOR_BYTES;
	health->sync_total_bytes = total_sectors * SECTOR_BYTES;
	health->sync_bytes_per_s = kib_per_s * 1024;
}

int array_health_read_at(int md, struct array_health *health)
{
	int result;

	*health = (struct array_health){ 0 };
	result = sysfs_read_label(md, "array_state", health->state, sizeof(health->state));
	sysfs_read_label(md, "sync_action", health->sync_action, sizeof(health->sync_action));
	health->slots = array_read_number(md, "raid_disks");
	health->missing = array_read_number(md, "degraded");
	read_progress(md, health);
	return result ? result : read_members(md, health);
}

int array_health_read(const struct host *host, const struct disk *array,
		      struct array_health *health)
{
	char path[DISK_NAME_SIZE + 16];
	int md, result;

	*health = (struct array_health){ 0 };
	snprintf(path, sizeof(path), "sys/block/%s/md", array->name);
	md = openat(host->root, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (md < 0)
		return -errno;
	result = array_health_read_at(md, health);
	close(md);
	return result;
}

void array_health_free(struct array_health *health)
{
	free(health->members);
	*health = (struct array_health){ 0 };
}
