// SPDX-License-Identifier: MIT
#include "fabric/saved_paths.h"

#include <errno.h>
#include <string.h>

#include "fabric/target_drift.h"
#include "tune/profile.h"
#include "util/json_schema.h"
#include "util/paths.h"
#include "util/safe_path.h"

#define MAX_SAVED_PATHS 16384

static void write_target(struct json object, const char *key, const void *target)
{
	json_add_string(object, key, fabric_address_format(target).text);
}

static void read_target(const struct field *field, void *target)
{
	struct error why;

	if (fabric_address_parse(field_word(*field), target, &why))
		field_fail(field, "is not an address");
}

#define JSON_OWNER struct path_request
/* clang-format off */
static const struct json_schema path_schema = JSON_SCHEMA_OF(
	JSON_TEXT("nqn", nqn, JSON_REQUIRED),
	JSON_CUSTOM("address", target, write_target, read_target),
	JSON_TEXT("host_nqn", host_nqn, JSON_IF_SET),
	JSON_TEXT("host_id", host_id, JSON_IF_SET),
	JSON_TEXT("host_traddr", source, JSON_IF_SET),
	JSON_TEXT("host_iface", interface, JSON_IF_SET),
	JSON_TEXT("dhchap_key", keys[KEY_DHCHAP], JSON_IF_SET),
	JSON_TEXT("dhchap_ctrl_key", keys[KEY_DHCHAP_CTRL], JSON_IF_SET),
	JSON_TEXT("tls_key", keys[KEY_TLS], JSON_IF_SET),
	JSON_U32("queue_size", queue_size, JSON_REQUIRED, .most = 1024),
	JSON_INDEX("ctrl_loss_tmo", loss_timeout_s, JSON_ALWAYS),
	JSON_TEXT("multipath_policy", policy, JSON_IF_SET),
	JSON_WORDS("options", options));
#undef JSON_OWNER

#define JSON_OWNER struct path_requests
static const struct json_schema schema = JSON_SCHEMA_OF(
	JSON_LIST("paths", items, count, path_schema, JSON_REQUIRED, .most = MAX_SAVED_PATHS));
/* clang-format on */
#undef JSON_OWNER

/* The kernel separates a connection's options with commas. */
static bool is_valid(const struct path_request *path)
{
	struct error ignored;

	for (enum key_kind kind = 0; kind < KEY_KINDS; kind++)
		if (path->keys[kind][0] &&
		    key_decode(path->keys[kind], kind, &(struct key_bytes){ 0 }))
			return false;
	return nqn_is_valid(path->nqn) && endpoint_has_address(&path->target.endpoint) &&
	       (!path->policy[0] ||
		!profile_check(TUNE_MULTIPATH_POLICY, path->policy, &ignored)) &&
	       !strchr(path_of("%s%s%s%s%s", path->nqn, path->host_nqn, path->host_id, path->source,
			       path->interface)
			       .text,
		       ',');
}

static void take_document(const struct field *document, void *context)
{
	const struct path_requests *saved = context;

	document->status->has_secrets = true;
	field_check_version(document, SAVED_PATHS_VERSION);
	json_schema_read(&schema, context, document);
	for (size_t i = 0; i < saved->count; i++)
		if (!is_valid(&saved->items[i]))
			field_fail(document, "paths[%zu] has a bad NQN, address, policy or key", i);
}

int saved_paths_read(const char *state_dir, struct path_requests *saved, struct error *error)
{
	const struct path path = path_of("%s/" SAVED_PATHS, state_dir);
	int result = safe_path_check_private(path.text, error);

	*saved = (struct path_requests){ 0 };
	if (!result)
		result = field_read_file(path.text, take_document, saved, error);
	return result == -ENOENT ? 0 : result;
}

void saved_paths_remove(struct path_requests *saved, size_t index)
{
	strings_free(&saved->items[index].options);
	memmove(saved->items + index, saved->items + index + 1,
		(--saved->count - index) * sizeof(*saved->items));
}

