// SPDX-License-Identifier: MIT
/*
 * The steps of `array destroy`. A later run must be able to prove that nothing was written since
 * the token was given. While the array runs, its write mark does that. It is then made read-only,
 * and its drives' checksums are stored before it stops and the mark is lost.
 */
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "array/destruction.h"
#include "array/inventory.h"
#include "sys/sysfs.h"
#include "sys/usage.h"
#include "util/child.h"

static int refuse_stale(const struct destroyed_array *array, struct error *error)
{
	return error_set(error, -ESTALE, "changed-since-plan",
			 "%s has changed, or has been written to, since the plan was made",
			 array->name);
}

static bool has_drive(const struct destroyed_array *array, const char *name)
{
	for (size_t i = 0; i < array->drive_count; i++)
		if (!strcmp(array->drives[i].candidate.drive.name, name))
			return true;
	return false;
}

static bool has_gained_member(const struct destroyed_array *array)
{
	struct strings members;
	bool has_gained = false;

	sysfs_list(AT_FDCWD, path_of("/sys/block/%s/slaves", array->running).text, &members);
	for (size_t i = 0; i < members.count; i++) {
		const char *name = members.items[i];
		char state[128];

		sysfs_read(AT_FDCWD,
			   path_of("/sys/block/%s/md/dev-%s/state", array->running, name).text,
			   state, sizeof(state));
		has_gained |= !has_drive(array, name) && !strstr(state, "faulty") &&
			      sysfs_exists(AT_FDCWD, path_of("/sys/block/%s/size", name).text);
	}
	strings_free(&members);
	return has_gained;
}

static int check_unwritten(const struct destroyed_array *array, struct error *error)
{
	char running[DISK_NAME_SIZE];

	array_find_running(array->uuid, running);
	if (strcmp(running, array->running) != 0 || (running[0] && has_gained_member(array)))
		return refuse_stale(array, error);
	if (running[0] && array_is_unwritten_since(running, &array->write_mark))
		return 0;
	if (running[0] && !array->has_checksums)
		return refuse_stale(array, error);
	for (size_t i = 0; i < array->drive_count; i++) {
		int result;

		if (!array->drives[i].has_superblock)
			continue;
		result = array->has_checksums ? destroyed_drive_check(&array->drives[i], error)
					      : refuse_stale(array, error);
		if (result)
			return result;
	}
	return 0;
}

static int check_unused(const struct destroyed_array *array, struct error *error)
{
	struct candidate candidate = { .state_dir = array->destruction->state_dir };
	struct error why;
	int result = drive_read(array->running, &candidate.drive, error);

	if (result)
		return result;
	result = usage_of_drive(&candidate.drive, USED_ANYHOW | USED_BY_READER, &why);
	if (!result || (result == USAGE_UNSEEN && array->destruction->is_only_planned))
		result = write_check_saved_export(&candidate, &why);
	return result ? error_set(error, result, why.id, "%s (%s) is refused: %s", array->name,
				  array->running, why.text)
		      : 0;
}

/* A saved export names a stopped array by its UUID too. */
static int check_stopped_unused(const struct destroyed_array *array, struct error *error)
{
	struct candidate candidate = { .state_dir = array->destruction->state_dir };
	struct error why;
	int result;

	text_copy(candidate.drive.wwid, sizeof(candidate.drive.wwid), array->uuid);
	result = write_check_saved_export(&candidate, &why);
	return result ? error_set(error, result, why.id, "%s is refused: %s", array->name, why.text)
		      : 0;
}

static int before_locking(const struct step *step, struct error *error)
{
	struct destroyed_array *array = step->context;
	int result = check_unwritten(array, error);

	if (result)
		return result;
	array->write_mark = array_write_mark(array->running);
	return destruction_store(array->destruction, error);
}

static int after_locking(const struct step *step, struct error *error)
{
	(void)error;
	((struct destroyed_array *)step->context)->was_made_read_only = true;
	return 0;
}

static int before_stopping(const struct step *step, struct error *error)
{
	struct destroyed_array *array = step->context;
	/* Going read-only changes the superblocks, which were compared just before. */
	int result = array->was_made_read_only && !array->write_mark.text[0]
			     ? 0
			     : check_unwritten(array, error);

	if (result)
		return result;
	if (!array_is_read_only(array->running))
		return refuse_stale(array, error);
	result = destroyed_array_take_checksums(array, error);
	return result ? result : destruction_store(array->destruction, error);
}

