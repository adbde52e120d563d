// SPDX-License-Identifier: MIT
#include "bench/exported.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>

#include "fabric/target_hosts.h"
#include "sys/usage.h"

static bool has_device(const struct part *namespace, const char *path)
{
	struct stat wanted, own;

	return part_is_on(namespace, "enable") && !stat(path, &wanted) && S_ISBLK(wanted.st_mode) &&
	       !stat(part_get(namespace, "device_path"), &own) && S_ISBLK(own.st_mode) &&
	       own.st_rdev == wanted.st_rdev;
}

const struct part *exported_namespace(const struct target *live, const char *path)
{
	FOR_EACH_PART(namespace, live, PART_NAMESPACE)
		if (has_device(namespace, path))
			return namespace;
	return NULL;
}

static int add_hosts(const struct target *live, const struct connected_hosts *hosts,
		     const char *subsystem, struct strings *names, struct error *why)
{
	FOR_EACH_PART(port, live, PART_PORT)
		if (strings_contain(&port->links, subsystem) &&
		    port_may_hide_hosts(hosts, port, subsystem, why))
			return -EBUSY;
	for (size_t i = 0; i < hosts->sockets.count; i++) {
		char name[4 * NQN_SIZE];

		text_escape(name, sizeof(name), hosts->sockets.items[i].host, ESCAPE_NON_ASCII);
		if (!strcmp(hosts->sockets.items[i].subsystem, subsystem))
			strings_add_unique(names, name);
	}
	return 0;
}

/* Each client is a host of its own, because `bench serve` holds the device exclusively. */
static int check_hosts(const struct target *live, const char *path, size_t client_count,
		       struct error *why)
{
	struct connected_hosts hosts;
	struct strings names = { 0 };
	int result = connected_hosts_read(live, &hosts, why);
	char list[240];

	FOR_EACH_PART(namespace, live, PART_NAMESPACE)
		if (!result && has_device(namespace, path))
			result = add_hosts(live, &hosts, namespace->parent, &names, why);
	strings_summarize(&names, list, sizeof(list));
	if (!result && names.count > client_count)
		result = error_set(
			why, -EBUSY, "host-connected",
			"%zu hosts are connected to it (%s), and --clients names %zu: disconnect the others",
			names.count, list, client_count);
	strings_free(&names);
	g_free(hosts.sockets.items);
	return result;
}

/* The hosts of another export of its blocks, such as a partition's, would not be counted. */
static int find_user(const struct target *live, const char *path, size_t client_count,
		     struct error *why)
{
	struct drive drive;
	int result = drive_find(path, &drive, why);

	if (result)
		return result;
	result = usage_of_drive(
		&drive, (USED_ANYHOW & ~(unsigned int)USED_BY_TARGET) | USED_BY_TARGET_OF_ALIAS,
		why);
	if (result)
		return result;
	result = usage_at_boot(&drive, why);
	return result ? result : check_hosts(live, path, client_count, why);
}

int exported_check_unused(const struct target *live, const char *path, size_t client_count,
			  struct error *error)
{
	struct error why;
	int result = find_user(live, path, client_count, &why);

	return result ? error_set(error, result, why.id, "%s is refused: %s", path, why.text) : 0;
}
