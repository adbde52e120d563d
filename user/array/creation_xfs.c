// SPDX-License-Identifier: MIT
/* The file system of a new array. A later run formats only an array that provably holds no data. */
#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <libmount.h>
#include <string.h>

#include "array/creation.h"
#include "sys/superblock.h"
#include "sys/usage.h"
#include "util/memory.h"

/* inode64 and logbufs=8 are XFS's defaults, and noatime implies nodiratime. */
#define MOUNT_OPTIONS "noatime,logbsize=256k"
/*
 * Below this size, the allocation groups that mkfs.xfs makes on a stripe may be too small for its
 * log.
 */
#define SMALL_XFS_BYTES (1 << 30)
/* From check_formatting(): only reading all of the array can tell. */
#define NEEDS_READING 2

static struct path node_of(const struct set_state *state)
{
	return state->running[0] ? path_of("/dev/%s", state->running) : raid_set_node(state->set);
}

/* The command gets a name, so make sure that the name leads to our array. */
static int read_array(const struct set_state *state, struct drive *array, struct error *error)
{
	int result = drive_find(node_of(state).text, array, error);

	if (!result && strcmp(array->wwid, state->set->uuid) != 0)
		return error_set(error, -ESTALE, "changed-since-plan",
				 "%s is not the array with the UUID %s", node_of(state).text,
				 state->set->uuid);
	return result;
}

static bool has_unused_members(const struct raid_set *set)
{
	for (uint32_t i = 0; i < set->member_count; i++) {
		struct md_superblock superblock;
		struct error ignored;

		if (md_superblock_read(&set->drives[i].drive, &superblock, &ignored) ||
		    strcmp(superblock.uuid, set->uuid) != 0 || !superblock.is_unused)
			return false;
	}
	return true;
}

static int refuse_formatting(const struct set_state *state, const char *why, struct error *error)
{
	return error_set(
		error, -ENOTEMPTY, "array-holds-data",
		"%s is not formatted, because %.300s; to give up what it holds, run 'array destroy %s' and create it again",
		state->set->name, why, state->creation->stored.name);
}

/* Returns 0 if the array may be formatted, STEP_NOT_NEEDED if it has been, or NEEDS_READING. */
static int check_formatting(const struct set_state *state, const struct drive *array,
			    bool is_only_planned, struct error *error)
{
	const struct raid_set *set = state->set;
	struct candidate candidate = { *array, state->creation->state_dir, .may_hold_data = true,
				       .is_only_planned = is_only_planned };
	struct xfs_superblock xfs;
	int result = xfs_superblock_read(array, &xfs, error);

	if (result)
		return result;
	if (!strcmp(xfs.uuid, set->fs_uuid) && xfs.is_complete)
		return STEP_NOT_NEEDED;
	/* An earlier step makes it writable. */
	candidate.drive.is_read_only = false;
	result = write_check_drive(&candidate, error);
	if (result)
		return result;
	if (!strcmp(xfs.uuid, set->fs_uuid) && !strchr(candidate.contents.summary, ','))
		return 0;
	if (array_is_unwritten_since(array->name, &set->empty_mark) || has_unused_members(set))
		return 0;
	if (set_was_wiped(set))
		return refuse_formatting(
			state,
			"it has been writable since the run that made it, and may have taken data",
			error);
	if (candidate.contents.summary[0])
		return refuse_formatting(
			state, path_of("it has taken %s", candidate.contents.summary).text, error);
	return NEEDS_READING;
}

static int before_formatting(const struct step *step, struct error *error)
{
	const struct set_state *state = step->context;
	struct drive array;
	int result = read_array(state, &array, error);

	if (result || state->is_new)
		return result;
	result = check_formatting(state, &array, false, error);
	if (result != NEEDS_READING)
		return result;
	result = contents_check_blank(&array, 0, array.size_bytes, error);
	return result == -ENOTEMPTY ? refuse_formatting(state, error->text, error) : result;
}

