// SPDX-License-Identifier: MIT
/* What is said of the past: incidents, gaps, reboots, steps of the clock, and typed times. */
#include <stdlib.h>

#include "checks/past_diagnosis.h"
#include "history_fixture.h"
#include "record/print_history.h"
#include "support.h"
#include "util/past_time.h"

#define SPAN(from, to) ((struct time_range){ AT_SECOND(from), AT_SECOND(to) })

/* One request of the second drive's hangs for that long, and then completes. */
static void freeze(struct history_fixture *fixture, uint64_t seconds)
{
	struct device *drive = fixture_drive(fixture, 1);

	for (uint64_t age = 1; age <= seconds; age++) {
		snapshot_add_inflight(&fixture->node->window.snapshot,
				      (struct inflight){ drive->disk->state.diskseq, 0, 1,
							 age * NS_PER_S - 100 * MS, false });
		fixture_judge_second(fixture);
	}
	node_io(fixture->node, drive, IO(1, seconds * NS_PER_S));
}

/* Leaves the diagnosis in the node, and gives "SEVERITY ID SUBJECT START+SECONDS; ...". */
static struct phrase diagnose_span(struct history_fixture *fixture, struct time_range range)
{
	struct history *history = fixture_select(fixture, range, COARSEST_LEVEL);
	struct strings warnings = { 0 };
	struct phrase phrase = { "" };
	struct past_context context;
	struct error error;

	diagnosis_free(&fixture->node->diagnosis);
	assert_int_equal(past_context_read(&context, history, &error), 0);
	assert_int_equal(
		diagnose_past(history, &context, &fixture->node->diagnosis, &warnings, &error), 0);
	for (guint i = 0; i < context.incidents->len; i++) {
		const struct incident *each = &g_array_index(context.incidents, struct incident, i);

		WRITE(phrase.text, "%s%s %s %s %.0f+%.0f", i ? "; " : "",
		      severity_name(each->finding.severity), each->finding.id,
		      each->finding.subject,
		      (double)(each->begin_unix_ns - FIXTURE_BEGIN_NS) / NS_PER_S,
		      (double)(each->end_unix_ns - each->begin_unix_ns) / NS_PER_S);
	}
	strings_free(&warnings);
	past_context_free(&context);
	return phrase;
}

static void assert_only_gap(const struct history *history, enum gap_reason reason,
			    struct time_range range)
{
	const struct history_gap *gap = &g_array_index(history->gaps, struct history_gap, 0);

	assert_int_equal(history->gaps->len, 1);
	assert_int_equal(gap->reason, reason);
	assert_int_equal(gap->begin_unix_ns, range.since_ns);
	assert_int_equal(gap->end_unix_ns, range.until_ns);
}

static void each_stall_in_a_long_span_is_listed_with_its_time(void **state)
{
	struct history_fixture *fixture = *state;

	fixture_start(fixture, 1, DEFAULT_HISTORY_BYTES);
	fixture_run_calmly(fixture, 100);
	freeze(fixture, 5);
	fixture_run_calmly(fixture, 95);
	freeze(fixture, 3);
	fixture_run_calmly(fixture, 97);
	fixture_stop(fixture);

	assert_string_equal(diagnose_span(fixture, SPAN(0, 300)).text,
			    "critical stuck-io nvme1n1 100+6; critical stuck-io nvme1n1 200+4");
	assert_int_equal(fixture->node->diagnosis.outcome, OUTCOME_PROBLEM);
	assert_evidence(fixture->node, "from 2025-01-31T03:01:40Z");
	assert_string_equal(diagnose_span(fixture, SPAN(107, 199)).text, "");
	assert_int_equal(fixture->node->diagnosis.outcome, OUTCOME_NOTHING_WRONG);
	assert_int_equal(fixture->node->diagnosis.ios, 92 * 2000);
}

static void slowness_that_the_sum_averages_away_is_still_a_finding(void **state)
{
	struct history_fixture *fixture = *state;

	fixture_start(fixture, 1, DEFAULT_HISTORY_BYTES);
	fixture_run_calmly(fixture, 200);
	for (int second = 0; second < 10; second++) {
		node_io(fixture->node, fixture_drive(fixture, 0), IO(1000, 100 * US));
		node_io(fixture->node, fixture_drive(fixture, 1), IO(100, 5 * MS));
		fixture_judge_second(fixture);
	}
	fixture_run_calmly(fixture, 30);
	fixture_stop(fixture);
	assert_contains(diagnose_span(fixture, SPAN(0, 240)).text, "warning slow-drive nvme1n1 20");
	assert_string_equal(fixture->node->diagnosis.findings.items[0].id, "slow-drive");
}

