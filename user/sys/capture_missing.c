// SPDX-License-Identifier: MIT
/* What a copy of a node lacks. A file that is missing reads as 0, which most rules would pass. */
#include <glib.h>
#include <stdio.h>
#include <string.h>

#include "sys/capture.h"
#include "sys/mdstat.h"
#include "sys/sysfs.h"
#include "util/file.h"

#define FILES(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define LINK_FILES "current_link_speed", "current_link_width", "max_link_speed", "max_link_width"
#define SLOT_FILES "../max_link_speed", "../max_link_width"

/* The files that one drive, array or NIC lacks. */
struct missing {
	int root;
	struct node_facts *facts;
	struct path dir;
	struct strings names;
};

static bool has(const struct missing *missing, const char *name)
{
	return sysfs_exists(missing->root, path_of("%s/%s", missing->dir.text, name).text);
}

static void add(struct missing *missing, const char *name)
{
	strings_add_unique(&missing->names, name);
}

static bool need(struct missing *missing, const char *name)
{
	bool is_there = has(missing, name);

	if (!is_there)
		add(missing, name);
	return is_there;
}

/* If the directory is missing, it is listed instead of its files. */
static void need_in(struct missing *missing, const char *dir, const char *const *names)
{
	if (dir[0] && !need(missing, dir))
		return;
	for (; *names; names++)
		need(missing, path_of("%s%s%s", dir, dir[0] ? "/" : "", *names).text);
}

static void need_from_root(struct missing *missing, const char *path)
{
	if (!sysfs_exists(missing->root, path))
		add(missing, path_of("/%s", path).text);
}

static void need_irq_cpu(struct missing *missing, uint64_t irq)
{
	need_from_root(
		missing,
		path_of("proc/irq/%llu/effective_affinity_list", (unsigned long long)irq).text);
}

static void report(struct missing *missing, const char *kind, const char *name)
{
	char list[256];

	if (!missing->names.count)
		return;
	strings_summarize(&missing->names, list, sizeof(list));
	node_facts_add_unread(missing->facts, path_of("%s %s", kind, name).text,
			      path_of("this copy lacks %s", list).text);
	strings_free(&missing->names);
}

static void need_queues(struct missing *missing, const struct device *drive)
{
	const struct hw_queues *queues = &drive->disk->queues;

	if (!queues->count)
		add(missing, "mq");
	for (uint32_t i = 0; i < queues->count; i++) {
		const struct hw_queue *queue = &queues->items[i];

		need_in(missing, path_of("mq/%u", i).text, FILES("cpu_list"));
		if (queue->irq != NO_IRQ)
			need_irq_cpu(missing, (uint64_t)queue->irq);
		else if (disk_is_pcie(drive->disk) && queue->type != QUEUE_POLL)
			add(missing, "the queues' interrupts");
	}
}

static void need_nvme(struct missing *missing, const struct device *drive)
{
	const struct disk *disk = drive->disk;

	need_in(missing, "device", FILES("transport", "state", "model", "firmware_rev"));
	need_in(missing, "queue", FILES("io_poll"));
	if (disk_is_pcie(drive->disk))
		need_in(missing, "device/device", FILES("numa_node"));
	/* These files distinguish a slow slot from a link that has trained down. */
	if (pcie_link_is_below(drive->facts->pci.link, drive->facts->pci.own_best))
		need_in(missing, "device/device", FILES(SLOT_FILES));
	if (strchr(disk->name, 'c'))
		need(missing, "hidden");
	if (disk->is_path && !disk_is_pcie(drive->disk))
		need_from_root(missing, path_of("sys/block/%s/device/iopolicy", disk->device).text);
}

static void list_of_drive(const struct host *host, struct node *node, const struct device *drive)
{
	const struct disk *disk = drive->disk;
	struct missing missing = { host->root, &node->facts,
				   .dir = path_of("sys/block/%s", disk->name) };

	need_in(&missing, "", FILES("size", "device"));
	need_in(&missing, "queue", FILES("scheduler", "rotational", "zoned"));
	need_queues(&missing, drive);
	if (g_str_has_prefix(disk->name, "nvme"))
		need_nvme(&missing, drive);
	else if (disk->rotational && !g_str_has_prefix(disk->name, "vd") &&
		 !g_str_has_prefix(disk->name, "xvd"))
		need_in(&missing, "device", FILES("model"));
	report(&missing, "drive", disk->name);
}

