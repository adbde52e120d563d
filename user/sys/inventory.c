// SPDX-License-Identifier: MIT
#include "sys/inventory.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sys/access.h"
#include "sys/capture.h"
#include "sys/sysfs.h"
#include "util/file.h"
#include "util/parse.h"

int inventory_add_coverage_warning(struct inventory *inventory, const char *what,
				   const struct error *why)
{
	struct error gap;

	error_set_text(&gap, "%s: %s", what, why->text);
	return strings_add_unique(&inventory->coverage_warnings, gap.text);
}

int inventory_irq_cpu(const struct inventory *inventory, uint64_t irq)
{
	char path[64];
	uint64_t cpu;

	/* Where the hardware picks among several, this is a list, and there is no one answer. */
	snprintf(path, sizeof(path), "proc/irq/%llu/effective_affinity_list",
		 (unsigned long long)irq);
	return sysfs_read_u64(inventory->host.root, path, &cpu) || cpu > INT_MAX ? NO_CPU
										 : (int)cpu;
}

static int read_interrupts(struct inventory *inventory, const char *root)
{
	char path[PATH_MAX] = "", *text;
	struct error error;
	int result;

	text_append(path, sizeof(path), "%s/proc/interrupts", root);
	result = file_read_text(path, &text, &error);
	if (!result)
		result = interrupts_parse(text, &inventory->interrupts, &error);
	free(text);
	if (!result)
		return 0;
	interrupts_free(&inventory->interrupts);
	return inventory_add_coverage_warning(inventory, "proc/interrupts", &error);
}

static int read_array_settings(struct inventory *inventory)
{
	int root = inventory->host.root;

	if (inventory->arrays.is_from_mdstat)
		return 0;
	inventory->settings = calloc(inventory->arrays.count + 1, sizeof(*inventory->settings));
	for (size_t i = 0; inventory->settings && i < inventory->arrays.count; i++) {
		struct array_settings *settings = &inventory->settings[i];
		const char *name = inventory->arrays.items[i].name;
		char path[DISK_NAME_SIZE + 48];

		snprintf(path, sizeof(path), "sys/block/%s/md/chunk_size", name);
		sysfs_read_u64(root, path, &settings->chunk_bytes);
		snprintf(path, sizeof(path), "sys/block/%s/md/mismatch_cnt", name);
		sysfs_read_u64(root, path, &settings->mismatches);
		snprintf(path, sizeof(path), "sys/block/%s/md/consistency_policy", name);
		sysfs_read_label(root, path, settings->crash_policy,
				 sizeof(settings->crash_policy));
	}
	return inventory->settings ? 0 : -ENOMEM;
}

static void read_huge_pages(struct inventory *inventory)
{
	int root = inventory->host.root;
	struct strings names;

	sysfs_list(root, "sys/kernel/mm/hugepages", &names);
	for (size_t i = 0; i < names.count && inventory->pool_count < MAX_HUGE_PAGE_SIZES; i++) {
		struct huge_pages *pool = &inventory->pools[inventory->pool_count];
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
		inventory->pool_count++;
	}
	strings_free(&names);
}

static void find_daemons(struct inventory *inventory)
{
	struct strings names;
	uint64_t pid;

	sysfs_list(inventory->host.root, "proc", &names);
	for (size_t i = 0; i < names.count; i++) {
		char path[NAME_MAX + 16], command[32];

		snprintf(path, sizeof(path), "proc/%s/comm", names.items[i]);
		if (parse_u64(names.items[i], &pid) ||
		    sysfs_read(inventory->host.root, path, command, sizeof(command)))
			continue;
		inventory->has_tuned |= !strcmp(command, "tuned");
		if (!strcmp(command, "irqbalance"))
			text_copy(inventory->irqbalance_pid, sizeof(inventory->irqbalance_pid),
				  names.items[i]);
	}
	strings_free(&names);
}

/* A copy may hold only some of it, but it must hold something. */
static int open_host(struct inventory *inventory, const char *root, struct error *error)
{
	struct strings *skipped = inventory->is_copy ? &inventory->unread_disks : NULL;
	int result = host_open_partial(&inventory->host, root, skipped, error),
	    fd = inventory->host.root;

	if (fd < 0 || (result && sysfs_exists(fd, "sys/block")))
		return result;
	if (result && !sysfs_exists(fd, "proc/interrupts") && !sysfs_exists(fd, "proc/mdstat"))
		return error_set(
			error, -ENOENT, "wrong-file-type",
			"%s has no sys/block, proc/interrupts or proc/mdstat: give a directory that --capture wrote",
			root);
	if (result &&
	    inventory_add_coverage_warning(inventory, "drives",
					   &(struct error){ .text = "there is no sys/block" }))
		return error_no_memory(error);
	return capture_check_version(fd, root, error);
}

static int note_container(struct inventory *inventory)
{
	static const struct error
		of_processes = { .text = "/proc hid other processes; run it as root, in the node's PID namespace" },
		of_nics = {
			.text = "in another network namespace, sysfs may lack the node's; run it on the node's network"
		};
	int root = inventory->host.root;

	inventory->hides_processes = inventory->is_copy ? sysfs_exists(root, HIDDEN_PROCESSES_FILE)
							: !access_sees_all_processes();
	inventory->hides_nics = inventory->is_copy ? sysfs_exists(root, HIDDEN_NICS_FILE)
						   : !access_has_node_network();
	if (inventory->hides_processes &&
	    inventory_add_coverage_warning(inventory, "irqbalance", &of_processes))
		return -ENOMEM;
	return inventory->hides_nics ? inventory_add_coverage_warning(inventory, "NICs", &of_nics)
				     : 0;
}

static int read_all(const char *root, enum wear_source source, struct inventory *inventory,
		    struct error *error)
{
	int result;

	*inventory = (struct inventory){ .is_copy = root && strcmp(root, "/") != 0 };
	result = open_host(inventory, root ? root : "/", error);
	if (result)
		return result;
	if (md_arrays_read(inventory->host.root, root ? root : "/", &inventory->arrays, error))
		result = inventory_add_coverage_warning(inventory, "arrays", error);
	read_huge_pages(inventory);
	find_daemons(inventory);
	if (result || read_interrupts(inventory, root ? root : "") ||
	    read_array_settings(inventory) || inventory_read_drives(inventory, source) ||
	    note_container(inventory) || inventory_read_mounts(inventory, root ? root : "") ||
	    inventory_read_nics(inventory) ||
	    (inventory->is_copy && inventory_list_missing(inventory, root)))
		return error_no_memory(error);
	return 0;
}

int inventory_read(const char *root, struct inventory *inventory, struct error *error)
{
	return read_all(root, root ? WEAR_FROM_CAPTURE : WEAR_FROM_DRIVES, inventory, error);
}

int inventory_read_settings(struct inventory *inventory, struct error *error)
{
	return read_all(NULL, WEAR_UNWANTED, inventory, error);
}

void inventory_free(struct inventory *inventory)
{
	for (size_t i = 0; i < inventory->nic_count; i++) {
		free(inventory->nics[i].irqs);
		free(inventory->nics[i].local_cpus);
	}
	for (size_t i = 0; i < inventory->drive_count; i++)
		free(inventory->drives[i].irq_cpus);
	free(inventory->drives);
	free(inventory->settings);
	free(inventory->mounts);
	free(inventory->nics);
	md_arrays_free(&inventory->arrays);
	interrupts_free(&inventory->interrupts);
	strings_free(&inventory->coverage_warnings);
	strings_free(&inventory->unread_disks);
	strings_free(&inventory->partial_arrays);
	host_close(&inventory->host);
}
