// SPDX-License-Identifier: MIT
#include "model/array_copies.h"

#include <glib.h>
#include <string.h>

#define SECTOR_BYTES 512
#define MAX_RAID10_COPIES 32
#define MAX_EDGES (1 << 17)
#define MAX_EDGES_TIMES_SLOTS (1 << 22)

/*
 * RAID-10 puts each chunk on `near` consecutive slots, wrapping around. Each of those has `far` - 1
 * more copies, every one shifted by `near` slots within its group of `far_set` slots.
 */
struct raid10 {
	uint32_t slots, near, far, far_set;
	/* The far copies are in the next chunks, not in later parts of the members. */
	bool is_offset;
};

static struct raid10 raid10_of(uint32_t slots, uint32_t layout)
{
	struct raid10 raid = { slots, layout & 0xff, layout >> 8 & 0xff,
			       .is_offset = layout >> 16 & 1 };
	uint32_t copies = raid.near * raid.far;

	if (!copies || copies > slots || copies > MAX_RAID10_COPIES)
		return raid;
	if (layout >> 17 == 0)
		raid.far_set = slots;
	else if (layout >> 17 == 1)
		raid.far_set = slots / raid.far;
	else if (layout >> 17 == 2)
		raid.far_set = copies;
	return raid;
}

/* The last group also takes the slots that are left over. */
static uint32_t next_far_slot(const struct raid10 *raid, uint32_t slot)
{
	uint32_t size = raid->far_set ? raid->far_set : 1, rest = raid->slots % size;
	uint32_t last_group = raid->slots - rest - size, shifted = slot + raid->near;

	if (rest && shifted > last_group)
		return last_group + (shifted - last_group) % (size + rest);
	return slot - slot % size + shifted % size;
}

static void add_slot(struct copy_set *set, uint32_t slot)
{
	for (uint32_t i = 0; i < set->count; i++)
		if (set->slots[i] == slot)
			return;
	set->slots[set->count++] = (uint16_t)slot;
}

static void find_chunk(const struct raid10 *raid, uint64_t chunk, struct copy_set *set)
{
	set->count = 0;
	set->needed = 1;
	for (uint32_t near = 0; near < raid->near; near++) {
		uint32_t slot = (uint32_t)((chunk * raid->near + near) % raid->slots);

		for (uint32_t far = 0; far < raid->far; far++, slot = next_far_slot(raid, slot))
			add_slot(set, slot);
	}
}

static void visit_raid10(const struct raid10 *raid, copy_set_visitor *visit, void *context)
{
	struct copy_set set = { 0 };
	struct raid10 one_group = *raid;
	uint32_t chunk = 0;

	one_group.far_set = raid->slots;
	do {
		find_chunk(raid, chunk, &set);
		visit(&set, context);
		/* md fails an array by this simpler layout, whatever its groups are. */
		if (raid->far_set != raid->slots) {
			find_chunk(&one_group, chunk, &set);
			visit(&set, context);
		}
	} while (++chunk * raid->near % raid->slots);
}

static bool is_raid10(const struct md_array *array)
{
	return !strcmp(array->level, "raid10");
}

/* For the other levels, where the same sector of every member belongs together. */
static void find_row(const struct md_array *array, uint32_t slots, struct copy_set *set)
{
	uint32_t parity = strcmp(array->level, "raid6") ? array_level_has_parity(array->level) : 2;

	set->count = slots;
	set->needed = !strcmp(array->level, "raid1") || slots <= parity ? 1 : slots - parity;
	for (uint32_t slot = 0; slot < slots; slot++)
		set->slots[slot] = (uint16_t)slot;
}

static struct raid10 old_raid10(const struct md_array *array)
{
	return raid10_of(array->old_slots ? array->old_slots : array->health.slots,
			 array->old_layout ? array->old_layout : array->layout);
}

bool array_copies_are_known(const struct md_array *array)
{
	const char *level = array->level;

	if (!array->health.slots || array->health.slots > MAX_ARRAY_SLOTS ||
	    array->old_slots > MAX_ARRAY_SLOTS)
		return false;
	if (is_raid10(array))
		return raid10_of(array->health.slots, array->layout).far_set &&
		       old_raid10(array).far_set;
	return array_level_is_redundant(level) || !strcmp(level, "raid0") ||
	       !strcmp(level, "linear");
}

void array_copies_visit(const struct md_array *array, copy_set_visitor *visit, void *context)
{
	const struct raid10 now = raid10_of(array->health.slots, array->layout);
	const struct raid10 before = old_raid10(array);
	struct copy_set set = { 0 };

	if (!array_copies_are_known(array))
		return;
	if (is_raid10(array)) {
		visit_raid10(&now, visit, context);
		if (array->old_slots || array->old_layout)
			visit_raid10(&before, visit, context);
		return;
	}
	find_row(array, array->health.slots, &set);
	visit(&set, context);
	if (array->old_slots) {
		find_row(array, array->old_slots, &set);
		visit(&set, context);
	}
}

