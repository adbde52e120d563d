// SPDX-License-Identifier: MIT
#include "array/pull.h"

#include <errno.h>
#include <string.h>

#include "sys/member_drives.h"

#define MAX_STACK_DEPTH 8
#define MAX_JUDGED 256

struct decision {
	int root;
	const struct array_statuses *statuses;
	struct strings pulled; /* the physical drives that are marked so far */
	size_t judged;
	uint64_t steps;
};

/* Each check returns 0, -ENOMEM, or 1 with the drive's `keep_reason` set. */
#define KEEP(drive, ...) (WRITE((drive)->keep_reason, __VA_ARGS__), 1)

static bool is_same_drive(const struct drive_status *a, const struct drive_status *b)
{
	if (a->identity.serial[0] && !strcmp(a->identity.serial, b->identity.serial))
		return true;
	for (size_t i = 0; a->member && b->member && i < a->member->drives.count; i++)
		if (strings_contain(&b->member->drives, a->member->drives.items[i]))
			return true;
	return false;
}

/* What a failed drive holds is out of date, but it may be all that is left. */
static int check_damaged_arrays(const struct decision *decision, struct drive_status *drive)
{
	for (size_t i = 0; i < decision->statuses->arrays->count; i++) {
		const struct array_status *status = &decision->statuses->items[i];
		const struct redundancy *redundancy = &status->array->redundancy;
		bool is_stopped = !condition_is_running(redundancy->condition) &&
				  redundancy->condition != CONDITION_CONTAINER;

		for (size_t k = 0; k < status->drive_count; k++) {
			if (&status->drives[k] != drive &&
			    !is_same_drive(&status->drives[k], drive))
				continue;
			if (is_stopped)
				return KEEP(
					drive,
					"%s is %s, and this drive may have the only copy of its data",
					status->array->name,
					condition_words(redundancy->condition));
			if (redundancy->sectors_without_copy ||
			    redundancy->has_uncounted_bad_blocks)
				return KEEP(drive,
					    "this drive may have the only copy of %s's bad blocks",
					    status->array->name);
			if (redundancy->has_stale_parity)
				return KEEP(
					drive,
					"%s's parity may be out of date, so this drive may have the only copy of some data",
					status->array->name);
		}
	}
	return 0;
}

static int check_other_arrays(struct decision *decision, struct drive_status *drive,
			      const struct strings *alone, const struct strings *with_pulled)
{
	const struct md_arrays *arrays = decision->statuses->arrays;

	for (const struct md_array *array = arrays->items; array < arrays->items + arrays->count;
	     array++) {
		int loses = redundancy_loses_data(arrays, array, with_pulled, &decision->steps);

		if (loses > 0 && redundancy_loses_data(arrays, array, alone, &decision->steps))
			return KEEP(drive, "%s would lose data without this drive", array->name);
		if (loses > 0)
			return KEEP(drive,
				    "%s cannot lose both this drive and the one marked 'pull'",
				    array->name);
		if (loses)
			return loses;
	}
	return 0;
}

/* 1 if all that is built on the volume ends in arrays that could be read, 0 if not, or an errno. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static int serves_only_arrays(const struct decision *decision, const char *volume, int depth)
{
	struct strings holders = { 0 };
	int result = volume_list_holders(decision->root, volume, &holders);

	if (!result)
		result = depth && holders.count;
	for (size_t i = 0; i < holders.count && result > 0; i++) {
		const struct md_array *array =
			md_arrays_find(decision->statuses->arrays, holders.items[i]);

		result = array ? array->redundancy.condition != CONDITION_UNREADABLE
			       : serves_only_arrays(decision, holders.items[i], depth - 1);
	}
	strings_free(&holders);
	return result;
}

/* A partition that is in no array may be mounted, exported or open anywhere. Sysfs cannot tell. */
static int check_volumes(const struct decision *decision, struct drive_status *drive,
			 const char *id)
{
	struct strings volumes = { 0 };
	int result = drive_list_volumes(decision->root, id, &volumes);

	if (result && result != -ENOMEM)
		result = KEEP(drive, "what else is on this drive could not be read: %s",
			      strerror(-result));
	for (size_t i = 0; i < volumes.count && !result; i++) {
		int is_covered = serves_only_arrays(decision, volumes.items[i], MAX_STACK_DEPTH);

		if (is_covered == -ENOMEM)
			result = is_covered;
		else if (is_covered <= 0)
			result = KEEP(
				drive,
				"this drive also has %s, which no array protects: first see that nothing needs it",
				volumes.items[i]);
	}
	strings_free(&volumes);
	return result;
}

/* A namespace can vanish while its drive stays, so the serial that it had comes first. */
static char *physical_drive(struct drive_status *drive)
{
	return drive->identity.serial[0] || !drive->member ? drive->identity.serial
							   : drive->member->drives.items[0];
}

static bool is_whole_disk(const struct array_member *member)
{
	return !strcmp(member->name, member->device) && !text_starts_with(member->name, "dm-");
}

static int check(struct decision *decision, const struct md_array *array,
		 struct drive_status *drive)
{
	const struct array_member *member = drive->member;
	bool is_new;
	int result;
	char *id;

	if (++decision->judged > MAX_JUDGED)
		return KEEP(drive, "only the first %d failed members are judged", MAX_JUDGED);
	result = check_damaged_arrays(decision, drive);
	if (result)
		return result;
	if (member && (member->drives.count != 1 || member->arrays.count))
		return KEEP(drive,
			    "it is built on several drives: find out which of them has failed");
	if (member && !array->health.knows_bad_blocks && !is_whole_disk(member))
		return KEEP(drive, "what else is on its drive is not in this copy of the node");
	id = physical_drive(drive);
	is_new = !strings_contain(&decision->pulled, id);
	if (strings_add_unique(&decision->pulled, id))
		return -ENOMEM;
	result =
		check_other_arrays(decision, drive, &(struct strings){ &id, 1 }, &decision->pulled);
	if (!result && !decision->statuses->arrays->is_from_mdstat)
		result = check_volumes(decision, drive, id);
	if (result && is_new)
		strings_remove(&decision->pulled, id);
	return result;
}

int pull_decide(int root, struct array_statuses *statuses)
{
	struct decision decision = { .root = root, .statuses = statuses };
	int result = 0;

	for (size_t i = 0; i < statuses->arrays->count && result >= 0; i++) {
		struct array_status *status = &statuses->items[i];

		for (size_t k = 0; k < status->drive_count && result >= 0; k++) {
			if (!drive_status_has_failed(&status->drives[k]))
				continue;
			result = check(&decision, status->array, &status->drives[k]);
			status->drives[k].should_be_pulled = !result;
		}
	}
	strings_free(&decision.pulled);
	return result < 0 ? result : 0;
}
