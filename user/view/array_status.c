// SPDX-License-Identifier: MIT
#include "view/array_status.h"

#include <math.h>
#include <string.h>

#include "base/units.h"
#include "view/json.h"
#include "view/table.h"

static bool has_sync(const struct md_array *array)
{
	const char *action = array->health.sync_action;

	return array->sync_wait || (action[0] && strcmp(action, "idle") != 0);
}

static const char *sync_action(const struct md_array *array)
{
	return array->sync_wait == SYNC_PENDING && !strcmp(array->health.sync_action, "idle")
		       ? "resync"
		       : array->health.sync_action;
}

static double sync_share(const struct array_health *health)
{
	return fmin(1, (double)health->sync_done_bytes / (double)health->sync_total_bytes);
}

static void print_heading(FILE *stream, const struct array_status *status)
{
	const struct md_array *array = status->array;
	const struct array_health *health = &array->health;
	enum condition condition = status->redundancy.condition;

	fprintf(stream, "%s: %s", array->name, condition_name(condition));
	if (array->failure.text[0])
		fprintf(stream, ": %s", array->failure.text);
	if (condition <= CONDITION_FAILED) {
		fprintf(stream, ", %s, %u of %u members, %u %s", array->level,
			health->slots > health->missing ? health->slots - health->missing : 0,
			health->slots, status->spares, status->spares == 1 ? "spare" : "spares");
		if (array->size_bytes)
			fprintf(stream, ", %s", format_bytes((double)array->size_bytes).text);
		if (text_starts_with(health->state, "read"))
			fputs(", read-only", stream);
	}
	fputc('\n', stream);
}

static void print_sync(FILE *stream, const struct md_array *array)
{
	const struct array_health *health = &array->health;
	const char *action = sync_action(array);

	if (!strcmp(action, "frozen")) {
		fputs("Rebuilds are frozen: write 'idle' to md/sync_action.\n", stream);
		return;
	}
	fprintf(stream, "A %s ", sync_action_name(action));
	if (array->sync_wait == SYNC_DELAYED)
		fputs("waits for another array on the same drives", stream);
	else if (array->sync_wait == SYNC_PENDING)
		fputs("waits for the array's first write", stream);
	else if (!health->is_syncing)
		fputs("is starting", stream);
	else
		fprintf(stream, "is %.1f%% done", floor(1000 * sync_share(health)) / 10);
	if (health->sync_bytes_per_s)
		fprintf(stream, ": %s to go at %s/s",
			format_wait(array_sync_seconds(health, health->sync_bytes_per_s)).text,
			format_bytes((double)health->sync_bytes_per_s).text);
	if (array->least_bytes_per_s && array->least_bytes_per_s < health->sync_bytes_per_s)
		fprintf(stream, ", or %s if load holds it to sync_speed_min",
			format_wait(array_sync_seconds(health, array->least_bytes_per_s)).text);
	fputs(".\n", stream);
}

static void print_last_copies(FILE *stream, const struct array_status *status)
{
	const char *separator = "Data is lost if ";
	bool has_names = false;

	for (size_t i = 0; i < status->drive_count; i++) {
		if (!status->drives[i].is_last_copy)
			continue;
		fprintf(stream, "%s%s", separator, status->drives[i].name);
		separator = " or ";
		has_names = true;
	}
	for (uint32_t slot = 0; !has_names && slot < status->array->health.slots; slot++) {
		if (!status->redundancy.is_last_copy[slot])
			continue;
		fprintf(stream, "%sthe member in slot %u", separator, slot);
		separator = " or ";
	}
	fputs(" fails.\n", stream);
}

static void print_risk(FILE *stream, const struct array_status *status)
{
	const struct redundancy *redundancy = &status->redundancy;

	if (redundancy->condition == CONDITION_FAILED)
		fputs("Some of its data has no working copy. Pull no drive, and do not create it again.\n",
		      stream);
	else if (redundancy->margin > 0)
		fprintf(stream, "It survives the loss of any %d %s.\n", redundancy->margin,
			redundancy->margin == 1 ? "member" : "members");
	else if (redundancy->needs_everyone)
		fputs("Data is lost if any member that is in sync fails.\n", stream);
	else if (!redundancy->margin)
		print_last_copies(stream, status);
}

static const char *or_dash(const char *text)
{
	return text[0] ? text : "-";
}

static int print_drives(FILE *stream, const struct array_status *status)
{
	static const char *const headings[] = { "MEMBER", "ROLE", "SERIAL", "BAY", "PCI", "NOTE" };
	bool is_failed = status->redundancy.condition == CONDITION_FAILED;
	struct table table = { 0 };

	table_right_column(&table, "SLOT");
	for (size_t i = 0; i < sizeof(headings) / sizeof(headings[0]); i++)
		table_left_column(&table, headings[i]);
	for (size_t i = 0; i < status->drive_count; i++) {
		const struct drive_status *drive = &status->drives[i];
		const char *note = drive->is_last_copy ? "last copy" : "";

		table_cell(&table,
			   drive->slot == NO_SLOT ? "-" : format_count((uint64_t)drive->slot).text);
		table_cell(&table, drive->name);
		table_cell(&table, drive->role);
		table_cell(&table, or_dash(drive->identity.serial));
		table_cell(&table, or_dash(drive->identity.bay));
		table_cell(&table, or_dash(drive->identity.pci_address));
		table_cell(&table, drive->should_be_pulled && !is_failed ? "pull" : note);
	}
	return table_finish(&table, stream, 80);
}