/* The kernel refuses both commands while anything has the array open. */
static void add_stop(struct destroyed_array *array, struct plan *plan)
{
	const char *node =
		plan_text(plan, "/dev/%s", array->running[0] ? array->running : array->inactive);
	struct step step = { .id = "read_only", .subject = array->name, .context = array };

	if (array->running[0] && !array_is_read_only(array->running)) {
		step.before = before_locking;
		step.after = after_locking;
		plan_add_run(plan, &step, WORDS("mdadm", "--readonly", node), NULL);
	}
	step.id = "stop";
	step.before = array->running[0] ? before_stopping : NULL;
	step.after = NULL;
	if (array->running[0] || array->inactive[0])
		plan_add_run(plan, &step, WORDS("mdadm", "--stop", node), NULL);
}

static int check_drive(const struct destroyed_drive *drive, bool is_only_planned,
		       struct error *error)
{
	const struct drive *planned = &drive->candidate.drive;
	struct candidate now = { .state_dir = drive->candidate.state_dir,
				 .may_hold_data = true,
				 .is_only_planned = is_only_planned };
	int result = drive_read(planned->name, &now.drive, error);

	if (result)
		return result;
	if (now.drive.diskseq != planned->diskseq || strcmp(now.drive.wwid, planned->wwid) != 0)
		return error_set(error, -ESTALE, "changed-since-plan", "%s is now another drive",
				 planned->name);
	return write_check_drive(&now, error);
}

static int before_erasing(const struct step *step, struct error *error)
{
	int result = check_drive(step->context, false, error);

	return result ? result : destroyed_drive_check(step->context, error);
}

static bool is_held(const struct destroyed_array *array, const struct drive *drive)
{
	const char *holder = array->running[0] ? array->running : array->inactive;

	return holder[0] &&
	       sysfs_exists(AT_FDCWD,
			    path_of("/sys/block/%s/holders/%s", drive->name, holder).text);
}

/* One command erases the superblock and the signatures behind it, so no state lies between. */
static void add_erasure(const struct destroyed_array *array, struct destroyed_drive *own,
			struct plan *plan)
{
	const struct drive *drive = &own->candidate.drive;
	struct step step = { .id = "erase",
			     .subject = drive->name,
			     .effect = EFFECT_DESTROYS_DATA,
			     .before = before_erasing,
			     .context = own };
	char next[DISK_NAME_SIZE];
	struct error why;

	if (!is_held(array, drive))
		plan_check(plan, check_drive(own, array->destruction->is_only_planned, &why), &why);
	if (!array_find_running(own->next_array, next)) {
		plan_add_run(plan, &step,
			     WORDS("blkdiscard", "--zeroout",
				   plan_text(plan, "--length=%" PRIu64, own->erased_bytes),
				   drive->node),
			     NULL);
		return;
	}
	step.id = "move_spare";
	step.subject = next;
	step.suspends_array = true;
	plan_add_run(plan, &step,
		     WORDS("mdadm", plan_text(plan, "/dev/%s", next), "--add-spare", drive->node),
		     NULL);
}

static void remove_lines(const struct destroyed_array *array, const char *id, const char *path,
			 const struct strings *lines, struct plan *plan)
{
	for (size_t i = 0; i < lines->count; i++)
		plan_add(plan, &(struct step){ .kind = STEP_LINE,
					       .effect = EFFECT_NEXT_BOOT,
					       .id = id,
					       .subject = array->name,
					       .path = path,
					       .line = lines->items[i],
					       .mode = 0644,
					       .is_extra = true });
}

/* The link may since have passed to another array. */
static bool owns_link(const struct destroyed_array *array, const char *link)
{
	char target[DISK_NAME_SIZE];

	return !strchr(array->name, '/') &&
	       (array_link_is_stale(link) ||
		(!sysfs_link_part(AT_FDCWD, link, 0, target, sizeof(target)) &&
		 (!strcmp(target, array->running) || !strcmp(target, array->inactive))));
}

/* A later array of the same name has the same mount point, and may have the same line in fstab. */
static bool has_successor(const struct destroyed_array *array, struct plan *plan)
{
	struct stored_creation creation;
	struct raid_set *set;
	struct error why;
	int result = stored_creation_find(array->destruction->state_dir, array->name, &creation,
					  &set, &why);
	const bool is_other = set && strcmp(set->uuid, array->uuid) != 0;

	plan_check(plan, result == -ENOENT ? 0 : result, &why);
	stored_creation_free(&creation);
	return is_other;
}

