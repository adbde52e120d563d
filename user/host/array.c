// SPDX-License-Identifier: MIT
#include "host/array.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parse.h"
#include "base/vector.h"
#include "host/sysfs.h"

#define SECTOR_BYTES 512
#define MEMBER_PREFIX "dev-"
#define BAD_BLOCKS_LINE_SIZE 32

bool array_level_is_mirror(const char *level)
{
	return !strcmp(level, "raid1") || !strcmp(level, "raid10");
}

bool array_level_has_parity(const char *level)
{
	return !strcmp(level, "raid4") || !strcmp(level, "raid5") || !strcmp(level, "raid6");
}

bool array_level_is_redundant(const char *level)
{
	return array_level_is_mirror(level) || array_level_has_parity(level);
}

const char *member_role_name(enum member_role role)
{
	static const char *const names[MEMBER_ROLES] = { "active", "rebuilding", "spare", "faulty",
							 "journal" };

	return names[role];
}

const char *member_flag_name(unsigned int bit)
{
	static const char *const names[MEMBER_FLAG_COUNT] = { "write_error", "want_replacement",
							      "replacement", "write_mostly",
							      "journal" };

	return names[bit];
}

const char *member_state_name(const struct array_member *member)
{
	if (member->has_vanished)
		return "vanished";
	return member->is_unreachable && member->role != MEMBER_FAULTY
		       ? "unreachable"
		       : member_role_name(member->role);
}

bool member_works(const struct array_member *member)
{
	return member->role != MEMBER_FAULTY && !member->has_vanished && !member->is_unreachable;
}

uint64_t member_bad_sectors(const struct array_member *member)
{
	uint64_t sectors = 0;

	for (size_t i = 0; i < member->bad_block_count; i++)
		sectors += member->bad_blocks[i].count;
	return sectors;
}

int member_add_bad_blocks(struct array_member *member, struct sector_range range)
{
	struct sector_range *ranges =
		vector_grow(member->bad_blocks, member->bad_block_count, sizeof(*ranges));

	if (!ranges)
		return -ENOMEM;
	member->bad_blocks = ranges;
	ranges[member->bad_block_count++] = range;
	return 0;
}

/* `state` is like ",in_sync,write_mostly,". */
static bool has_word(const char *state, const char *word)
{
	return strstr(state, path_of(",%s,", word).text);
}

/*
 * md calls a member that is being rebuilt a spare. It also calls one faulty while a new bad block
 * is not yet in the superblock, but only then beside "in_sync" or "spare".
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

/* Lines of "FIRST COUNT", in sectors from the start of the device. A full page is cut anywhere. */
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
	for (char *line; !result && (line = strsep(&rest, "\n")) && (rest || !is_full);) {
		const char *first_word = strsep(&line, " ");
		uint64_t first, count;

		if (!line || parse_u64(first_word, &first) || parse_u64(line, &count) ||
		    first > MAX_SECTOR || count > MAX_SECTOR)
			member->has_more_bad_blocks = true;
		else if (first >= offset)
			result = member_add_bad_blocks(
				member, (struct sector_range){ first - offset, count });
		else if (first + count > offset)
			result = member_add_bad_blocks(
				member, (struct sector_range){ 0, first + count - offset });
	}
	return result;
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
	int directory = openat(md, entry, O_PATH | O_DIRECTORY | O_CLOEXEC), result;
	struct array_member *member = &health->members[health->member_count];
	char disk[DISK_NAME_SIZE];
	uint64_t slot;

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
	if (!result) {
		health->member_count++;
		result = read_bad_blocks(directory, member);
		health->knows_bad_blocks &= !result;
	}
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
	health->knows_bad_blocks = true;
	result = health->members ? 0 : -ENOMEM;
	for (size_t i = 0; i < entries.count && !result; i++) {
		if (!text_starts_with(entries.items[i], MEMBER_PREFIX))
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

static int copy_strings(struct strings *copy, const struct strings *list)
{
	for (size_t i = 0; i < list->count; i++)
		if (strings_add(copy, list->items[i]))
			return -ENOMEM;
	return 0;
}

static int copy_member(struct array_member *copy, const struct array_member *member)
{
	*copy = *member;
	copy->bad_blocks = NULL;
	copy->bad_block_count = 0;
	copy->drives = copy->arrays = (struct strings){ 0 };
	for (size_t i = 0; i < member->bad_block_count; i++)
		if (member_add_bad_blocks(copy, member->bad_blocks[i]))
			return -ENOMEM;
	return copy_strings(&copy->drives, &member->drives)
		       ? -ENOMEM
		       : copy_strings(&copy->arrays, &member->arrays);
}

int array_health_copy(struct array_health *copy, const struct array_health *health)
{
	*copy = *health;
	copy->member_count = 0;
	copy->members = calloc(health->member_count + 1, sizeof(*copy->members));
	if (!copy->members)
		return -ENOMEM;
	for (size_t i = 0; i < health->member_count; i++)
		if (copy_member(&copy->members[copy->member_count++], &health->members[i]))
			return -ENOMEM;
	return 0;
}

void array_health_free(struct array_health *health)
{
	for (size_t i = 0; i < health->member_count; i++) {
		free(health->members[i].bad_blocks);
		strings_free(&health->members[i].drives);
		strings_free(&health->members[i].arrays);
	}
	free(health->members);
	*health = (struct array_health){ 0 };
}

double array_sync_share(const struct array_health *health)
{
	return fmin(1, (double)health->sync_done_bytes / (double)health->sync_total_bytes);
}

double array_sync_seconds(const struct array_health *health, uint64_t bytes_per_s)
{
	if (health->sync_done_bytes >= health->sync_total_bytes)
		return 0;
	return (double)(health->sync_total_bytes - health->sync_done_bytes) / (double)bytes_per_s;
}
