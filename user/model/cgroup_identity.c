// SPDX-License-Identifier: MIT
#include "model/cgroup_identity.h"

#include <string.h>

#include "util/array_size.h"
#include "util/text.h"

#define HEX_DIGITS "0123456789abcdef"
#define UUID_LENGTH 36
#define POD_HASH_LENGTH 32

/* What comes before a container's id. systemd's driver adds ".scope" after it. */
static const struct {
	const char *prefix;
	enum container_manager manager;
	bool is_monitor;
} container_forms[] = {
	{ "cri-containerd-", MANAGER_KUBELET, false },
	{ "cri-containerd:", MANAGER_KUBELET, false },
	{ "crio-", MANAGER_KUBELET, false },
	{ "crio-conmon-", MANAGER_KUBELET, true },
	{ "docker-", MANAGER_DOCKER, false },
	{ "libpod-", MANAGER_PODMAN, false },
	{ "libpod-payload-", MANAGER_PODMAN, false },
	{ "libpod-conmon-", MANAGER_PODMAN, true },
	{ "nerdctl-", MANAGER_COUNT, false },
	{ "", MANAGER_COUNT, false },
};

static bool is_container_id(const char *text, const char *suffix)
{
	return strspn(text, HEX_DIGITS) == CONTAINER_ID_LENGTH &&
	       !strcmp(text + CONTAINER_ID_LENGTH, suffix);
}

/* Returns its length, or 0. In the name of a slice, a UID has '_' for each '-'. */
static size_t take_pod_uid(const char *text, char uid[POD_UID_SIZE])
{
	const size_t length = strspn(text, HEX_DIGITS "-_");

	if (length != UUID_LENGTH && length != POD_HASH_LENGTH)
		return 0;
	text_copy(uid, length + 1, text);
	g_strdelimit(uid, "_", '-');
	if (length == UUID_LENGTH ? g_uuid_string_is_valid(uid) : !strchr(uid, '-'))
		return length;
	uid[0] = '\0';
	return 0;
}

/*
 * "podUID", or "kubepods-burstable-podUID.slice". Returns what follows that: containerd appends
 * ":cri-containerd:ID" if it uses cgroupfs while kubelet uses systemd.
 */
static const char *take_pod(const char *part, bool is_in_kubepods, struct cgroup_identity *identity)
{
	const char *slice = strstr(part, "kubepods-"), *mark = slice ? strstr(slice, "-pod") : NULL;
	const char *uid = mark ? mark + strlen("-pod") : NULL, *suffix = mark ? ".slice" : "";
	char found[POD_UID_SIZE];
	size_t length;

	if (!mark && is_in_kubepods && g_str_has_prefix(part, "pod"))
		uid = part + strlen("pod");
	length = uid ? take_pod_uid(uid, found) : 0;
	if (!length || !g_str_has_prefix(uid + length, suffix))
		return NULL;
	length += strlen(suffix);
	if (uid[length] && uid[length] != ':')
		return NULL;
	text_copy(identity->pod_uid, sizeof(identity->pod_uid), found);
	identity->manager = MANAGER_KUBELET;
	return uid + length + (uid[length] == ':');
}

static bool take_container(const char *part, const char *parent, struct cgroup_identity *identity)
{
	for (size_t i = 0; i < ARRAY_SIZE(container_forms); i++) {
		const char *prefix = container_forms[i].prefix, *id;

		if (!g_str_has_prefix(part, prefix))
			continue;
		id = part + strlen(prefix);
		if (!is_container_id(id, "") && !is_container_id(id, ".scope"))
			continue;
		/* That is the id of one of Podman's pods. */
		if (!prefix[0] && !strcmp(parent, "libpod_parent"))
			return false;
		text_copy(identity->container_id, sizeof(identity->container_id), id);
		identity->is_monitor = container_forms[i].is_monitor;
		/* Docker's --cgroup-parent can be anything, so a bare id may be Docker's. */
		if (!identity->pod_uid[0])
			identity->manager = prefix[0] ? container_forms[i].manager : MANAGER_DOCKER;
		return true;
	}
	return false;
}

static bool is_unit(const char *part)
{
	static const char *const suffixes[] = { ".service", ".scope", ".socket", ".mount",
						".swap" };

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (g_str_has_suffix(part, suffixes[i]))
			return true;
	return false;
}

/* The first unit below the slices, as for systemd. Its owner can name those below it freely. */
static char *const *take_unit(char *const *parts, struct cgroup_identity *identity)
{
	while (*parts && g_str_has_suffix(*parts, ".slice"))
		parts++;
	if (!*parts || !is_unit(*parts))
		return NULL;
	/* systemd puts '_' before a name that could be taken for one of the kernel's files. */
	text_copy(identity->unit, sizeof(identity->unit), *parts + (**parts == '_'));
	return parts + 1;
}

