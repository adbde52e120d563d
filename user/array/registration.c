// SPDX-License-Identifier: MIT
#include "array/registration.h"

#include <ctype.h>
#include <errno.h>
#include <glib.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "array/inventory.h"
#include "util/field.h"

#define EXPORTER_PORT "10164"
#define LABEL_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"
#define MAX_LABEL_BYTES 1024

int registration_add_label(struct registration *registration, const char *text, struct error *error)
{
	size_t length = strspn(text, LABEL_LETTERS);

	if (!text_is_printable(text))
		return error_set(error, -EINVAL, "not-utf8",
				 "the value of %.*s is not a single line of UTF-8", (int)length,
				 text);
	if (!length || text[length] != '=' || isdigit((unsigned char)text[0]) ||
	    g_str_has_prefix(text, "__") || !text[length + 1] || strlen(text) > MAX_LABEL_BYTES)
		return error_set(
			error, -EINVAL, "bad-value",
			"'%.64s' is not KEY=VALUE, with a key of letters, digits and '_', and up to 1024 bytes",
			text);
	for (size_t i = 0; i < registration->labels.count; i++)
		if (!strncmp(registration->labels.items[i], text, length + 1))
			return error_set(error, -EINVAL, "given-twice", "%.*s is given twice",
					 (int)length, text);
	strings_add(&registration->labels, text);
	return 0;
}

static void add_labels(struct json parent, const struct strings *labels)
{
	struct json object = json_add_object(parent, "labels");

	for (size_t i = 0; i < labels->count; i++) {
		const char *label = labels->items[i], *equals = strchr(label, '=');

		json_add_string(object, path_of("%.*s", (int)(equals - label), label).text,
				equals + 1);
	}
}

static void add_set(struct json object, const struct layout *layout, const struct raid_set *set,
		    bool has_names)
{
	const struct layout_options *options = layout->options;
	struct json members, spares;

	json_add_string(object, "name", set->name);
	json_add_string(object, "uuid", set->uuid);
	json_add_string(object, "level", "raid10");
	json_add_u64(object, "near_copies", options->copies);
	json_add_u64(object, "chunk_bytes", options->chunk_kib * 1024);
	json_add_bool(object, "bitmap", options->has_bitmap);
	json_add_u64(object, "usable_bytes", set->usable_bytes);
	if (options->mount_dir) {
		json_add_string(object, "mount", raid_set_mount(layout, set).text);
		json_add_string(object, "fs_uuid", set->fs_uuid);
	}
	members = json_add_array(object, "members");
	spares = json_add_array(object, "spares");
	for (uint32_t i = 0; i < set->member_count + set->spare_count; i++)
		inventory_add_drive(json_add_object(i < set->member_count ? members : spares, NULL),
				    &set->drives[i], has_names);
}

void layout_add_json(struct json list, const struct layout *layout, bool has_names)
{
	for (size_t i = 0; i < layout->set_count; i++)
		add_set(json_add_object(list, NULL), layout, &layout->sets[i], has_names);
}

/* A file's entries keep their order, so that a second run writes the same file. */
struct merge {
	struct json list;
	const struct layout *layout;
	const char *target;
	struct json document;
	bool keeps_labels;
	const struct strings *labels;
	struct strings kept_uuids;
	bool has_target;
};

static void add_target(struct merge *merge)
{
	struct json group;

	if (merge->has_target)
		return;
	group = json_add_object(merge->list, NULL);
	json_add_string(json_add_array(group, "targets"), NULL, merge->target);
	add_labels(group, merge->labels);
	merge->has_target = true;
}

/* Only another array of the same name is dropped. Our own entry may record a replacement. */
static void keep_other_arrays(const struct field *document, void *context)
{
	struct merge *merge = context;
	struct field list;

	field_check_version(document, INVENTORY_VERSION);
	list = field_need(document, "arrays");
	for (size_t i = 0; i < field_length(&list); i++) {
		const struct field array = field_at(&list, i);
		const char *name = field_word(field_need(&array, "name"));
		const char *uuid = field_word(field_get(&array, "uuid"));
		bool is_replaced = false;

		for (size_t j = 0; j < merge->layout->set_count; j++)
			is_replaced |= !strcmp(name, merge->layout->sets[j].name) &&
				       strcmp(uuid, merge->layout->sets[j].uuid) != 0;
		strings_add(&merge->kept_uuids, uuid);
		if (!is_replaced)
			json_add_node(merge->list, NULL, array.node);
	}
	if (merge->keeps_labels && field_get(document, "labels").node)
		json_add_node(merge->document, "labels", field_get(document, "labels").node);
}

