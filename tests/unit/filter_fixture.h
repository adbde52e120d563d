/* SPDX-License-Identifier: MIT */
/* The real program, attached to nothing, and fed frames by BPF_PROG_TEST_RUN. */
#pragma once

#include "filter/counts.h"
#include "frames.h"

struct fixture {
	struct program program;
	uint64_t serial;
	struct filter_counters totals;
	struct filter_counts counts;
};

struct judgement {
	enum filter_reason reason;
	enum filter_verdict verdict;
};

/* A fixture as a test's state. */
int fixture_setup(void **fixture);
int fixture_teardown(void **state);
#define fixture_test(test) cmocka_unit_test_setup_teardown(test, fixture_setup, fixture_teardown)

/* Skips the test without root. */
void fixture_load(struct fixture *fixture, enum buffering buffering);
void fixture_load_tc(struct fixture *fixture);
void fixture_install(struct fixture *fixture, enum filter_slot slot, const char *policy,
		     bool enforce, uint64_t expires_ns);
/* Leaves the current tables as the first release made them. */
void fixture_remove_index(struct fixture *fixture);

/*
 * Also checks that the frame and its bytes were counted once, and that the program returned what it
 * counted. `linear` limits the linear area, unless it is 0 or the kernel cannot (before 6.18).
 */
struct judgement fixture_run(struct fixture *fixture, const struct frame *frame, uint32_t linear);
struct judgement fixture_send(struct fixture *fixture, const struct packet *packet);

/* Valid until the next call. */
const struct filter_counts *fixture_counts(struct fixture *fixture);

struct in6_addr address_of(const char *text);
