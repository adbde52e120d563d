// SPDX-License-Identifier: MIT
#include "model/disk.h"

#include <glib.h>
#include <string.h>

#include "util/array_size.h"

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

bool disk_is_virtual(const struct disk *disk)
{
	static const char *const models[] = { "Amazon Elastic Block Store",
					      "nvme_card-pd",
					      "MSFT NVMe Accelerator",
					      "Alibaba Cloud Elastic",
					      "VMware Virtual",
					      "ORCL-VBOX",
					      "QEMU" };

	for (size_t i = 0; i < ARRAY_SIZE(models); i++)
		if (strstr(disk->model, models[i]))
			return true;
	return false;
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
