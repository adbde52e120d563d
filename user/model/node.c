// SPDX-License-Identifier: MIT
#include "model/node.h"

#include <glib.h>
#include <string.h>

struct device *node_next_drive(const struct node *node, const struct device *device)
{
	for (size_t i = device ? (size_t)(device - node->devices) + 1 : 0; i < node->device_count;
	     i++)
		if (node->devices[i].facts)
			return &node->devices[i];
	return NULL;
}

size_t node_count_drives(const struct node *node)
{
	size_t count = 0;

	FOR_EACH_DRIVE(drive, node)
		count++;
	return count;
}

struct device *node_find_drive(const struct node *node, const char *name)
{
	FOR_EACH_DRIVE(drive, node)
		if (!strcmp(drive->disk->device, name))
			return drive;
	return NULL;
}

static void device_free(struct device *device)
{
	disk_unref(device->disk);
	drive_facts_free(device->facts);
}

struct device *node_find(const struct node *node, uint64_t diskseq)
{
	FOR_EACH_DEVICE(device, node)
		if ((uint32_t)device->disk->state.diskseq == (uint32_t)diskseq)
			return device;
	return NULL;
}

struct device *node_add(struct node *node, struct disk *disk)
{
	struct device *device;

	/* A live trace builds a node for every interval, so this avoids a copy for each device. */
	if (node->device_count >= node->device_capacity) {
		node->device_capacity = MAX(2 * node->device_count, 8);
		node->devices = g_renew(struct device, node->devices, node->device_capacity);
	}
	device = &node->devices[node->device_count++];
	*device = (struct device){ .disk = disk_ref(disk), .controller.numa_node = NO_NUMA_NODE };
	return device;
}

struct device *node_put(struct node *node, struct disk *disk)
{
	struct device *device = node_find(node, disk->state.diskseq);

	if (!device)
		return node_add(node, disk);
	disk_ref(disk);
	device_free(device);
	device->disk = disk;
	device->facts = NULL; /* they described the old reading's queues */
	return device;
}

/* Removes the devices that `later` no longer has, unless they are selected. */
static void forget_absent(struct node *node, const struct node *later)
{
	size_t kept = 0;

	FOR_EACH_DEVICE(device, node) {
		const bool is_absent = !node_find(later, device->disk->state.diskseq);

		if (is_absent && !device_is_selected(device)) {
			device_free(device);
			continue;
		}
		if (is_absent && !device_is_gone(device))
			device->controller =
				(struct controller_health){ .numa_node = NO_NUMA_NODE };
		if (device != &node->devices[kept])
			node->devices[kept] = *device;
		kept++;
	}
	node->device_count = kept;
}

void node_update(struct node *node, const struct node *later)
{
	text_copy(node->hostname, sizeof(node->hostname), later->hostname);
	text_copy(node->kernel, sizeof(node->kernel), later->kernel);
	forget_absent(node, later);
	FOR_EACH_DEVICE(seen, later) {
		struct device *device = node_put(node, seen->disk);

		device->trace_state = seen->trace_state;
		if (later->knows_health && !device_is_gone(seen))
			device->controller = seen->controller;
	}
	if (!later->knows_health)
		return;
	node->knows_health = true;
	md_arrays_free(&node->arrays);
	md_arrays_copy(&node->arrays, &later->arrays);
}

void node_free(struct node *node)
{
	FOR_EACH_DEVICE(device, node)
		device_free(device);
	g_free(node->devices);
	node_facts_free(&node->facts);
	md_arrays_free(&node->arrays);
	*node = (struct node){ 0 };
}

bool device_is_selected(const struct device *device)
{
	return device->trace_state != TRACE_STATE_IGNORED &&
	       device->trace_state != TRACE_STATE_EMPTY;
}

bool device_is_gone(const struct device *device)
{
	return device->trace_state == TRACE_STATE_GONE;
}

const struct controller_health *device_controller(const struct device *device)
{
	return device->controller.state[0] && !device_is_gone(device) ? &device->controller : NULL;
}

/* Without ANA, a path has no such state. */
bool path_is_usable(const struct controller_health *path)
{
	return !strcmp(path->state, "live") &&
	       (!path->ana_state[0] || strstr(path->ana_state, "optimized"));
}

bool device_has_no_usable_path(const struct node *node, const struct device *device)
{
	if (!device->disk->is_path || !device_controller(device))
		return false;
	FOR_EACH_DEVICE(other, node) {
		const struct controller_health *path = device_controller(other);

		/* A path that -d left out has no known state, and may be usable. */
		if (!device_is_gone(other) && !strcmp(other->disk->device, device->disk->device) &&
		    (!path || path_is_usable(path)))
			return false;
	}
	return true;
}
