// SPDX-License-Identifier: MIT
#include "sys/target_json.h"

#include <ctype.h>
#include <errno.h>
#include <json.h>
#include <string.h>

#include "sys/target_settings.h"
#include "sys/target_tls.h"
#include "util/field.h"
#include "util/json_build.h"
#include "util/parse.h"
#include "util/safe_path.h"

#define VERSION_KEY "nvmescope_version"
#define WWID_KEY "nvmescope_wwid"
#define ALLOW_KEY "nvmescope_allow"
#define TLS_KEYS_KEY "nvmescope_tls_keys"
#define SIZE_KEY "nvmescope_size"
#define DISCOVERY_KEY "nvmescope_discovery"
#define MAX_PARTS 16384
#define MAX_VALUE_BYTES (PATH_MAX / 2)

bool nqn_is_valid(const char *text)
{
	for (const char *at = text; *at; at++)
		if (!isgraph((unsigned char)*at) || *at == '/')
			return false;
	return text[0] && text[0] != '.' && text[0] != '-' && strlen(text) < NQN_SIZE;
}

/* nvmetcli writes some numbers as text and some not, and reads either. */
static struct path scalar(const struct field *field)
{
	struct path text;

	if (json_object_is_type(field->node, json_type_boolean))
		return path_of("%d", field_bool(*field));
	if (json_object_is_type(field->node, json_type_int))
		return path_of("%s", json_object_get_string(field->node));
	if (json_object_is_type(field->node, json_type_double))
		return path_of("%llu", (unsigned long long)field_number(*field, UINT32_MAX));
	text = path_of("%.*s", MAX_VALUE_BYTES + 1, field_word(*field));
	if (strlen(text.text) > MAX_VALUE_BYTES || !text_is_printable(text.text))
		field_fail(field, "is too long, or not a line of UTF-8");
	for (size_t length = strlen(text.text); length && text.text[length - 1] == ' ';)
		text.text[--length] = '\0';
	return text;
}

static void take_setting(struct part *part, const char *file, const struct field *field)
{
	const struct path value = scalar(field);
	size_t group;

	if (!setting_is_known(file, &group))
		field_fail(field, "is not a setting of the target");
	/* nvmetcli saves these where nothing was set. */
	if (value.text[0] && strcmp(value.text, "(null)") != 0 && strcmp(value.text, "-1") != 0)
		part_set(part, file, value.text);
}

static void take_group(struct part *part, const struct field *group)
{
	json_object_object_foreach(group->node, key, node) {
		const struct field field = field_get(group, key);

		if (node)
			take_setting(part, path_of("%s_%s", group->key, key).text, &field);
	}
}

static void take_links(struct part *part, const struct field *list)
{
	for (size_t i = 0; i < field_length(list); i++) {
		const struct field link = field_at(list, i);

		if (!nqn_is_valid(field_word(link)))
			field_fail(&link, "is not an NQN");
		strings_add_unique(&part->links, field_word(link));
	}
}

static void take_allowed(struct part *part, const struct field *list)
{
	struct prefix prefix;
	struct error why;

	field_texts(*list, &part->allowed);
	for (size_t i = 0; i < part->allowed.count; i++)
		if (prefix_parse(part->allowed.items[i], &prefix, &why))
			field_fail(list, "has a bad prefix: %s", why.text);
}

static void take_tls_keys(struct part *part, const struct field *list)
{
	for (size_t i = 0; i < field_length(list); i++) {
		const struct field key = field_at(list, i);

		if (!tls_key_is_valid(field_word(key)))
			field_fail(
				&key,
				"is not a key in lower-case hex digits, a space and its identity");
		strings_add_unique(&part->tls_keys, field_word(key));
	}
}

static void refuse_passthru(const struct field *list)
{
	for (size_t i = 0; i < field_length(list); i++) {
		const struct field entry = field_at(list, i), enable = field_get(&entry, "enable");

		if (!strcmp(scalar(&enable).text, "1"))
			field_fail(list, "is enabled, and only nvmetcli can set that up");
	}
}

static bool is_list_of(enum part_kind parent, const char *key)
{
	for (enum part_kind kind = 0; kind < PART_KINDS; kind++)
		if (part_types[kind].parent == parent && !strcmp(part_types[kind].list, key))
			return true;
	return false;
}