static int after_formatting(const struct step *step, struct error *error)
{
	return set_advance(step->context, SET_FORMATTED, error);
}

/* While no superblock has been written, the array is still empty: remember its mark. */
static int before_unlocking(const struct step *step, struct error *error)
{
	struct set_state *state = step->context;
	struct drive array;
	int result = read_array(state, &array, error);

	if (result)
		return result;
	if (!array_is_read_only(array.name))
		return STEP_NOT_NEEDED;
	if (has_unused_members(state->set))
		state->set->empty_mark = array_write_mark(array.name);
	return set_advance(state, SET_CREATED, error);
}

/* Returns whether the array is yet to be formatted. */
static bool review_formatting(const struct set_state *state, struct plan *plan)
{
	const bool is_only_planned = state->set->drives[0].is_only_planned;
	struct drive array;
	struct error why;
	int result = 0;

	if (state->set->stage >= SET_FORMATTED)
		return false;
	if (state->running[0])
		result = read_array(state, &array, &why);
	if (state->running[0] && !result)
		result = check_formatting(state, &array, is_only_planned, &why);
	if (result < 0)
		plan_check(plan, result, &why);
	if (result == NEEDS_READING || (!state->running[0] && !set_needs_creating(state)))
		plan_note(
			plan, "array-checked", SEVERITY_INFO, state->set->name,
			"It is formatted only if it is known to hold no data. That may take a full read.",
			"%s was made by an earlier run, and may have been written to since.",
			state->set->name);
	return result != STEP_NOT_NEEDED;
}

static void add_formatting(struct set_state *state, struct plan *plan)
{
	const struct layout_options *options = &state->creation->stored.options;
	const struct raid_set *set = state->set;
	const struct path node = node_of(state);

	if (set_needs_creating(state) ? set_was_wiped(set)
				      : state->running[0] && array_is_read_only(state->running))
		plan_add_run(plan,
			     &(struct step){ .id = "writable",
					     .subject = set->name,
					     .before = before_unlocking,
					     .context = state },
			     WORDS("mdadm", "--readwrite", node.text), NULL);
	/* -K: discarding a new array gains nothing, and can take long. */
	plan_add_run(plan,
		     &(struct step){ .id = "xfs",
				     .subject = set->name,
				     .effect = EFFECT_DESTROYS_DATA,
				     .before = before_formatting,
				     .after = after_formatting,
				     .context = state },
		     WORDS("mkfs.xfs",
			   set_was_wiped(set) || !set_needs_creating(state) ? "-qKf" : "-qK", "-d",
			   plan_text(plan, "su=%" PRIu64 "k,sw=%u%s", options->chunk_kib,
				     set->member_count / options->copies,
				     set->usable_bytes < SMALL_XFS_BYTES ? ",agcount=4" : ""),
			   "-m", plan_text(plan, "uuid=%s", set->fs_uuid), "-L", set->name,
			   node.text),
		     NULL);
}

/* Returns STEP_NOT_NEEDED if it is mounted. Mounting an array that a host uses would corrupt it. */
static int check_mounting(const struct set_state *state, struct error *error)
{
	struct candidate array = { .state_dir = state->creation->state_dir };
	struct xfs_superblock xfs;
	struct error why;
	int result = read_array(state, &array.drive, error);

	if (result)
		return result;
	result = xfs_superblock_read(&array.drive, &xfs, error);
	if (result)
		return result;
	if (strcmp(xfs.uuid, state->set->fs_uuid) != 0)
		return error_set(error, -ESTALE, "changed-since-plan",
				 "%s no longer has the file system that was made on it",
				 state->set->name);
	if (usage_of_drive(&array.drive, USED_BY_MOUNT, &why) == -EBUSY)
		return STEP_NOT_NEEDED;
	result = usage_of_drive(&array.drive, USED_ANYHOW, &why);
	if (!result)
		result = write_check_saved_export(&array, &why);
	return result ? error_set(error, result, why.id, "%s cannot be mounted: %s",
				  state->set->name, why.text)
		      : 0;
}

