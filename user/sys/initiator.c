// SPDX-License-Identifier: MIT
#include "sys/initiator.h"

#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sys/sysfs.h"

#define SUBSYSTEMS "/sys/class/nvme-subsystem"

/* From "traddr=192.0.2.1,trsvcid=4420,src_addr=192.0.2.2". Empty if the key is not there. */
static struct path address_part(const struct fabric_path *path, const char *key)
{
	const struct path all = path_of(",%s", path->address);
	const char *found = strstr(all.text, path_of(",%s=", key).text);
	const char *value = found ? strchr(found, '=') + 1 : "";

	return path_of("%.*s", (int)strcspn(value, ","), value);
}

static void read_endpoint(struct fabric_path *path)
{
	struct path address = address_part(path, "traddr");
	const struct path source = address_part(path, "host_traddr");
	struct error ignored;

	text_copy(path->source, sizeof(path->source),
		  source.text[0] ? source.text : address_part(path, "src_addr").text);
	text_copy(path->interface, sizeof(path->interface), address_part(path, "host_iface").text);
	text_copy(path->zone, sizeof(path->zone), address_zone(address.text));
	address.text[strcspn(address.text, "%")] = '\0';
	if (strcmp(path->transport, "tcp") != 0 ||
	    endpoint_parse(path_of(strchr(address.text, ':') ? "[%s]:%s" : "%s:%s", address.text,
				   address_part(path, "trsvcid").text)
				   .text,
			   &path->endpoint, &ignored))
		path->endpoint = (struct endpoint){ 0 };
}

struct path fabric_path_file(const struct fabric_path *path, const char *name)
{
	return path_of("/sys/class/nvme/%s/%s", path->controller, name);
}

/*
 * tls_key is empty while a path is down, and only some kernels have tls_configured_key. Before
 * Linux 6.12, tls_key is also empty without TLS.
 */
static void read_tls(struct fabric_path *path)
{
	char serial[16];
	const bool has_file = !sysfs_read(AT_FDCWD, fabric_path_file(path, "tls_key").text, serial,
					  sizeof(serial));

	if (has_file && !serial[0])
		sysfs_read(AT_FDCWD, fabric_path_file(path, "tls_configured_key").text, serial,
			   sizeof(serial));
	path->tls_serial = strtol(serial, NULL, 16);
	path->is_tls = path->tls_serial || (has_file && strcmp(path->state, "live") != 0);
}

static void add_devices(int dir, const char *below, struct fabric_path *path)
{
	struct strings names;

	sysfs_list(dir, below, &names);
	for (size_t i = 0; i < names.count; i++) {
		char rest[2];

		if (sscanf(names.items[i], "nvme%*[0-9]n%1[0-9]", rest) == 1)
			text_append(path->devices, sizeof(path->devices), "%s%s",
				    path->devices[0] ? "," : "", names.items[i]);
	}
	strings_free(&names);
}

static void read_path(int subsystem, struct fabric_path *path)
{
	const char *name = path->controller;

	sysfs_read_label(subsystem, "subsysnqn", path->nqn, sizeof(path->nqn));
	sysfs_read_label(subsystem, "iopolicy", path->policy, sizeof(path->policy));
	sysfs_read_label(subsystem, path_of("%s/address", name).text, path->address,
			 sizeof(path->address));
	sysfs_read_label(subsystem, path_of("%s/state", name).text, path->state,
			 sizeof(path->state));
	/* The first counts from zero, and the second includes the admin queue. */
	if (!sysfs_read_u64(subsystem, path_of("%s/sqsize", name).text, &path->queue_size))
		path->queue_size++;
	sysfs_read_u64(subsystem, path_of("%s/queue_count", name).text, &path->io_queues);
	path->io_queues -= path->io_queues > 0;
	sysfs_read_label(subsystem, path_of("%s/hostnqn", name).text, path->host_nqn,
			 sizeof(path->host_nqn));
	sysfs_read_label(subsystem, path_of("%s/hostid", name).text, path->host_id,
			 sizeof(path->host_id));
	read_endpoint(path);
	read_tls(path);
	add_devices(subsystem, ".", path);
	add_devices(subsystem, name, path);
}

static void read_subsystem(const char *name, struct fabric_paths *paths)
{
	int dir = open(path_of(SUBSYSTEMS "/%s", name).text, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct strings entries;

	if (dir < 0)
		return;
	sysfs_list(dir, ".", &entries);
	for (size_t i = 0; i < entries.count; i++) {
		struct fabric_path path = { .controller = "" };

		if (sysfs_read_label(dir, path_of("%s/transport", entries.items[i]).text,
				     path.transport, sizeof(path.transport)) ||
		    !strcmp(path.transport, "pcie"))
			continue;
		text_copy(path.controller, sizeof(path.controller), entries.items[i]);
		text_copy(path.subsystem, sizeof(path.subsystem), name);
		read_path(dir, &path);
		paths->items = g_renew(struct fabric_path, paths->items, paths->count + 1);
		paths->items[paths->count++] = path;
	}
	strings_free(&entries);
	close(dir);
}

int fabric_paths_read(struct fabric_paths *paths, struct error *error)
{
	struct strings names;
	int result = sysfs_list(AT_FDCWD, SUBSYSTEMS, &names);

	*paths = (struct fabric_paths){ 0 };
	for (size_t i = 0; i < names.count && !result; i++)
		read_subsystem(names.items[i], paths);
	strings_free(&names);
	if (!result || sysfs_is_absent(result))
		return 0;
	return error_set(error, result, "cannot-read", "cannot read " SUBSYSTEMS ": %s",
			 strerror(-result));
}
