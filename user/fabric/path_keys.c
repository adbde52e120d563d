// SPDX-License-Identifier: MIT
#include "fabric/path_keys.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>

#include "fabric/export.h"
#include "fabric/psk.h"
#include "sys/sysfs.h"
#include "sys/target_tls.h"

static const struct {
	const char *file, *missing, *other, *extra;
} secrets[] = {
	[KEY_DHCHAP] = { "dhchap_secret", "without a DH-HMAC-CHAP key",
			 "with another DH-HMAC-CHAP key", "with a DH-HMAC-CHAP key" },
	[KEY_DHCHAP_CTRL] = { "dhchap_ctrl_secret", "without a DH-HMAC-CHAP key for the target",
			      "with another DH-HMAC-CHAP key for the target",
			      "with a DH-HMAC-CHAP key for the target" },
};

static const struct keys_comparison same = { KEYS_SAME, NULL };

/* `key` is left empty if the path has none, or the kernel has no authentication. */
static int read_secret(const struct fabric_path *path, enum key_kind kind, struct path *key)
{
	const int result = sysfs_read(AT_FDCWD, fabric_path_file(path, secrets[kind].file).text,
				      key->text, sizeof(key->text));

	if (result || !strcmp(key->text, "none"))
		key->text[0] = '\0';
	return sysfs_is_absent(result) ? 0 : result;
}

static struct keys_comparison compare_secret(const struct path_request *request,
					     const struct fabric_path *path, enum key_kind kind)
{
	const char *wanted = request->keys[kind];
	struct path present;

	if (read_secret(path, kind, &present))
		return (struct keys_comparison){ KEYS_UNKNOWN,
						 "with settings that only root can read" };
	if (!strcmp(wanted, present.text))
		return same;
	if (!wanted[0])
		return (struct keys_comparison){ KEYS_EXTRA, secrets[kind].extra };
	return (struct keys_comparison){ KEYS_DIFFER, present.text[0] ? secrets[kind].other
								      : secrets[kind].missing };
}

/* With these, nvme-cli or the kernel finds the key. */
static bool passes_tls(const struct path_request *request)
{
	for (size_t i = 0; i < request->options.count; i++)
		if (g_str_has_prefix(request->options.items[i], "--tls") ||
		    g_str_has_prefix(request->options.items[i], "--concat"))
			return true;
	return false;
}

static bool has_tls_key(const struct path_request *request, const struct fabric_path *path,
			enum psk_labels labels)
{
	return tls_key_has_serial(
		psk_derive(request->keys[KEY_TLS], path->host_nqn, path->nqn, labels).text,
		path->tls_serial);
}

static struct keys_comparison compare_tls(const struct path_request *request,
					  const struct fabric_path *path)
{
	const bool has_key = request->keys[KEY_TLS][0];

	if (!path->is_tls)
		return has_key || passes_tls(request)
			       ? (struct keys_comparison){ KEYS_DIFFER, "without TLS" }
			       : same;
	if (!has_key && passes_tls(request))
		return same;
	if (!path->tls_serial)
		return (struct keys_comparison){
			KEYS_UNKNOWN, "but down, and shows no TLS key until it is live"
		};
	if (!has_key)
		return (struct keys_comparison){ KEYS_EXTRA, "with a TLS key" };
	if (has_tls_key(request, path, PSK_STANDARD) || has_tls_key(request, path, PSK_UNPREFIXED))
		return same;
	return (struct keys_comparison){ KEYS_DIFFER, "with another TLS key" };
}

struct keys_comparison path_keys_compare(const struct path_request *request,
					 const struct fabric_path *path)
{
	struct keys_comparison worst = same;

	for (enum key_kind kind = 0; kind < KEY_KINDS; kind++) {
		const struct keys_comparison own = kind == KEY_TLS
							   ? compare_tls(request, path)
							   : compare_secret(request, path, kind);

		if (own.match > worst.match)
			worst = own;
	}
	return worst;
}

/* Linux 6.12 lets every user read them. */
void path_keys_hide(const struct fabric_path *path, struct plan *plan)
{
	for (enum key_kind kind = 0; kind < KEY_TLS; kind++) {
		const struct path file = fabric_path_file(path, secrets[kind].file);
		struct path key;

		if (path_is_public(file.text) && !read_secret(path, kind, &key) && key.text[0])
			plan_hide_file(plan, path->controller, file.text);
	}
}
