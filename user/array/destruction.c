// SPDX-License-Identifier: MIT
/* Finds what is to be destroyed, by UUID, and stores it. destruction_plan.c has the steps. */
#include "array/destruction.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "array/replacement.h"
#include "sys/superblock.h"
#include "sys/sysfs.h"
#include "sys/usage.h"
#include "util/auto_close.h"

#define JSON_OWNER struct destroyed_drive
/* clang-format off */
static const struct json_schema drive_schema = JSON_SCHEMA_OF(
	JSON_OBJECT("drive", candidate, stored_drive_schema, JSON_REQUIRED),
	JSON_U64("erased_bytes", erased_bytes, JSON_REQUIRED),
	JSON_U64("checksum", checksum, JSON_REQUIRED),
	JSON_TEXT("next_array", next_array, JSON_IF_SET),
	JSON_BOOL("cleared", is_cleared, JSON_IF_SET));
#undef JSON_OWNER

#define JSON_OWNER struct destroyed_array
static const struct json_schema array_schema = JSON_SCHEMA_OF(
	JSON_LABEL("name", name, JSON_REQUIRED),
	JSON_TEXT("uuid", uuid, JSON_REQUIRED),
	JSON_LABEL("holds", holds, JSON_IF_SET),
	JSON_TEXT("write_mark", write_mark.text, JSON_IF_SET),
	JSON_BOOL("has_checksums", has_checksums, JSON_REQUIRED),
	JSON_LABEL("mount_point", mount_point.text, JSON_IF_SET),
	JSON_WORDS("fstab_lines", fstab_lines),
	JSON_LIST("drives", drives, drive_count, drive_schema, JSON_REQUIRED, .most = MAX_LAYOUT_DRIVES));
#undef JSON_OWNER

#define JSON_OWNER struct destruction
static const struct json_schema schema = JSON_SCHEMA_OF(
	JSON_TEXT("token", token.text, JSON_REQUIRED),
	JSON_BOOL("finished", is_finished, JSON_IF_SET),
	JSON_LABEL("inventory", inventory.text, JSON_IF_SET),
	JSON_LIST("arrays", arrays, array_count, array_schema, JSON_REQUIRED, .most = MAX_LAYOUT_DRIVES));
/* clang-format on */
#undef JSON_OWNER

static void set_place(struct destruction *destruction, const char *name, const char *state_dir)
{
	g_autofree char *last = g_path_get_basename(name);

	destruction->state_dir = state_dir;
	destruction->file = stored_path(state_dir, "destroy", path_of("%.200s", last).text);
}

int destruction_store(const struct destruction *destruction, struct error *error)
{
	return stored_write(destruction->file.text, &schema, destruction, error);
}

int destruction_finish(struct destruction *destruction, struct error *error)
{
	for (size_t i = 0; i < destruction->array_count; i++) {
		struct destroyed_array *array = &destruction->arrays[i];

		for (size_t j = 0; j < array->drive_count; j++)
			array->drives[j].is_cleared =
				!destroyed_drive_is_missing(&array->drives[j]);
	}
	destruction->is_finished = true;
	return destruction_store(destruction, error);
}

void destruction_free(struct destruction *destruction)
{
	json_schema_free(&schema, destruction);
}

static int find_drive(struct destroyed_array *array, struct destroyed_drive *own,
		      struct error *error)
{
	struct md_superblock superblock;
	struct drive drive;
	int result;

	own->candidate.state_dir = array->destruction->state_dir;
	if (drive_find_wwid(own->candidate.drive.wwid, &drive, error))
		return 0;
	own->candidate.drive = drive;
	result = md_superblock_read(&drive, &superblock, error);
	own->has_superblock = !strcmp(superblock.uuid, array->uuid);
	if (own->has_superblock)
		drive_find_inactive_array(&drive, array->inactive);
	return result;
}

int destruction_resume(struct destruction *destruction, const char *name, const char *state_dir,
		       struct error *error)
{
	struct destruction place;
	int result;

	set_place(&place, name, state_dir);
	result = stored_read(place.file.text, &schema, destruction, error);
	set_place(destruction, name, state_dir);
	for (size_t i = 0; i < destruction->array_count && !result; i++) {
		struct destroyed_array *array = &destruction->arrays[i];

		if (!g_uuid_string_is_valid(array->uuid))
			return error_set(error, -EINVAL, "bad-field", "%s: an array has no UUID",
					 place.file.text);
		if (strings_contain(&array->fstab_lines, ""))
			return error_set(error, -EINVAL, "bad-field",
					 "%s: a line of fstab is empty", place.file.text);
		array->destruction = destruction;
		array_find_running(array->uuid, array->running);
		for (size_t j = 0; j < array->drive_count && !result; j++)
			result = find_drive(array, &array->drives[j], error);
	}
	return result;
}

