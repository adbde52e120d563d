// SPDX-License-Identifier: MIT
/* Finds out how far a stored plan has come. */
#include <errno.h>
#include <glib.h>
#include <string.h>

#include "array/creation.h"
#include "sys/superblock.h"

static void add_states(struct creation *creation)
{
	const struct layout *layout = &creation->stored.layout;

	creation->sets = g_new0(struct set_state, layout->set_count);
	for (size_t i = 0; i < layout->set_count; i++)
		creation->sets[i] = (struct set_state){ creation, &layout->sets[i], .running = "" };
	for (size_t i = 0; i < layout->drive_count; i++)
		layout->drives[i].state_dir = creation->state_dir;
}

void creation_begin(struct creation *creation, const char *state_dir, const struct layout *layout)
{
	*creation = (struct creation){ .state_dir = state_dir };
	stored_creation_begin(&creation->stored, layout);
	add_states(creation);
}

static bool options_match(const struct layout_options *a, const struct layout_options *b)
{
	return a->set_size == b->set_size && a->copies == b->copies && a->spares == b->spares &&
	       a->chunk_kib == b->chunk_kib && a->has_bitmap == b->has_bitmap &&
	       a->assumes_clean == b->assumes_clean && !g_strcmp0(a->mount_dir, b->mount_dir);
}

/* After a replacement, the command may name either the old drive or the new one. */
static bool take_drives(struct stored_creation *stored, const struct candidate *given, size_t count,
			size_t missing)
{
	if (count + missing != stored->layout.drive_count)
		return false;
	for (size_t i = 0; i < count; i++) {
		struct candidate *own = stored_creation_drive(stored, given[i].drive.wwid);

		if (!own && !strings_contain(&stored->former_wwids, given[i].drive.wwid))
			return false;
		if (!own)
			continue;
		own->drive = given[i].drive;
		own->may_hold_data = given[i].may_hold_data;
		own->is_only_planned = given[i].is_only_planned;
	}
	for (size_t i = 0; i < stored->layout.drive_count; i++) {
		struct drive *own = &stored->layout.drives[i].drive, found;
		struct error ignored;

		if (!own->name[0] && !drive_find_wwid(own->wwid, &found, &ignored))
			*own = found;
	}
	return true;
}

/* Reads all of the plan's drives, since a spare may have moved from one array to another. */
static int find_superblocks(struct set_state *state, struct error *error)
{
	const struct layout *layout = &state->creation->stored.layout;

	for (size_t i = 0; i < layout->drive_count; i++) {
		struct candidate *candidate = &layout->drives[i];
		struct md_superblock superblock;
		int result;

		if (!candidate->drive.name[0])
			continue;
		result = md_superblock_read(&candidate->drive, &superblock, error);
		if (result)
			return result;
		if (strcmp(superblock.uuid, state->set->uuid) != 0)
			continue;
		strings_add(&state->marked_nodes, candidate->drive.node);
		drive_find_inactive_array(&candidate->drive, state->inactive);
		state->was_started |= !superblock.is_unused;
		candidate->own_bytes = END_BYTES;
	}
	return 0;
}

bool creation_has_array(const struct creation *creation)
{
	for (size_t i = 0; i < creation->stored.layout.set_count; i++)
		if (creation->sets[i].running[0] || creation->sets[i].marked_nodes.count)
			return true;
	return false;
}

static bool may_have_wiped(const struct creation *creation)
{
	const struct layout *layout = &creation->stored.layout;

	for (size_t i = 0; i < layout->drive_count && layout->sets[0].stage == SET_PLANNED; i++)
		if (layout->drives[i].contents.summary[0])
			return true;
	return false;
}

int creation_resume(struct creation *creation, const char *state_dir,
		    const struct layout_options *options, const struct candidate *drives,
		    size_t count, size_t missing, struct error *error)
{
	struct stored_creation *stored = &creation->stored;
	int result;

	*creation = (struct creation){ .state_dir = state_dir, .is_resumed = true };
	result = stored_creation_read(state_dir, options->name, stored, error);
	if (result)
		return result;
	if (!options_match(options, &stored->options) ||
	    !take_drives(stored, drives, count, missing))
		return -ENOENT;
	add_states(creation);
	for (size_t i = 0; i < stored->layout.set_count; i++) {
		struct set_state *state = &creation->sets[i];

		result = array_find_running(state->set->uuid, state->running)
				 ? 0
				 : find_superblocks(state, error);
		if (result)
			return result;
	}
	return creation_has_array(creation) || may_have_wiped(creation) ? 0 : -ENOENT;
}

