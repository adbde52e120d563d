// SPDX-License-Identifier: MIT
#include "array/print_status.h"

#include <glib.h>
#include <string.h>

#include "checks/array_words.h"
#include "util/array_size.h"
#include "util/json_output.h"
#include "util/table.h"
#include "util/units.h"

static void print_heading(FILE *stream, const struct md_array *array)
{
	const struct redundancy *redundancy = &array->redundancy;
	const struct array_health *health = &array->health;

	fprintf(stream, "%s: %s", array->name, condition_words(redundancy->condition));
	if (array->failure.text[0])
		fprintf(stream, ": %s", array->failure.text);
	if (redundancy->condition <= CONDITION_FAILED) {
		fprintf(stream, ", %s, %u of %u members, %s", array->level,
			health->slots > health->missing ? health->slots - health->missing : 0,
			health->slots, counted(redundancy->spares, "spare").text);
		if (array->container[0])
			fprintf(stream, " in %s", array->container);
		if (array->size_bytes)
			fprintf(stream, ", %s", format_bytes((double)array->size_bytes).text);
		if (g_str_has_prefix(health->state, "read"))
			fputs(", read-only", stream);
	}
	fputc('\n', stream);
}

static void print_condition(FILE *stream, const struct md_arrays *arrays,
			    const struct md_array *array)
{
	const struct phrase lines[] = {
		array_sync_phrase(array),
		array_no_rebuild_phrase(array),
		array_bad_blocks_phrase(arrays, array),
		array_weakness_phrase(array),
		array_tolerance_phrase(array),
		array_degraded_remedy(arrays, array),
		array_bad_blocks_remedy(array),
		array_weakness_remedy(array),
	};

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		if (lines[i].text[0])
			fprintf(stream, "%s\n", lines[i].text);
	if (array->container[0] && array->redundancy.spares)
		fputs("Not checked: whether a spare has failed before. Only the container's metadata records that: see 'mdadm --examine'.\n",
		      stream);
	if (!array->health.knows_bad_blocks && condition_is_running(array->redundancy.condition))
		fprintf(stream, "Not checked: bad blocks%s.\n",
			arrays->is_from_mdstat
				? ", members that md has not failed yet, and what else is on each drive"
				: "");
}

static const char *or_dash(const char *text)
{
	return text[0] ? text : "-";
}

static const char *note_on(const struct md_array *array, const struct drive_status *drive)
{
	const struct array_member *member = drive->member;

	if (drive_status_has_failed(drive))
		return drive->should_be_pulled ? "pull" : "do not pull";
	if (drive->is_last_copy)
		return "last copy";
	if (!member)
		return "";
	if (member->bad_block_count)
		return "bad blocks";
	if (member_is_failing(array, member))
		return "failing";
	if (member->flags & MEMBER_IS_REPLACEMENT)
		return "replacement";
	return member->flags & MEMBER_WRITE_MOSTLY ? "write-mostly" : "";
}

static void print_drives(FILE *stream, const struct array_status *status)
{
	static const char *const headings[] = { "MEMBER", "ROLE", "SERIAL", "BAY", "PCI", "NOTE" };
	struct table table = { 0 };

	table_right_column(&table, "SLOT");
	for (size_t i = 0; i < ARRAY_SIZE(headings); i++)
		table_left_column(&table, headings[i]);
	for (size_t i = 0; i < status->drive_count; i++) {
		const struct drive_status *drive = &status->drives[i];

		table_cell(&table,
			   drive->slot == NO_SLOT ? "-" : format_count((uint64_t)drive->slot).text);
		table_cell(&table, drive->name);
		table_cell(&table, drive->role);
		table_cell(&table, or_dash(drive->identity.serial));
		table_cell(&table, or_dash(drive->identity.bay));
		table_cell(&table, or_dash(drive->identity.pci_address));
		table_cell(&table, note_on(status->array, drive));
	}
	table_finish(&table, stream, 80);
	for (size_t i = 0; i < status->drive_count; i++)
		if (status->drives[i].keep_reason[0])
			fprintf(stream, "Do not pull %s: %s.\n", status->drives[i].name,
				status->drives[i].keep_reason);
}

void array_statuses_print_text(FILE *stream, const struct array_statuses *statuses)
{
	if (!statuses->arrays->count)
		fputs("There is no md array.\n", stream);
	for (size_t i = 0; i < statuses->arrays->count; i++) {
		const struct array_status *status = &statuses->items[i];

		fputs(i ? "\n" : "", stream);
		print_heading(stream, status->array);
		print_condition(stream, statuses->arrays, status->array);
		if (status->drive_count)
			print_drives(stream, status);
	}
}

