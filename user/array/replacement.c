// SPDX-License-Identifier: MIT
#include "array/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "array/wipe.h"
#include "sys/member_drives.h"
#include "sys/sysfs.h"

const struct array_member *array_find_member(const struct array_health *health, const char *name)
{
	for (size_t i = 0; i < health->member_count; i++)
		if (!strcmp(health->members[i].name, name))
			return &health->members[i];
	return NULL;
}

/* A drive that has vanished has no node left to follow. */
static bool matches_name_or_serial(const struct drive_status *drive, const char *old)
{
	struct path real;
	const char *name = strchr(old, '/') && realpath(old, real.text) ? real.text : old;

	return !strcmp(drive->name,
		       g_str_has_prefix(name, "/dev/") ? name + strlen("/dev/") : name) ||
	       (old[0] && !strcmp(drive->identity.serial, old));
}

static int find_old(struct replacement *replacement, const char *old,
		    const struct array_statuses *statuses, const struct md_array **found,
		    struct error *error)
{
	size_t matches = 0;

	for (size_t i = 0; i < statuses->arrays->count; i++) {
		const struct array_status *status = &statuses->items[i];

		for (size_t j = 0; j < status->drive_count; j++) {
			if (!matches_name_or_serial(&status->drives[j], old))
				continue;
			replacement->old = status->drives[j];
			*found = status->array;
			matches++;
		}
	}
	if (matches == 1)
		return 0;
	return error_set(
		error, -ENODEV, "unknown-member",
		matches ? "'%.200s' matches more than one member: give a name or serial that 'array status' shows once"
			: "no array has or had '%.200s': give a name or serial that 'array status' shows",
		old);
}

static int check_array(const struct replacement *replacement, const struct md_array *array,
		       struct error *error)
{
	enum array_condition condition = array->redundancy.condition;
	const struct array_member *old = replacement->old.member;
	const char *action = array->health.sync_action;
	char metadata[64];

	sysfs_read(AT_FDCWD, path_of("/sys/block/%s/md/metadata_version", array->name).text,
		   metadata, sizeof(metadata));
	if (!condition_is_running(condition))
		return error_set(
			error, -EINVAL, "unsupported-array",
			"%s is %s, and any of its drives may hold the only copy of its data, so no drive is replaced",
			array->name, condition_words(condition));
	if (!action[0] || !g_str_has_prefix(metadata, "1.") ||
	    (old && old->flags & MEMBER_IS_JOURNAL))
		return error_set(
			error, -EINVAL, "unsupported-array",
			"only data members of redundant arrays with metadata 1.x can be replaced; use mdadm for %s",
			array->name);
	if (replacement->has_taken_over || !replacement->copies_old)
		return 0;
	if (old && old->is_unreachable)
		return error_set(
			error, -EBUSY, "member-unreachable",
			"%s cannot be reached, so it cannot be copied: bring it back, or fail it with mdadm first",
			old->name);
	if (condition == CONDITION_DEGRADED)
		return error_set(
			error, -EBUSY, "array-busy",
			"%s still works, but %s is missing another member: replace the missing member first",
			replacement->old.name, array->name);
	if (strcmp(action, "idle") != 0)
		return error_set(error, -EBUSY, "array-busy",
				 "%s is in the state '%s': wait until that has ended", array->name,
				 action);
	return 0;
}

int replacement_check_fit(const struct drive *new_drive, const struct md_array *array,
			  struct error *error)
{
	uint64_t kib, offset = UINT64_MAX, sectors;
	struct drive whole;
	int result = drive_read(array->name, &whole, error);

	if (result)
		return result;
	if (new_drive->sector_bytes != whole.sector_bytes)
		return error_set(
			error, -EINVAL, "sector-size-mismatch",
			"%s has sectors of %u bytes and %s of %u: format the drive with the array's sector size first",
			new_drive->name, new_drive->sector_bytes, array->name, whole.sector_bytes);
	sysfs_read_u64(AT_FDCWD, path_of("/sys/block/%s/md/component_size", array->name).text,
		       &kib);
	for (size_t i = 0; i < array->health.member_count; i++)
		if (!sysfs_read_u64(AT_FDCWD,
				    path_of("/sys/block/%s/md/dev-%s/offset", array->name,
					    array->health.members[i].name)
					    .text,
				    &sectors) &&
		    sectors < offset)
			offset = sectors;
	if (offset == UINT64_MAX || new_drive->size_bytes < kib * 1024 + offset * 512)
		return error_set(error, -EINVAL, "too-small",
				 "%s has %llu bytes, too few for a member of %s", new_drive->name,
				 (unsigned long long)new_drive->size_bytes, array->name);
	return 0;
}

