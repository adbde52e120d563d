// SPDX-License-Identifier: MIT
#include "export/host_metrics.h"

#include <errno.h>
#include <string.h>

#include "export/disk_metrics.h"
#include "export/field_metrics.h"
#include "export/row_metrics.h"
#include "trace/live_window.h"

static const char *array_above(const struct node *node, const struct disk *drive)
{
	for (size_t i = 0; i < node->arrays.count; i++) {
		const struct device *array = node_find(node, node->arrays.items[i].diskseq);

		if (array && strings_contain(&array->disk->members, drive->device) &&
		    node->arrays.items[i].redundancy.condition != CONDITION_CONTAINER)
			return array->disk->device;
	}
	return "";
}

void host_metrics_add_drive(struct metrics *metrics, const struct node *node,
			    const struct device *device)
{
	const struct device_parts parts = { .controller = &device->controller };
	const struct disk *disk = device->disk;
	struct labels info = disk_labels(disk);
	struct label_numbers numbers;

	labels_add(&info, "controller", disk->controller);
	if (device->controller.state[0])
		field_metrics_add(metrics, &info, &parts);
	labels_add(&info, "serial", disk->serial);
	labels_add(&info, "model", disk->model);
	labels_add(&info, "firmware", disk->firmware);
	labels_add(&info, "wwid", disk->wwid);
	labels_add(&info, "transport", disk->transport);
	labels_add(&info, "address", disk->address);
	field_labels_add(&info, &numbers, family_get(METRIC_DEVICE_INFO)->name, &parts);
	labels_add(&info, "array", device_is_gone(device) ? "" : array_above(node, disk));
	metrics_add(metrics, METRIC_DEVICE_INFO, &info, 1);
}

static void add_members(struct metrics *metrics, const struct md_array *array)
{
	for (size_t i = 0; i < array->health.member_count; i++) {
		const struct array_member *member = &array->health.members[i];
		struct number_text slot = number_text((uint64_t)member->slot);
		struct labels labels = labels_with(NULL, "array", array->name);

		labels_add(&labels, "device", member->device);
		labels_add(&labels, "member", member->name);
		if (member->bad_block_count)
			metrics_add(metrics, METRIC_ARRAY_MEMBER_BAD_SECTORS, &labels,
				    member_bad_sectors(member));
		labels_add(&labels, "role", member_state_name(member));
		labels_add(&labels, "slot", member->slot == NO_SLOT ? "" : slot.text);
		metrics_add(metrics, METRIC_ARRAY_MEMBER, &labels, 1);
	}
}

static void add_redundancy(struct metrics *metrics, const struct labels *labels,
			   const struct redundancy *redundancy)
{
	const struct labels condition =
		labels_with(labels, "condition", condition_name(redundancy->condition));
	bool is_running = condition_is_running(redundancy->condition);

	metrics_add(metrics, METRIC_ARRAY_CONDITION, &condition, 1);
	metrics_add(metrics, METRIC_ARRAY_RUNNING, labels, is_running);
	if (!is_running || redundancy->tolerated != UNKNOWN_TOLERANCE)
		metrics_add(metrics, METRIC_ARRAY_TOLERATED, labels,
			    is_running ? (uint64_t)redundancy->tolerated : 0);
	if (!is_running)
		return;
	metrics_add(metrics, METRIC_ARRAY_ONE_COPY, labels, redundancy->sectors_with_one_copy);
	metrics_add(metrics, METRIC_ARRAY_NO_COPY, labels, redundancy->sectors_without_copy);
}

void host_metrics_add_array(struct metrics *metrics, const struct md_array *array)
{
	const struct array_health *health = &array->health;
	const struct labels labels = labels_with(NULL, "device", array->name);
	/* The level is a bare number while it is being assembled. */
	struct labels info =
		labels_with(&labels, "level", array->level[0] < 'a' ? "" : array->level);

	labels_add(&info, "sync_action", health->sync_action);
	metrics_add(metrics, METRIC_ARRAY_INFO, &info, 1);
	add_redundancy(metrics, &labels, &array->redundancy);
	field_metrics_add(metrics, &labels, &(struct device_parts){ .array = array });
	if (health->is_syncing) {
		metrics_add_billionths(metrics, METRIC_ARRAY_PROGRESS, &labels,
				       (uint64_t)(array_sync_share(health) * 1e9));
		metrics_add(metrics, METRIC_ARRAY_SPEED, &labels, health->sync_bytes_per_s);
	}
	add_members(metrics, array);
}

/* This includes untraced arrays: their health matters even if the array stage is off. */
static int add_arrays(struct metrics *metrics, const struct md_arrays *arrays, struct error *error)
{
	int failure = 0;

	for (size_t i = 0; i < arrays->count; i++) {
		const struct md_array *array = &arrays->items[i];

		if (array->is_left_out || array->redundancy.condition == CONDITION_CONTAINER)
			continue;
		if (array->redundancy.condition == CONDITION_UNREADABLE)
			failure = error_set(error, -EIO, "cannot-read",
					    "cannot read the state of %s: %s", array->name,
					    array->failure.text);
		else
			host_metrics_add_array(metrics, array);
	}
	return failure;
}

int host_metrics_add(struct metrics *metrics, const struct tracer *tracer, struct node *node,
		     struct error *error)
{
	const struct traced_disks *traced = tracer_topology(tracer).traced;
	int result = live_window_read_arrays(tracer, node);

	for (size_t i = 0; i < traced->count; i++) {
		const struct traced_disk *entry = &traced->entries[i];
		const struct labels labels = disk_labels(entry->disk);

		if (!disk_is_exported(traced, entry))
			continue;
		metrics_add(metrics, METRIC_DEVICE_TRACED, &labels,
			    entry->trace_state == TRACE_STATE_TRACED);
		if (entry->disk->kind != DISK_MD)
			host_metrics_add_drive(metrics, node,
					       node_find(node, entry->disk->state.diskseq));
	}
	if (result)
		return error_set(error, result, "cannot-read", "cannot read the arrays: %s",
				 strerror(-result));
	return add_arrays(metrics, &node->arrays, error);
}
