// SPDX-License-Identifier: MIT
#include "array/pull.h"

#include <glib.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "sys/member_drives.h"

#define MAX_STACK_DEPTH 8
#define MAX_CHECKED 256

struct decision {
	int root;
	const struct array_statuses *statuses;
	struct strings pulled; /* the physical drives that are marked so far */
	size_t checked;
	uint64_t steps;
};

/* Records why the drive must not be pulled, and returns true. */
__attribute__((format(printf, 2, 3))) static bool keep(struct drive_status *drive,
						       const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(drive->keep_reason, sizeof(drive->keep_reason), format, arguments);
	va_end(arguments);
	return true;
}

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
static bool is_needed_by_damaged_array(const struct decision *decision, struct drive_status *drive)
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
				return keep(
					drive,
					"%s is %s, and this drive may have the only copy of its data",
					status->array->name,
					condition_words(redundancy->condition));
			if (redundancy->sectors_without_copy ||
			    redundancy->has_uncounted_bad_blocks)
				return keep(drive,
					    "this drive may have the only copy of %s's bad blocks",
					    status->array->name);
			if (redundancy->has_stale_parity)
				return keep(
					drive,
					"%s's parity may be out of date, so this drive may have the only copy of some data",
					status->array->name);
		}
	}
	return false;
}

static bool is_needed_by_any_array(struct decision *decision, struct drive_status *drive,
				   const struct strings *alone, const struct strings *with_pulled)
{
	const struct md_arrays *arrays = decision->statuses->arrays;

	for (const struct md_array *array = arrays->items; array < arrays->items + arrays->count;
	     array++) {
		if (!redundancy_loses_data(arrays, array, with_pulled, &decision->steps))
			continue;
		if (redundancy_loses_data(arrays, array, alone, &decision->steps))
			return keep(drive, "%s would lose data without this drive", array->name);
		return keep(drive, "%s cannot lose both this drive and the one marked 'pull'",
			    array->name);
	}
	return false;
}

/* Whether everything built on the volume ends in arrays that could be read. False on an error. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static bool serves_only_arrays(const struct decision *decision, const char *volume, int depth)
{
	struct strings holders = { 0 };
	bool is_covered =
		!volume_list_holders(decision->root, volume, &holders) && depth && holders.count;

	for (size_t i = 0; i < holders.count && is_covered; i++) {
		const struct md_array *array =
			md_arrays_find(decision->statuses->arrays, holders.items[i]);

		is_covered = array ? array->redundancy.condition != CONDITION_UNREADABLE
				   : serves_only_arrays(decision, holders.items[i], depth - 1);
	}
	strings_free(&holders);
	return is_covered;
}

/* A partition that is in no array may be mounted, exported or open anywhere. Sysfs cannot tell. */
static bool may_have_unprotected_volume(const struct decision *decision, struct drive_status *drive,
					const char *id)
{
	struct strings volumes = { 0 };
	int result = drive_list_volumes(decision->root, id, &volumes);
	bool is_kept = false;

	if (result)
		is_kept = keep(drive, "cannot list what else is on this drive: %s",
			       strerror(-result));
	for (size_t i = 0; i < volumes.count && !is_kept; i++)
		if (!serves_only_arrays(decision, volumes.items[i], MAX_STACK_DEPTH))
			is_kept = keep(
				drive,
				"this drive also has %s, which no array protects: first check that nothing needs it",
				volumes.items[i]);
	strings_free(&volumes);
	return is_kept;
}

/* A namespace can vanish while its drive stays, so prefer the remembered serial. */
static char *physical_drive(struct drive_status *drive)
{
	return drive->identity.serial[0] || !drive->member ? drive->identity.serial
							   : drive->member->drives.items[0];
}

static bool is_whole_disk(const struct array_member *member)
{
	return !strcmp(member->name, member->device) && !g_str_has_prefix(member->name, "dm-");
}

/* If the drive need not stay, it is added to `decision->pulled`. */
static bool must_stay(struct decision *decision, const struct md_array *array,
		      struct drive_status *drive)
{
	const struct array_member *member = drive->member;
	bool is_new, is_kept;
	char *id;

	if (++decision->checked > MAX_CHECKED)
		return keep(drive, "only the first %d failed members are checked", MAX_CHECKED);
	if (is_needed_by_damaged_array(decision, drive))
		return true;
	if (member && (member->drives.count != 1 || member->arrays.count))
		return keep(drive,
			    "it is built on several drives: find out which of them has failed");
	if (member && !array->health.knows_bad_blocks && !is_whole_disk(member))
		return keep(drive, "this capture does not show what else is on its drive");
	id = physical_drive(drive);
	is_new = !strings_contain(&decision->pulled, id);
	strings_add_unique(&decision->pulled, id);
	is_kept = is_needed_by_any_array(decision, drive, &(struct strings){ &id, 1 },
					 &decision->pulled) ||
		  (!decision->statuses->arrays->is_from_mdstat &&
		   may_have_unprotected_volume(decision, drive, id));
	if (is_kept && is_new)
		strings_remove(&decision->pulled, id);
	return is_kept;
}

void pull_decide(int root, struct array_statuses *statuses)
{
	struct decision decision = { .root = root, .statuses = statuses };

	for (size_t i = 0; i < statuses->arrays->count; i++) {
		struct array_status *status = &statuses->items[i];

		for (size_t k = 0; k < status->drive_count; k++) {
			struct drive_status *drive = &status->drives[k];

			if (drive_status_has_failed(drive))
				drive->should_be_pulled =
					!must_stay(&decision, status->array, drive);
		}
	}
	strings_free(&decision.pulled);
}
