// SPDX-License-Identifier: MIT
/* diagnose, report and top over a source that is neither live nor a file. */
#include "model/source.h"

#include <stdlib.h>

#include "report/recording_summary.h"
#include "support.h"
#include "test_node.h"
#include "top/findings_timer.h"

#define INTERVALS 10
#define READS 100 /* of each drive in an interval */

/* It yields one window again and again, a second later each time. */
struct memory_source {
	struct source source;
	struct window *window;
	size_t yielded;
};

static struct error error;

static int next_window(struct source *source, struct window **window, struct error *failure)
{
	struct memory_source *memory = (struct memory_source *)source;

	(void)failure;
	*window = memory->yielded++ < INTERVALS ? memory->window : NULL;
	memory->window->snapshot.unix_ns += NS_PER_S;
	return 0;
}

/* Four drives, of which the last is slow. */
static struct memory_source make_source(struct test_node *node)
{
	struct window *window = &node->window;

	for (unsigned int i = 0; i < 4; i++)
		node_io(node, node_drive(node, i),
			IO(READS, i < 3 ? 100 * US : 3 * MS, .op = OP_READ));
	window->snapshot.span_ns = NS_PER_S;
	window->snapshot.unix_ns = 1000 * NS_PER_S;
	window->features = window->measured = BIT(STAGE_DEVICE);
	text_copy(window->node.hostname, sizeof(window->node.hostname), "memory");
	return (struct memory_source){ { next_window, .name = "memory" }, window, 0 };
}

static void assert_names_the_slow_drive(const struct diagnosis *diagnosis)
{
	assert_int_equal(diagnosis->outcome, OUTCOME_PROBLEM);
	assert_int_equal(diagnosis->ios, 4 * READS * INTERVALS);
	assert_string_equal(diagnosis->findings.items[0].id, "slow-drive");
	assert_string_equal(diagnosis->findings.items[0].subject, "nvme3n1");
}

static void diagnose_reads_it(void **state)
{
	struct test_node *node = *state;
	struct memory_source memory = make_source(node);
	struct window sum;

	assert_int_equal(source_sum(&memory.source, NULL, &sum, &error), 0);
	assert_int_equal(sum.interval_count, INTERVALS);
	assert_int_equal(sum.begin_unix_ns, 1000 * NS_PER_S);
	diagnose(&sum, &node->diagnosis);
	assert_names_the_slow_drive(&node->diagnosis);
	window_free(&sum);
}

static void report_reads_it(void **state)
{
	struct memory_source memory = make_source(*state);
	struct recording_summary summary;
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	assert_int_equal(recording_summary_read(&memory.source, "memory", &summary, &error), 0);
	assert_names_the_slow_drive(&summary.diagnosis);
	recording_summary_print_text(stream, &summary, 200);
	recording_summary_print_html(stream, &summary);
	assert_int_equal(fclose(stream), 0);
	assert_contains(text, "slow-drive nvme3n1");
	assert_contains(text, "10 intervals");
	recording_summary_free(&summary);
	free(text);
}

static void top_reads_it(void **state)
{
	struct memory_source memory = make_source(*state);
	struct findings_timer timer = { 0 };
	struct top_model model = { 0 };
	const struct disk_stats *last;
	struct window *window;

	while (!next_window(&memory.source, &window, &error) && window)
		findings_timer_feed(&timer, &model, window);
	assert_string_equal(model.hostname, "memory");
	assert_int_equal(model.tree.drive_count, 4);
	assert_non_null(model.disks);
	// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a failed assertion does not return
	last = &g_array_index(model.disks, struct disk_stats, 3);
	assert_int_equal(histogram_count(&stats_series(last, OP_READ)->histogram), READS);
	assert_names_the_slow_drive(&model.diagnosis);
	top_model_free(&model);
	findings_timer_free(&timer);
}

static void a_sum_forgets_ignored_disks_and_stale_states(void **state)
{
	struct test_node *node = *state;
	struct node sum = { 0 }, *seen = &node->window.node;

	node_drive(node, 0);
	node_drive(node, 1)->trace_state = TRACE_STATE_REFUSED;
	node_drive(node, 2)->trace_state = TRACE_STATE_IGNORED;
	seen->knows_health = true;
	node_update(&sum, seen);
	assert_int_equal(sum.device_count, 3);
	assert_non_null(device_controller(&sum.devices[1]));

	seen->device_count = 1;
	seen->devices[0].controller.state[0] = '\0';
	node_update(&sum, seen);
	seen->device_count = 3;
	assert_int_equal(sum.device_count, 2);
	assert_null(device_controller(&sum.devices[0]));
	assert_null(device_controller(&sum.devices[1]));
	node_free(&sum);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		NODE_TEST(diagnose_reads_it),
		NODE_TEST(report_reads_it),
		NODE_TEST(top_reads_it),
		NODE_TEST(a_sum_forgets_ignored_disks_and_stale_states),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
