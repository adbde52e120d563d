// SPDX-License-Identifier: MIT
#include "host/nvmet.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/parse.h"
#include "base/vector.h"
#include "host/sysfs.h"

#define DEFAULT_PORT 4420

static int add_nqn(struct strings *list, const char *nqn)
{
	char label[4 * NAME_MAX + 1];

	text_escape(label, sizeof(label), nqn, ESCAPE_NON_ASCII);
	return strings_add_unique(list, label);
}

/* Calls `read` with each folder in `path`. One that has just been removed is skipped. */
static int for_each_folder(int parent, const char *path, struct nvmet *nvmet,
			   int (*read)(int folder, const char *name, struct nvmet *nvmet))
{
	struct strings names;
	int result = sysfs_list(parent, path, &names);

	for (size_t i = 0; i < names.count && !result; i++) {
		char child[PATH_MAX] = "";
		int folder;

		text_append(child, sizeof(child), "%s/%s", path, names.items[i]);
		folder = openat(parent, child, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		result = folder < 0 ? -errno : read(folder, names.items[i], nvmet);
		if (folder >= 0)
			close(folder);
		if (sysfs_is_absent(result))
			result = 0;
	}
	strings_free(&names);
	return sysfs_is_absent(result) ? 0 : result;
}

static int read_host(int folder, const char *name, struct nvmet *nvmet)
{
	(void)folder;
	return add_nqn(&nvmet->hosts, name);
}

static int read_subsystem(int folder, const char *name, struct nvmet *nvmet)
{
	uint64_t is_open;
	int result = sysfs_read_u64(folder, "attr_allow_any_host", &is_open);

	if (result)
		return result;
	if (is_open)
		return add_nqn(&nvmet->open_subsystems, name);
	return for_each_folder(folder, "allowed_hosts", nvmet, read_host);
}

static int read_port(int folder, const char *name, struct nvmet *nvmet)
{
	const struct in6_addr any_ipv4 = address_from_ipv4(INADDR_ANY);
	struct endpoint port = { 0 }, *ports;
	uint64_t number = DEFAULT_PORT;
	struct error ignored;
	char text[256];
	int result = sysfs_read(folder, "addr_trtype", text, sizeof(text));

	(void)name;
	if (result || strcmp(text, "tcp") != 0)
		return result;
	/* A port with a bad number cannot listen. */
	sysfs_read(folder, "addr_trsvcid", text, sizeof(text));
	if (text[0] && (parse_u64(text, &number) || !number || number > UINT16_MAX))
		return 0;
	port.port = (uint16_t)number;
	sysfs_read(folder, "addr_traddr", text, sizeof(text));
	text[strcspn(text, "%")] = '\0'; /* a link-local address names its interface */
	if (address_parse(text, &port.address, &ignored) ||
	    address_compare(&port.address, &any_ipv4) == 0)
		port.address = in6addr_any;

	ports = vector_grow(nvmet->ports, nvmet->port_count, sizeof(*ports));
	if (!ports)
		return -ENOMEM;
	nvmet->ports = ports;
	ports[nvmet->port_count++] = port;
	return for_each_folder(folder, "subsystems", nvmet, read_subsystem);
}

int nvmet_read(const char *config, struct nvmet *nvmet, struct error *error)
{
	char ports[PATH_MAX] = "";
	int result;

	*nvmet = (struct nvmet){ 0 };
	text_append(ports, sizeof(ports), "%s/ports", config);
	result = for_each_folder(AT_FDCWD, ports, nvmet, read_port);
	if (result)
		error_set(error, result, "cannot read %s: %s", ports, strerror(-result));
	return result;
}

void nvmet_free(struct nvmet *nvmet)
{
	free(nvmet->ports);
	strings_free(&nvmet->hosts);
	strings_free(&nvmet->open_subsystems);
	*nvmet = (struct nvmet){ 0 };
}