/* Where a bad range begins or ends: in the array's sectors for RAID-10, or else in a member's. */
struct edge {
	uint64_t sector;
	uint16_t slot;
	int8_t step;
};

/* False if there are too many ranges to go through. */
static bool add_range(GArray *edges, const struct md_array *array, uint32_t slot, uint64_t first,
		      uint64_t count)
{
	const struct edge ends[] = { { first, (uint16_t)slot, 1 },
				     { first + count, (uint16_t)slot, -1 } };

	if (edges->len + 2 > MIN(MAX_EDGES, MAX_EDGES_TIMES_SLOTS / array->health.slots))
		return false;
	g_array_append_vals(edges, ends, 2);
	return true;
}

/* Maps a member's chunk number `own` to the array's. False if no data is stored there. */
static bool chunk_at(const struct raid10 *raid, uint64_t member_chunks, uint32_t slot, uint64_t own,
		     uint64_t *chunk)
{
	uint64_t part = member_chunks / raid->far;
	uint64_t far = raid->is_offset ? own % raid->far : own / part;
	uint64_t row = raid->is_offset ? own / raid->far : own % part;

	for (uint32_t origin = 0; far < raid->far && origin < raid->slots; origin++) {
		uint32_t reached = origin;

		for (uint64_t i = 0; i < far; i++)
			reached = next_far_slot(raid, reached);
		if (reached == slot) {
			*chunk = (row * raid->slots + origin) / raid->near;
			return true;
		}
	}
	return false;
}

static bool add_raid10_range(GArray *edges, const struct md_array *array, uint32_t slot,
			     struct sector_range range)
{
	const struct raid10 raid = raid10_of(array->health.slots, array->layout);
	uint64_t size = array->chunk_bytes / SECTOR_BYTES, chunk;

	/* md lays out offset plus near copies differently, and mdadm never creates them. */
	if (!size || array->member_sectors / size < raid.far || (raid.is_offset && raid.near > 1))
		return false;
	while (range.count) {
		uint64_t within = range.first % size;
		uint64_t count = range.count < size - within ? range.count : size - within;

		if (!chunk_at(&raid, array->member_sectors / size, slot, range.first / size,
			      &chunk) ||
		    !add_range(edges, array, slot, chunk * size + within, count))
			return false;
		range = (struct sector_range){ range.first + count, range.count - count };
	}
	return true;
}

/* False if some of its bad blocks cannot be located. */
static bool add_member(GArray *edges, const struct md_array *array,
		       const struct array_member *member)
{
	uint32_t slot = (uint32_t)member->slot;

	if (!member_holds_data(member) || slot >= array->health.slots)
		return true;
	for (size_t i = 0; i < member->bad_block_count; i++) {
		struct sector_range range = member->bad_blocks[i];
		bool is_added = is_raid10(array)
					? add_raid10_range(edges, array, slot, range)
					: add_range(edges, array, slot, range.first, range.count);

		if (!is_added)
			return false;
	}
	return !member->has_more_bad_blocks;
}

static int compare_edges(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;

	return (a->sector > b->sector) - (a->sector < b->sector);
}

static void visit_ranges(const struct md_array *array, const GArray *edges, copy_set_visitor *visit,
			 void *context)
{
	const struct raid10 raid = raid10_of(array->health.slots, array->layout);
	int open_in_slot[MAX_ARRAY_SLOTS] = { 0 }, open = 0;
	struct copy_set set;

	for (unsigned int at = 0; at + 1 < edges->len; at++) {
		const struct edge *edge = &g_array_index(edges, struct edge, at);
		uint32_t kept = 0;

		open_in_slot[edge->slot] += edge->step;
		open += edge->step;
		set.bad_sectors = edge[1].sector - edge->sector;
		if (!open || !set.bad_sectors)
			continue;
		if (is_raid10(array))
			find_chunk(&raid, edge->sector / (array->chunk_bytes / SECTOR_BYTES), &set);
		else
			find_row(array, array->health.slots, &set);
		for (uint32_t i = 0; i < set.count; i++)
			if (!open_in_slot[set.slots[i]])
				set.slots[kept++] = set.slots[i];
		set.count = kept;
		visit(&set, context);
	}
}

bool array_copies_visit_bad(const struct md_array *array, copy_set_visitor *visit, void *context)
{
	g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(struct edge));
	bool is_complete = true;

	if (!array_copies_are_known(array))
		return true;
	for (size_t i = 0; i < array->health.member_count; i++)
		is_complete &= add_member(edges, array, &array->health.members[i]);
	if (!edges->len)
		return is_complete;
	/* A reshape moves the data, so a member's sector may belong to either layout. */
	if (array->old_slots || array->old_layout || !strcmp(array->health.sync_action, "reshape"))
		return false;
	g_array_sort(edges, compare_edges);
	visit_ranges(array, edges, visit, context);
	return is_complete;
}
