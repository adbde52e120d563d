// SPDX-License-Identifier: MIT
#include "model/array.h"

#include <glib.h>
#include <math.h>
#include <string.h>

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

bool member_holds_data(const struct array_member *member)
{
	return member->role == MEMBER_ACTIVE && member_works(member);
}

uint64_t member_bad_sectors(const struct array_member *member)
{
	uint64_t sectors = 0;

	for (size_t i = 0; i < member->bad_block_count; i++)
		sectors += member->bad_blocks[i].count;
	return sectors;
}

void member_add_bad_blocks(struct array_member *member, struct sector_range range)
{
	member->bad_blocks =
		g_renew(struct sector_range, member->bad_blocks, member->bad_block_count + 1);
	member->bad_blocks[member->bad_block_count++] = range;
}

static struct strings copy_strings(const struct strings *list)
{
	struct strings copy = { 0 };

	for (size_t i = 0; i < list->count; i++)
		strings_add(&copy, list->items[i]);
	return copy;
}

static void copy_member(struct array_member *copy, const struct array_member *member)
{
	*copy = *member;
	copy->bad_blocks = g_memdup2(member->bad_blocks,
				     member->bad_block_count * sizeof(*member->bad_blocks));
	copy->drives = copy_strings(&member->drives);
	copy->arrays = copy_strings(&member->arrays);
}

void array_health_copy(struct array_health *copy, const struct array_health *health)
{
	*copy = *health;
	copy->members = g_new0(struct array_member, health->member_count);
	for (size_t i = 0; i < health->member_count; i++)
		copy_member(&copy->members[i], &health->members[i]);
}

void array_health_free(struct array_health *health)
{
	for (size_t i = 0; i < health->member_count; i++) {
		g_free(health->members[i].bad_blocks);
		strings_free(&health->members[i].drives);
		strings_free(&health->members[i].arrays);
	}
	g_free(health->members);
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