static void add_cleanup(const struct destroyed_array *array, struct plan *plan)
{
	const struct path link = path_of("/dev/md/%s", array->name);
	const struct precondition is_empty = { PRECONDITION_EMPTY,
					       .path = array->mount_point.text };
	struct step step = { .kind = STEP_LINK,
			     .id = "link",
			     .subject = array->name,
			     .path = link.text,
			     .is_extra = true };
	const bool owns_mount = array->running[0] || !has_successor(array, plan);
	struct strings entries = { 0 };
	struct error why;

	if (owns_link(array, link.text))
		plan_add(plan, &step);
	if (owns_mount)
		remove_lines(array, "fstab", FSTAB, &array->fstab_lines, plan);
	plan_check(plan, mdadm_conf_find(array->uuid, &entries, &why), &why);
	remove_lines(array, "mdadm_conf", mdadm_conf_path(), &entries, plan);
	if (entries.count && child_is_installed("/usr/sbin/update-initramfs"))
		plan_note(
			plan, "initramfs", SEVERITY_INFO, array->name,
			"Otherwise a boot may wait for the array.",
			"The initramfs has its own copy of %s: run 'update-initramfs -u' afterwards.",
			mdadm_conf_path());
	strings_free(&entries);
	step.kind = STEP_DIR;
	step.id = "mount";
	step.path = is_empty.path;
	if (owns_mount && is_empty.path[0] && !precondition_check(&is_empty, &why))
		plan_add(plan, &step);
}

static void plan_inventory(const struct destruction *destruction, struct plan *plan)
{
	const struct stored_creation place = { .inventory = destruction->inventory };
	struct inventory inventory;
	struct error why;

	plan_check(plan, inventory_open(&inventory, "", &place, destruction->state_dir, &why),
		   &why);
	for (size_t i = 0; i < destruction->array_count; i++) {
		const struct destroyed_array *array = &destruction->arrays[i];

		for (size_t j = 0; j < array->drive_count; j++)
			inventory_move_spare(&inventory, array->drives[j].candidate.drive.wwid,
					     array->drives[j].next_array);
		inventory_remove_array(&inventory, array->uuid);
	}
	inventory_plan_write(&inventory, plan);
	inventory_close(&inventory);
}

/* The arrays are all of one creation. */
static void plan_creation(const struct destruction *destruction, struct plan *plan)
{
	struct stored_creation creation;
	struct raid_set *set;
	struct error why;
	int result = stored_creation_find(destruction->state_dir, destruction->arrays[0].uuid,
					  &creation, &set, &why);

	plan_check(plan, result == -ENOENT ? 0 : result, &why);
	for (size_t i = 0; i < creation.layout.set_count; i++)
		for (size_t j = 0; j < destruction->array_count; j++)
			if (!strcmp(creation.layout.sets[i].uuid, destruction->arrays[j].uuid))
				creation.layout.sets[i].stage = SET_DESTROYED;
	if (!result)
		stored_creation_plan_write(destruction->state_dir, &creation, plan);
	stored_creation_free(&creation);
}

static bool has_superblock(const struct destroyed_array *array)
{
	for (size_t i = 0; i < array->drive_count; i++)
		if (array->drives[i].has_superblock)
			return true;
	return false;
}

bool destruction_has_remains(const struct destruction *destruction)
{
	for (size_t i = 0; i < destruction->array_count; i++)
		if (destruction->arrays[i].running[0] || has_superblock(&destruction->arrays[i]))
			return true;
	return false;
}

void destruction_plan(struct destruction *destruction, struct plan *plan)
{
	struct destroyed_array *const first = destruction->arrays;
	const struct destroyed_array *end = first + destruction->array_count;
	struct error why;
	size_t files;

	for (struct destroyed_array *array = first; array < end && !plan->result; array++) {
		if (array->running[0] || has_superblock(array))
			plan_check(plan,
				   (array->running[0] ? check_unused : check_stopped_unused)(array,
											     &why),
				   &why);
		plan_check(plan, check_unwritten(array, &why), &why);
		add_stop(array, plan);
		destroyed_array_note_missing(array, plan);
		if (has_superblock(array))
			plan_note(plan, "data-given-up", SEVERITY_WARNING, array->name,
				  "To keep the data, do not give the token.",
				  "All that %s holds will be lost%s%s.", array->name,
				  array->holds[0] ? ": " : "", array->holds);
	}
	/* Nothing is erased until every array has stopped. */
	for (struct destroyed_array *array = first; array < end && !plan->result; array++)
		for (size_t i = 0; i < array->drive_count; i++)
			if (array->drives[i].has_superblock)
				add_erasure(array, &array->drives[i], plan);
	/* It has cleaned the node's files before, and they may be a new array's by now. */
	if (destruction->is_finished)
		return;
	files = plan->count;
	for (struct destroyed_array *array = first; array < end && !plan->result; array++)
		add_cleanup(array, plan);
	if (plan->result || first == end)
		return;
	plan_inventory(destruction, plan);
	plan_creation(destruction, plan);
	plan_make_extra(plan, files);
}

void destruction_back_out(const struct destruction *destruction)
{
	for (size_t i = 0; i < destruction->array_count; i++) {
		char name[DISK_NAME_SIZE];
		struct error ignored;

		if (destruction->arrays[i].was_made_read_only &&
		    array_find_running(destruction->arrays[i].uuid, name))
			child_run((char *const *)WORDS("mdadm", "--readwrite",
						       path_of("/dev/%s", name).text),
				  NULL, &ignored);
	}
}
