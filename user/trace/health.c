// SPDX-License-Identifier: MIT
#include "trace/health.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/vector.h"

int health_add_drive(struct health *health, const struct drive_health *drive)
{
	struct drive_health *drives =
		vector_grow(health->drives, health->drive_count, sizeof(*drives));

	if (!drives)
		return -ENOMEM;
	health->drives = drives;
	drives[health->drive_count++] = *drive;
	return 0;
}

int health_read_arrays(const struct topology *topology, struct md_arrays *arrays)
{
	const struct selection *selection = topology->traced->selection;
	const struct host *host = topology->host;
	int result = md_arrays_read_sysfs(host->root, arrays);

	for (size_t i = 0; i < arrays->count; i++) {
		const struct disk *disk = host_find(host, arrays->items[i].name);

		arrays->items[i].is_left_out =
			disk ? !selection_has(selection, host, disk) : selection->names.count;
	}
	return result;
}

int health_read_drives(const struct topology *topology, struct health *health)
{
	const struct traced_disks *traced = topology->traced;

	*health = (struct health){ .is_known = true };
	for (size_t i = 0; i < traced->count; i++) {
		const struct traced_disk *entry = &traced->entries[i];
		struct drive_health drive = { entry->disk->state.diskseq,
					      { "", "", NO_NUMA_NODE } };

		if (entry->trace_state == TRACE_STATE_TRACED ||
		    entry->trace_state == TRACE_STATE_REFUSED)
			drive.controller = controller_health_read(topology->host, entry->disk);
		if (drive.controller.state[0] && health_add_drive(health, &drive))
			return -ENOMEM;
	}
	return 0;
}

int health_read(const struct topology *topology, struct health *health)
{
	if (health_read_drives(topology, health))
		return -ENOMEM;
	/* Otherwise the arrays are simply not known, which the rules say. */
	return health_read_arrays(topology, &health->arrays) == -ENOMEM ? -ENOMEM : 0;
}

int health_copy(struct health *copy, const struct health *health)
{
	*copy = (struct health){ .is_known = health->is_known };
	for (size_t i = 0; i < health->drive_count; i++)
		if (health_add_drive(copy, &health->drives[i]))
			return -ENOMEM;
	return md_arrays_copy(&copy->arrays, &health->arrays);
}

void health_free(struct health *health)
{
	md_arrays_free(&health->arrays);
	free(health->drives);
	*health = (struct health){ 0 };
}

/* The kernel's rule for choosing a path. Without ANA, a path has no such state. */
static bool is_usable(const struct controller_health *path)
{
	return !strcmp(path->state, "live") &&
	       (!path->ana_state[0] || strstr(path->ana_state, "optimized"));
}

bool health_has_no_usable_path(const struct health *health, const struct traced_disks *traced,
			       const struct disk *disk)
{
	if (!disk->is_path || !health_of_drive(health, disk->state.diskseq))
		return false;
	for (size_t i = 0; i < traced->count; i++) {
		const struct disk *other = traced->entries[i].disk;
		const struct controller_health *path =
			health_of_drive(health, other->state.diskseq);

		/* -d may have left one out, and nothing is known of that. */
		if (traced->entries[i].trace_state != TRACE_STATE_GONE &&
		    !strcmp(other->device, disk->device) && (!path || is_usable(path)))
			return false;
	}
	return true;
}

const struct controller_health *health_of_drive(const struct health *health, uint64_t diskseq)
{
	for (size_t i = 0; i < health->drive_count; i++)
		if (health->drives[i].diskseq == diskseq)
			return &health->drives[i].controller;
	return NULL;
}
