// SPDX-License-Identifier: MIT
/* The judgement of arrays, against a model that lays out every sector and tries every failure. */
#include <stdlib.h>

#include "support.h"
#include "sys/mdstat.h"
#include "util/file.h"

#define MAX_SLOTS 7
#define DRIVES 7
#define CHUNK 4		  /* sectors */
#define MEMBER_CHUNKS 6	  /* divides by two and by three copies */
#define MEMBER_SECTORS 24 /* of those chunks */

enum kind {
	NEAR,
	FAR,
	OFFSET,
	MIRROR,
	RAID5,
	RAID6,
	KINDS,
};

struct model {
	enum kind kind;
	uint32_t slots, copies;
	uint32_t drive[MAX_SLOTS];
	bool works[MAX_SLOTS];
	bool is_bad[MAX_SLOTS][MEMBER_SECTORS];
};

struct place {
	uint32_t slot, sector;
};

/* As md(4) draws them. For the other levels, a "copy" is each member's part of one row. */
static struct place place_of(const struct model *model, uint32_t sector, uint32_t copy)
{
	uint32_t chunk = sector / CHUNK, within = sector % CHUNK, slots = model->slots;
	uint32_t dealt = chunk * model->copies + copy;

	switch (model->kind) {
	case NEAR:
		return (struct place){ dealt % slots, dealt / slots * CHUNK + within };
	case FAR:
		return (struct place){
			(chunk + copy) % slots,
			(copy * (MEMBER_CHUNKS / model->copies) + chunk / slots) * CHUNK + within
		};
	case OFFSET:
		return (struct place){ (chunk + copy) % slots,
				       (chunk / slots * model->copies + copy) * CHUNK + within };
	default:
		return (struct place){ copy, sector };
	}
}

static uint32_t sectors_of(const struct model *model)
{
	return model->kind <= OFFSET ? MEMBER_SECTORS * model->slots / model->copies
				     : MEMBER_SECTORS;
}

/* How many more of the sector's copies are readable than are needed. */
static int spare_copies(const struct model *model, uint32_t sector, uint32_t lost_drives,
			bool heeds_bad_blocks)
{
	int needed = model->kind < RAID5 ? 1 : (int)model->slots - (model->kind == RAID5 ? 1 : 2);
	int readable = 0;

	for (uint32_t copy = 0; copy < model->copies; copy++) {
		struct place place = place_of(model, sector, copy);

		readable += model->works[place.slot] &&
			    !(lost_drives >> model->drive[place.slot] & 1) &&
			    !(heeds_bad_blocks && model->is_bad[place.slot][place.sector]);
	}
	return readable - needed;
}

static bool model_loses_data(const struct model *model, uint32_t lost_drives)
{
	for (uint32_t sector = 0; sector < sectors_of(model); sector++) {
		int after = spare_copies(model, sector, lost_drives, true);

		if (after < 0 && after < spare_copies(model, sector, 0, true))
			return true;
	}
	return false;
}

static struct model random_model(uint64_t *seed)
{
	struct model model = { .kind = (enum kind)(random_next(seed) % KINDS) };
	bool shares_drives = random_next(seed) % 3 == 0;

	model.slots = 4 + (uint32_t)(random_next(seed) % (MAX_SLOTS - 3));
	model.copies = model.kind <= OFFSET ? 2 + (uint32_t)(random_next(seed) % 2) : model.slots;
	for (uint32_t slot = 0; slot < model.slots; slot++) {
		model.drive[slot] = shares_drives ? (uint32_t)(random_next(seed) % DRIVES) : slot;
		model.works[slot] = random_next(seed) % 6;
		for (uint64_t ranges = random_next(seed) % 8; ranges > 4; ranges--) {
			uint64_t first = random_next(seed) % MEMBER_SECTORS,
				 count = 1 + random_next(seed) % 6;

			for (uint64_t at = first; at < first + count && at < MEMBER_SECTORS; at++)
				model.is_bad[slot][at] = true;
		}
	}
	return model;
}

static struct md_array *add_array(struct md_arrays *arrays, const char *name, const char *level)
{
	struct md_array *array = md_arrays_add(arrays, name);

	assert_non_null(array);
	WRITE(array->level, "%s", level);
	WRITE(array->health.state, "clean");
	array->health.members = calloc(MAX_SLOTS, sizeof(*array->health.members));
	assert_non_null(array->health.members);
	return array;
}

/* `below` is a drive, or an array if it begins with "md". */
static struct array_member *add_member(struct md_array *array, const char *below)
{
	struct array_member *member = &array->health.members[array->health.member_count++];

	member->slot = (int)array->health.slots++;
	strings_add(g_str_has_prefix(below, "md") ? &member->arrays : &member->drives, below);
	return member;
}