static int before_mounting(const struct step *step, struct error *error)
{
	struct set_state *state = step->context;
	int result = state->is_new ? 0 : check_mounting(state, error);

	return result || state->set->stage >= SET_FORMATTED
		       ? result
		       : set_advance(state, SET_FORMATTED, error);
}

static void add_mounting(struct set_state *state, const char *target, struct plan *plan)
{
	struct step step = {
		.id = "mount", .subject = state->set->name, .path = target, .mode = 0755
	};
	const struct path node = node_of(state);

	plan_require(plan, (struct precondition){ PRECONDITION_EMPTY, .path = target });
	plan_add_dirs(plan, &step);
	step.before = before_mounting;
	step.context = state;
	plan_add_run(plan, &step,
		     WORDS("mount", "-t", "xfs", "-o", MOUNT_OPTIONS, node.text, target),
		     WORDS("umount", target));
}

enum fstab_line {
	FSTAB_LACKS_IT,
	FSTAB_HAS_OURS,
	FSTAB_HAS_OTHER, /* the user has edited it */
};

static enum fstab_line find_in_fstab(const struct set_state *state, const char *ours,
				     struct plan *plan)
{
	struct step step = { .kind = STEP_LINE, .path = FSTAB, .value = ours };
	const struct path source = path_of("UUID=%s", state->set->fs_uuid);
	g_autofree char *found = NULL;
	struct strings lines = { 0 };
	struct drive array;
	struct error why;
	bool has_other;

	if (plan_check(plan, step_read(&step, &found, &why), &why) || found)
		return FSTAB_HAS_OURS;
	if (state->running[0] && !plan_check(plan, read_array(state, &array, &why), &why))
		plan_check(plan, usage_fstab_lines(&array, &lines, &why), &why);
	has_other = lines.count || precondition_check(&(struct precondition){ PRECONDITION_UNLISTED,
									      FSTAB, source.text },
						      &why);
	strings_free(&lines);
	return has_other ? FSTAB_HAS_OTHER : FSTAB_LACKS_IT;
}

static void note_unmounted(const struct set_state *state, const char *why, struct plan *plan)
{
	plan_note(plan, "not-mounted", SEVERITY_WARNING, state->set->name,
		  "No action is needed if that is intended.", "%s is left unmounted: %s.",
		  state->set->name, why);
}

void creation_plan_file_system(struct set_state *state, struct plan *plan)
{
	const struct stored_creation *stored = &state->creation->stored;
	const struct path target = raid_set_mount(&stored->layout, state->set);
	g_autofree char *in_fstab = mnt_mangle(target.text);
	const bool is_formatted = !review_formatting(state, plan);
	enum fstab_line listing;
	const char *line;
	struct error why;
	int mounting;

	memory_require(in_fstab);
	/* nofail: the node must still boot when an array is lost, so that it can be repaired. */
	line = plan_text(plan, "UUID=%s %s xfs " MOUNT_OPTIONS ",nofail 0 0", state->set->fs_uuid,
			 in_fstab);
	listing = find_in_fstab(state, line, plan);
	if (!is_formatted)
		add_formatting(state, plan);
	mounting = is_formatted && state->running[0] ? check_mounting(state, &why) : 0;
	if (mounting < 0 && stored->is_finished) {
		note_unmounted(state, why.text, plan);
		return;
	}
	if (mounting < 0)
		plan_check(plan, mounting, &why);
	else if (!mounting && listing == FSTAB_HAS_OTHER)
		note_unmounted(state, "its line in " FSTAB " has been edited", plan);
	else if (!mounting)
		add_mounting(state, target.text, plan);
	if (listing == FSTAB_LACKS_IT)
		plan_require(plan, (struct precondition){ PRECONDITION_UNLISTED, FSTAB, in_fstab });
	if (listing != FSTAB_HAS_OTHER)
		creation_add_line(plan, "fstab", state->set->name, FSTAB, line);
}