static void a_state_lasts_until_it_ends_and_its_changes_are_events(void **state)
{
	struct history_fixture *fixture = *state;
	char *controller = fixture_drive(fixture, 0)->controller.state;
	g_autoptr(GArray) events = NULL;
	struct error error;

	fixture_start(fixture, 1, DEFAULT_HISTORY_BYTES);
	fixture_run_calmly(fixture, 20);
	memcpy(controller, "resetting", sizeof("resetting"));
	fixture_run_calmly(fixture, 25);
	memcpy(controller, "live", sizeof("live"));
	fixture_run_calmly(fixture, 15);
	fixture_stop(fixture);
	assert_string_equal(diagnose_span(fixture, SPAN(0, 60)).text,
			    "critical controller-failed nvme0n1 20+25");
	assert_int_equal(history_read_events(&fixture->history, &events, &error), 0);
	assert_int_equal(events->len, 2);
	assert_string_equal(g_array_index(events, struct node_event, 0).to, "resetting");
	assert_int_equal(g_array_index(events, struct node_event, 1).unix_ns, AT_SECOND(46));
}

static void time_that_was_not_recorded_rules_out_nothing_wrong(void **state)
{
	struct history_fixture *fixture = *state;

	for (int run = 0; run < 2; run++) {
		fixture_start(fixture, 1, DEFAULT_HISTORY_BYTES);
		fixture_run_calmly(fixture, 15);
		fixture_stop(fixture);
		fixture->now_ns += 30 * NS_PER_S;
	}
	diagnose_span(fixture, SPAN(0, 60));
	assert_only_gap(&fixture->history, GAP_STOPPED, SPAN(15, 45));
	assert_int_equal(fixture->node->diagnosis.outcome, OUTCOME_TOO_FEW_SAMPLES);
	diagnose_span(fixture, SPAN(50, 70));
	assert_only_gap(&fixture->history, GAP_NOT_RECORDED, SPAN(60, 70));
	assert_int_equal(fixture->node->diagnosis.outcome, OUTCOME_TOO_FEW_SAMPLES);
}

static void a_restart_with_the_clock_behind_is_a_gap(void **state)
{
	struct history_fixture *fixture = *state;

	for (uint64_t boot = 1; boot <= 2; boot++) {
		fixture_start(fixture, boot, DEFAULT_HISTORY_BYTES);
		fixture_run_calmly(fixture, 15);
		fixture_stop(fixture);
		fixture->now_ns -= 5 * NS_PER_S;
	}
	diagnose_span(fixture, SPAN(0, 25));
	assert_only_gap(&fixture->history, GAP_REBOOT, SPAN(15, 15));
	assert_int_equal(fixture->node->diagnosis.outcome, OUTCOME_TOO_FEW_SAMPLES);
}

static void an_ongoing_incident_lasts_to_the_last_step_of_its_run(void **state)
{
	struct history_fixture *fixture = *state;
	char *controller = fixture_drive(fixture, 0)->controller.state;

	fixture_start(fixture, 1, DEFAULT_HISTORY_BYTES);
	memcpy(controller, "resetting", sizeof("resetting"));
	fixture_run_calmly(fixture, 10);
	for (int second = 0; second < 4; second++)
		fixture_end_second(fixture);
	fixture_stop(fixture);
	memcpy(controller, "live", sizeof("live"));
	fixture_start(fixture, 1, DEFAULT_HISTORY_BYTES);
	fixture_run_calmly(fixture, 5);
	fixture_stop(fixture);
	assert_string_equal(diagnose_span(fixture, SPAN(11, 14)).text,
			    "critical controller-failed nvme0n1 0+14");
	assert_string_equal(diagnose_span(fixture, SPAN(14, 19)).text, "");
}

static void run_slowly(struct history_fixture *fixture, int seconds, uint64_t ns, bool is_throttled)
{
	fixture_drive(fixture, 1)->controller.smart =
		(struct smart_sample){ .is_known = true, .was_throttled = is_throttled };
	while (seconds--) {
		node_io(fixture->node, fixture_drive(fixture, 0), IO(1000, 100 * US));
		node_io(fixture->node, fixture_drive(fixture, 1), IO(100, ns));
		fixture_judge_second(fixture);
	}
}

static bool blames_heat(struct history_fixture *fixture, struct time_range range)
{
	const struct finding *finding;

	diagnose_span(fixture, range);
	finding = findings_find(&fixture->node->diagnosis.findings, "slow-drive");
	assert_non_null(finding);
	return strstr(finding->evidence, "The cause is heat");
}

