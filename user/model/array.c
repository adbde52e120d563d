// SPDX-License-Identifier: MIT
#include "model/array.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/vector.h"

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