/* The new layout's own drives do not count, since it overwrites them. NULL if nothing is left. */
static const char *find_remains(const struct stored_creation *old, const struct raid_set *set,
				const struct stored_creation *next)
{
	const struct layout *layout = &old->layout;
	char running[DISK_NAME_SIZE];

	if (array_find_running(set->uuid, running))
		return "is running";
	for (const struct candidate *at = layout->drives; at < layout->drives + layout->drive_count;
	     at++) {
		struct md_superblock superblock;
		struct error ignored;
		struct drive drive;

		if (stored_creation_drive(next, at->drive.wwid))
			continue;
		if (!drive_find_wwid(at->drive.wwid, &drive, &ignored) &&
		    !md_superblock_read(&drive, &superblock, &ignored)) {
			if (!strcmp(superblock.uuid, set->uuid))
				return "is still on other drives";
		} else if (set->stage != SET_PLANNED && at >= set->drives &&
			   at < set->drives + set->member_count) {
			return "may still be on a drive that cannot be read";
		}
	}
	return NULL;
}

void creation_check_name(const struct creation *creation, struct plan *plan)
{
	struct stored_creation old;
	struct error why;
	int result = stored_creation_read(creation->state_dir, creation->stored.name, &old, &why);

	plan_check(plan, result == -ENOENT ? 0 : result, &why);
	for (size_t i = 0; !result && i < old.layout.set_count; i++) {
		const struct raid_set *set = &old.layout.sets[i];
		const char *remains = set->stage == SET_DESTROYED
					      ? NULL
					      : find_remains(&old, set, &creation->stored);

		if (remains)
			plan_refuse(
				plan, -EEXIST, "name-in-use",
				"%s was built with --name %s, and %s: give another --name, or destroy it first",
				set->name, old.name, remains);
	}
	stored_creation_free(&old);
}

void creation_free(struct creation *creation)
{
	for (size_t i = 0; creation->sets && i < creation->stored.layout.set_count; i++)
		strings_free(&creation->sets[i].marked_nodes);
	g_clear_pointer(&creation->sets, g_free);
	stored_creation_free(&creation->stored);
}

bool set_needs_creating(const struct set_state *state)
{
	return state->set->stage == SET_PLANNED && !state->running[0] && !state->was_started;
}

bool set_was_wiped(const struct raid_set *set)
{
	for (uint32_t i = 0; i < set->member_count; i++)
		if (set->drives[i].contents.summary[0])
			return true;
	return false;
}

int set_advance(struct set_state *state, enum set_stage stage, struct error *error)
{
	state->set->stage = MAX(state->set->stage, stage);
	return stored_creation_write(state->creation->state_dir, &state->creation->stored, error);
}

int creation_finish(struct creation *creation, struct error *error)
{
	struct stored_creation *stored = &creation->stored;

	for (size_t i = 0; i < stored->layout.set_count; i++)
		stored->layout.sets[i].stage =
			stored->options.mount_dir ? SET_FORMATTED : SET_CREATED;
	stored->is_finished = true;
	return stored_creation_write(creation->state_dir, stored, error);
}

struct candidate *creation_drives_to_read(const struct creation *creation, size_t *count)
{
	const struct layout *layout = &creation->stored.layout;
	struct candidate *drives = g_new(struct candidate, layout->drive_count);

	*count = 0;
	for (size_t i = 0; i < layout->set_count; i++) {
		const struct raid_set *set = &layout->sets[i];

		for (uint32_t j = 0; j < set->member_count + set->spare_count; j++) {
			const struct candidate *drive = &set->drives[j];

			/* With our superblock on it, its samples could not show that it was blank.
			 */
			if (!set_needs_creating(&creation->sets[i]) || drive->contents.summary[0] ||
			    (drive->may_hold_data && !drive->own_bytes))
				continue;
			drives[*count] = *drive;
			drives[(*count)++].may_hold_data = false;
		}
	}
	return drives;
}