static void add_sync(struct json parent, const struct md_array *array)
{
	const struct array_health *health = &array->health;
	const char *action = array->redundancy.sync_action;
	bool is_frozen = !strcmp(health->sync_action, "frozen");
	struct json object;

	if (!action && !is_frozen)
		return;
	object = json_add_object(parent, "sync");
	json_add_string(object, "action", is_frozen ? "frozen" : action);
	json_add_string(object, "state", is_frozen ? "frozen" : sync_wait_name(array->sync_wait));
	json_add_unless_empty(object, "delayed_by", array->redundancy.delayed_by);
	if (!health->is_syncing)
		return;
	json_add_u64(object, "done_bytes", health->sync_done_bytes);
	json_add_u64(object, "total_bytes", health->sync_total_bytes);
	json_add_real(object, "percent", 100 * array_sync_share(health));
	if (array->sync_wait == SYNC_PAUSED)
		return;
	if (health->sync_bytes_per_s) {
		json_add_u64(object, "bytes_per_s", health->sync_bytes_per_s);
		json_add_real(object, "eta_s",
			      array_sync_seconds(health, health->sync_bytes_per_s));
	}
	if (array->least_bytes_per_s)
		json_add_real(object, "eta_at_min_speed_s",
			      array_sync_seconds(health, array->least_bytes_per_s));
}

static void add_drive(struct json object, const struct drive_status *drive)
{
	const struct array_member *member = drive->member;

	json_add_string(object, "name", drive->name);
	json_add_string(object, "role", drive->role);
	if (drive->slot != NO_SLOT)
		json_add_u64(object, "slot", (uint64_t)drive->slot);
	json_add_unless_empty(object, "serial", drive->identity.serial);
	json_add_unless_empty(object, "model", drive->identity.model);
	json_add_unless_empty(object, "bay", drive->identity.bay);
	json_add_unless_empty(object, "pci_address", drive->identity.pci_address);
	json_add_bool(object, "last_copy", drive->is_last_copy);
	json_add_bool(object, "pull", drive->should_be_pulled);
	json_add_unless_empty(object, "keep_reason", drive->keep_reason);
	if (member && member->bad_block_count)
		json_add_u64(object, "bad_sectors", member_bad_sectors(member));
	for (unsigned int bit = 0; member && bit < MEMBER_FLAG_COUNT; bit++)
		if (member->flags >> bit & 1)
			json_add_bool(object, member_flag_name(bit), true);
}

static void add_redundancy(struct json object, const struct md_array *array)
{
	const struct redundancy *redundancy = &array->redundancy;
	struct json list;

	json_add_u64(object, "spares", redundancy->spares);
	if (redundancy->tolerated != UNKNOWN_TOLERANCE)
		json_add_u64(object, "survives_failures", (uint64_t)redundancy->tolerated);
	list = json_add_array(object, "last_copy_slots");
	for (uint32_t slot = 0; !redundancy->tolerated && slot < MAX_ARRAY_SLOTS; slot++)
		if (redundancy->is_last_copy[slot])
			json_add_u64(list, NULL, slot);
	if (!condition_is_running(redundancy->condition))
		return;
	json_add_string(object, "rebuild", rebuild_state_name(redundancy->rebuild));
	json_add_u64(object, "drives_needed", redundancy->drives_needed);
	json_add_strings(object, "shared_drives", &redundancy->shared_drives);
	if (!array->health.knows_bad_blocks)
		return;
	list = json_add_object(object, "bad_blocks");
	json_add_u64(list, "sectors", redundancy->bad_sectors);
	json_add_u64(list, "sectors_with_one_copy", redundancy->sectors_with_one_copy);
	json_add_u64(list, "sectors_without_copy", redundancy->sectors_without_copy);
	json_add_bool(list, "complete", !redundancy->has_uncounted_bad_blocks);
}

static void add_array(struct json object, const struct array_status *status)
{
	const struct md_array *array = status->array;
	struct json list;

	json_add_string(object, "name", array->name);
	json_add_string(object, "level", array->level);
	json_add_unless_empty(object, "uuid", array->uuid);
	json_add_unless_empty(object, "container", array->container);
	json_add_string(object, "condition", condition_name(array->redundancy.condition));
	json_add_unless_empty(object, "error", array->failure.text);
	json_add_string(object, "state", array->health.state);
	json_add_bool(object, "degraded",
		      array->health.missing || array->redundancy.condition == CONDITION_FAILED);
	if (array->size_bytes)
		json_add_u64(object, "size_bytes", array->size_bytes);
	json_add_u64(object, "slots", array->health.slots);
	json_add_u64(object, "missing_slots", array->health.missing);
	add_redundancy(object, array);
	add_sync(object, array);
	list = json_add_array(object, "members");
	for (size_t i = 0; i < status->drive_count; i++)
		add_drive(json_add_object(list, NULL), &status->drives[i]);
}

void array_statuses_print_json(FILE *stream, const struct array_statuses *statuses)
{
	struct json document = json_begin(), arrays;

	json_add_string(document, "source", statuses->arrays->is_from_mdstat ? "mdstat" : "sysfs");
	arrays = json_add_array(document, "arrays");
	for (size_t i = 0; i < statuses->arrays->count; i++)
		add_array(json_add_object(arrays, NULL), &statuses->items[i]);
	json_finish(document, stream);
}