static void take_member(struct part *part, const struct field *field)
{
	const struct part_type *type = &part_types[part->kind];

	if (!field->node || !strcmp(field->key, type->id) || is_list_of(part->kind, field->key))
		return;
	if (type->links && !strcmp(field->key, type->links))
		take_links(part, field);
	else if (!strcmp(field->key, WWID_KEY))
		FIELD_TEXT(*field, part->wwid);
	else if (!strcmp(field->key, ALLOW_KEY) && part->kind == PART_SUBSYSTEM)
		take_allowed(part, field);
	else if (!strcmp(field->key, TLS_KEYS_KEY) && part->kind == PART_SUBSYSTEM)
		take_tls_keys(part, field);
	else if (!strcmp(field->key, SIZE_KEY) && part->kind == PART_NAMESPACE)
		part->size_bytes = field_number(*field, INT64_MAX);
	else if (!strcmp(field->key, DISCOVERY_KEY) && part->kind == PART_SUBSYSTEM)
		part->discovery = field_bool(*field) ? DISCOVERY_ON : DISCOVERY_OFF;
	else if (!strcmp(field->key, "passthru"))
		refuse_passthru(field);
	else if (json_object_is_type(field->node, json_type_object))
		take_group(part, field);
	else
		take_setting(part, field->key, field);
}

/* The kernel would refuse these too, but `status --config` checks the file without the kernel. */
static void check_address(const struct part *port, const struct field *object)
{
	const char *transport = part_get(port, "addr_trtype"),
		   *address = part_get(port, "addr_traddr");
	struct endpoint endpoint;
	struct error ignored;

	if (transport[0] && (strchr(transport, ' ') ||
			     !strstr(" tcp rdma fc loop pci ", path_of(" %s ", transport).text)))
		field_fail(object,
			   "has the trtype '%.32s', which is not tcp, rdma, fc, loop or pci",
			   transport);
	if (!strcmp(transport, "tcp") &&
	    (!port_endpoint(port, &endpoint) ||
	     (address[0] && address_parse(path_of("%.*s", (int)strcspn(address, "%"), address).text,
					  &endpoint.address, &ignored))))
		field_fail(object,
			   "has a traddr or trsvcid that is not an IP address or port number");
}

/* NULL after any failure. */
static const struct part *take_part(struct target *target, enum part_kind kind, const char *parent,
				    const struct field *object)
{
	const struct part_type *type = &part_types[kind];
	const struct field id = field_need(object, type->id);
	struct path name = scalar(&id);
	struct part *part;
	uint64_t number = 0;

	if (!type->max_id && !nqn_is_valid(name.text))
		field_fail(&id, "is not up to 223 printable characters, with no space or '/'");
	if (type->max_id && (parse_u64(name.text, &number) || number > type->max_id ||
			     (!number && kind != PART_PORT)))
		field_fail(&id, "is not a number from 1 to %u", type->max_id);
	if (type->max_id)
		name = path_of("%llu", (unsigned long long)number);
	if (target_find(target, kind, parent, name.text))
		field_fail(&id, "appears twice");
	if (target->count >= MAX_PARTS)
		field_fail(object, "is over the limit of %d objects", MAX_PARTS);
	if (object->status->result)
		return NULL;
	part = target_add(target, kind, parent, name.text);
	json_object_object_foreach(object->node, key, node) {
		const struct field field = field_get(object, key);

		(void)node;
		take_member(part, &field);
	}
	check_address(part, object);
	return part;
}

static void take_children(struct target *target, const struct part *part,
			  const struct field *object)
{
	for (enum part_kind kind = 0; kind < PART_KINDS; kind++) {
		const struct field list = field_get(object, part_types[kind].list);

		for (size_t i = 0; part_types[kind].parent == part->kind && i < field_length(&list);
		     i++) {
			const struct field child = field_at(&list, i);

			take_part(target, kind, part->name, &child);
		}
	}
}

static void check_links(struct target *target, const struct field *document)
{
	for (size_t i = 0; i < target->count; i++) {
		const struct part *part = target->parts[i];

		for (size_t j = 0; j < part->links.count; j++) {
			if (part->kind == PART_SUBSYSTEM)
				target_add(target, PART_HOST, "", part->links.items[j]);
			else if (!target_find(target, PART_SUBSYSTEM, "", part->links.items[j]))
				field_fail(document,
					   "port %s has the subsystem %s, which the file lacks",
					   part->name, part->links.items[j]);
		}
	}
}

