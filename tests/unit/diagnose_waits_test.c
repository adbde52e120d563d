// SPDX-License-Identifier: MIT
/* The rules about applications' waits, over the recording of a healthy array. */
#include "checks/diagnose.h"
#include "record/recording.h"
#include "support.h"
#include "util/clock.h"

#define HEALTHY "tests/recordings/drill/healthy_raid10_bitmap.jsonl.gz"

static int setup(void **state)
{
	struct window *window = g_new0(struct window, 1);
	struct recording recording;
	struct error error;

	if (recording_open(&recording, HEALTHY, &error) ||
	    source_sum(&recording.source, NULL, window, &error))
		fail_msg("%s", error.text);
	recording_close(&recording);
	operation_log_free(&window->operations);
	window->operations.over_ns = 50 * NS_PER_MS;
	*state = window;
	return 0;
}

static int teardown(void **state)
{
	window_free(*state);
	g_free(*state);
	return 0;
}

/* Each operation has that wait, and then runs for the rest of `total_ms`. */
static void add_waits(struct window *window, unsigned int count, struct wait wait, double ms,
		      unsigned int total_ms)
{
	struct span span = { LAYER_SLEEP, wait, .duration_ns = (uint64_t)(ms * NS_PER_MS) };
	struct operation operation = {
		.victim = { 7, "postgres", "/db", .mount = "/data", .device = "md0" },
		.root = { .wait.cause = CAUSE_UNEXPLAINED,
			  .duration_ns = total_ms * NS_PER_MS,
			  .children = &span,
			  .child_count = 1 },
		.running_ns = total_ms * NS_PER_MS - span.duration_ns,
	};

	operation_find_parts(&operation);
	while (count--)
		operation_totals_add(&window->operations.finished, &operation);
	g_free(operation.parts);
}

/* `expected` is "ID SUBJECT; " for each warning. */
static void assert_verdict(const struct window *window, enum outcome outcome, const char *expected)
{
	struct diagnosis diagnosis;
	char text[1024] = "";

	diagnose(window, &diagnosis);
	for (size_t i = 0; i < diagnosis.findings.count; i++)
		if (diagnosis.findings.items[i].severity != SEVERITY_INFO)
			WRITE(text, "%s %s; ", diagnosis.findings.items[i].id,
			      diagnosis.findings.items[i].subject);
	assert_string_equal(text, expected);
	assert_int_equal(diagnosis.outcome, outcome);
	diagnosis_free(&diagnosis);
}

static void small_remainders_neither_raise_nor_hide_a_finding(void **state)
{
	const struct wait journal = { CAUSE_JOURNAL, "/data", .name = "log force" };

	add_waits(*state, 2000, journal, 2, 100);
	assert_verdict(*state, OUTCOME_NOTHING_WRONG, "");
	add_waits(*state, 3, journal, 1300, 1300);
	assert_verdict(*state, OUTCOME_PROBLEM, "journal-wait /data; ");
}

static void the_larger_loss_comes_first(void **state)
{
	add_waits(*state, 2, (struct wait){ CAUSE_CGROUP_THROTTLE, .culprit = "/db" }, 500, 500);
	add_waits(*state, 8, (struct wait){ CAUSE_LOCK, .culprit = "cp" }, 500, 500);
	assert_verdict(*state, OUTCOME_PROBLEM, "lock-wait /data; cgroup-throttled /db; ");
}

static void an_unrelated_finding_does_not_hide_a_wait_in_an_array(void **state)
{
	add_waits(*state, 2, (struct wait){ CAUSE_CGROUP_THROTTLE, .culprit = "/db" }, 500, 500);
	add_waits(*state, 40, (struct wait){ CAUSE_ARRAY, "md0", .name = "barrier" }, 3000, 3000);
	assert_verdict(*state, OUTCOME_PROBLEM,
		       "cgroup-throttled /db; unexplained-wait postgres; ");
}

static void steady_waits_in_a_volume_are_unexplained(void **state)
{
	add_waits(*state, 400, (struct wait){ CAUSE_VOLUME, "vol", .name = "write" }, 400, 400);
	assert_verdict(*state, OUTCOME_PROBLEM, "unexplained-wait postgres; ");
}

static void only_a_device_that_no_rule_judges_is_unexplained(void **state)
{
	add_waits(*state, 1, (struct wait){ CAUSE_DRIVE, .culprit = "nvme0n1" }, 3000, 3000);
	assert_verdict(*state, OUTCOME_NOTHING_WRONG, "");
	add_waits(*state, 1, (struct wait){ CAUSE_DRIVE, .culprit = "drbd0" }, 3000, 3000);
	assert_verdict(*state, OUTCOME_PROBLEM, "unexplained-wait postgres; ");
}

static void operations_that_were_not_examined_or_timed_give_no_all_clear(void **state)
{
	struct operation_log *log = &((struct window *)*state)->operations;

	log->finished =
		(struct operation_totals){ .unexamined = 5000, .unexamined_ns = 10000 * NS_PER_S };
	assert_verdict(*state, OUTCOME_TOO_FEW_SAMPLES, "");
	log->finished = (struct operation_totals){ 0 };
	log->untimed = 9000000;
	assert_verdict(*state, OUTCOME_TOO_FEW_SAMPLES, "");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(small_remainders_neither_raise_nor_hide_a_finding),
		TEST(the_larger_loss_comes_first),
		TEST(an_unrelated_finding_does_not_hide_a_wait_in_an_array),
		TEST(steady_waits_in_a_volume_are_unexplained),
		TEST(only_a_device_that_no_rule_judges_is_unexplained),
		TEST(operations_that_were_not_examined_or_timed_give_no_all_clear),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
