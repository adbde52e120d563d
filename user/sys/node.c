// SPDX-License-Identifier: MIT
#include "sys/node.h"

#include <errno.h>
#include <glib.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "sys/access.h"
#include "sys/arrays.h"
#include "sys/capture.h"
#include "sys/interrupts.h"
#include "sys/sysfs.h"
#include "util/file.h"
#include "util/parse.h"

static void read_interrupts(const char *root, struct node_facts *facts)
{
	g_autofree char *text = NULL;
	struct error why;

	if (file_read_text(path_of("%s/proc/interrupts", root).text, &text, &why) ||
	    interrupts_parse(text, &facts->interrupts, &why))
		node_facts_add_unread(facts, "proc/interrupts", why.text);
}

static void read_array_settings(int root, struct node *node)
{
	if (node->arrays.is_from_mdstat)
		return;
	node->facts.array_settings = g_new0(struct array_settings, node->arrays.count);
	for (size_t i = 0; i < node->arrays.count; i++) {
		struct array_settings *settings = &node->facts.array_settings[i];
		const char *name = node->arrays.items[i].name;
		char path[DISK_NAME_SIZE + 48];

		snprintf(path, sizeof(path), "sys/block/%s/md/chunk_size", name);
		sysfs_read_u64(root, path, &settings->chunk_bytes);
		snprintf(path, sizeof(path), "sys/block/%s/md/mismatch_cnt", name);
		sysfs_read_u64(root, path, &settings->mismatches);
		snprintf(path, sizeof(path), "sys/block/%s/md/consistency_policy", name);
		sysfs_read_label(root, path, settings->crash_policy,
				 sizeof(settings->crash_policy));
	}
}

static void read_huge_pages(int root, struct node_facts *facts)
{
	struct strings names;

	sysfs_list(root, "sys/kernel/mm/hugepages", &names);
	for (size_t i = 0; i < names.count && facts->pool_count < MAX_HUGE_PAGE_SIZES; i++) {
		struct huge_pages *pool = &facts->pools[facts->pool_count];
		char path[NAME_MAX + 64], kib[12];

		if (sscanf(names.items[i], "hugepages-%11[0-9]kB", kib) != 1 ||
		    parse_u64(kib, &pool->page_bytes))
			continue;
		pool->page_bytes *= 1024;
		snprintf(path, sizeof(path), "sys/kernel/mm/hugepages/%s/nr_hugepages",
			 names.items[i]);
		sysfs_read_u64(root, path, &pool->reserved);
		snprintf(path, sizeof(path), "sys/kernel/mm/hugepages/%s/free_hugepages",
			 names.items[i]);
		sysfs_read_u64(root, path, &pool->free);
		facts->pool_count++;
	}
	strings_free(&names);
}

static void find_daemons(int root, struct node_facts *facts)
{
	struct strings names;
	uint64_t pid;

	sysfs_list(root, "proc", &names);
	for (size_t i = 0; i < names.count; i++) {
		char path[NAME_MAX + 16], command[32];

		snprintf(path, sizeof(path), "proc/%s/comm", names.items[i]);
		if (parse_u64(names.items[i], &pid) ||
		    sysfs_read(root, path, command, sizeof(command)))
			continue;
		facts->has_tuned |= !strcmp(command, "tuned");
		if (!strcmp(command, "irqbalance"))
			text_copy(facts->irqbalance_pid, sizeof(facts->irqbalance_pid),
				  names.items[i]);
	}
	strings_free(&names);
}

/* A copy may be incomplete, but it must have sys/block, proc/interrupts or proc/mdstat. */
static int open_host(struct host *host, const char *root, struct node_facts *facts,
		     struct error *error)
{
	int result = strcmp(root, "/") != 0 ? host_open_copy(host, root, error)
					    : host_open(host, root, error);

	if (result) {
		if (host->root < 0 || sysfs_exists(host->root, "sys/block"))
			return result;
		if (!sysfs_exists(host->root, "proc/interrupts") &&
		    !sysfs_exists(host->root, "proc/mdstat"))
			return error_set(
				error, -ENOENT, "wrong-file-type",
				"%s has no sys/block, proc/interrupts or proc/mdstat: give a directory that --capture wrote",
				root);
		node_facts_add_unread(facts, "drives", "there is no sys/block");
	}
	return capture_check_version(host->root, root, error);
}

static void note_container(const struct host *host, struct node_facts *facts)
{
	facts->hides_processes = host->is_copy ? sysfs_exists(host->root, HIDDEN_PROCESSES_FILE)
					       : !access_sees_all_processes();
	facts->hides_nics = host->is_copy ? sysfs_exists(host->root, HIDDEN_NICS_FILE)
					  : !access_has_node_network();
	if (facts->hides_processes)
		node_facts_add_unread(
			facts, "irqbalance",
			"/proc hid other processes; run nvmescope as root, in the node's PID namespace");
	if (facts->hides_nics)
		node_facts_add_unread(
			facts, "NICs",
			"this is another network namespace, so the node's NICs may be hidden; run nvmescope in the node's network namespace");
}

static int read_all(struct host *host, const char *root, enum read_level level, struct node *node,
		    struct error *error)
{
	const char *name = root ? root : "/", *prefix = root ? root : "";
	struct node_facts *facts = &node->facts;
	struct error why;
	int result;

	*node = (struct node){ .knows_health = true };
	result = open_host(host, name, facts, error);
	if (result)
		return result;
	WRITE(node->hostname, "%s", host->hostname);
	WRITE(node->kernel, "%s", host->kernel);
	if (md_arrays_read(host->root, name, &node->arrays, &why))
		node_facts_add_unread(facts, "arrays", why.text);
	read_array_settings(host->root, node);
	read_huge_pages(host->root, facts);
	find_daemons(host->root, facts);
	read_interrupts(prefix, facts);
	for (size_t i = 0; i < host->disk_count; i++)
		device_read(host, node, node_add(node, host->disks[i]), level);
	note_container(host, facts);
	node_read_mounts(host, prefix, node);
	node_read_nics(host, facts);
	if (host->is_copy)
		capture_list_missing(host, prefix, node);
	return 0;
}

int node_read(struct host *host, const char *root, struct node *node, struct error *error)
{
	return read_all(host, root, root ? READ_CAPTURED_WEAR : READ_WEAR, node, error);
}

int node_read_settings(struct host *host, struct node *node, struct error *error)
{
	return read_all(host, NULL, READ_FACTS, node, error);
}
