// SPDX-License-Identifier: MIT
#include "sys/queues.h"

#include <glib.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "sys/sysfs.h"
#include "util/array_size.h"
#include "util/file.h"
#include "util/parse.h"

#define MAX_CPUS 8192 /* the kernel's largest NR_CPUS */
#define LONGEST_CPU_ENTRY sizeof(", 8191\n\n")
#define MAX_QUEUES 65536

/* The PCI function is above NVMe's controller, and above virtio's device. */
static const char *const irq_lists[] = { "device/device/msi_irqs", "device/../msi_irqs" };

struct cpus {
	bool has[MAX_CPUS];
};

/* blk-mq lists CPUs one by one: "0, 1, 2". */
static void parse_cpus(char *list, struct cpus *cpus)
{
	char *rest = NULL;
	uint64_t cpu;

	for (char *word = strtok_r(list, ", ", &rest); word; word = strtok_r(NULL, ", ", &rest))
		if (!parse_u64(word, &cpu) && cpu < MAX_CPUS)
			cpus->has[cpu] = true;
}

/*
 * cpu_list is cut off after one page, at about 800 CPUs. The queue also has a directory for each
 * CPU, which is used then.
 */
static void read_cpus(struct guarded *disk, uint32_t queue, struct cpus *cpus)
{
	const struct path path = path_of("mq/%u/cpu_list", queue);
	g_autofree char *whole = NULL;
	char list[SYSFS_VALUE_SIZE];
	struct strings names;
	bool has_dirs = false;
	uint64_t cpu;

	guard_read(disk, path.text, list, sizeof(list));
	if (strlen(list) < sizeof(list) - LONGEST_CPU_ENTRY) {
		parse_cpus(list, cpus);
		return;
	}
	sysfs_list(disk->directory, path_of("mq/%u", queue).text, &names);
	for (size_t i = 0; i < names.count; i++)
		if (g_str_has_prefix(names.items[i], "cpu") &&
		    !parse_u64(names.items[i] + strlen("cpu"), &cpu) && cpu < MAX_CPUS)
			has_dirs = cpus->has[cpu] = true;
	strings_free(&names);
	if (has_dirs)
		return;
	/* Only a capture lacks these directories, and reading a capture cannot block. */
	sysfs_read_cpu_list(disk->directory, path.text, &whole);
	parse_cpus(whole, cpus);
}

static char *format_cpus(const struct cpus *cpus)
{
	GString *text = g_string_new(NULL);

	for (int first = 0, last; first < MAX_CPUS; first = last + 1) {
		last = first;
		if (!cpus->has[first])
			continue;
		while (last + 1 < MAX_CPUS && cpus->has[last + 1])
			last++;
		g_string_append_printf(text, "%s%d", text->len ? "," : "", first);
		if (last > first)
			g_string_append_printf(text, "-%d", last);
	}
	return g_string_free(text, false);
}

/* Returns whether any of `cpus` was in `seen`; if so, `seen` starts again. */
static bool cpus_repeat(struct cpus *seen, const struct cpus *cpus)
{
	bool repeat = false;

	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		repeat |= seen->has[cpu] & cpus->has[cpu];
		seen->has[cpu] |= cpus->has[cpu];
	}
	if (repeat)
		*seen = *cpus;
	return repeat;
}

/*
 * Only debugfs gives a queue's type. But queues are numbered default, read, poll, and the queues of
 * one type cover each CPU once, so a CPU that repeats begins the next type.
 */
static void read_each(struct guarded *disk, struct hw_queues *queues)
{
	enum queue_type type = QUEUE_DEFAULT;
	struct cpus seen = { 0 };
	uint64_t can_poll, tags;

	for (uint32_t i = 0; i < queues->count; i++) {
		char path[64];
		struct cpus cpus = { 0 };

		snprintf(path, sizeof(path), "mq/%u/nr_tags", i);
		guard_read_u64(disk, path, &tags);
		read_cpus(disk, i, &cpus);
		if (cpus_repeat(&seen, &cpus) && type < QUEUE_POLL)
			type++;
		queues->items[i] = (struct hw_queue){
			.type = disk->is_locked ? QUEUE_UNKNOWN : type,
			.irq = NO_IRQ,
			.tags = tags > UINT16_MAX ? UINT16_MAX : (uint32_t)tags,
			.cpus = format_cpus(&cpus),
		};
	}

	guard_read_u64(disk, "queue/io_poll", &can_poll);
	for (uint32_t i = 0; i < queues->count && type == QUEUE_READ && can_poll; i++)
		if (queues->items[i].type == QUEUE_READ)
			queues->items[i].type = QUEUE_POLL;
}

