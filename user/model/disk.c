// SPDX-License-Identifier: MIT
#include "model/disk.h"

#include <glib.h>
#include <string.h>

bool disk_is_pcie(const struct disk *disk)
{
	return !strcmp(disk->transport, "pcie");
}

bool disk_is_tcp(const struct disk *disk)
{
	return strcmp(disk->transport, "tcp") == 0;
}

bool disk_is_mapped(const struct disk *disk)
{
	return g_str_has_prefix(disk->name, "dm-");
}

bool disk_is_volume(const struct disk *disk)
{
	return disk_is_mapped(disk) && !disk->queues.count;
}

bool disk_is_nvme_flash(const struct disk *disk)
{
	return disk->transport[0] && !disk->rotational;
}

bool disk_is_spinning(const struct disk *disk)
{
	return disk->rotational && disk->model[0];
}

bool disk_is_zoned(const struct disk *disk)
{
	return !strcmp(disk->zone_model, "host-managed");
}

struct disk *disk_ref(struct disk *disk)
{
	disk->references++;
	return disk;
}

void disk_unref(struct disk *disk)
{
	if (!disk || --disk->references)
		return;
	queues_free(&disk->queues);
	strings_free(&disk->members);
	g_free(disk);
}

const char *sync_action_name(const char *action)
{
	return strcmp(action, "recover") ? action : "rebuild";
}
