// SPDX-License-Identifier: MIT
#include "array/stored.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <uuid.h>

#include "sys/sysfs.h"
#include "util/clock.h"
#include "util/safe_path.h"

#define CREATE "create"

struct path stored_path(const char *state_dir, const char *verb, const char *name)
{
	return path_of("%s/arrays/%s-%s.json", state_dir, verb, name);
}

struct reading {
	const struct json_schema *schema;
	void *value;
};

static void take_document(const struct field *document, void *context)
{
	const struct reading *reading = context;

	field_check_version(document, STORED_PLAN_VERSION);
	json_schema_read(reading->schema, reading->value, document);
}

int stored_read(const char *path, const struct json_schema *schema, void *value,
		struct error *error)
{
	int result = safe_path_check_private(path, error);

	json_schema_clear(schema, value);
	return result ? result
		      : field_read_file(path, take_document, &(struct reading){ schema, value },
					error);
}

char *stored_text(const struct json_schema *schema, const void *value)
{
	return json_schema_to_text(schema, value, STORED_PLAN_VERSION);
}

int stored_write(const char *path, const struct json_schema *schema, const void *value,
		 struct error *error)
{
	g_autofree char *text = stored_text(schema, value), *dir = g_path_get_dirname(path);

	return file_replace(dir, strrchr(path, '/') + 1, text, error);
}

static const char *stage_name(unsigned int stage)
{
	static const char *const names[SET_STAGES] = { "planned", "created", "formatted",
						       "destroyed" };

	return names[stage];
}

#define JSON_OWNER struct candidate
/* clang-format off */
const struct json_schema stored_drive_schema = JSON_SCHEMA_OF(
	JSON_LABEL("wwid", drive.wwid, JSON_REQUIRED),
	JSON_LABEL("serial", drive.identity.serial, JSON_IF_SET),
	JSON_LABEL("model", drive.identity.model, JSON_IF_SET),
	JSON_LABEL("pci_address", drive.identity.pci_address, JSON_IF_SET),
	JSON_LABEL("bay", drive.identity.bay, JSON_IF_SET),
	JSON_U64("size_bytes", drive.size_bytes, JSON_REQUIRED),
	JSON_LABEL("domain", domain, JSON_IF_SET),
	JSON_LABEL("contents", contents.summary, JSON_IF_SET),
	JSON_LABEL("digest", contents.digest, JSON_IF_SET));
#undef JSON_OWNER

#define JSON_OWNER struct raid_set
static const struct json_schema set_schema = JSON_SCHEMA_OF(
	JSON_TEXT("name", name, JSON_REQUIRED),
	JSON_TEXT("uuid", uuid, JSON_REQUIRED),
	JSON_TEXT("fs_uuid", fs_uuid, JSON_REQUIRED),
	JSON_U32("members", member_count, JSON_REQUIRED, .most = MAX_LAYOUT_DRIVES),
	JSON_U32("spares", spare_count, JSON_REQUIRED, .most = MAX_LAYOUT_DRIVES),
	JSON_U64("usable_bytes", usable_bytes, JSON_REQUIRED),
	JSON_CHOICE("stage", stage, stage_name, SET_STAGES, JSON_REQUIRED),
	JSON_TEXT("write_mark", empty_mark.text, JSON_IF_SET));
#undef JSON_OWNER

#define JSON_OWNER struct stored_creation
static const struct json_schema creation_schema = JSON_SCHEMA_OF(
	JSON_TEXT("token", token.text, JSON_REQUIRED),
	JSON_TEXT("name", name, JSON_REQUIRED),
	JSON_U64("begun_ms", begun_ms, JSON_REQUIRED),
	JSON_BOOL("finished", is_finished, JSON_REQUIRED),
	JSON_U32("set_size", options.set_size, JSON_REQUIRED),
	JSON_U32("copies", options.copies, JSON_REQUIRED, .most = 3),
	JSON_U32("spares", options.spares, JSON_REQUIRED),
	JSON_U64("chunk_kib", options.chunk_kib, JSON_REQUIRED),
	JSON_BOOL("bitmap", options.has_bitmap, JSON_REQUIRED),
	JSON_BOOL("assume_clean", options.assumes_clean, JSON_REQUIRED),
	JSON_LABEL("mount_dir", mount_dir.text, JSON_IF_SET),
	JSON_LABEL("inventory", inventory.text, JSON_IF_SET),
	JSON_LIST("arrays", layout.sets, layout.set_count, set_schema, JSON_REQUIRED, .most = MAX_LAYOUT_DRIVES),
	JSON_LIST("drives", layout.drives, layout.drive_count, stored_drive_schema, JSON_REQUIRED,
		  .most = MAX_LAYOUT_DRIVES),
	JSON_TEXTS("former_wwids", former_wwids, JSON_IF_SET));
/* clang-format on */
#undef JSON_OWNER

