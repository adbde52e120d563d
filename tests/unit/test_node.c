// SPDX-License-Identifier: MIT
#include "test_node.h"

#include <glib.h>
#include <stdio.h>

#include "checks/wording.h"
#include "support.h"

#define LOOKS 50

int node_setup(void **state)
{
	struct test_node *node = g_new0(struct test_node, 1);

	*state = node;
	node->window = (struct window){
		.measured = (BIT(FEATURE_COUNT) - 1) & ~BIT(FEATURE_LEAN),
		.node.devices = g_new0(struct device, NODE_DISKS),
		.node.device_capacity = NODE_DISKS,
		.looks = LOOKS,
		.activity = { .cpus = g_new0(struct cpu_share, NODE_QUEUES),
			      .filter.is_known = true },
	};
	while (node->window.activity.cpu_count < NODE_QUEUES)
		node->window.activity.cpus[node->window.activity.cpu_count++].is_online = true;
	node_rest(node);
	return 0;
}

int node_teardown(void **state)
{
	struct test_node *node = *state;

	diagnosis_free(&node->diagnosis);
	window_free(&node->window);
	g_free(node);
	return 0;
}

static struct device *add_disk(struct test_node *node, enum disk_kind kind)
{
	struct device *known = &node->window.node.devices[node->window.node.device_count++];

	assert_true(node->window.node.device_count <= NODE_DISKS);
	known->disk = g_new0(struct disk, 1);
	known->trace_state = TRACE_STATE_TRACED;
	*known->disk = (struct disk){ 1, kind, .state.diskseq = node->window.node.device_count };
	return known;
}

struct device *node_drive(struct test_node *node, unsigned int number)
{
	struct device *known = add_disk(node, DISK_BLK_MQ);
	struct disk *disk = known->disk;

	WRITE(disk->name, "nvme%un1", number);
	WRITE(disk->device, "nvme%un1", number);
	WRITE(disk->controller, "nvme%u", number);
	WRITE(disk->serial, "S%u", number);
	WRITE(disk->model, "Model");
	WRITE(disk->transport, "pcie");
	WRITE(disk->state.scheduler, "none");
	WRITE(known->controller.state, "live");
	known->controller.smart.is_known = true;
	disk->queues.items = g_new0(struct hw_queue, NODE_QUEUES);
	for (; disk->queues.count < NODE_QUEUES; disk->queues.count++) {
		struct hw_queue *queue = &disk->queues.items[disk->queues.count];

		*queue = (struct hw_queue){ .tags = 1023,
					    .cpus = g_strdup_printf("%u", disk->queues.count) };
	}
	return known;
}

struct device *node_path(struct test_node *node, unsigned int controller)
{
	struct device *known = node_drive(node, controller);
	struct disk *disk = known->disk;

	disk->is_path = true;
	snprintf(disk->name, sizeof(disk->name), "nvme9c%un1", controller);
	text_copy(disk->device, sizeof(disk->device), "nvme9n1");
	text_copy(disk->transport, sizeof(disk->transport), "tcp");
	WRITE(disk->address, "traddr=192.0.2.%u,trsvcid=4420", controller);
	WRITE(known->controller.ana_state, "optimized");
	return known;
}

struct device *node_array(struct test_node *node, const char *level)
{
	struct device *known = add_disk(node, DISK_MD);
	struct md_array *array = md_arrays_add(&node->window.node.arrays, "md0");
	struct array_health *health;

	health = &array->health;
	array->diskseq = known->disk->state.diskseq;
	WRITE(array->level, "%s", level);
	WRITE(known->disk->name, "md0");
	WRITE(known->disk->device, "md0");
	WRITE(known->disk->state.level, "%s", level);
	WRITE(health->state, "clean");
	health->knows_bad_blocks = true;
	health->members = g_new0(struct array_member, NODE_DISKS);
	for (struct device *drive = node->window.node.devices; drive < known; drive++) {
		struct array_member *member = &health->members[health->member_count++];

		strings_add(&known->disk->members, drive->disk->device);
		strings_add(&member->drives, drive->disk->serial);
		WRITE(member->name, "%s", drive->disk->device);
		WRITE(member->device, "%s", drive->disk->device);
		member->slot = (int)health->slots++;
	}
	return known;
}

void node_row(struct test_node *node, enum stage stage, const struct device *disk, struct io io)
{
	uint32_t kib = io.kib ? io.kib : 4;
	struct row_key key = { stage, io.queue, (int)io.op, .code = io.code,
			       .is_background = io.is_background };
	struct histogram samples = { .sum_ns = io.count * io.ns,
				     .bytes = io.count * kib * 1024,
				     .errors = io.errors,
				     .failovers = io.failovers,
				     .remote = io.remote };

	row_key_set_disk(&key, disk->disk);
	key.size_class = (uint8_t)(10 + __builtin_ctz(kib) - SIZE_CLASS_SHIFT);
	WRITE(key.owner, "%s", io.owner ? io.owner : "");
	samples.buckets[bucket_of_ns(io.ns)] = io.count;
	snapshot_add(&node->window.snapshot, &key, BY_EVERYTHING, &samples);
}

void node_io(struct test_node *node, struct device *disk, struct io io)
{
	double depth = (disk->activity.depth_sum / LOOKS) +
		       (double)(io.count * io.ns) / (double)node->window.snapshot.span_ns;

	node_row(node, disk->disk->kind == DISK_MD ? STAGE_ARRAY : STAGE_DEVICE, disk, io);
	disk->activity.depth_sum = LOOKS * depth;
	disk->activity.depth_squares = LOOKS * depth * depth;
}

void node_rest(struct test_node *node)
{
	snapshot_free(&node->window.snapshot);
	node->window.snapshot.span_ns = NODE_SECONDS * NS_PER_S;
	node->window.snapshot.knows_inflight = true;
	for (size_t i = 0; i < node->window.node.device_count; i++)
		node->window.node.devices[i].activity.depth_sum =
			node->window.node.devices[i].activity.depth_squares = 0;
}

const char *node_findings(struct test_node *node)
{
	static char text[4096];

	text[0] = '\0';
	diagnosis_free(&node->diagnosis);
	redundancy_assess(&node->window.node.arrays);
	diagnose(&node->window, &node->diagnosis);
	for (size_t i = 0; i < node->diagnosis.findings.count; i++) {
		const struct finding *finding = &node->diagnosis.findings.items[i];

		assert_true(finding->evidence[0] && finding->remedy[0] && finding->command[0]);
		WRITE(text, "%s%s %s %s", i ? "; " : "", severity_name(finding->severity),
		      finding->id, finding->path[0] ? finding->path : finding->subject);
	}
	return text;
}

const char *node_unchecked(const struct test_node *node)
{
	static char text[4096];

	text[0] = '\0';
	for (size_t i = 0; i < node->diagnosis.unchecked_count; i++)
		WRITE(text, "%s%s: %s", i ? "; " : "", node->diagnosis.unchecked[i].id,
		      node->diagnosis.unchecked[i].reason);
	return text;
}
