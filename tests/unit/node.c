// SPDX-License-Identifier: MIT
#include "node.h"

#include <stdio.h>
#include <stdlib.h>

#include "checks/wording.h"
#include "support.h"

#define LOOKS 50

int node_setup(void **state)
{
	struct node *node = calloc(1, sizeof(*node));

	if (!node)
		return -1;
	*state = node;
	node->evidence = (struct evidence){
		.snapshot = &node->snapshot,
		.measured = (BIT(FEATURE_COUNT) - 1) & ~BIT(FEATURE_LEAN),
		.disks = calloc(NODE_DISKS, sizeof(struct evidence_disk)),
		.looks = LOOKS,
		.cpus = calloc(NODE_QUEUES, sizeof(struct cpu_share)),
		.filter.is_known = true,
	};
	while (node->evidence.cpus && node->evidence.cpu_count < NODE_QUEUES)
		node->evidence.cpus[node->evidence.cpu_count++].is_online = true;
	node_rest(node);
	return node->evidence.disks && node->evidence.cpus ? 0 : -1;
}

int node_teardown(void **state)
{
	struct node *node = *state;

	diagnosis_free(&node->diagnosis);
	snapshot_free(&node->snapshot);
	evidence_free(&node->evidence);
	free(node);
	return 0;
}

static void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		abort();
	return memory;
}

static struct evidence_disk *add_disk(struct node *node, enum disk_kind kind)
{
	struct evidence_disk *known = &node->evidence.disks[node->evidence.disk_count++];

	assert_true(node->evidence.disk_count <= NODE_DISKS);
	known->disk = allocate(1, sizeof(struct disk));
	*known->disk = (struct disk){ 1, kind, .state.diskseq = node->evidence.disk_count };
	return known;
}

struct evidence_disk *node_drive(struct node *node, unsigned int number)
{
	struct evidence_disk *known = add_disk(node, DISK_BLK_MQ);
	struct disk *disk = known->disk;

	WRITE(disk->name, "nvme%un1", number);
	WRITE(disk->device, "nvme%un1", number);
	WRITE(disk->controller, "nvme%u", number);
	WRITE(disk->serial, "S%u", number);
	WRITE(disk->model, "Model");
	WRITE(disk->transport, "pcie");
	WRITE(disk->state.scheduler, "none");
	WRITE(known->controller.state, "live");
	disk->queues.items = allocate(NODE_QUEUES, sizeof(struct hw_queue));
	for (; disk->queues.count < NODE_QUEUES; disk->queues.count++) {
		struct hw_queue *queue = &disk->queues.items[disk->queues.count];

		*queue = (struct hw_queue){ .tags = 1023, .cpus = allocate(2, 1) };
		queue->cpus[0] = (char)('0' + disk->queues.count);
	}
	return known;
}

struct evidence_disk *node_path(struct node *node, unsigned int controller)
{
	struct evidence_disk *known = node_drive(node, controller);
	struct disk *disk = known->disk;

	disk->is_path = true;
	snprintf(disk->name, sizeof(disk->name), "nvme9c%un1", controller);
	text_copy(disk->device, sizeof(disk->device), "nvme9n1");
	text_copy(disk->transport, sizeof(disk->transport), "tcp");
	WRITE(disk->address, "traddr=192.0.2.%u,trsvcid=4420", controller);
	WRITE(known->controller.ana_state, "optimized");
	return known;
}

struct evidence_disk *node_array(struct node *node, const char *level)
{
	struct evidence_disk *known = add_disk(node, DISK_MD);
	struct md_array *array = md_arrays_add(&node->evidence.arrays, "md0");
	struct array_health *health;

	assert_non_null(array);
	health = &array->health;
	array->diskseq = known->disk->state.diskseq;
	WRITE(array->level, "%s", level);
	WRITE(known->disk->name, "md0");
	WRITE(known->disk->device, "md0");
	WRITE(known->disk->state.level, "%s", level);
	WRITE(health->state, "clean");
	health->knows_bad_blocks = true;
	health->members = allocate(NODE_DISKS, sizeof(*health->members));
	for (struct evidence_disk *drive = node->evidence.disks; drive < known; drive++) {
		struct array_member *member = &health->members[health->member_count++];

		assert_int_equal(strings_add(&known->disk->members, drive->disk->device), 0);
		assert_int_equal(strings_add(&member->drives, drive->disk->serial), 0);
		WRITE(member->name, "%s", drive->disk->device);
		WRITE(member->device, "%s", drive->disk->device);
		member->slot = (int)health->slots++;
	}
	return known;
}

void node_row(struct node *node, enum stage stage, const struct evidence_disk *disk, struct io io)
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
	assert_int_equal(snapshot_add(&node->snapshot, &key, BY_EVERYTHING, &samples), 0);
}

void node_io(struct node *node, struct evidence_disk *disk, struct io io)
{
	double depth = (disk->depth_sum / LOOKS) +
		       (double)(io.count * io.ns) / (double)node->snapshot.span_ns;

	node_row(node, disk->disk->kind == DISK_MD ? STAGE_ARRAY : STAGE_DEVICE, disk, io);
	disk->depth_sum = LOOKS * depth;
	disk->depth_squares = LOOKS * depth * depth;
}

void node_rest(struct node *node)
{
	snapshot_free(&node->snapshot);
	node->snapshot.span_ns = NODE_SECONDS * NS_PER_S;
	node->snapshot.knows_inflight = true;
	for (size_t i = 0; i < node->evidence.disk_count; i++)
		node->evidence.disks[i].depth_sum = node->evidence.disks[i].depth_squares = 0;
}

const char *node_findings(struct node *node)
{
	static char text[4096];

	text[0] = '\0';
	diagnosis_free(&node->diagnosis);
	assert_int_equal(redundancy_assess(&node->evidence.arrays), 0);
	assert_int_equal(diagnose(&node->evidence, &node->diagnosis), 0);
	for (size_t i = 0; i < node->diagnosis.findings.count; i++) {
		const struct finding *finding = &node->diagnosis.findings.items[i];

		assert_true(finding->evidence[0] && finding->remedy[0] && finding->command[0]);
		WRITE(text, "%s%s %s %s", i ? "; " : "", severity_name(finding->severity),
		      finding->id, finding->path[0] ? finding->path : finding->subject);
	}
	return text;
}

const char *node_unchecked(const struct node *node)
{
	static char text[4096];

	text[0] = '\0';
	for (size_t i = 0; i < node->diagnosis.unchecked_count; i++)
		WRITE(text, "%s%s: %s", i ? "; " : "", node->diagnosis.unchecked[i].id,
		      node->diagnosis.unchecked[i].reason);
	return text;
}