int array_statuses_print_text(FILE *stream, const struct array_status *statuses, size_t count)
{
	int result = 0;

	if (!count)
		fputs("There is no md array.\n", stream);
	for (size_t i = 0; i < count && !result; i++) {
		fputs(i ? "\n" : "", stream);
		print_heading(stream, &statuses[i]);
		if (has_sync(statuses[i].array))
			print_sync(stream, statuses[i].array);
		print_risk(stream, &statuses[i]);
		if (statuses[i].drive_count)
			result = print_drives(stream, &statuses[i]);
	}
	return result;
}

static void add_sync(struct json object, const struct md_array *array)
{
	static const char *const states[] = { "running", "delayed", "pending" };
	const struct array_health *health = &array->health;

	json_add_string(object, "action", sync_action(array));
	json_add_string(object, "state",
			strcmp(health->sync_action, "frozen") ? states[array->sync_wait]
							      : "frozen");
	if (!health->is_syncing)
		return;
	json_add_u64(object, "done_bytes", health->sync_done_bytes);
	json_add_u64(object, "total_bytes", health->sync_total_bytes);
	json_add_real(object, "percent", 100 * sync_share(health));
	if (health->sync_bytes_per_s) {
		json_add_u64(object, "bytes_per_s", health->sync_bytes_per_s);
		json_add_real(object, "eta_s",
			      array_sync_seconds(health, health->sync_bytes_per_s));
	}
	if (array->least_bytes_per_s)
		json_add_real(object, "eta_at_min_speed_s",
			      array_sync_seconds(health, array->least_bytes_per_s));
}

static void add_drive(struct json object, const struct drive_status *drive, bool is_failed)
{
	json_add_string(object, "name", drive->name);
	json_add_string(object, "role", drive->role);
	if (drive->slot != NO_SLOT)
		json_add_u64(object, "slot", (uint64_t)drive->slot);
	json_add_unless_empty(object, "serial", drive->identity.serial);
	json_add_unless_empty(object, "model", drive->identity.model);
	json_add_unless_empty(object, "bay", drive->identity.bay);
	json_add_unless_empty(object, "pci_address", drive->identity.pci_address);
	json_add_bool(object, "last_copy", drive->is_last_copy);
	json_add_bool(object, "pull", drive->should_be_pulled && !is_failed);
}

static void add_array(struct json object, const struct array_status *status)
{
	const struct redundancy *redundancy = &status->redundancy;
	const struct md_array *array = status->array;
	struct json list;

	json_add_string(object, "name", array->name);
	json_add_string(object, "level", array->level);
	json_add_unless_empty(object, "uuid", array->uuid);
	json_add_string(object, "condition", condition_name(redundancy->condition));
	json_add_unless_empty(object, "error", array->failure.text);
	json_add_string(object, "state", array->health.state);
	json_add_bool(object, "degraded",
		      array->health.missing || redundancy->condition == CONDITION_FAILED);
	if (array->size_bytes)
		json_add_u64(object, "size_bytes", array->size_bytes);
	json_add_u64(object, "slots", array->health.slots);
	json_add_u64(object, "missing_slots", array->health.missing);
	json_add_u64(object, "spares", status->spares);
	if (redundancy->margin != UNKNOWN_MARGIN)
		json_add_u64(object, "survives_failures", (uint64_t)redundancy->margin);
	list = json_add_array(object, "last_copy_slots");
	for (uint32_t slot = 0; !redundancy->margin && slot < array->health.slots; slot++)
		if (redundancy->is_last_copy[slot] ||
		    (redundancy->needs_everyone &&
		     (array->is_in_sync[slot] || !array->health.missing)))
			json_add_u64(list, NULL, slot);
	if (has_sync(array))
		add_sync(json_add_object(object, "sync"), array);
	list = json_add_array(object, "members");
	for (size_t i = 0; i < status->drive_count; i++)
		add_drive(json_add_object(list, NULL), &status->drives[i],
			  redundancy->condition == CONDITION_FAILED);
}

int array_statuses_print_json(FILE *stream, const struct array_status *statuses, size_t count,
			      bool is_from_mdstat)
{
	bool failed;
	struct json document = json_begin(&failed), arrays;

	json_add_string(document, "source", is_from_mdstat ? "mdstat" : "sysfs");
	arrays = json_add_array(document, "arrays");
	for (size_t i = 0; i < count; i++)
		add_array(json_add_object(arrays, NULL), &statuses[i]);
	return json_finish(document, stream);
}
