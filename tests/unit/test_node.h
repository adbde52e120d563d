/* SPDX-License-Identifier: MIT */
/* A window of a made-up node, for the rules: what the lab cannot make, and each side of a
 * threshold. */
#pragma once

#include "checks/diagnose.h"

#define NODE_SECONDS 10
#define NODE_QUEUES 4 /* of each drive; queue N is CPU N's */
#define NODE_DISKS 32
#define US 1000ULL
#define MS 1000000ULL

struct test_node {
	struct window window;
	struct diagnosis diagnosis;
};

/* What is left out is a 4 KiB read in the disk's own stage, on queue 0. */
struct io {
	uint64_t count, ns;
	enum op op;
	uint32_t kib;
	int queue;
	const char *owner;
	bool is_background;
	uint32_t code;
	uint64_t errors, failovers, remote;
};

#define IO(how_many, each_ns, ...) \
	((struct io){ .count = (how_many), .ns = (each_ns), __VA_ARGS__ })

/* A node on which everything was measured, with idle CPUs and no filter, as a test's state. */
int node_setup(void **state);
int node_teardown(void **state);

struct device *node_drive(struct test_node *node, unsigned int number);
/* Path `controller` of nvme9n1, over TCP. */
struct device *node_path(struct test_node *node, unsigned int controller);
/* md0, of all the drives so far. */
struct device *node_array(struct test_node *node, const char *level);

/* In the stage `device` or `array`. The looks see it as a steady load. */
void node_io(struct test_node *node, struct device *disk, struct io io);
void node_row(struct test_node *node, enum stage stage, const struct device *disk, struct io io);
/* Forgets the I/O, and keeps the disks. */
void node_rest(struct test_node *node);

/* Diagnoses it, and gives "warning slow-drive nvme2n1; info ...", or "" without a finding. */
const char *node_findings(struct test_node *node);
/* Of the last diagnosis: "slow-drive: too few samples; ...". */
const char *node_unchecked(const struct test_node *node);

#define assert_findings(node, expected) assert_string_equal(node_findings(node), expected)
#define assert_evidence(node, part) \
	assert_contains((node)->diagnosis.findings.items[0].evidence, part)
#define NODE_TEST(name) cmocka_unit_test_setup_teardown(name, node_setup, node_teardown)