static void keep_other_targets(const struct field *document, void *context)
{
	struct merge *merge = context;

	for (size_t i = 0; i < field_length(document); i++) {
		const struct field group = field_at(document, i);
		const struct field targets = field_need(&group, "targets");
		bool is_ours = false;

		for (size_t j = 0; j < field_length(&targets); j++)
			is_ours |= !strcmp(field_word(field_at(&targets, j)), merge->target);
		if (is_ours && field_length(&targets) > 1)
			field_fail(
				&targets,
				"already lists %s with other targets, so it would be scraped twice",
				merge->target);
		if (is_ours)
			add_target(merge);
		else
			json_add_node(merge->list, NULL, group.node);
	}
}

static void merge_file(struct plan *plan, const char *path,
		       void (*keep)(const struct field *document, void *context),
		       struct merge *merge)
{
	struct stat status;
	struct error why;

	if (stat(path, &status))
		return;
	if (!S_ISREG(status.st_mode))
		plan_refuse(plan, -EINVAL, "not-a-plain-file", "%s is not a plain file", path);
	else if (status.st_size)
		plan_check(plan, field_read_file(path, keep, merge, &why), &why);
}

static void add_file(struct plan *plan, const char *id, const char *path, struct json document)
{
	struct path dir = path_of("%s", path);
	g_autofree char *text = json_finish_as_text(document);
	struct step step = { .id = id,
			     .subject = "node",
			     .path = dirname(dir.text),
			     .mode = 0755,
			     .is_extra = true };

	plan_add_dirs(plan, &step);
	step.kind = STEP_FILE;
	step.path = path;
	step.value = text;
	step.mode = 0644;
	step.is_unshown = true;
	if (!plan->result)
		plan_add(plan, &step);
}

static void add_inventory(struct plan *plan, const struct registration *registration,
			  const struct layout *layout, const char *path, const char *hostname)
{
	struct merge merge = { .document = json_new_object(),
			       .layout = layout,
			       .keeps_labels = !registration->labels.count };

	json_add_u64(merge.document, "version", INVENTORY_VERSION);
	json_add_string(merge.document, "hostname", hostname);
	add_labels(merge.document, &registration->labels);
	merge.list = json_add_array(merge.document, "arrays");
	merge_file(plan, path, keep_other_arrays, &merge);
	for (size_t i = 0; i < layout->set_count; i++)
		if (!strings_contain(&merge.kept_uuids, layout->sets[i].uuid))
			add_set(json_add_object(merge.list, NULL), layout, &layout->sets[i], false);
	strings_free(&merge.kept_uuids);
	add_file(plan, "inventory", path, merge.document);
}

static void add_file_sd(struct plan *plan, const struct registration *registration,
			const char *target)
{
	struct merge merge = { .list = json_new_array(),
			       .target = target,
			       .labels = &registration->labels };

	merge_file(plan, registration->file_sd.text, keep_other_targets, &merge);
	add_target(&merge);
	add_file(plan, "file_sd", registration->file_sd.text, merge.list);
}

void registration_plan(const struct registration *registration, const struct layout *layout,
		       const char *state_dir, bool is_registered, struct plan *plan)
{
	const char *inventory = registration->inventory.text;
	char hostname[256];
	struct utsname node;

	uname(&node);
	text_escape(hostname, sizeof(hostname), node.nodename, ESCAPE_NON_ASCII);
	if (!inventory[0] && (registration->labels.count || registration->hook)) {
		plan_add_dirs(plan, &(struct step){ .id = "inventory",
						    .subject = "node",
						    .path = state_dir,
						    .mode = 0700,
						    .is_extra = true });
		inventory = plan_text(plan, "%s/inventory.json", state_dir);
	}
	if (inventory[0])
		add_inventory(plan, registration, layout, inventory, hostname);
	if (registration->file_sd.text[0])
		add_file_sd(plan, registration,
			    registration->target ? registration->target
						 : plan_text(plan, "%s:" EXPORTER_PORT, hostname));
	if (registration->hook && (!is_registered || plan_count(plan, OUTCOME_PLANNED)))
		plan_add_run(plan,
			     &(struct step){ .id = "hook", .subject = "node", .is_extra = true },
			     WORDS(registration->hook, inventory), NULL);
}