/* Returns the parts below the container, or else below the pod, or NULL if there is neither. */
static char *const *take_workload(char *const *parts, struct cgroup_identity *identity)
{
	char *const *below = NULL;
	bool is_in_kubepods = false;

	for (char *const *part = parts; *part; part++) {
		const char *after_pod = below ? NULL : take_pod(*part, is_in_kubepods, identity);

		if (after_pod)
			below = part + 1;
		if (take_container(after_pod ? after_pod : *part, part > parts ? part[-1] : "",
				   identity))
			/* crun keeps a container's processes one level down. */
			return part + 1 + (part[1] && !strcmp(part[1], "container"));
		is_in_kubepods |= !strcmp(*part, "kubepods");
	}
	return below;
}

struct cgroup_identity cgroup_identity_of_path(const char *path)
{
	struct cgroup_identity identity = { .manager = MANAGER_COUNT };
	g_auto(GStrv) parts = g_strsplit(path[0] == '/' ? path + 1 : "", "/", -1);
	char *const *below_unit = take_unit(parts, &identity);
	char *const *below = take_workload(parts, &identity);

	for (below = below ? below : below_unit; below && *below; below++)
		if (!below[1] || !g_str_has_suffix(*below, ".slice"))
			WRITE(identity.below, "/%s", *below);
	return identity;
}

struct cgroup_name cgroup_identity_name(const struct cgroup_identity *identity)
{
	const struct container_names *names = &identity->names;
	const bool is_named = names->container[0];
	struct cgroup_name name = { "" };

	if (names->pod[0])
		WRITE(name.text, "%s/%s", names->namespace, names->pod);
	else if (identity->manager == MANAGER_KUBELET)
		return name;
	else if (identity->manager == MANAGER_PODMAN)
		WRITE(name.text, "podman");
	else if (identity->container_id[0])
		WRITE(name.text, "%s", is_named ? "docker" : "container");
	else
		WRITE(name.text, "%s", identity->unit);
	if (is_named)
		WRITE(name.text, ":%s", names->container);
	else if (identity->container_id[0])
		WRITE(name.text, ":%.*s", SHORT_CONTAINER_ID_LENGTH, identity->container_id);
	WRITE(name.text, "%s%s", identity->is_monitor ? "/conmon" : "", identity->below);
	return name;
}

#define TAKE_NAME(array, text) text_escape(array, sizeof(array), text, ESCAPE_NON_ASCII)

/* NAMESPACE_POD_UID. Kubernetes allows no '_' in these names. */
bool container_entry_of_pod_logs(const char *dir_name, struct container_entry *entry)
{
	g_auto(GStrv) words = g_strsplit(dir_name, "_", -1);

	*entry = (struct container_entry){ .key = "" };
	if (g_strv_length(words) != 3 || !words[0][0] || !words[1][0] ||
	    words[2][take_pod_uid(words[2], entry->key)])
		return false;
	TAKE_NAME(entry->names.namespace, words[0]);
	TAKE_NAME(entry->names.pod, words[1]);
	return entry->key[0];
}

/* POD_NAMESPACE_CONTAINER-ID.log, where kubelet cuts the id short to fit into 255 bytes. */
bool container_entry_of_log_link(const char *link_name, struct container_entry *entry)
{
	g_auto(GStrv) words = g_strsplit(link_name, "_", -1);
	char *dash = g_strv_length(words) == 3 ? strrchr(words[2], '-') : NULL;
	const size_t digits = dash ? strspn(dash + 1, HEX_DIGITS) : 0;

	*entry = (struct container_entry){ .key = "" };
	if (digits < SHORT_CONTAINER_ID_LENGTH || strcmp(dash + 1 + digits, ".log") != 0 ||
	    !words[0][0] || !words[1][0] || dash == words[2])
		return false;
	*dash = '\0';
	text_copy(entry->key, SHORT_CONTAINER_ID_LENGTH + 1, dash + 1);
	TAKE_NAME(entry->names.pod, words[0]);
	TAKE_NAME(entry->names.namespace, words[1]);
	TAKE_NAME(entry->names.container, words[2]);
	return true;
}

bool container_entry_of_name(const char *id, const char *name, struct container_entry *entry)
{
	*entry = (struct container_entry){ .key = "" };
	text_copy(entry->key, SHORT_CONTAINER_ID_LENGTH + 1, id);
	TAKE_NAME(entry->names.container, name + (name[0] == '/'));
	return is_container_id(id, "") && entry->names.container[0];
}