int destroyed_array_take_checksums(struct destroyed_array *array, struct error *error)
{
	for (size_t i = 0; i < array->drive_count; i++) {
		struct destroyed_drive *drive = &array->drives[i];
		int result = drive->has_superblock ? md_superblock_checksum(&drive->candidate.drive,
									    drive->erased_bytes,
									    &drive->checksum, error)
						   : 0;

		if (result)
			return result;
	}
	array->has_checksums = true;
	return 0;
}

int destroyed_drive_check(const struct destroyed_drive *drive, struct error *error)
{
	uint64_t checksum;
	int result = md_superblock_checksum(&drive->candidate.drive, drive->erased_bytes, &checksum,
					    error);

	if (!result && checksum != drive->checksum)
		return error_set(error, -ESTALE, "changed-since-plan",
				 "%s has been written to since the plan was made",
				 drive->candidate.drive.name);
	return result;
}

static void note_unerased(const struct destroyed_array *array, const char *name, const char *why,
			  struct plan *plan)
{
	plan_note(plan, "not-erased", SEVERITY_WARNING, name,
		  "Take the drive out of the node, or erase it once it works.",
		  "%s may keep the superblock of %s: %s.", name, array->name, why);
}

static const char *label_of(const struct drive *drive)
{
	return drive->identity.serial[0] ? drive->identity.serial : drive->wwid;
}

bool destroyed_drive_is_missing(const struct destroyed_drive *drive)
{
	return !drive->candidate.drive.name[0] && !drive->is_cleared;
}

void destroyed_array_note_missing(const struct destroyed_array *array, struct plan *plan)
{
	for (size_t i = 0; i < array->drive_count; i++)
		if (destroyed_drive_is_missing(&array->drives[i]))
			note_unerased(array, label_of(&array->drives[i].candidate.drive),
				      "it cannot be found", plan);
}

/* Takes the drive if it has the array's superblock. A working member must have one. */
static void add_drive(struct destroyed_array *array, const struct drive *drive,
		      bool is_working_member, struct plan *plan)
{
	struct md_superblock superblock;
	struct error why;
	int result;

	for (size_t i = 0; i < array->drive_count; i++)
		if (array->drives[i].candidate.drive.number == drive->number)
			return;
	result = md_superblock_read(drive, &superblock, &why);
	if (result && is_working_member)
		plan_check(plan, result, &why);
	else if (result)
		note_unerased(array, drive->name, why.text, plan);
	if (result || (!is_working_member && strcmp(superblock.uuid, array->uuid) != 0))
		return;
	if (strcmp(superblock.uuid, array->uuid) != 0 || !drive->wwid[0] ||
	    superblock.data_offset_bytes % 4096 ||
	    superblock.data_offset_bytes + END_BYTES > drive->size_bytes) {
		plan_refuse(
			plan, -EINVAL, "unsupported-array",
			"only arrays with metadata 1.2 on drives with a WWID can be destroyed, and %s is no such member: use mdadm",
			drive->name);
		return;
	}
	if (!array->name[0])
		text_copy(array->name, sizeof(array->name), superblock.name);
	drive_find_inactive_array(drive, array->inactive);
	array->drives = g_renew(struct destroyed_drive, array->drives, array->drive_count + 1);
	array->drives[array->drive_count++] = (struct destroyed_drive){
		{ *drive, array->destruction->state_dir, .domain = "" },
		superblock.data_offset_bytes + END_BYTES,
		.has_superblock = true,
	};
}

static void add_members(struct destroyed_array *array, const struct md_array *md, struct plan *plan)
{
	for (size_t i = 0; md && i < md->health.member_count; i++) {
		const struct array_member *member = &md->health.members[i];
		struct drive drive;
		struct error why;
		int result;

		if (member->has_vanished) {
			note_unerased(array, member->name, "it has vanished", plan);
			continue;
		}
		result = drive_find(member->name, &drive, &why);
		if (!result)
			add_drive(array, &drive, member->role != MEMBER_FAULTY, plan);
		else if (member->role == MEMBER_FAULTY)
			note_unerased(array, member->name, why.text, plan);
		else
			plan_refuse(plan, result, why.id, "%s cannot be destroyed: %s", md->name,
				    why.text);
	}
}

