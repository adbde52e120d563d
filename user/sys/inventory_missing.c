// SPDX-License-Identifier: MIT
/* What a copy of a node lacks. A file that is missing reads as 0, which most rules would pass. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sys/inventory.h"
#include "sys/mdstat.h"
#include "util/file.h"

#define FILES(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define LINK_FILES "current_link_speed", "current_link_width", "max_link_speed", "max_link_width"
#define SLOT_FILES "../max_link_speed", "../max_link_width"

/* The files that one drive, array or NIC lacks. */
struct missing {
	struct inventory *inventory;
	struct path dir;
	struct strings names;
	int result;
};

static bool has(const struct missing *missing, const char *name)
{
	return sysfs_exists(missing->inventory->host.root,
			    path_of("%s/%s", missing->dir.text, name).text);
}

static void add(struct missing *missing, const char *name)
{
	if (strings_add_unique(&missing->names, name))
		missing->result = -ENOMEM;
}

static bool need(struct missing *missing, const char *name)
{
	bool is_there = has(missing, name);

	if (!is_there)
		add(missing, name);
	return is_there;
}

/* A directory that is missing stands for its files. */
static void need_in(struct missing *missing, const char *dir, const char *const *names)
{
	if (dir[0] && !need(missing, dir))
		return;
	for (; *names; names++)
		need(missing, path_of("%s%s%s", dir, dir[0] ? "/" : "", *names).text);
}

static void need_from_root(struct missing *missing, const char *path)
{
	if (!sysfs_exists(missing->inventory->host.root, path))
		add(missing, path_of("/%s", path).text);
}

static void need_irq_cpu(struct missing *missing, uint64_t irq)
{
	need_from_root(
		missing,
		path_of("proc/irq/%llu/effective_affinity_list", (unsigned long long)irq).text);
}

static int report(struct missing *missing, const char *kind, const char *name)
{
	struct error why;
	char list[256];

	strings_summarize(&missing->names, list, sizeof(list));
	error_set_text(&why, "this copy lacks %s", list);
	if (missing->names.count && !missing->result)
		missing->result = inventory_add_coverage_warning(
			missing->inventory, path_of("%s %s", kind, name).text, &why);
	strings_free(&missing->names);
	return missing->result;
}

static void need_queues(struct missing *missing, const struct inventory_drive *drive)
{
	const struct hw_queues *queues = &drive->disk->queues;

	if (!queues->count)
		add(missing, "mq");
	for (uint32_t i = 0; i < queues->count; i++) {
		const struct hw_queue *queue = &queues->items[i];

		need_in(missing, path_of("mq/%u", i).text, FILES("cpu_list"));
		if (queue->irq != NO_IRQ)
			need_irq_cpu(missing, (uint64_t)queue->irq);
		else if (drive->is_pcie && queue->type != QUEUE_POLL)
			add(missing, "the queues' interrupts");
	}
}

static void need_nvme(struct missing *missing, const struct inventory_drive *drive)
{
	const struct disk *disk = drive->disk;

	need_in(missing, "device", FILES("transport", "state", "model", "firmware_rev"));
	need_in(missing, "queue", FILES("io_poll"));
	if (drive->is_pcie)
		need_in(missing, "device/device", FILES("numa_node"));
	/* They tell a slow slot from a link that has trained down. */
	if (pcie_link_is_below(drive->pci.link, drive->pci.own_best))
		need_in(missing, "device/device", FILES(SLOT_FILES));
	if (strchr(disk->name, 'c'))
		need(missing, "hidden");
	if (disk->is_path && !drive->is_pcie)
		need_from_root(missing, path_of("sys/block/%s/device/iopolicy", disk->device).text);
}

static int list_of_drive(struct inventory *inventory, const struct inventory_drive *drive)
{
	const struct disk *disk = drive->disk;
	struct missing missing = { inventory, .dir = path_of("sys/block/%s", disk->name) };

	need_in(&missing, "", FILES("size", "device"));
	need_in(&missing, "queue", FILES("scheduler", "rotational", "zoned"));
	need_queues(&missing, drive);
	if (text_starts_with(disk->name, "nvme"))
		need_nvme(&missing, drive);
	else if (disk->rotational && !text_starts_with(disk->name, "vd") &&
		 !text_starts_with(disk->name, "xvd"))
		need_in(&missing, "device", FILES("model"));
	return report(&missing, "drive", disk->name);
}