/* Returns whether the parts agree. */
static bool link_parts(struct stored_creation *stored)
{
	struct layout *layout = &stored->layout;
	size_t next = 0;
	uuid_t uuid;

	stored->options.name = stored->name;
	stored->options.mount_dir = stored->mount_dir.text[0] ? stored->mount_dir.text : NULL;
	layout->options = &stored->options;
	layout->spare_count = 0;
	for (size_t i = 0; i < layout->set_count; i++) {
		struct raid_set *set = &layout->sets[i];

		if (stored->options.copies < 2 || !set->member_count ||
		    set->member_count % stored->options.copies ||
		    next + set->member_count + set->spare_count > layout->drive_count ||
		    strcmp(set->name, path_of("%s%zu", stored->name, i).text) != 0 ||
		    uuid_parse(set->uuid, uuid) || uuid_parse(set->fs_uuid, uuid))
			return false;
		set->drives = layout->drives + next;
		next += set->member_count + set->spare_count;
		layout->spare_count += set->spare_count;
	}
	return next && next == layout->drive_count;
}

void stored_creation_begin(struct stored_creation *stored, const struct layout *layout)
{
	const char *mount_dir = layout->options->mount_dir;

	*stored = (struct stored_creation){ .token = layout_token(layout),
					    .options = *layout->options,
					    .mount_dir = path_of("%s", mount_dir ? mount_dir : ""),
					    .layout = *layout,
					    .begun_ms = clock_ns(CLOCK_REALTIME) / NS_PER_MS };
	text_copy(stored->name, sizeof(stored->name), layout->options->name);
	stored->layout.drives =
		g_memdup2(layout->drives, layout->drive_count * sizeof(*layout->drives));
	stored->layout.sets = g_memdup2(layout->sets, layout->set_count * sizeof(*layout->sets));
	link_parts(stored);
}

int stored_creation_read(const char *state_dir, const char *name, struct stored_creation *stored,
			 struct error *error)
{
	const struct path path = stored_path(state_dir, CREATE, name);
	int result = stored_read(path.text, &creation_schema, stored, error);

	if (!result && (strcmp(stored->name, name) != 0 || !link_parts(stored)))
		return error_set(error, -EINVAL, "bad-field",
				 "%s: its name, arrays and drives do not agree", path.text);
	return result;
}

static struct raid_set *find_set(const struct layout *layout, const char *array)
{
	for (size_t i = 0; i < layout->set_count; i++)
		if (layout->sets[i].stage != SET_DESTROYED &&
		    (!strcmp(layout->sets[i].uuid, array) || !strcmp(layout->sets[i].name, array)))
			return &layout->sets[i];
	return NULL;
}

int stored_creation_find(const char *state_dir, const char *array, struct stored_creation *stored,
			 struct raid_set **set, struct error *error)
{
	struct strings files;
	int result = 0;

	*stored = (struct stored_creation){ 0 };
	*set = NULL;
	sysfs_list(AT_FDCWD, path_of("%s/arrays", state_dir).text, &files);
	for (size_t i = 0; i < files.count && !result && !*set; i++) {
		char *file = files.items[i];

		if (!g_str_has_prefix(file, CREATE "-") || !g_str_has_suffix(file, ".json"))
			continue;
		*strrchr(file, '.') = '\0';
		result = stored_creation_read(state_dir, file + strlen(CREATE "-"), stored, error);
		*set = result ? NULL : find_set(&stored->layout, array);
		if (!*set)
			stored_creation_free(stored);
	}
	strings_free(&files);
	return result || *set ? result : -ENOENT;
}

int stored_creation_write(const char *state_dir, const struct stored_creation *stored,
			  struct error *error)
{
	return stored_write(stored_path(state_dir, CREATE, stored->name).text, &creation_schema,
			    stored, error);
}

void stored_creation_plan_write(const char *state_dir, const struct stored_creation *stored,
				struct plan *plan)
{
	g_autofree char *text = stored_text(&creation_schema, stored);
	const struct path path = stored_path(state_dir, CREATE, stored->name);
	bool has_array = false;

	for (size_t i = 0; i < stored->layout.set_count; i++)
		has_array |= stored->layout.sets[i].stage != SET_DESTROYED;
	plan_add(plan, &(struct step){ .kind = STEP_FILE,
				       .id = "stored_plan",
				       .subject = stored->name,
				       .path = path.text,
				       .value = has_array ? text : NULL,
				       .mode = 0600,
				       .is_unshown = true });
}

void stored_creation_free(struct stored_creation *stored)
{
	json_schema_free(&creation_schema, stored);
}

struct candidate *stored_creation_drive(const struct stored_creation *stored, const char *wwid)
{
	for (size_t i = 0; i < stored->layout.drive_count; i++)
		if (!strcmp(stored->layout.drives[i].drive.wwid, wwid))
			return &stored->layout.drives[i];
	return NULL;
}
