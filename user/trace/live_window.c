// SPDX-License-Identifier: MIT
#include "trace/live_window.h"

#include "sys/arrays.h"
#include "sys/device.h"

int live_window_read_arrays(const struct tracer *tracer, struct node *node)
{
	const struct topology topology = tracer_topology(tracer);
	const struct selection *selection = topology.traced->selection;
	struct md_arrays *arrays = &node->arrays;
	int result = md_arrays_read_sysfs(topology.host->root, arrays);

	for (size_t i = 0; i < arrays->count; i++) {
		const struct disk *disk = host_find(topology.host, arrays->items[i].name);

		arrays->items[i].is_left_out = disk ? !selection_has(selection, topology.host, disk)
						    : selection->names.count;
	}
	return result;
}

static void read_devices(const struct topology *topology, struct node *node)
{
	for (size_t i = 0; i < topology->traced->count; i++) {
		const struct traced_disk *entry = &topology->traced->entries[i];
		struct device *device = node_put(node, entry->disk);

		device->trace_state = entry->trace_state;
		if (node->knows_health && device_is_selected(device) && !device_is_gone(device))
			device_read(topology->host, node, device, READ_HEALTH);
	}
}

static void add_health(const struct tracer *tracer, struct node *node)
{
	FOR_EACH_DEVICE(device, node)
		if (device_controller(device))
			device->controller.smart =
				smart_poller_sample(tracer_smart(tracer), device->disk);
}

static void name_cgroups(const struct host *host, struct window *window)
{
	for (size_t i = 0; i < window->snapshot.row_count; i++) {
		const char *path = row_key_cgroup(&window->snapshot.rows[i]->key);

		if (path && !cgroup_names_find(&window->cgroup_names, path)[0])
			cgroup_names_set(&window->cgroup_names, path,
					 cgroup_namer_name(host->cgroup_namer, path).text);
	}
}

void live_window_describe(const struct tracer *tracer, enum node_detail detail,
			  struct window *window)
{
	const struct topology topology = tracer_topology(tracer);
	struct node *node = &window->node;

	window->features = topology.traced->features;
	window->measured = topology.measured;
	window->has_chosen_devices = topology.traced->selection->names.count;
	for (size_t i = 0; i < topology.coverage_warnings->count; i++)
		strings_add(&window->coverage_warnings, topology.coverage_warnings->items[i]);
	text_copy(node->hostname, sizeof(node->hostname), topology.host->hostname);
	text_copy(node->kernel, sizeof(node->kernel), topology.host->kernel);
	node->knows_health = detail != DETAIL_DISKS;
	read_devices(&topology, node);
	add_health(tracer, node);
	name_cgroups(topology.host, window);
	if (detail == DETAIL_ARRAYS)
		live_window_read_arrays(tracer, node);
}