static void take_target(const struct field *document, void *context)
{
	const struct field version = field_get(document, VERSION_KEY);
	struct target *target = context;

	document->status->has_secrets = true;
	if (version.node && field_number(version, UINT64_MAX) != FABRIC_VERSION)
		field_fail_as(&version, "unknown-version",
			      "is unknown to this release, which reads %d", FABRIC_VERSION);
	if (!field_has(document, "subsystems") && !field_has(document, "ports"))
		field_fail(document,
			   "it has no \"subsystems\" or \"ports\", so it is not nvmetcli's");
	for (enum part_kind kind = 0; kind < PART_KINDS; kind++) {
		const struct field list = field_get(document, part_types[kind].list);

		for (size_t i = 0; part_types[kind].parent == PART_KINDS && i < field_length(&list);
		     i++) {
			const struct field object = field_at(&list, i);
			const struct part *part = take_part(target, kind, "", &object);

			if (part)
				take_children(target, part, &object);
		}
	}
	check_links(target, document);
}

int target_read_json(const char *path, struct target *target, struct error *error)
{
	*target = (struct target){ 0 };
	return field_read_file(path, take_target, target, error);
}

int target_check_json(const char *text, struct error *error)
{
	struct field_status status = { 0 };
	const struct field document = { .node = json_tokener_parse(text), .status = &status };
	struct target target = { 0 };

	take_target(&document, &target);
	json_object_put(document.node);
	target_free(&target);
	*error = status.error;
	return status.result;
}

int target_read_saved(const char *state_dir, struct target *target, struct error *error)
{
	const struct path path = path_of("%s/" SAVED_FABRIC, state_dir);
	int result = safe_path_check_private(path.text, error);

	*target = (struct target){ 0 };
	if (!result)
		result = target_read_json(path.text, target, error);
	return result == -ENOENT ? 0 : result;
}

static void add_number_or_text(struct json object, const char *key, const char *text,
			       bool is_number)
{
	uint64_t number;

	if (is_number && !parse_u64(text, &number))
		json_add_u64(object, key, number);
	else
		json_add_string(object, key, text);
}

static void add_setting(struct json object, const char *file, const char *value)
{
	struct json group = { 0 };
	struct path name;
	size_t length;

	setting_is_known(file, &length);
	if (!length) {
		add_number_or_text(object, file, value, true);
		return;
	}
	name = path_of("%.*s", (int)length, file);
	if (!json_object_object_get_ex(object.node, name.text, &group.node))
		group = json_add_object(object, name.text);
	json_add_string(group, file + length + 1, value);
}

static struct json add_part(struct json list, const struct part *part)
{
	const struct part_type *type = &part_types[part->kind];
	struct json object = json_add_object(list, NULL);

	add_number_or_text(object, type->id, part->name, type->max_id);
	for (size_t i = 0; i + 1 < part->settings.count; i += 2)
		if (part->settings.items[i + 1][0])
			add_setting(object, part->settings.items[i], part->settings.items[i + 1]);
	if (type->links)
		json_add_strings(object, type->links, &part->links);
	json_add_unless_empty(object, WWID_KEY, part->wwid);
	if (part->size_bytes)
		json_add_u64(object, SIZE_KEY, part->size_bytes);
	if (part->discovery)
		json_add_bool(object, DISCOVERY_KEY, part->discovery == DISCOVERY_ON);
	if (part->allowed.count)
		json_add_strings(object, ALLOW_KEY, &part->allowed);
	if (part->tls_keys.count)
		json_add_strings(object, TLS_KEYS_KEY, &part->tls_keys);
	return object;
}

static void add_children(struct json object, const struct target *target, const struct part *part)
{
	for (enum part_kind kind = 0; kind < PART_KINDS; kind++) {
		struct json list;

		if (part_types[kind].parent != part->kind)
			continue;
		list = json_add_array(object, part_types[kind].list);
		FOR_EACH_PART(child, target, kind)
			if (!strcmp(child->parent, part->name))
				add_part(list, child);
	}
}

char *target_to_json(const struct target *target)
{
	struct json document = json_new_object();

	json_add_u64(document, VERSION_KEY, FABRIC_VERSION);
	for (enum part_kind kind = 0; kind < PART_KINDS; kind++) {
		struct json list;

		if (part_types[kind].parent != PART_KINDS)
			continue;
		list = json_add_array(document, part_types[kind].list);
		FOR_EACH_PART(part, target, kind)
			add_children(add_part(list, part), target, part);
	}
	return json_finish_as_text(document);
}
