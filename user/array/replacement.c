// SPDX-License-Identifier: MIT
#include "array/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "array/creation.h"
#include "sys/member_drives.h"
#include "sys/sysfs.h"

static const struct array_member *find_member(const struct array_health *health, const char *name)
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

static int find_old(struct replacement *replacement, const char *old, int root,
		    const struct md_arrays *arrays, const struct drive_history *known,
		    const struct md_array **found, struct error *error)
{
	struct array_statuses statuses;
	size_t matches = 0;

	array_statuses_make(root, arrays, known, &statuses);
	for (size_t i = 0; i < arrays->count; i++) {
		const struct array_status *status = &statuses.items[i];

		for (size_t j = 0; j < status->drive_count; j++) {
			if (!matches_name_or_serial(&status->drives[j], old))
				continue;
			replacement->old = status->drives[j];
			*found = status->array;
			matches++;
		}
	}
	array_statuses_free(&statuses);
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

static int check_fit(const struct drive *new_drive, const struct md_array *array,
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

static int check_new_drive(struct replacement *replacement, const struct md_array *array,
			   struct error *error)
{
	struct candidate *new_drive = &replacement->new_drive;
	int result;

	if (replacement->has_joined)
		return 0;
	result = write_check_drive(new_drive, error);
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
	return check_fit(&new_drive->drive, array, error);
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
		find_member(&array->health, replacement->new_drive.drive.name);
	int result;

	text_copy(replacement->array, sizeof(replacement->array), array->name);
	text_copy(replacement->array_uuid, sizeof(replacement->array_uuid), array->uuid);
	replacement->is_old_listed = old;
	replacement->copies_old = old && old->role == MEMBER_ACTIVE && !old->has_vanished;
	replacement->has_joined = has_joined(new_drive, old, array->health.missing);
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

static int prepare_among(struct replacement *replacement, const char *old, int root,
			 const struct md_arrays *arrays, struct error *error)
{
	const struct md_array *array = NULL;
	struct drive_history known;
	struct error ignored;
	int result;

	if (drive_history_read(replacement->new_drive.state_dir, &known, &ignored))
		drive_history_free(&known);
	drive_history_update(&known, root, arrays, false);
	result = find_old(replacement, old, root, arrays, &known, &array, error);
	drive_history_free(&known);
	if (result || !array)
		return result;
	result = check_replacement(replacement, array, error);
	if (result)
		return result;
	return find_other_volume(replacement, root, error);
}

int replacement_prepare(struct replacement *replacement, const char *old, const char *state_dir,
			struct error *error)
{
	int root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct md_arrays arrays;
	int result = md_arrays_read(root, "/", &arrays, error);

	replacement->new_drive.state_dir = state_dir;
	if (!result)
		result = prepare_among(replacement, old, root, &arrays, error);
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

void replacement_plan_start(const struct replacement *replacement, const char *state_dir,
			    struct plan *plan)
{
	const char *array = plan_text(plan, "/dev/%s", replacement->array);
	const char *new_drive = replacement->new_drive.drive.node;
	const struct drive_status *old = &replacement->old;
	struct step step = { .id = "add",
			     .subject = replacement->array,
			     .effect = EFFECT_DESTROYS_DATA };

	if (replacement->other_volumes[0])
		plan_note(plan, "drive-shared", SEVERITY_WARNING, old->name,
			  "Do not pull the drive until those volumes have been moved too.",
			  "The drive of %s also has %s.", old->name, replacement->other_volumes);
	if (!replacement->has_joined) {
		plan->drives = &replacement->new_drive;
		plan->drive_count = 1;
		plan_wipe(plan, &replacement->new_drive, state_dir);
		step.suspends_array = true;
		plan_add_run(plan, &step, WORDS("mdadm", array, "--add-spare", new_drive), NULL);
		step.suspends_array = false;
	}
	step.effect = EFFECT_LIVE;
	step.id = replacement->copies_old ? "copy" : "fail";
	if (replacement->copies_old && !replacement->has_taken_over)
		plan_add_run(plan, &step,
			     WORDS("mdadm", array, "--replace",
				   plan_text(plan, "/dev/%s", old->name), "--with", new_drive),
			     NULL);
	else if (replacement->is_old_listed && old->has_vanished)
		plan_add_run(plan, &step, WORDS("mdadm", array, "--fail", old->name), NULL);
	else if (!strcmp(old->role, member_role_name(MEMBER_REBUILDING)))
		plan_refuse(
			plan, -EBUSY, "array-busy",
			"%s is being rebuilt: wait until that has ended, or fail it with mdadm first",
			old->name);
}

/* The kernel refuses to remove a member that has a slot, so this can never lose a copy. */
void replacement_plan_removal(const struct replacement *replacement, struct plan *plan)
{
	if (replacement->is_old_listed)
		plan_add_run(plan,
			     &(struct step){ .id = "remove",
					     .subject = replacement->array,
					     .suspends_array = true,
					     .is_extra = true },
			     WORDS("mdadm", plan_text(plan, "/dev/%s", replacement->array),
				   "--remove", replacement->old.name),
			     NULL);
}

int replacement_poll(const struct replacement *replacement, struct array_health *health,
		     struct error *error)
{
	int md = open(path_of("/sys/block/%s/md", replacement->array).text,
		      O_PATH | O_DIRECTORY | O_CLOEXEC);
	int result = array_health_read_at(md, health);
	const struct array_member *old = find_member(health, replacement->old.name);
	const struct array_member *new_drive =
		find_member(health, replacement->new_drive.drive.name);

	if (md >= 0)
		close(md);
	if (result)
		return error_set(error, result, "array-stopped", "%s has been stopped",
				 replacement->array);
	if (!new_drive || new_drive->role == MEMBER_FAULTY || new_drive->has_vanished)
		return error_set(error, -EIO, "copy-failed", "%s has failed, so %s stays in %s",
				 replacement->new_drive.drive.name, replacement->old.name,
				 replacement->array);
	if (!replacement->is_old_listed || !old || old->slot == NO_SLOT)
		return 0;
	if (old->role == MEMBER_REBUILDING)
		return error_set(error, -EBUSY, "copy-failed",
				 "md is now rebuilding onto %s, so it stays in %s", old->name,
				 replacement->array);
	return -EAGAIN;
}