/* md's own count of missing members. struct md_array's also has those that the copy lacks. */
static uint64_t read_degraded(const struct missing *missing)
{
	uint64_t count;

	sysfs_read_u64(missing->root, path_of("%s/md/degraded", missing->dir.text).text, &count);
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

	sysfs_list(missing->root, path_of("%s/md", missing->dir.text).text, &names);
	for (size_t i = 0; i < names.count; i++)
		if (g_str_has_prefix(names.items[i], "dev-"))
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

static void list_of_array(const struct host *host, struct node *node, const struct md_array *array)
{
	struct missing missing = { host->root, &node->facts,
				   .dir = path_of("sys/block/%s", array->name) };

	need_in(&missing, "md", FILES("array_state", "level", "raid_disks"));
	if (!strcmp(array->level, "raid10"))
		need(&missing, "md/layout");
	need_members(&missing, array);
	if (missing.names.count && !md_reports_trouble(&missing, &array->health))
		strings_add(&node->facts.partial_arrays, array->name);
	need_settings(&missing, array);
	report(&missing, "array", array->name);
}

static void say_lacks(struct node *node, const char *kind, const char *name, const char *what)
{
	struct missing missing = { .facts = &node->facts };

	add(&missing, what);
	report(&missing, kind, name);
}

/* Disks that have too few files to be read as a drive or an array. */
static void list_unread_disks(const struct host *host, struct node *node)
{
	int root = host->root;
	struct strings names;

	sysfs_list(root, "sys/block", &names);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];

		if (md_arrays_find(&node->arrays, name))
			continue;
		if (g_str_has_prefix(name, "md") &&
		    !sysfs_exists(root, path_of("sys/block/%s/md", name).text))
			say_lacks(node, "array", name, "md");
		else if (strings_contain(&host->skipped, name))
			say_lacks(node, "drive", name, "a diskseq that can be read");
	}
	strings_free(&names);
}

static void list_arrays_only_in_mdstat(struct node *node, const char *root)
{
	const struct path path = path_of("%s/proc/mdstat", root);
	struct md_arrays listed = { .is_from_mdstat = true };
	struct error unused;
	g_autofree char *text = NULL;

	if (!file_read_text(path.text, &text, &unused))
		mdstat_parse(text, path.text, &listed, &unused);
	for (size_t i = 0; i < listed.count; i++)
		if (!md_arrays_find(&node->arrays, listed.items[i].name))
			say_lacks(node, "array", listed.items[i].name, "md");
	md_arrays_free(&listed);
}

static bool has_disk_of(const struct host *host, const char *controller)
{
	for (size_t i = 0; i < host->disk_count; i++)
		if (!strcmp(host->disks[i]->controller, controller))
			return true;
	return false;
}

/* A drive whose whole directory is missing still shows by its interrupts. */
static void list_controllers(const struct host *host, struct node *node)
{
	for (size_t i = 0; i < node->facts.interrupts.count; i++) {
		char name[DISK_NAME_SIZE] = "nvme", end = '\0';

		if (sscanf(node->facts.interrupts.items[i].handlers, "nvme%10[0-9]%c",
			   name + strlen(name), &end) == 2 &&
		    end == 'q' && !has_disk_of(host, name))
			say_lacks(node, "controller", name, "its disks, if it has any");
	}
}

static const struct nic_facts *find_nic(const struct node *node, const char *name)
{
	for (size_t i = 0; i < node->facts.nic_count; i++)
		if (!strcmp(node->facts.nics[i].name, name))
			return &node->facts.nics[i];
	return NULL;
}

static void need_nic(struct missing *missing, const struct nic_facts *nic)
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

static void list_of_nics(const struct host *host, struct node *node)
{
	struct strings names;

	sysfs_list(host->root, "sys/class/net", &names);
	for (size_t i = 0; i < names.count; i++) {
		const struct nic_facts *nic = find_nic(node, names.items[i]);
		struct missing missing = { host->root, &node->facts,
					   .dir = path_of("sys/class/net/%s", names.items[i]) };
		char above[16];

		sysfs_link_part(host->root, missing.dir.text, 2, above, sizeof(above));
		if (nic)
			need_nic(&missing, nic);
		else if (strcmp(above, "virtual") != 0 &&
			 strcmp(names.items[i], "bonding_masters") != 0)
			need_in(&missing, "", FILES("operstate", "device"));
		report(&missing, "NIC", names.items[i]);
	}
	strings_free(&names);
}

static void list_of_huge_pages(const struct host *host, struct node *node)
{
	struct missing missing = { host->root, &node->facts, .dir = path_of("sys/kernel/mm") };

	for (size_t i = 0; i < node->facts.pool_count; i++)
		need_in(&missing,
			path_of("hugepages/hugepages-%llukB",
				(unsigned long long)node->facts.pools[i].page_bytes / 1024)
				.text,
			FILES("nr_hugepages", "free_hugepages"));
	report(&missing, "huge", "pages");
}

void capture_list_missing(const struct host *host, const char *root, struct node *node)
{
	FOR_EACH_DRIVE(drive, node)
		list_of_drive(host, node, drive);
	for (size_t i = 0; !node->arrays.is_from_mdstat && i < node->arrays.count; i++)
		list_of_array(host, node, &node->arrays.items[i]);
	list_unread_disks(host, node);
	list_arrays_only_in_mdstat(node, root);
	if (host->disk_count)
		list_controllers(host, node);
	list_of_nics(host, node);
	list_of_huge_pages(host, node);
}
