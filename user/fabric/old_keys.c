// SPDX-License-Identifier: MIT
#include "fabric/old_keys.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

#include "util/json_schema.h"
#include "util/safe_path.h"

#define OLD_KEYS_VERSION 1

#define JSON_OWNER struct old_keys
/* clang-format off */
static const struct json_schema schema = JSON_SCHEMA_OF(
	JSON_WORDS("hosts", hosts),
	JSON_WORDS("connections", connections));
/* clang-format on */
#undef JSON_OWNER

static void take_document(const struct field *document, void *old)
{
	field_check_version(document, OLD_KEYS_VERSION);
	json_schema_read(&schema, old, document);
}

int old_keys_read(const char *state_dir, struct old_keys *old, struct error *error)
{
	const struct path path = path_of("%s/" OLD_KEYS, state_dir);
	int result = safe_path_check_private(path.text, error);

	*old = (struct old_keys){ 0 };
	if (!result)
		result = field_read_file(path.text, take_document, old, error);
	return result == -ENOENT ? 0 : result;
}

void old_keys_free(struct old_keys *old)
{
	json_schema_free(&schema, old);
}

void old_keys_plan_write(const char *state_dir, const struct old_keys *old, struct plan *plan)
{
	g_autofree char *text = json_schema_to_text(&schema, old, OLD_KEYS_VERSION);

	plan_add(plan,
		 &(struct step){ .kind = STEP_FILE,
				 .id = "old_keys",
				 .subject = "node",
				 .path = plan_text(plan, "%s/" OLD_KEYS, state_dir),
				 .value = old->hosts.count || old->connections.count ? text : NULL,
				 .mode = 0600,
				 .is_final = true,
				 .is_unshown = true });
}

static struct path name_of(const struct target_socket *socket)
{
	return path_of("%s %s", socket->host, endpoint_format(&socket->ends.peer).text);
}

void old_keys_add_connections(struct old_keys *old, const struct connected_hosts *hosts,
			      const char *nqn, const char *host)
{
	struct strings present = { 0 };
	bool is_named = false;

	for (size_t i = 0; i < hosts->sockets.count; i++) {
		const struct target_socket *socket = &hosts->sockets.items[i];
		const bool is_own = !strcmp(socket->host, host) && !strcmp(socket->subsystem, nqn);

		is_named |= is_own;
		if (is_own || strings_contain(&old->connections, name_of(socket).text))
			strings_add(&present, name_of(socket).text);
	}
	if (!is_named) {
		strings_add_unique(&old->hosts, host);
		strings_free(&present);
		return;
	}
	strings_free(&old->connections);
	old->connections = present;
}

static bool is_of_host(const char *connection, const char *host)
{
	return g_str_has_prefix(connection, host) && connection[strlen(host)] == ' ';
}

void old_keys_forget(struct old_keys *old, const char *host)
{
	struct strings kept = { 0 };

	strings_remove(&old->hosts, host);
	for (size_t i = 0; i < old->connections.count; i++)
		if (!is_of_host(old->connections.items[i], host))
			strings_add(&kept, old->connections.items[i]);
	strings_free(&old->connections);
	old->connections = kept;
}

static bool has_socket(const struct old_keys *old, const struct target_socket *socket)
{
	return strings_contain(&old->hosts, socket->host) ||
	       strings_contain(&old->connections, name_of(socket).text);
}

bool old_keys_have_host(const struct old_keys *old, const struct connected_hosts *hosts,
			const char *host)
{
	for (size_t i = 0; i < old->connections.count && !hosts->are_named; i++)
		if (is_of_host(old->connections.items[i], host))
			return true;
	for (size_t i = 0; i < hosts->sockets.count; i++)
		if (!strcmp(hosts->sockets.items[i].host, host) &&
		    has_socket(old, &hosts->sockets.items[i]))
			return true;
	return strings_contain(&old->hosts, host);
}

void old_keys_review(const char *state_dir, const struct connected_hosts *hosts, struct plan *plan)
{
	struct strings named = { 0 };
	struct old_keys old;
	struct error why;

	if (!hosts->are_named || !hosts->sockets.count)
		return;
	if (old_keys_read(state_dir, &old, &why))
		plan_note(plan, "not-read", SEVERITY_WARNING, "node",
			  "Run it as root, or repair the file.",
			  "The connections were not checked for old keys: %s.", why.text);
	for (size_t i = 0; i < hosts->sockets.count; i++)
		if (has_socket(&old, &hosts->sockets.items[i]))
			strings_add_unique(&named, hosts->sockets.items[i].host);
	for (size_t i = 0; i < named.count; i++)
		plan_note(
			plan, "old-key-connected", SEVERITY_WARNING, named.items[i],
			"Connect the host again with its new key. If the old key has leaked, export the new one again with --cut.",
			"%s has a connection that may date from before its key changed, and can still write.",
			named.items[i]);
	strings_free(&named);
	old_keys_free(&old);
}
