/* SPDX-License-Identifier: MIT */
/* The real XDP program, attached to nothing, and fed frames by BPF_PROG_TEST_RUN. */
#pragma once

#include "filter/counts.h"
#include "frames.h"

struct rig {
	struct program program;
	uint64_t serial;
	struct filter_counters totals;
	struct filter_counts counts;
};

struct judgement {
	enum filter_reason reason;
	enum filter_verdict verdict;
};

/* A rig as a test's state. */
int rig_setup(void **rig);
int rig_teardown(void **state);
#define rig_test(test) cmocka_unit_test_setup_teardown(test, rig_setup, rig_teardown)

/* Skips the test without root. */
void rig_load(struct rig *rig, enum buffering buffering);
void rig_install(struct rig *rig, enum filter_slot slot, const char *policy, bool enforce,
		 uint64_t expires_ns);

/*
 * Also checks that the frame and its bytes were counted once, and that the program returned what it
 * counted. `linear` limits the linear area, unless it is 0 or the kernel cannot (before 6.18).
 */
struct judgement rig_run(struct rig *rig, const struct frame *frame, uint32_t linear);
struct judgement rig_send(struct rig *rig, const struct packet *packet);

/* Valid until the next call. */
const struct filter_counts *rig_counts(struct rig *rig);

struct in6_addr address_of(const char *text);