static bool is_same_path(const struct path_request *a, const struct path_request *b)
{
	return !strcmp(a->nqn, b->nqn) &&
	       fabric_address_is(&a->target, &b->target.endpoint, b->target.zone) &&
	       !strcmp(path_request_host(a).text, path_request_host(b).text) &&
	       sources_equal(a->source, b->source) && !strcmp(a->interface, b->interface);
}

/* `saved->count` if there is none. */
static size_t index_of(const struct path_requests *saved, const struct path_request *request)
{
	size_t i = 0;

	while (i < saved->count && !is_same_path(&saved->items[i], request))
		i++;
	return i;
}

void saved_paths_fill_keys(const struct path_requests *saved, struct path_request *request)
{
	const size_t i = index_of(saved, request);

	for (enum key_kind kind = 0; i < saved->count && kind < KEY_KINDS; kind++)
		if (!request->keys[kind][0])
			text_copy(request->keys[kind], KEY_TEXT_SIZE, saved->items[i].keys[kind]);
}

void saved_paths_put(struct path_requests *saved, const struct path_request *request, bool adds)
{
	const size_t i = index_of(saved, request);
	const bool is_new = i == saved->count;

	if (is_new && !adds)
		return;
	path_requests_add(saved, request);
	if (is_new)
		return;
	strings_free(&saved->items[i].options);
	saved->items[i] = saved->items[--saved->count];
}

void saved_paths_plan(const char *state_dir, const struct path_requests *saved, struct plan *plan)
{
	const char *path = plan_text(plan, "%s/" SAVED_PATHS, state_dir);
	g_autofree char *text = json_schema_to_text(&schema, saved, SAVED_PATHS_VERSION);

	plan_state_file(plan, "saved_paths", path, saved->count ? text : NULL);
}

void saved_paths_note_keys(const struct fabric_path *path, struct keys_comparison keys,
			   struct plan *plan)
{
	if (keys.match == KEYS_UNKNOWN)
		plan_note(plan, "not-read", SEVERITY_INFO, path->controller,
			  "Look again once the path is live.",
			  "%s is connected %s, so its keys were not compared with the saved ones.",
			  path->controller, keys.how);
	else if (keys.match != KEYS_SAME)
		plan_note(
			plan, "not-saved", SEVERITY_WARNING, path->controller,
			"Run 'nvmescope fabric connect --persist' with the path's keys.",
			"%s is connected %s, unlike its saved path, which may fail at the next boot.",
			path->controller, keys.how);
}

void saved_paths_review(const char *state_dir, const struct fabric_paths *paths, struct plan *plan)
{
	struct path_requests saved;
	struct error why;

	if (saved_paths_read(state_dir, &saved, &why)) {
		plan_note(plan, "not-read", SEVERITY_WARNING, "node",
			  "Run it as root, or repair the file.",
			  "The saved connections were not checked: %s.", why.text);
		path_requests_free(&saved);
	}
	for (size_t i = 0; i < saved.count; i++) {
		const struct fabric_path *path = path_request_find(&saved.items[i], paths);

		if (path)
			saved_paths_note_keys(path, path_keys_compare(&saved.items[i], path), plan);
		else
			plan_note(plan, "not-restored", SEVERITY_WARNING, saved.items[i].nqn,
				  "Run 'nvmescope fabric connect --saved', which reports why.",
				  "The saved path to %s at %s is not connected.",
				  saved.items[i].nqn,
				  fabric_address_format(&saved.items[i].target).text);
	}
	if (saved.count && unit_is_disabled(state_dir, CONNECT_UNIT))
		plan_note(plan, "not-at-boot", SEVERITY_WARNING, "node",
			  "Run 'systemctl enable " CONNECT_UNIT "'.",
			  "A reboot would lose the saved connections: " CONNECT_UNIT
			  " is not enabled.");
	path_requests_free(&saved);
}