/* md's own count. The array's has since been raised by the members that were not found. */
static uint64_t read_degraded(const struct missing *missing)
{
	uint64_t count;

	sysfs_read_u64(missing->inventory->host.root,
		       path_of("%s/md/degraded", missing->dir.text).text, &count);
	return count;
}

static bool md_reports_trouble(const struct missing *missing, const struct array_health *health)
{
	for (size_t i = 0; i < health->member_count; i++)
		if (health->members[i].role == MEMBER_FAULTY)
			return true;
	return read_degraded(missing) || !strcmp(health->state, "inactive") ||
	       !strcmp(health->state, "broken");
}

static void need_members(struct missing *missing, const struct md_array *array)
{
	const struct array_health *health = &array->health;
	uint32_t with_slot = 0;
	struct strings names;

	if (sysfs_list(missing->inventory->host.root, path_of("%s/md", missing->dir.text).text,
		       &names) == -ENOMEM)
		missing->result = -ENOMEM;
	for (size_t i = 0; i < names.count; i++)
		if (text_starts_with(names.items[i], "dev-"))
			need_in(missing, path_of("md/%s", names.items[i]).text, FILES("state"));
	strings_free(&names);
	for (size_t i = 0; i < health->member_count; i++) {
		with_slot += health->members[i].slot != NO_SLOT;
		if (health->members[i].slot == NO_SLOT)
			need(missing, path_of("md/dev-%s/slot", health->members[i].name).text);
	}
	if ((has(missing, "md/degraded") || !strcmp(array->level, "raid0")) &&
	    !missing->names.count && !md_reports_trouble(missing, health) &&
	    with_slot < health->slots)
		add(missing, "the directories of some members");
}

static void need_settings(struct missing *missing, const struct md_array *array)
{
	need(missing, "dev");
	need_in(missing, "md", FILES("chunk_size", "consistency_policy"));
	if (array_level_is_redundant(array->level) && strcmp(array->health.state, "inactive") != 0)
		need_in(missing, "md", FILES("degraded", "mismatch_cnt"));
	for (size_t i = 0; i < array->health.member_count; i++)
		if (!array->health.members[i].has_vanished)
			need_from_root(
				missing,
				path_of("sys/block/%s", array->health.members[i].device).text);
}

static int list_of_array(struct inventory *inventory, const struct md_array *array)
{
	struct missing missing = { inventory, .dir = path_of("sys/block/%s", array->name) };

	need_in(&missing, "md", FILES("array_state", "level", "raid_disks"));
	if (!strcmp(array->level, "raid10"))
		need(&missing, "md/layout");
	need_members(&missing, array);
	if (missing.names.count && !md_reports_trouble(&missing, &array->health) &&
	    strings_add(&inventory->partial_arrays, array->name))
		missing.result = -ENOMEM;
	need_settings(&missing, array);
	return report(&missing, "array", array->name);
}

static int say_lacks(struct inventory *inventory, const char *kind, const char *name,
		     const char *what)
{
	struct missing missing = { .inventory = inventory };

	add(&missing, what);
	return report(&missing, kind, name);
}

/* Those of which there is too little to make a drive or an array. */
static int list_unread_disks(struct inventory *inventory)
{
	int root = inventory->host.root, result = 0;
	struct strings names;

	if (sysfs_list(root, "sys/block", &names) == -ENOMEM)
		return -ENOMEM;
	for (size_t i = 0; i < names.count && !result; i++) {
		const char *name = names.items[i];

		if (md_arrays_find(&inventory->arrays, name))
			continue;
		if (text_starts_with(name, "md") &&
		    !sysfs_exists(root, path_of("sys/block/%s/md", name).text))
			result = say_lacks(inventory, "array", name, "md");
		else if (strings_contain(&inventory->unread_disks, name))
			result = say_lacks(inventory, "drive", name, "a diskseq that can be read");
	}
	strings_free(&names);
	return result;
}

static int list_arrays_only_in_mdstat(struct inventory *inventory, const char *root)
{
	const struct path path = path_of("%s/proc/mdstat", root);
	struct md_arrays listed = { .is_from_mdstat = true };
	struct error unused;
	int result = 0;
	char *text;

	if (!file_read_text(path.text, &text, &unused))
		mdstat_parse(text, path.text, &listed, &unused);
	for (size_t i = 0; i < listed.count && !result; i++)
		if (!md_arrays_find(&inventory->arrays, listed.items[i].name))
			result = say_lacks(inventory, "array", listed.items[i].name, "md");
	md_arrays_free(&listed);
	free(text);
	return result;
}

