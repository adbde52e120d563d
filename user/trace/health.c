// SPDX-License-Identifier: MIT
#include "trace/health.h"

#include <errno.h>
#include <stdlib.h>

#include "base/vector.h"

int health_add(struct health *health, struct disk_health *disk)
{
	struct disk_health *disks = vector_grow(health->disks, health->count, sizeof(*disks));

	if (!disks) {
		array_health_free(&disk->array);
		return -ENOMEM;
	}
	health->disks = disks;
	disks[health->count++] = *disk;
	return 0;
}

static int read_disk(const struct host *host, const struct disk *disk, struct health *health)
{
	struct disk_health read = { disk->state.diskseq, .is_array = disk->kind == DISK_MD };
	int result;

	if (!read.is_array) {
		read.controller = controller_health_read(host, disk);
		return read.controller.state[0] ? health_add(health, &read) : 0;
	}
	result = array_health_read(host, disk, &read.array);
	if (!result)
		return health_add(health, &read);
	array_health_free(&read.array);
	return result == -ENOMEM ? result : 0;
}

int health_read(const struct topology *topology, struct health *health)
{
	const struct roster *roster = topology->roster;
	int result = 0;

	*health = (struct health){ .is_known = true };
	for (size_t i = 0; i < roster->count && !result; i++)
		if (roster->entries[i].standing == STANDING_TRACED ||
		    roster->entries[i].standing == STANDING_REFUSED)
			result = read_disk(topology->host, roster->entries[i].disk, health);
	return result;
}

int health_copy(struct health *copy, const struct health *health)
{
	int result = 0;

	*copy = (struct health){ .is_known = health->is_known };
	for (size_t i = 0; i < health->count && !result; i++) {
		struct disk_health disk = health->disks[i];

		disk.array.members =
			calloc(disk.array.member_count + 1, sizeof(*disk.array.members));
		if (!disk.array.members)
			return -ENOMEM;
		for (size_t member = 0; member < disk.array.member_count; member++)
			disk.array.members[member] = health->disks[i].array.members[member];
		result = health_add(copy, &disk);
	}
	return result;
}

void health_free(struct health *health)
{
	for (size_t i = 0; i < health->count; i++)
		array_health_free(&health->disks[i].array);
	free(health->disks);
	*health = (struct health){ 0 };
}

static const struct disk_health *find(const struct health *health, uint64_t diskseq, bool is_array)
{
	for (size_t i = 0; i < health->count; i++)
		if (health->disks[i].diskseq == diskseq && health->disks[i].is_array == is_array)
			return &health->disks[i];
	return NULL;
}

const struct array_health *health_of_array(const struct health *health, uint64_t diskseq)
{
	const struct disk_health *disk = find(health, diskseq, true);

	return disk ? &disk->array : NULL;
}

const struct controller_health *health_of_drive(const struct health *health, uint64_t diskseq)
{
	const struct disk_health *disk = find(health, diskseq, false);

	return disk ? &disk->controller : NULL;
}
