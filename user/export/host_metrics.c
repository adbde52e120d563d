// SPDX-License-Identifier: MIT
#include "export/host_metrics.h"

#include <stdio.h>
#include <string.h>

#include "export/disk_metrics.h"
#include "export/row_metrics.h"
#include "host/array.h"
#include "host/controller.h"
#include "host/sysfs.h"

/* Intel's and DDF's metadata has an md device of its own, which never runs. */
static bool is_container(const struct host *host, const struct disk *md)
{
	char path[DISK_NAME_SIZE + 32], format[64];

	snprintf(path, sizeof(path), "sys/block/%s/md/metadata_version", md->name);
	sysfs_read(host->root, path, format, sizeof(format));
	/* An array in one has "external:/md127/0" or "external:-md127/0". */
	return text_starts_with(format, "external:") && !strchr(format, '/');
}

static const char *array_above(const struct host *host, const struct disk *drive)
{
	for (size_t i = 0; i < host->disk_count; i++)
		if (host->disks[i]->kind == DISK_MD &&
		    strings_contain(&host->disks[i]->members, drive->device) &&
		    !is_container(host, host->disks[i]))
			return host->disks[i]->device;
	return "";
}

static void add_drive(struct metrics *metrics, const struct host *host,
		      const struct roster_entry *entry)
{
	const struct disk *disk = entry->disk;
	bool is_gone = entry->standing == STANDING_GONE;
	struct controller_health health =
		is_gone ? (struct controller_health){ .numa_node = NO_NUMA_NODE }
			: controller_health_read(host, disk);
	struct number_text node = number_text((uint64_t)health.numa_node);
	struct labels info = disk_labels(disk), state;

	labels_add(&info, "controller", disk->controller);
	if (health.state[0]) {
		state = labels_with(&info, "state", health.state);
		labels_add(&state, "ana_state", health.ana_state);
		metrics_add(metrics, METRIC_CONTROLLER_LIVE, &state, !strcmp(health.state, "live"));
	}
	labels_add(&info, "serial", disk->serial);
	labels_add(&info, "model", disk->model);
	labels_add(&info, "firmware", disk->firmware);
	labels_add(&info, "wwid", disk->wwid);
	labels_add(&info, "transport", disk->transport);
	labels_add(&info, "address", disk->address);
	labels_add(&info, "numa_node", health.numa_node == NO_NUMA_NODE ? "" : node.text);
	labels_add(&info, "array", is_gone ? "" : array_above(host, disk));
	metrics_add(metrics, METRIC_DEVICE_INFO, &info, 1);
}

static void add_members(struct metrics *metrics, const struct disk *array,
			const struct array_health *health)
{
	for (size_t i = 0; i < health->member_count; i++) {
		const struct array_member *member = &health->members[i];
		struct number_text slot = number_text((uint64_t)member->slot);
		struct labels labels = labels_with(NULL, "array", array->device);

		labels_add(&labels, "device", member->device);
		labels_add(&labels, "member", member->name);
		labels_add(&labels, "role", member_role_name(member->role));
		labels_add(&labels, "slot", member->slot == NO_SLOT ? "" : slot.text);
		metrics_add(metrics, METRIC_ARRAY_MEMBER, &labels, 1);
	}
}

static void add_array(struct metrics *metrics, const struct disk *array,
		      const struct array_health *health)
{
	const struct labels labels = disk_labels(array);
	struct labels info = labels_with(&labels, "level", array->state.level);
	bool is_running =
		strcmp(health->state, "inactive") != 0 && strcmp(health->state, "broken") != 0;

	/* A device with no members, as opening an unused node leaves behind. */
	if (!strcmp(health->state, "clear"))
		return;
	labels_add(&info, "sync_action", health->sync_action);
	metrics_add(metrics, METRIC_ARRAY_INFO, &info, 1);
	metrics_add(metrics, METRIC_ARRAY_RUNNING, &labels, is_running);
	metrics_add(metrics, METRIC_ARRAY_SLOTS, &labels, health->slots);
	metrics_add(metrics, METRIC_ARRAY_MISSING, &labels, health->missing);
	if (health->is_syncing && health->sync_total_bytes) {
		double ratio = (double)health->sync_done_bytes / (double)health->sync_total_bytes;

		metrics_add_billionths(metrics, METRIC_ARRAY_PROGRESS, &labels,
				       (uint64_t)(ratio * 1e9));
		metrics_add(metrics, METRIC_ARRAY_SPEED, &labels, health->sync_bytes_per_s);
	}
	add_members(metrics, array, health);
}

/* From the host and not the roster: an array's health matters even if its stage is off. */
static int add_arrays(struct metrics *metrics, const struct topology *topology, struct error *error)
{
	const struct host *host = topology->host;
	int failure = 0;

	for (size_t i = 0; i < host->disk_count; i++) {
		const struct disk *disk = host->disks[i];
		struct array_health health;
		int result;

		if (disk->kind != DISK_MD ||
		    !selection_has(topology->roster->selection, host, disk) ||
		    is_container(host, disk))
			continue;
		result = array_health_read(host, disk, &health);
		if (!result)
			add_array(metrics, disk, &health);
		else if (!sysfs_is_absent(result))
			failure = error_set(error, result, "cannot read the state of %s: %s",
					    disk->device, strerror(-result));
		array_health_free(&health);
	}
	return failure;
}

int host_metrics_add(struct metrics *metrics, const struct topology *topology, struct error *error)
{
	const struct roster *roster = topology->roster;

	for (size_t i = 0; i < roster->count; i++) {
		const struct roster_entry *entry = &roster->entries[i];
		const struct labels labels = disk_labels(entry->disk);

		if (!disk_is_exported(roster, entry))
			continue;
		metrics_add(metrics, METRIC_DEVICE_TRACED, &labels,
			    entry->standing == STANDING_TRACED);
		if (entry->disk->kind != DISK_MD)
			add_drive(metrics, topology->host, entry);
	}
	return add_arrays(metrics, topology, error);
}
