// SPDX-License-Identifier: MIT
#include "array/inventory.h"

#include <errno.h>
#include <glib.h>
#include <json.h>
#include <string.h>
#include <unistd.h>

#include "util/array_size.h"

static const char *const drive_lists[] = { "members", "spares" };

void inventory_add_drive(struct json object, const struct candidate *candidate, bool has_name)
{
	const struct drive *drive = &candidate->drive;

	if (has_name)
		json_add_unless_empty(object, "device", drive->name);
	json_add_unless_empty(object, "serial", drive->identity.serial);
	json_add_unless_empty(object, "model", drive->identity.model);
	json_add_string(object, "wwid", drive->wwid);
	json_add_u64(object, "size_bytes", drive->size_bytes);
	json_add_unless_empty(object, "bay", drive->identity.bay);
	json_add_unless_empty(object, "pci_address", drive->identity.pci_address);
	json_add_unless_empty(object, "domain", candidate->domain);
}

static void take_document(const struct field *document, void *context)
{
	const struct field arrays = field_need(document, "arrays");

	field_check_version(document, INVENTORY_VERSION);
	for (size_t i = 0; i < field_length(&arrays); i++) {
		const struct field array = field_at(&arrays, i);

		for (size_t j = 0; j < ARRAY_SIZE(drive_lists); j++) {
			const struct field list = field_get(&array, drive_lists[j]);

			field_length(&list);
		}
	}
	if (!document->status->result)
		((struct inventory *)context)->document = json_object_get(document->node);
}

int inventory_open(struct inventory *inventory, const char *given,
		   const struct stored_creation *creation, const char *state_dir,
		   struct error *error)
{
	int result;

	*inventory =
		(struct inventory){ .path = path_of("%s",
						    given[0] ? given : creation->inventory.text) };
	if (!inventory->path.text[0])
		inventory->path = path_of("%s/inventory.json", state_dir);
	result = field_read_file(inventory->path.text, take_document, inventory, error);
	return result == -ENOENT && !given[0] ? 0 : result;
}

void inventory_close(struct inventory *inventory)
{
	g_clear_pointer(&inventory->document, json_object_put);
}

static size_t length_of(const struct json_object *list)
{
	return list ? json_object_array_length(list) : 0;
}

static const char *text_of(const struct json_object *object, const char *key)
{
	const char *text = json_object_get_string(json_object_object_get(object, key));

	return text ? text : "";
}

/* Returns the list's length if it has no such item. */
static size_t index_in(const struct json_object *list, const char *key, const char *value)
{
	size_t i = 0;

	while (i < length_of(list) &&
	       (!value[0] || strcmp(text_of(json_object_array_get_idx(list, i), key), value) != 0))
		i++;
	return i;
}

static struct json_object *arrays_of(const struct inventory *inventory)
{
	return json_object_object_get(inventory->document, "arrays");
}

static struct json_object *find_array(const struct inventory *inventory, const char *uuid)
{
	const struct json_object *arrays = arrays_of(inventory);

	return arrays ? json_object_array_get_idx(arrays, index_in(arrays, "uuid", uuid)) : NULL;
}

/* Returns the list that has the drive, or NULL. */
static struct json_object *find_drive(const struct inventory *inventory, const char *key,
				      const char *value, size_t *index)
{
	for (size_t i = 0; i < length_of(arrays_of(inventory)); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(drive_lists); j++) {
			struct json_object *list = json_object_object_get(
				json_object_array_get_idx(arrays_of(inventory), i), drive_lists[j]);

			*index = index_in(list, key, value);
			if (*index < length_of(list))
				return list;
		}
	}
	return NULL;
}

const char *inventory_domain(const struct inventory *inventory, const char *key, const char *value)
{
	size_t index;
	const struct json_object *list = find_drive(inventory, key, value, &index);

	return list ? text_of(json_object_array_get_idx(list, index), "domain") : "";
}

void inventory_remove_array(struct inventory *inventory, const char *uuid)
{
	struct json_object *arrays = arrays_of(inventory);

	if (!find_array(inventory, uuid))
		return;
	json_object_array_del_idx(arrays, index_in(arrays, "uuid", uuid), 1);
	inventory->is_edited = true;
}

void inventory_move_spare(struct inventory *inventory, const char *wwid, const char *uuid)
{
	struct json_object *spares = json_object_object_get(find_array(inventory, uuid), "spares"),
			   *list;
	size_t index;

	list = find_drive(inventory, "wwid", wwid, &index);
	if (!spares || !list || list == spares)
		return;
	json_add_node((struct json){ spares }, NULL, json_object_array_get_idx(list, index));
	json_object_array_del_idx(list, index, 1);
	inventory->is_edited = true;
}

/* mdadm's monitor may have moved the drive from another array's spares. */
static void forget_as_spare_of_others(struct inventory *inventory, const struct json_object *own,
				      const char *wwid)
{
	for (size_t i = 0; i < length_of(arrays_of(inventory)); i++) {
		const struct json_object *array =
			json_object_array_get_idx(arrays_of(inventory), i);
		struct json_object *spares = json_object_object_get(array, "spares");
		const size_t index = index_in(spares, "wwid", wwid);

		if (array != own && index < length_of(spares))
			json_object_array_del_idx(spares, index, 1);
	}
}

void inventory_set_drives(struct inventory *inventory, const char *uuid,
			  const struct candidate *drives, size_t slots, size_t count)
{
	struct json_object *array = find_array(inventory, uuid);
	const struct json_object *before = json_object_object_get(array, "members");
	struct json lists[2];

	if (!array)
		return;
	lists[0] = json_new_array();
	lists[1] = json_new_array();
	for (size_t i = 0; i < count; i++) {
		size_t index;
		const struct json_object *list =
			find_drive(inventory, "wwid", drives[i].drive.wwid, &index);

		if (list)
			json_add_node(lists[i >= slots], NULL,
				      json_object_array_get_idx(list, index));
		else if (drives[i].drive.wwid[0])
			inventory_add_drive(json_add_object(lists[i >= slots], NULL), &drives[i],
					    false);
		else if (i < slots && i < length_of(before))
			json_add_node(lists[0], NULL, json_object_array_get_idx(before, i));
		forget_as_spare_of_others(inventory, array, drives[i].drive.wwid);
	}
	for (size_t i = 0; i < ARRAY_SIZE(drive_lists); i++) {
		inventory->is_edited |= !json_object_equal(
			json_object_object_get(array, drive_lists[i]), lists[i].node);
		json_object_object_add(array, drive_lists[i], lists[i].node);
	}
}

void inventory_plan_write(struct inventory *inventory, struct plan *plan)
{
	g_autofree char *text = NULL;

	if (!inventory->is_edited)
		return;
	text = json_finish_as_text((struct json){ json_object_get(inventory->document) });
	plan_add(plan, &(struct step){ .kind = STEP_FILE,
				       .id = "inventory",
				       .subject = "node",
				       .path = inventory->path.text,
				       .value = text,
				       .mode = 0644,
				       .is_unshown = true });
}