/* The token covered the drive as it was before an earlier run began to erase it. */
static int check_resumed_drive(struct replacement *replacement, struct error *error)
{
	struct candidate *new_drive = &replacement->new_drive;
	bool is_untouched = true;
	int result;

	new_drive->contents = replacement->stored.new_drive.contents;
	result = write_check_contents(new_drive, error);
	if (!result)
		result = wipe_check_resumed(new_drive, replacement->stored.begun_ms, &is_untouched,
					    error);
	replacement->has_begun_wipe = !is_untouched;
	return result;
}

static int check_new_drive(struct replacement *replacement, const struct md_array *array,
			   struct error *error)
{
	struct candidate *new_drive = &replacement->new_drive;
	int result;

	if (replacement->has_joined)
		return 0;
	result = replacement->is_resumed ? check_resumed_drive(replacement, error)
					 : write_check_drive(new_drive, error);
	if (result == -ENOTEMPTY)
		text_append(error->text, sizeof(error->text),
			    "; use --wipe to overwrite it and lose that data");
	if (result)
		return result;
	for (size_t i = 0; i < array->health.member_count; i++) {
		const struct array_member *member = &array->health.members[i];
		struct drive other;

		if (member->has_vanished || member->role == MEMBER_FAULTY ||
		    drive_read(member->disk, &other, error))
			continue;
		result = write_check_distinct(&other, &new_drive->drive, error);
		if (result)
			return result;
	}
	return replacement_check_fit(&new_drive->drive, array, error);
}

/*
 * A new drive that is no longer a spare counts as joined only if it is in the old drive's slot, or
 * if the old drive has failed.
 */
static bool has_joined(const struct array_member *new_drive, const struct array_member *old,
		       bool is_degraded)
{
	if (!new_drive || new_drive == old || new_drive->has_vanished ||
	    new_drive->role == MEMBER_FAULTY)
		return false;
	if (old && old->role == MEMBER_FAULTY)
		return new_drive->role != MEMBER_ACTIVE || !is_degraded;
	return old && old->role == MEMBER_ACTIVE && !old->has_vanished &&
	       (new_drive->role == MEMBER_SPARE || new_drive->slot == old->slot);
}

static int check_replacement(struct replacement *replacement, const struct md_array *array,
			     struct error *error)
{
	const struct array_member *old = replacement->old.member;
	const struct array_member *new_drive =
		array_find_member(&array->health, replacement->new_drive.drive.name);
	int result;

	text_copy(replacement->array, sizeof(replacement->array), array->name);
	text_copy(replacement->array_uuid, sizeof(replacement->array_uuid), array->uuid);
	replacement->is_old_listed = old;
	replacement->copies_old = old && old->role == MEMBER_ACTIVE && !old->has_vanished;
	replacement->has_joined =
		has_joined(new_drive, old, array->health.missing) ||
		(replacement->is_resumed && !replacement->copies_old && new_drive &&
		 new_drive->role != MEMBER_FAULTY && !new_drive->has_vanished);
	replacement->has_taken_over = replacement->has_joined && new_drive->role != MEMBER_SPARE;
	result = check_array(replacement, array, error);
	if (result)
		return result;
	return check_new_drive(replacement, array, error);
}

/* The user will pull the old drive next, so find what else is on it. */
static int find_other_volume(struct replacement *replacement, int root, struct error *error)
{
	const char *serial = replacement->old.identity.serial;
	struct strings volumes = { 0 };
	int result = serial[0] ? drive_list_volumes(root, serial, &volumes) : 0;

	strings_remove(&volumes, replacement->old.name);
	if (volumes.count)
		strings_summarize(&volumes, replacement->other_volumes,
				  sizeof(replacement->other_volumes));
	strings_free(&volumes);
	return result ? error_set(error, result, "cannot-read",
				  "cannot list what else is on %s: %s", replacement->old.name,
				  strerror(-result))
		      : 0;
}

static const struct array_member *find_joined(const struct replacement *replacement,
					      const struct md_array *array)
{
	const struct array_member *member =
		array_find_member(&array->health, replacement->new_drive.drive.name);

	return member && member->role != MEMBER_FAULTY && !member->has_vanished ? member : NULL;
}