static void build(const struct model *model, struct md_arrays *arrays)
{
	static const char *const levels[KINDS] = { "raid10", "raid10", "raid10",
						   "raid1",  "raid5",  "raid6" };
	struct md_array *array = add_array(arrays, "md0", levels[model->kind]);

	if (model->kind <= OFFSET)
		md_array_set_layout(array, model->kind == NEAR
						   ? 0x100 | model->copies
						   : model->copies << 8 | 1 |
							     (uint32_t)(model->kind == OFFSET)
								     << 16);
	array->chunk_bytes = CHUNK * 512ULL;
	array->member_sectors = MEMBER_SECTORS;
	for (uint32_t slot = 0; slot < model->slots; slot++) {
		struct array_member *member =
			add_member(array, path_of("S%u", model->drive[slot]).text);

		member->has_vanished = !model->works[slot] && slot % 3 == 0;
		member->is_unreachable = !model->works[slot] && slot % 3 == 1;
		member->role = !model->works[slot] && slot % 3 == 2 ? MEMBER_FAULTY : MEMBER_ACTIVE;
		for (uint32_t first = 0, end = 0; first < MEMBER_SECTORS; first = ++end) {
			while (end < MEMBER_SECTORS && model->is_bad[slot][end])
				end++;
			if (end > first)
				member_add_bad_blocks(member,
						      (struct sector_range){ first, end - first });
		}
	}
	redundancy_assess(arrays);
}

/* Returns whether it has failed. */
static bool check_sectors(const struct model *model, const struct redundancy *redundancy)
{
	uint64_t bad = 0, one_copy = 0, no_copy = 0;
	bool is_failed = false;

	for (uint32_t sector = 0; sector < sectors_of(model); sector++) {
		int spare = spare_copies(model, sector, 0, true);
		bool is_bad = spare < spare_copies(model, sector, 0, false);

		is_failed |= spare_copies(model, sector, 0, false) < 0;
		bad += is_bad;
		one_copy += is_bad && !spare;
		no_copy += is_bad && spare < 0;
	}
	assert_int_equal(redundancy->condition == CONDITION_FAILED, is_failed);
	assert_false(redundancy->has_uncounted_bad_blocks);
	assert_int_equal(redundancy->bad_sectors, bad);
	assert_int_equal(redundancy->sectors_with_one_copy, one_copy);
	assert_int_equal(redundancy->sectors_without_copy, no_copy);
	return is_failed;
}

static void check_losses(const struct model *model, const struct md_arrays *arrays)
{
	const struct redundancy *redundancy = &arrays->items[0].redundancy;
	int fewest = DRIVES;

	for (uint32_t lost = 1; lost < 1 << DRIVES; lost++) {
		bool loses = model_loses_data(model, lost);
		int count = __builtin_popcount(lost);
		struct strings drives = { 0 };

		for (uint32_t drive = 0; drive < DRIVES; drive++)
			if (lost >> drive & 1)
				strings_add(&drives, path_of("S%u", drive).text);
		if (count <= 2)
			assert_int_equal(redundancy_loses_data(arrays, arrays->items, &drives,
							       &(uint64_t){ 0 }),
					 loses);
		if (count == 1)
			assert_int_equal(redundancy_find_dependent(arrays, drives.items[0]) != NULL,
					 loses);
		if (loses && count < fewest)
			fewest = count;
		strings_free(&drives);
	}
	assert_int_equal(redundancy->tolerated, redundancy->sectors_without_copy ? 0 : fewest - 1);
}

static void every_level_is_judged_as_trying_every_failure_would(void **state)
{
	unsigned int seen[CONDITION_FAILED + 1] = { 0 };
	uint64_t seed = 1;

	(void)state;
	for (int round = 0; round < 1500; round++) {
		const struct model model = random_model(&seed);
		struct md_arrays arrays = { 0 };

		build(&model, &arrays);
		seen[arrays.items[0].redundancy.condition]++;
		if (!check_sectors(&model, &arrays.items[0].redundancy))
			check_losses(&model, &arrays);
		md_arrays_free(&arrays);
	}
	for (int condition = 0; condition <= CONDITION_FAILED; condition++)
		assert_true(seen[condition] > 5);
}

static void a_stripe_of_mirrors_needs_only_the_last_drive_of_each(void **state)
{
	struct md_arrays arrays = { 0 };
	struct md_array *array = add_array(&arrays, "md0", "raid0");
	const struct strings pair = { (char *[]){ (char[]){ "A" }, (char[]){ "B" } }, 2 };

	(void)state;
	add_member(array, "md1");
	add_member(array, "md2");
	array = add_array(&arrays, "md1", "raid1");
	add_member(array, "A");
	add_member(array, "B");
	array = add_array(&arrays, "md2", "raid1");
	add_member(array, "C");
	add_member(array, "D")->has_vanished = true;
	redundancy_assess(&arrays);
	assert_null(redundancy_find_dependent(&arrays, "A"));
	assert_ptr_equal(redundancy_find_dependent(&arrays, "C"), &arrays.items[0]);
	assert_int_equal(redundancy_loses_data(&arrays, arrays.items, &pair, &(uint64_t){ 0 }), 1);
	assert_int_equal(arrays.items[0].redundancy.condition, CONDITION_WHOLE);

	array->health.members[0].is_unreachable = true;
	redundancy_assess(&arrays);
	assert_int_equal(arrays.items[0].redundancy.condition, CONDITION_FAILED);
	md_arrays_free(&arrays);
}

