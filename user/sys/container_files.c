// SPDX-License-Identifier: MIT
#include "sys/container_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <json-c/json.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/array_size.h"
#include "util/auto_close.h"
#include "util/file.h"
#include "util/text.h"

#define MAX_FILE_BYTES (64 << 20)

/* Setting an access time would wait for the journal, but only a file's owner may leave it out. */
static int open_below(int root, const char *path, int flags)
{
	int fd;

	path += strspn(path, "/");
	flags |= O_RDONLY | O_NONBLOCK | O_CLOEXEC;
	fd = openat(root, path, flags | O_NOATIME);
	return fd < 0 && errno == EPERM ? openat(root, path, flags) : fd;
}

static struct strings list_dir(int root, const char *path)
{
	const int fd = open_below(root, path, O_DIRECTORY);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);
	struct strings names = { 0 };

	if (!dir)
		return names;
	for (const struct dirent *item;
	     names.count < MAX_CONTAINER_ENTRIES && (item = readdir(dir));)
		if (item->d_name[0] != '.')
			strings_add(&names, item->d_name);
	closedir(dir);
	return names;
}

/* Returns NULL, or text to free. */
static char *read_text(int root, const char *path)
{
	auto_close int fd = open_below(root, path, O_NOCTTY);
	struct stat status;
	char *text;

	if (fd < 0 || fstat(fd, &status) || !S_ISREG(status.st_mode) ||
	    status.st_size > MAX_FILE_BYTES)
		return NULL;
	text = g_malloc0((size_t)status.st_size + 1);
	if (read(fd, text, (size_t)status.st_size) < 0)
		g_clear_pointer(&text, g_free);
	return text;
}

/* Docker accepts a daemon.json that begins with a byte-order mark. */
static struct json_object *read_json(int root, const char *path)
{
	g_autofree char *text = read_text(root, path);

	if (!text)
		return NULL;
	return json_tokener_parse(g_str_has_prefix(text, "\xef\xbb\xbf") ? text + 3 : text);
}

static const char *text_of(struct json_object *value)
{
	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
}

static size_t length_of(const struct json_object *list)
{
	return json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;
}

static void add_entry(GArray *entries, const struct container_entry *entry)
{
	if (entries->len < MAX_CONTAINER_ENTRIES)
		g_array_append_vals(entries, entry, 1);
}

static void add_container(GArray *entries, const char *id, struct json_object *name)
{
	struct container_entry entry;

	if (container_entry_of_name(id, text_of(name), &entry))
		add_entry(entries, &entry);
}

static void read_log_names(int root, const char *path,
			   bool (*parse)(const char *name, struct container_entry *entry),
			   GArray *entries)
{
	struct strings names = list_dir(root, path);
	struct container_entry entry;

	for (size_t i = 0; i < names.count; i++)
		if (parse(names.items[i], &entry))
			add_entry(entries, &entry);
	strings_free(&names);
}

/* It lists two directories, and opens no log. */
static void read_kubelet(int root, GArray *entries)
{
	read_log_names(root, "var/log/pods", container_entry_of_pod_logs, entries);
	read_log_names(root, "var/log/containers", container_entry_of_log_link, entries);
}

static void read_docker_data(int root, const char *data_root, GArray *entries)
{
	const struct path dir = path_of("%s/containers", data_root);
	struct strings ids = list_dir(root, dir.text);

	for (size_t i = 0; i < ids.count; i++) {
		struct json_object *config = read_json(
			root, path_of("%s/%s/config.v2.json", dir.text, ids.items[i]).text);

		add_container(entries, ids.items[i], json_object_object_get(config, "Name"));
		json_object_put(config);
	}
	strings_free(&ids);
}

static void read_docker(int root, GArray *entries)
{
	struct json_object *settings = read_json(root, "etc/docker/daemon.json");
	const char *data_root = text_of(json_object_object_get(settings, "data-root"));

	read_docker_data(root, data_root[0] ? data_root : "var/lib/docker", entries);
	read_docker_data(root, "var/snap/docker/common/var-lib-docker", entries);
	json_object_put(settings);
}

static void read_podman_list(int root, const char *path, GArray *entries)
{
	struct json_object *list = read_json(root, path);

	for (size_t i = 0; i < length_of(list); i++) {
		const struct json_object *container = json_object_array_get_idx(list, i);
		const struct json_object *names = json_object_object_get(container, "names");

		if (length_of(names))
			add_container(entries, text_of(json_object_object_get(container, "id")),
				      json_object_array_get_idx(names, 0));
	}
	json_object_put(list);
}

/* Each storage driver has its own lists. The second has the containers that were run with --rm. */
static void read_podman_store(int root, const char *store, GArray *entries)
{
	static const char *const lists[] = { "containers.json", "volatile-containers.json" };
	struct strings names = list_dir(root, store);

	for (size_t i = 0; i < names.count; i++) {
		if (!g_str_has_suffix(names.items[i], "-containers"))
			continue;
		for (size_t j = 0; j < ARRAY_SIZE(lists); j++)
			read_podman_list(root,
					 path_of("%s/%s/%s", store, names.items[i], lists[j]).text,
					 entries);
	}
	strings_free(&names);
}

/* A string of storage.conf, which is TOML. Free the result. */
static char *podman_setting(const char *text, const char *key, const char *otherwise)
{
	g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) words = g_strsplit_set(*line, "\"'", 3);

		if (g_strv_length(words) == 3 && words[1][0] &&
		    g_str_equal(g_strstrip(g_strdelimit(words[0], "=", ' ')), key))
			return g_strdup(words[1]);
	}
	return g_strdup(otherwise);
}

static void read_podman(int root, GArray *entries)
{
	g_autofree char *settings = read_text(root, "etc/containers/storage.conf");
	g_autofree char *graph =
		podman_setting(settings, "graphroot", "var/lib/containers/storage");
	g_autofree char *run = podman_setting(settings, "runroot", "run/containers/storage");

	read_podman_store(root, graph, entries);
	read_podman_store(root, run, entries);
}

void container_files_read(int root, enum container_manager manager, GArray *entries)
{
	static void (*const readers[MANAGER_COUNT])(int root, GArray *entries) = {
		[MANAGER_KUBELET] = read_kubelet,
		[MANAGER_DOCKER] = read_docker,
		[MANAGER_PODMAN] = read_podman,
	};

	readers[manager](root, entries);
}
