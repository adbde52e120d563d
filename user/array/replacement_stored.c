// SPDX-License-Identifier: MIT
/* A replacement's stored plan, by which a later run knows its drives under any name. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "array/replacement.h"
#include "array/stored.h"
#include "util/clock.h"

#define JSON_OWNER struct stored_replacement
/* clang-format off */
static const struct json_schema schema = JSON_SCHEMA_OF(
	JSON_TEXT("token", token.text, JSON_REQUIRED),
	JSON_U64("begun_ms", begun_ms, JSON_REQUIRED),
	JSON_BOOL("finished", is_finished, JSON_REQUIRED),
	JSON_TEXT("array_uuid", array_uuid, JSON_REQUIRED),
	JSON_LABEL("old_argument", old_argument.text, JSON_REQUIRED),
	JSON_LABEL("old_name", old_name, JSON_REQUIRED),
	JSON_LABEL("old_serial", old_serial, JSON_IF_SET),
	JSON_LABEL("old_wwid", old_wwid, JSON_IF_SET),
	JSON_OBJECT("new", new_drive, stored_drive_schema, JSON_REQUIRED));
/* clang-format on */
#undef JSON_OWNER

struct path replacement_id(const struct drive *new_drive)
{
	return path_of("%016" PRIx64, text_hash(0, new_drive->wwid));
}

static struct path path_for(const struct candidate *new_drive)
{
	return stored_path(new_drive->state_dir, "replace", replacement_id(&new_drive->drive).text);
}

int replacement_read_stored(struct replacement *replacement, struct error *error)
{
	const struct candidate *new_drive = &replacement->new_drive;
	int result = stored_read(path_for(new_drive).text, &schema, &replacement->stored, error);

	return result || !strcmp(replacement->stored.new_drive.drive.wwid, new_drive->drive.wwid)
		       ? result
		       : -ENOENT;
}

void replacement_begin_stored(struct replacement *replacement, const char *old_argument)
{
	struct stored_replacement *stored = &replacement->stored;
	struct error ignored;
	struct drive old;

	*stored = (struct stored_replacement){ .token = replacement_token(replacement),
					       .begun_ms = clock_ns(CLOCK_REALTIME) / NS_PER_MS,
					       .old_argument = path_of("%s", old_argument),
					       .new_drive = replacement->new_drive };
	text_copy(stored->array_uuid, sizeof(stored->array_uuid), replacement->array_uuid);
	text_copy(stored->old_name, sizeof(stored->old_name), replacement->old.name);
	text_copy(stored->old_serial, sizeof(stored->old_serial), replacement->old.identity.serial);
	/* The name of a drive that md no longer lists may have passed to another. */
	if (replacement->is_old_listed && !replacement->old.has_vanished &&
	    !drive_read(replacement->old.name, &old, &ignored))
		text_copy(stored->old_wwid, sizeof(stored->old_wwid), old.wwid);
}

int replacement_store(const struct replacement *replacement, struct error *error)
{
	return stored_write(path_for(&replacement->new_drive).text, &schema, &replacement->stored,
			    error);
}

static bool is_stored_old(const struct stored_replacement *stored, const struct drive_status *drive)
{
	struct error ignored;
	struct drive now;

	if (stored->old_wwid[0] && drive->member && !drive->has_vanished)
		return !drive_read(drive->name, &now, &ignored) &&
		       !strcmp(now.wwid, stored->old_wwid);
	/* Partitions share a serial. */
	if (drive->member && !drive->has_vanished &&
	    strcmp(drive->name, drive->member->device) != 0 &&
	    strcmp(drive->name, stored->old_name) != 0)
		return false;
	if (stored->old_serial[0] && drive->identity.serial[0])
		return !strcmp(drive->identity.serial, stored->old_serial);
	return !strcmp(drive->name, stored->old_name) &&
	       (drive->has_vanished || !stored->old_serial[0]);
}

const struct drive_status *replacement_find_stored_old(const struct stored_replacement *stored,
						       const struct array_status *status)
{
	for (size_t i = 0; i < status->drive_count; i++)
		if (is_stored_old(stored, &status->drives[i]))
			return &status->drives[i];
	return NULL;
}

bool replacement_names_stored_old(const struct stored_replacement *stored, const char *argument)
{
	struct error ignored;
	struct drive drive;

	return !strcmp(argument, stored->old_argument.text) ||
	       !strcmp(argument, stored->old_serial) ||
	       (stored->old_wwid[0] && !drive_find(argument, &drive, &ignored) &&
		!strcmp(drive.wwid, stored->old_wwid));
}