static void heat_is_the_cause_only_if_it_was_for_most_of_the_slow_time(void **state)
{
	struct history_fixture *fixture = *state;

	fixture_start(fixture, 1, DEFAULT_HISTORY_BYTES);
	run_slowly(fixture, 10, 7 * MS, false);
	run_slowly(fixture, 50, 5 * MS, true);
	run_slowly(fixture, 60, 100 * US, false);
	run_slowly(fixture, 50, 5 * MS, false);
	run_slowly(fixture, 10, 8 * MS, true);
	fixture_stop(fixture);
	assert_true(blames_heat(fixture, SPAN(0, 70)));
	assert_false(blames_heat(fixture, SPAN(120, 180)));
}

static void a_sum_does_not_hide_seconds_that_were_dropped(void **state)
{
	struct history_fixture *fixture = *state;

	fixture_start(fixture, 1, DEFAULT_HISTORY_BYTES);
	fixture_run_calmly(fixture, 23);
	fixture_flush(fixture);
	fixture_run_calmly(fixture, 4);
	g_string_truncate(fixture->batch, 0);
	fixture_run_calmly(fixture, 33);
	fixture_stop(fixture);
	diagnose_span(fixture, SPAN(0, 60));
	assert_only_gap(&fixture->history, GAP_DROPPED, SPAN(23, 27));
	assert_int_equal(fixture->node->diagnosis.ios, 56 * 2000);
}

static void drives_that_swap_names_at_a_reboot_are_kept_apart(void **state)
{
	struct history_fixture *fixture = *state;
	const struct diagnosis *diagnosis = &fixture->node->diagnosis;

	fixture_start(fixture, 1, DEFAULT_HISTORY_BYTES);
	fixture_run_calmly(fixture, 10);
	freeze(fixture, 3);
	fixture_run_calmly(fixture, 17);
	fixture_stop(fixture);
	fixture_drive(fixture, 0)->disk->serial[1] = '1';
	fixture_drive(fixture, 1)->disk->serial[1] = '0';
	fixture->now_ns += 60 * NS_PER_S;
	fixture_start(fixture, 2, DEFAULT_HISTORY_BYTES);
	fixture_run_calmly(fixture, 30);
	fixture_stop(fixture);

	assert_string_equal(diagnose_span(fixture, SPAN(0, 120)).text,
			    "critical stuck-io nvme1n1 10+4");
	assert_only_gap(&fixture->history, GAP_REBOOT, SPAN(30, 90));
	assert_int_equal(diagnosis->findings.count, 1);
	assert_evidence(fixture->node, "(serial S1)");
	assert_evidence(fixture->node, "renamed to nvme0n1");
	assert_null(strstr(diagnosis->findings.items[0].command, "nvme1"));
	assert_int_equal(diagnosis->ios, 57 * 2000 + 1);
}

static void a_clock_that_is_set_loses_no_count_and_doubles_none(void **state)
{
	struct history_fixture *fixture = *state;

	fixture_start(fixture, 1, DEFAULT_HISTORY_BYTES);
	fixture_run_calmly(fixture, 15);
	fixture->now_ns += 3600 * NS_PER_S;
	fixture_run_calmly(fixture, 20);
	fixture->now_ns -= 12 * NS_PER_S;
	fixture_run_calmly(fixture, 20);
	fixture_stop(fixture);
	diagnose_span(fixture, SPAN(0, 3643));
	assert_only_gap(&fixture->history, GAP_CLOCK_SET, SPAN(15, 3615));
	assert_true(fixture->history.goes_back);
	assert_int_equal(fixture->node->diagnosis.ios, 55 * 2000);
}

static void cgroups_that_come_and_go_are_added_up_and_the_busy_one_keeps_its_name(void **state)
{
	struct history_fixture *fixture = *state;
	struct device *drive = fixture_drive(fixture, 0);
	uint64_t all = 0, named = 0;
	struct window sum;

	fixture->node->window.features |= BY_CGROUP;
	fixture_start(fixture, 1, DEFAULT_HISTORY_BYTES);
	for (int job = 1; job <= 10000; job++) {
		node_io(fixture->node, drive,
			IO(1, 100 * US, .owner = path_of("/job%d", job).text));
		if (job % 1000)
			continue;
		node_io(fixture->node, drive, IO(50, 100 * US, .owner = "/db"));
		fixture_end_second(fixture);
	}
	fixture_stop(fixture);
	for (unsigned int level = 0; level <= 1; level++) {
		fixture_select(fixture, SPAN(0, 10), level);
		sum = fixture_sum(fixture);
		assert_in_range(sum.snapshot.row_count, 1, 2 * HISTORY_OWNER_ROWS);
		for (size_t i = 0; i < sum.snapshot.row_count; i++) {
			const struct row *row = sum.snapshot.rows[i];

			all += histogram_count(&row->histogram);
			named += strcmp(row->key.owner, "/db") ? 0
							       : histogram_count(&row->histogram);
		}
		window_free(&sum);
	}
	assert_int_equal(all, 2 * 10500);
	assert_int_equal(named, 2 * 500);
	assert_in_range(fixture->history.reader.recording.line.snapshot.row_count, 1,
			2 * HISTORY_OWNER_ROWS);
}