static void take_as_done(struct replacement *replacement, const struct md_array *array)
{
	const struct stored_replacement *stored = &replacement->stored;

	replacement->is_done = replacement->has_joined = replacement->has_taken_over = true;
	text_copy(replacement->array, sizeof(replacement->array), array->name);
	text_copy(replacement->array_uuid, sizeof(replacement->array_uuid), array->uuid);
	replacement->old = (struct drive_status){ .role = "removed", .slot = NO_SLOT };
	text_copy(replacement->old.name, sizeof(replacement->old.name), stored->old_name);
	text_copy(replacement->old.identity.serial, sizeof(replacement->old.identity.serial),
		  stored->old_serial);
}

static bool is_same_command(struct replacement *replacement, const char *argument,
			    const char *token, const struct drive_status *old,
			    const struct array_statuses *statuses)
{
	const struct md_array *array = NULL;
	struct error ignored;

	if (token && !strcasecmp(token, replacement->stored.token.text))
		return true;
	if (find_old(replacement, argument, statuses, &array, &ignored) || !array)
		return replacement_names_stored_old(&replacement->stored, argument);
	return old && !strcmp(array->uuid, replacement->stored.array_uuid) &&
	       !strcmp(old->name, replacement->old.name);
}

/* Returns -ENOENT if no earlier run of this command is to be taken up. */
static int resume(struct replacement *replacement, const char *argument, const char *token,
		  const struct array_statuses *statuses, struct error *error)
{
	const struct stored_replacement *stored = &replacement->stored;
	int result = geteuid() ? -ENOENT : replacement_read_stored(replacement, error);
	const struct array_status *status = NULL;
	const struct array_member *joined = NULL;
	const struct drive_status *old;

	if (result)
		return result;
	for (size_t i = 0; i < statuses->arrays->count; i++) {
		const struct md_array *array = statuses->items[i].array;

		if (!strcmp(array->uuid, stored->array_uuid))
			status = &statuses->items[i];
		/* mdadm's monitor may since have moved it, as a spare, to another array. */
		if (!joined && (stored->is_finished || !strcmp(array->uuid, stored->array_uuid)))
			joined = find_joined(replacement, array);
	}
	old = status ? replacement_find_stored_old(stored, status) : NULL;
	if (!status || !is_same_command(replacement, argument, token, old, statuses))
		return -ENOENT;
	replacement->is_resumed = true;
	if (joined && (!old || !old->member ||
		       (stored->is_finished &&
			(joined->role != MEMBER_SPARE || old->member->role != MEMBER_ACTIVE)))) {
		take_as_done(replacement, status->array);
		return 0;
	}
	if (!old || stored->is_finished)
		return -ENOENT;
	replacement->old = *old;
	result = check_replacement(replacement, status->array, error);
	/* A new plan, with a new token, can take the drive as it is now. */
	return result == -ENOTEMPTY ? -ENOENT : result;
}

static int begin(struct replacement *replacement, const char *old,
		 const struct array_statuses *statuses, struct error *error)
{
	const struct md_array *array = NULL;
	int result = find_old(replacement, old, statuses, &array, error);

	if (result || !array)
		return result;
	result = check_replacement(replacement, array, error);
	if (!result)
		replacement_begin_stored(replacement, old);
	return result;
}

static int prepare_among(struct replacement *replacement, const char *old, const char *token,
			 int root, const struct md_arrays *arrays, struct error *error)
{
	const struct replacement given = *replacement;
	struct array_statuses statuses;
	struct drive_history known;
	struct error ignored;
	int result;

	if (drive_history_read(replacement->new_drive.state_dir, &known, &ignored))
		drive_history_free(&known);
	drive_history_update(&known, root, arrays, false);
	array_statuses_make(root, arrays, &known, &statuses);
	result = resume(replacement, old, token, &statuses, error);
	if (result == -ENOENT) {
		*replacement = given;
		result = begin(replacement, old, &statuses, error);
	}
	array_statuses_free(&statuses);
	drive_history_free(&known);
	return result || replacement->is_done ? result
					      : find_other_volume(replacement, root, error);
}

int replacement_prepare(struct replacement *replacement, const char *old, const char *token,
			const char *state_dir, struct error *error)
{
	int root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct md_arrays arrays;
	int result = md_arrays_read(root, "/", &arrays, error);

	replacement->new_drive.state_dir = state_dir;
	if (!result)
		result = prepare_among(replacement, old, token, root, &arrays, error);
	replacement->old.member = NULL;
	md_arrays_free(&arrays);
	close(root);
	return result;
}

struct token replacement_token(const struct replacement *replacement)
{
	const struct drive_status *old = &replacement->old;

	return token_of(path_of("replace %s in %s",
				old->identity.serial[0] ? old->identity.serial : old->name,
				replacement->array_uuid)
				.text,
			&replacement->new_drive, 1);
}
