/* SPDX-License-Identifier: MIT */
/* An exporter of a made-up node, whose seconds pass as fast as a test adds them. */
#pragma once

#include "checks/incident_tracker.h"
#include "record/history.h"
#include "record/history_recorder.h"
#include "record/history_store.h"
#include "test_node.h"

/* 2025-01-31T03:00:00Z */
#define FIXTURE_BEGIN_NS (1738292400 * NS_PER_S)
#define AT_SECOND(second) (FIXTURE_BEGIN_NS + (uint64_t)(second)*NS_PER_S)

struct history_fixture {
	void *root;
	struct path dir;
	struct test_node *node; /* fill it with the I/O of the next second */
	uint64_t now_ns, seed;
	struct slow_log slow; /* likewise */

	struct history_recorder recorder;
	struct incident_tracker tracker;
	struct history_store store;
	GString *batch;

	struct history history; /* from fixture_select() */
};

/* As a test's state: a node with the drives nvme0n1 and nvme1n1, and no exporter yet. */
int history_setup(void **state);
int history_teardown(void **state);
#define HISTORY_TEST(name) cmocka_unit_test_setup_teardown(name, history_setup, history_teardown)

struct device *fixture_drive(const struct history_fixture *fixture, size_t index);

void fixture_start(struct history_fixture *fixture, uint64_t boot, uint64_t most_bytes);
/* Each records a second, and forgets its I/O. The second one also runs the rules. */
void fixture_end_second(struct history_fixture *fixture);
void fixture_judge_second(struct history_fixture *fixture);
/* Seconds in which each drive does 1,000 reads of 100 us, with the rules. */
void fixture_run_calmly(struct history_fixture *fixture, unsigned int seconds);
/* Gives the store what has been recorded since the last call. */
struct store_outcome fixture_flush(struct history_fixture *fixture);
void fixture_stop(struct history_fixture *fixture);

struct history *fixture_select(struct history_fixture *fixture, struct time_range range,
			       unsigned int level);
/* Of the selected steps. Free it. */
struct window fixture_sum(struct history_fixture *fixture);