static void merged_steps_keep_the_counts_of_tcp(void **state)
{
	struct history_fixture *fixture = *state;
	struct tcp_controller controller = {
		SIDE_TARGET, "1", .io_queue_count = 2,
		.figures = { [TCP_SENT_SEGMENTS] = 1000, [TCP_RETRANSMITS] = 30, [TCP_POLLS] = 5 }
	};
	struct window sum;

	WRITE(controller.host, "nqn.host");
	controller.pings.buckets[bucket_of_ns(50 * US)] = 5;
	controller.pings.sum_ns = 250 * US;
	fixture_start(fixture, 1, DEFAULT_HISTORY_BYTES);
	for (int second = 0; second < 60; second++) {
		tcp_state_merge(&fixture->node->window.snapshot.tcp,
				&(struct tcp_state){ true, &controller, .controller_count = 1 },
				false);
		fixture_judge_second(fixture);
	}
	fixture_stop(fixture);
	assert_string_equal(diagnose_span(fixture, SPAN(0, 60)).text,
			    "warning network-loss nqn.host 0+60");
	assert_int_equal(fixture->history.steps->len, 1);
	sum = fixture_sum(fixture);
	assert_int_equal(sum.snapshot.tcp.controllers->figures[TCP_RETRANSMITS], 60 * 30);
	assert_int_equal(histogram_count(&sum.snapshot.tcp.controllers->pings), 60 * 5);
	window_free(&sum);
}

/* It is 04:00 there, on 2025-01-31. */
static struct figure typed(const char *text, uint64_t after_ns)
{
	struct figure id = { "" };
	struct error error;
	uint64_t unix_ns;

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	if (!past_time_parse(text, FIXTURE_BEGIN_NS, after_ns, &unix_ns, &error))
		return format_second(unix_ns);
	WRITE(id.text, "%s", error.id);
	return id;
}

static void times_are_read_as_people_type_them(void **state)
{
	static const char *const cases[][2] = {
		{ "10m", "2025-01-31T02:50:00Z" },
		{ " -1h30m ", "2025-01-31T01:30:00Z" },
		{ "2 days ago", "2025-01-29T03:00:00Z" },
		{ "now", "2025-01-31T03:00:00Z" },
		{ "03:15", "2025-01-31T02:15:00Z" },
		{ "23:15:30", "2025-01-30T22:15:30Z" },
		{ "2024-07-01 12:00", "2024-07-01T10:00:00Z" },
		{ "2025-01-31t03:15:00.5+05:30", "2025-01-30T21:45:00Z" },
		{ "@1738292400", "2025-01-31T03:00:00Z" },
		{ "10", "missing-unit" },
		{ "", "bad-value" },
		{ "25:00", "bad-value" },
		{ "01/02/2025", "bad-value" },
		{ "2025-02-30", "bad-value" },
		{ "2024-10-27 02:30", "bad-value" },
		{ "2024-03-31 02:30", "bad-value" },
		{ "9999-01-01", "out-of-range" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(typed(cases[i][0], 0).text, cases[i][1]);
	assert_string_equal(typed("00:10", FIXTURE_BEGIN_NS - 30 * (3600 * NS_PER_S)).text,
			    "2025-01-29T23:10:00Z");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		HISTORY_TEST(each_stall_in_a_long_span_is_listed_with_its_time),
		HISTORY_TEST(slowness_that_the_sum_averages_away_is_still_a_finding),
		HISTORY_TEST(a_state_lasts_until_it_ends_and_its_changes_are_events),
		HISTORY_TEST(time_that_was_not_recorded_rules_out_nothing_wrong),
		HISTORY_TEST(a_restart_with_the_clock_behind_is_a_gap),
		HISTORY_TEST(an_ongoing_incident_lasts_to_the_last_step_of_its_run),
		HISTORY_TEST(heat_is_the_cause_only_if_it_was_for_most_of_the_slow_time),
		HISTORY_TEST(a_sum_does_not_hide_seconds_that_were_dropped),
		HISTORY_TEST(drives_that_swap_names_at_a_reboot_are_kept_apart),
		HISTORY_TEST(a_clock_that_is_set_loses_no_count_and_doubles_none),
		HISTORY_TEST(cgroups_that_come_and_go_are_added_up_and_the_busy_one_keeps_its_name),
		HISTORY_TEST(merged_steps_keep_the_counts_of_tcp),
		cmocka_unit_test(times_are_read_as_people_type_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