/* Handlers are named nvme3q1 (queue 0; q0 is the admin queue) and virtio2-req.0. */
static bool handler_queue(const char *handler, const char *controller, uint64_t *queue)
{
	if (!g_str_has_prefix(handler, controller))
		return false;
	handler += strlen(controller);
	if (g_str_has_prefix(handler, "-req."))
		return !parse_u64(handler + strlen("-req."), queue);
	return handler[0] == 'q' && !parse_u64(handler + 1, queue) && (*queue)-- > 0;
}

/* One vector can serve several handlers: "nvme0q0,nvme0q1". */
static void assign_irq(int root, const char *irq, const char *controller, struct hw_queues *queues)
{
	char path[64], handlers[SYSFS_VALUE_SIZE], *rest = NULL;
	uint64_t number, queue;

	if (parse_u64(irq, &number) || number > INT_MAX)
		return;
	snprintf(path, sizeof(path), "sys/kernel/irq/%d/actions", (int)number);
	sysfs_read(root, path, handlers, sizeof(handlers));
	for (char *name = strtok_r(handlers, ",", &rest); name; name = strtok_r(NULL, ",", &rest))
		if (handler_queue(name, controller, &queue) && queue < queues->count)
			queues->items[queue].irq = (int)number;
}

/* Leaves the list empty for a disk without message-signalled interrupts. */
static void list_irqs(int disk, struct strings *irqs)
{
	for (size_t i = 0; i < ARRAY_SIZE(irq_lists); i++)
		if (!sysfs_list(disk, irq_lists[i], irqs))
			return;
}

/* This avoids /proc/interrupts, which has a column per CPU and is megabytes on a large node. */
static void read_irqs(int root, int disk, struct hw_queues *queues)
{
	char controller[NAME_MAX + 1], pin[16];
	struct strings irqs;

	if (sysfs_link_part(disk, "device", 0, controller, sizeof(controller)))
		return;
	list_irqs(disk, &irqs);
	for (size_t i = 0; i < irqs.count; i++)
		assign_irq(root, irqs.items[i], controller, queues);
	if (!irqs.count && !sysfs_read(disk, "device/device/irq", pin, sizeof(pin)))
		assign_irq(root, pin, controller, queues);
	strings_free(&irqs);
}

int queues_read(int root, struct guarded *disk, struct hw_queues *queues)
{
	struct strings names;
	uint64_t highest = 0;
	int result = sysfs_list(disk->directory, "mq", &names);
	bool any = names.count && !parse_u64(names.items[names.count - 1], &highest) &&
		   highest < MAX_QUEUES;

	strings_free(&names);
	*queues = (struct hw_queues){ 0 };
	if (!any)
		return sysfs_is_absent(result) ? 0 : result;
	queues->items = g_new0(struct hw_queue, highest + 1);
	queues->count = (uint32_t)highest + 1;
	read_each(disk, queues);
	read_irqs(root, disk->directory, queues);
	return 0;
}

uint64_t queues_signature(struct guarded *disk)
{
	static const char *const attributes[] = { "mq/0/cpu_list", "mq/0/nr_tags", "queue/io_poll",
						  "device/state" };
	struct guarded_value values[ARRAY_SIZE(attributes)];
	uint64_t hash = 0;

	if (sysfs_hash_names(disk->directory, "mq", &hash))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(irq_lists); i++)
		if (!sysfs_hash_names(disk->directory, irq_lists[i], &hash))
			break;
	guard_read_all(disk, attributes, ARRAY_SIZE(attributes), values);
	for (size_t i = 0; i < ARRAY_SIZE(attributes); i++)
		hash = text_hash(hash, values[i].label);
	return hash;
}