/* A drive that has left the array keeps its superblock, and a boot could assemble it. */
static void add_recorded(struct destroyed_array *array, const struct stored_creation *creation,
			 const struct raid_set *set, struct plan *plan)
{
	const struct layout *layout = &creation->layout;
	struct drive drive;
	struct error why;

	for (const struct candidate *at = layout->drives; at < layout->drives + layout->drive_count;
	     at++) {
		if (!drive_find_wwid(at->drive.wwid, &drive, &why))
			add_drive(array, &drive, false, plan);
		else if (at >= set->drives &&
			 at < set->drives + set->member_count + set->spare_count)
			note_unerased(array, label_of(&at->drive), why.text, plan);
	}
	for (size_t i = 0; i < creation->former_wwids.count; i++)
		if (!drive_find_wwid(creation->former_wwids.items[i], &drive, &why))
			add_drive(array, &drive, false, plan);
}

static void add_fstab_lines(struct destroyed_array *array, const char *fs_uuid, struct plan *plan)
{
	const struct path source = path_of("UUID=%s", fs_uuid);
	g_autofree char *text = NULL;
	struct error why;
	int result = file_read_text(FSTAB, &text, &why);

	if (result != -ENOENT)
		plan_check(plan, result, &why);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (g_str_has_prefix(line + strspn(line, " \t"), source.text))
			strings_add_unique(&array->fstab_lines, line);
}

static void describe_running(struct destroyed_array *array, struct plan *plan)
{
	struct contents contents;
	struct drive drive;
	struct error why;

	array->write_mark = array_write_mark(array->running);
	if (plan_check(plan, drive_read(array->running, &drive, &why), &why))
		return;
	plan_check(plan, usage_fstab_lines(&drive, &array->fstab_lines, &why), &why);
	/* An array that has lost a mirror cannot be read. */
	text_copy(array->holds, sizeof(array->holds),
		  contents_read(&drive, &contents, &why) ? "data that cannot be read"
							 : contents.summary);
}

/* `md` is the kernel's array with that UUID, or NULL if it is to be looked for. */
static void add_array(struct destruction *destruction, const char *uuid, const struct md_array *md,
		      const struct md_arrays *arrays, struct plan *plan)
{
	struct destroyed_array *array;
	struct stored_creation creation;
	struct raid_set *set;
	struct error why;
	int result = stored_creation_find(destruction->state_dir, uuid, &creation, &set, &why);

	destruction->arrays =
		g_renew(struct destroyed_array, destruction->arrays, destruction->array_count + 1);
	array = &destruction->arrays[destruction->array_count++];
	*array = (struct destroyed_array){ .destruction = destruction };
	text_copy(array->uuid, sizeof(array->uuid), uuid);
	if (array_find_running(uuid, array->running))
		md = md_arrays_find(arrays, array->running);
	plan_check(plan, result == -ENOENT ? 0 : result, &why);
	if (set) {
		text_copy(array->name, sizeof(array->name), set->name);
		destruction->inventory = creation.inventory;
	}
	add_members(array, md, plan);
	if (set)
		add_recorded(array, &creation, set, plan);
	if (set && creation.options.mount_dir) {
		array->mount_point = raid_set_mount(&creation.layout, set);
		add_fstab_lines(array, set->fs_uuid, plan);
	}
	if (array->running[0])
		describe_running(array, plan);
	if (!array->write_mark.text[0])
		plan_check(plan, destroyed_array_take_checksums(array, &why), &why);
	stored_creation_free(&creation);
}

/* md does not show the UUID of an array that has not started. */
static void add_named_array(struct destruction *destruction, const struct md_array *md,
			    const struct md_arrays *arrays, struct plan *plan)
{
	struct md_superblock superblock = { .uuid = "" };
	struct drive drive;
	struct error why;

	for (size_t i = 0; i < md->health.member_count && !superblock.uuid[0]; i++)
		if (member_works(&md->health.members[i]) &&
		    !drive_find(md->health.members[i].name, &drive, &why))
			md_superblock_read(&drive, &superblock, &why);
	if (superblock.uuid[0])
		add_array(destruction, superblock.uuid, md, arrays, plan);
	else
		plan_refuse(
			plan, -EINVAL, "unsupported-array",
			"only arrays with metadata 1.2 on whole drives can be destroyed: use mdadm for %s",
			md->name);
}

static const struct md_array *find_in_kernel(const char *name, const struct md_arrays *arrays)
{
	char running[DISK_NAME_SIZE];
	struct path real;

	if (realpath(strchr(name, '/') ? name : path_of("/dev/md/%s", name).text, real.text) &&
	    g_str_has_prefix(real.text, "/dev/"))
		name = real.text + strlen("/dev/");
	else if (array_find_running(name, running))
		name = running;
	return md_arrays_find(arrays, name);
}