static void arrays_that_hold_each_other_are_judged_in_finite_time(void **state)
{
	struct md_arrays arrays = { 0 };

	(void)state;
	add_member(add_array(&arrays, "md0", "raid1"), "md1");
	add_member(add_array(&arrays, "md1", "raid1"), "md0");
	redundancy_assess(&arrays);
	assert_int_equal(arrays.items[0].redundancy.tolerated, 0);
	md_arrays_free(&arrays);
}

static struct md_array *add_wide_array(struct md_arrays *arrays, const char *name,
				       const char *level)
{
	struct md_array *array = add_array(arrays, name, level);

	free(array->health.members);
	array->health.members = calloc(MAX_ARRAY_SLOTS, sizeof(*array->health.members));
	assert_non_null(array->health.members);
	return array;
}

static void arrays_that_are_nested_too_widely_are_unreadable(void **state)
{
	struct md_arrays arrays = { 0 };

	(void)state;
	for (int height = 0; height < 4; height++) {
		struct md_array *array =
			add_wide_array(&arrays, path_of("md%d", height).text, "raid1");

		for (int i = 0; i < 500; i++)
			add_member(array, height ? path_of("md%d", height - 1).text
						 : path_of("S%d", i).text);
	}
	redundancy_assess(&arrays);
	assert_int_equal(arrays.items[0].redundancy.tolerated, 499);
	assert_int_equal(arrays.items[3].redundancy.condition, CONDITION_UNREADABLE);
	md_arrays_free(&arrays);
}

static void a_wide_array_with_full_lists_of_bad_blocks_is_judged_exactly(void **state)
{
	struct md_arrays arrays = { 0 };
	struct md_array *array = add_wide_array(&arrays, "md0", "raid6");

	(void)state;
	for (uint64_t slot = 0; slot < 32; slot++) {
		struct array_member *member = add_member(array, path_of("S%d", (int)slot).text);

		for (uint64_t i = 0; i < 300; i++)
			member_add_bad_blocks(member,
					      (struct sector_range){ 16 * (32 * i + slot), 8 });
	}
	redundancy_assess(&arrays);
	assert_int_equal(array->redundancy.bad_sectors, 32 * 300 * 8);
	assert_int_equal(array->redundancy.tolerated, 1);
	md_arrays_free(&arrays);
}

static void a_reshape_needs_the_slots_of_both_layouts(void **state)
{
	struct md_arrays arrays = { 0 };
	struct md_array *array = add_array(&arrays, "md0", "raid10");

	(void)state;
	for (int i = 0; i < 5; i++)
		add_member(array, path_of("S%d", i).text);
	md_array_set_layout(array, 0x102);
	array->health.slots = 4;
	array->old_slots = 5;
	array->health.members[1].role = MEMBER_FAULTY;
	redundancy_assess(&arrays);
	/* Among five, slot 1 also shares chunks with slot 2. */
	assert_non_null(redundancy_find_dependent(&arrays, "S0"));
	assert_non_null(redundancy_find_dependent(&arrays, "S2"));
	assert_null(redundancy_find_dependent(&arrays, "S3"));
	md_arrays_free(&arrays);
}

static void an_mdstat_cut_anywhere_never_shows_a_degraded_array_as_whole(void **state)
{
	static const char whole[] =
		"Personalities : [raid10]\nmd1 : active raid10 c[2] b[1] a[0]\n"
		"  2048 blocks super 1.2 512K chunks 2 near-copies [4/3] [UUU_]\n"
		"  [=>..]  recovery =  8.5% (87/1024) finish=1.0min speed=15K/sec\n";

	(void)state;
	for (size_t length = 0; length < sizeof(whole); length++) {
		struct md_arrays arrays = { 0 };
		char text[sizeof(whole)];
		struct error error;

		text_copy(text, length + 1, whole);
		if (!mdstat_parse(text, "mdstat", &arrays, &error) && arrays.count) {
			redundancy_assess(&arrays);
			assert_int_not_equal(arrays.items[0].redundancy.condition, CONDITION_WHOLE);
		}
		md_arrays_free(&arrays);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_level_is_judged_as_trying_every_failure_would),
		cmocka_unit_test(a_stripe_of_mirrors_needs_only_the_last_drive_of_each),
		cmocka_unit_test(arrays_that_hold_each_other_are_judged_in_finite_time),
		cmocka_unit_test(arrays_that_are_nested_too_widely_are_unreadable),
		cmocka_unit_test(a_wide_array_with_full_lists_of_bad_blocks_is_judged_exactly),
		cmocka_unit_test(a_reshape_needs_the_slots_of_both_layouts),
		cmocka_unit_test(an_mdstat_cut_anywhere_never_shows_a_degraded_array_as_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
