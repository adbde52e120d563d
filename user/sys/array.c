// SPDX-License-Identifier: MIT
#include "sys/array.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sys/sysfs.h"
#include "util/auto_close.h"
#include "util/file.h"
#include "util/parse.h"

#define SECTOR_BYTES 512
#define MEMBER_PREFIX "dev-"
#define BAD_BLOCKS_LINE_SIZE 32

/* `state` is like ",in_sync,write_mostly,". */
static bool has_word(const char *state, const char *word)
{
	return strstr(state, path_of(",%s,", word).text);
}

/*
 * md reports a member that is being rebuilt as "spare". It also reports "faulty" while a new bad
 * block is not yet in the superblock; only in that case does "faulty" appear with "in_sync" or
 * "spare".
 */
static enum member_role role_of(const char *state, int slot)
{
	if (has_word(state, "in_sync") && !has_word(state, "journal"))
		return MEMBER_ACTIVE;
	if (has_word(state, "faulty") && !has_word(state, "spare"))
		return MEMBER_FAULTY;
	if (has_word(state, "journal"))
		return MEMBER_JOURNAL;
	return slot == NO_SLOT ? MEMBER_SPARE : MEMBER_REBUILDING;
}

static int read_state(int directory, struct array_member *member)
{
	char words[256];
	int result = sysfs_read(directory, "state", words, sizeof(words));
	const struct path state = path_of(",%s,", words);

	member->role = role_of(state.text, member->slot);
	for (unsigned int bit = 0; bit < MEMBER_FLAG_COUNT; bit++)
		member->flags |= (unsigned int)has_word(state.text, member_flag_name(bit)) << bit;
	return result;
}

/*
 * The file has lines of "FIRST COUNT", in sectors from the start of the device. A list that fills
 * the page can be cut off in the middle of a line.
 */
static int read_bad_blocks(int directory, struct array_member *member)
{
	char list[SYSFS_VALUE_SIZE], *rest = list;
	int result = sysfs_read(directory, "bad_blocks", list, sizeof(list));
	bool is_full = strlen(list) >= sizeof(list) - BAD_BLOCKS_LINE_SIZE;
	uint64_t offset;

	if (result || !list[0])
		return result;
	if (sysfs_read_u64(directory, "offset", &offset)) {
		member->has_more_bad_blocks = true;
		return 0;
	}
	member->has_more_bad_blocks = is_full;
	for (char *line; (line = strsep(&rest, "\n")) && (rest || !is_full);) {
		const char *first_word = strsep(&line, " ");
		uint64_t first, count;

		if (!line || parse_u64(first_word, &first) || parse_u64(line, &count) ||
		    first > MAX_SECTOR || count > MAX_SECTOR)
			member->has_more_bad_blocks = true;
		else if (first >= offset)
			member_add_bad_blocks(member,
					      (struct sector_range){ first - offset, count });
		else if (first + count > offset)
			member_add_bad_blocks(member,
					      (struct sector_range){ 0, first + count - offset });
	}
	return 0;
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

static int read_member(int md, const char *entry, struct array_health *health)
{
	auto_close int directory = openat(md, entry, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct array_member *member = &health->members[health->member_count];
	char disk[DISK_NAME_SIZE];
	uint64_t slot;
	int result;

	if (directory < 0)
		return -errno;
	*member = (struct array_member){ 0 };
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
		member->slot = find_slot_link(md, entry, health->slots);
	member->has_vanished = !sysfs_link_part(directory, "block", 0, disk, sizeof(disk)) &&
			       faccessat(directory, "block", F_OK, 0);
	result = read_state(directory, member);
	if (result)
		return result;
	health->member_count++;
	result = read_bad_blocks(directory, member);
	if (result)
		health->knows_bad_blocks = false;
	return result;
}

static int read_members(int md, struct array_health *health)
{
	struct strings entries;
	int result = sysfs_list(md, ".", &entries);

	if (result)
		return result;
	health->members = g_new0(struct array_member, entries.count + 1);
	health->knows_bad_blocks = true;
	for (size_t i = 0; i < entries.count && !result; i++) {
		if (!g_str_has_prefix(entries.items[i], MEMBER_PREFIX))
			continue;
		result = read_member(md, entries.items[i], health);
		if (sysfs_is_absent(result))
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