static void add_arrays(struct destruction *destruction, const char *name,
		       const struct md_arrays *arrays, struct plan *plan)
{
	const struct md_array *md = find_in_kernel(name, arrays);
	const char *dir = destruction->state_dir;
	struct stored_creation creation;
	struct raid_set *set;
	struct error why;
	int result;

	if (md && md->health.member_count) {
		add_named_array(destruction, md, arrays, plan);
		return;
	}
	name += g_str_has_prefix(name, "/dev/md/") ? strlen("/dev/md/") : 0;
	result = stored_creation_find(dir, name, &creation, &set, &why);
	if (result == -ENOENT && !strchr(name, '/'))
		result = stored_creation_read(dir, name, &creation, &why);
	if (result == -ENOENT)
		plan_refuse(
			plan, -ENODEV, "no-such-array",
			"there is no array '%.200s': give a name that 'array status' shows, and assemble it first if it is stopped",
			name);
	plan_check(plan, result, &why);
	for (size_t i = 0; i < creation.layout.set_count && !result; i++)
		if (set ? set == &creation.layout.sets[i]
			: creation.layout.sets[i].stage != SET_DESTROYED)
			add_array(destruction, creation.layout.sets[i].uuid, NULL, arrays, plan);
	stored_creation_free(&creation);
}

bool destruction_has_array(const struct destruction *destruction, const char *uuid)
{
	for (size_t i = 0; i < destruction->array_count; i++)
		if (!strcmp(destruction->arrays[i].uuid, uuid))
			return true;
	return false;
}

/* Of the arrays in its spare-group that it fits, a spare goes to the one that needs it most. */
static void find_next_array(const struct destroyed_array *array, struct destroyed_drive *spare,
			    const struct md_arrays *arrays)
{
	const struct path group = mdadm_conf_spare_group(array->uuid);
	size_t least = SIZE_MAX;
	struct error ignored;

	for (const struct md_array *other = arrays->items;
	     group.text[0] && other < arrays->items + arrays->count; other++) {
		size_t surplus = MAX_ARRAY_SLOTS - other->health.slots;

		if (!condition_is_running(other->redundancy.condition) ||
		    destruction_has_array(array->destruction, other->uuid) ||
		    strcmp(mdadm_conf_spare_group(other->uuid).text, group.text) != 0 ||
		    replacement_check_fit(&spare->candidate.drive, other, &ignored))
			continue;
		for (size_t i = 0; i < other->health.member_count; i++)
			surplus += member_works(&other->health.members[i]);
		if (surplus < least)
			text_copy(spare->next_array, sizeof(spare->next_array), other->uuid);
		least = MIN(least, surplus);
	}
}

/* A drive that was replaced or removed also has a spare's superblock, but is not to be relied on.
 */
static bool is_spare(const struct destroyed_array *array, const struct drive *drive,
		     const struct md_arrays *arrays)
{
	const struct md_array *md = md_arrays_find(arrays, array->running);
	struct md_superblock superblock;
	struct error ignored;

	for (size_t i = 0; md && i < md->health.member_count; i++)
		if (!strcmp(md->health.members[i].name, drive->name))
			return md->health.members[i].role == MEMBER_SPARE &&
			       member_works(&md->health.members[i]);
	return !md && !md_superblock_read(drive, &superblock, &ignored) && superblock.is_spare;
}

/* It covers what has been written to each array, so any write after the dry run changes it. */
static struct token make_token(const struct destruction *destruction)
{
	g_autoptr(GString) purpose = g_string_new("destroy");

	for (size_t i = 0; i < destruction->array_count; i++) {
		const struct destroyed_array *array = &destruction->arrays[i];
		struct strings drives = { 0 };

		g_string_append_printf(purpose, " %s %s", array->uuid, array->write_mark.text);
		for (const struct destroyed_drive *at = array->drives;
		     at < array->drives + array->drive_count; at++)
			strings_add(&drives, path_of(" %s %" PRIu64 " %s", at->candidate.drive.wwid,
						     at->checksum, at->next_array)
						     .text);
		strings_sort(&drives);
		for (size_t j = 0; j < drives.count; j++)
			g_string_append(purpose, drives.items[j]);
		strings_free(&drives);
	}
	return token_of(purpose->str, NULL, 0);
}

int destruction_begin(struct destruction *destruction, const char *name, const char *state_dir,
		      struct plan *plan)
{
	auto_close int root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct md_arrays arrays;
	struct error why;

	*destruction = (struct destruction){ 0 };
	set_place(destruction, name, state_dir);
	if (!plan_check(plan, md_arrays_read(root, "/", &arrays, &why), &why))
		add_arrays(destruction, name, &arrays, plan);
	for (size_t i = 0; i < destruction->array_count; i++) {
		struct destroyed_array *array = &destruction->arrays[i];

		for (size_t j = 0; j < array->drive_count; j++)
			if (is_spare(array, &array->drives[j].candidate.drive, &arrays))
				find_next_array(array, &array->drives[j], &arrays);
	}
	destruction->token = make_token(destruction);
	md_arrays_free(&arrays);
	return plan->result;
}