static bool has_disk_of(const struct inventory *inventory, const char *controller)
{
	for (size_t i = 0; i < inventory->host.disk_count; i++)
		if (!strcmp(inventory->host.disks[i]->controller, controller))
			return true;
	return false;
}

/* A drive whose whole directory is missing still shows by its interrupts. */
static int list_controllers(struct inventory *inventory)
{
	int result = 0;

	for (size_t i = 0; i < inventory->interrupts.count && !result; i++) {
		char name[DISK_NAME_SIZE] = "nvme", end = '\0';

		if (sscanf(inventory->interrupts.items[i].handlers, "nvme%10[0-9]%c",
			   name + strlen(name), &end) == 2 &&
		    end == 'q' && !has_disk_of(inventory, name))
			result = say_lacks(inventory, "controller", name,
					   "its disks, if it has any");
	}
	return result;
}

static const struct inventory_nic *find_nic(const struct inventory *inventory, const char *name)
{
	for (size_t i = 0; i < inventory->nic_count; i++)
		if (!strcmp(inventory->nics[i].name, name))
			return &inventory->nics[i];
	return NULL;
}

static void need_nic(struct missing *missing, const struct inventory_nic *nic)
{
	need_in(missing, "", FILES("mtu", "speed"));
	if (pcie_link_is_known(nic->pci.link) || pcie_link_is_known(nic->pci.own_best))
		need_in(missing,
			has(missing, "device/../numa_node") && !has(missing, "device/numa_node")
				? "device/.."
				: "device",
			FILES(LINK_FILES, "numa_node"));
	if (pcie_link_is_below(nic->pci.link, nic->pci.own_best))
		need_in(missing, "device", FILES(SLOT_FILES));
	if (nic->pci.numa_node < 0)
		return;
	if (!nic->local_cpus[0])
		add(missing, "device/local_cpulist");
	if (!nic->irq_count)
		add(missing, "its interrupts");
	for (uint32_t i = 0; i < nic->irq_count; i++)
		need_irq_cpu(missing, nic->irqs[i]);
}

static int list_of_nics(struct inventory *inventory)
{
	struct strings names;
	int result = 0;

	if (sysfs_list(inventory->host.root, "sys/class/net", &names) == -ENOMEM)
		return -ENOMEM;
	for (size_t i = 0; i < names.count && !result; i++) {
		const struct inventory_nic *nic = find_nic(inventory, names.items[i]);
		struct missing missing = { inventory,
					   .dir = path_of("sys/class/net/%s", names.items[i]) };
		char above[16];

		sysfs_link_part(inventory->host.root, missing.dir.text, 2, above, sizeof(above));
		if (nic)
			need_nic(&missing, nic);
		else if (strcmp(above, "virtual") != 0 &&
			 strcmp(names.items[i], "bonding_masters") != 0)
			need_in(&missing, "", FILES("operstate", "device"));
		result = report(&missing, "NIC", names.items[i]);
	}
	strings_free(&names);
	return result;
}

static int list_of_huge_pages(struct inventory *inventory)
{
	struct missing missing = { inventory, .dir = path_of("sys/kernel/mm") };

	for (size_t i = 0; i < inventory->pool_count; i++)
		need_in(&missing,
			path_of("hugepages/hugepages-%llukB",
				(unsigned long long)inventory->pools[i].page_bytes / 1024)
				.text,
			FILES("nr_hugepages", "free_hugepages"));
	return report(&missing, "huge", "pages");
}

int inventory_list_missing(struct inventory *inventory, const char *root)
{
	for (size_t i = 0; i < inventory->drive_count; i++)
		if (list_of_drive(inventory, &inventory->drives[i]))
			return -ENOMEM;
	for (size_t i = 0; inventory->settings && i < inventory->arrays.count; i++)
		if (list_of_array(inventory, &inventory->arrays.items[i]))
			return -ENOMEM;
	if (list_unread_disks(inventory) || list_arrays_only_in_mdstat(inventory, root) ||
	    (inventory->host.disk_count && list_controllers(inventory)) || list_of_nics(inventory))
		return -ENOMEM;
	return list_of_huge_pages(inventory);
}
