// SPDX-License-Identifier: MIT
/* The rules for NVMe/TCP on an initiator, at the speeds of real drives and networks. */
#include <glib.h>

#include "support.h"
#include "test_node.h"

#define POLLS 50

struct link {
	uint64_t ping_ns; /* 0 if the target answers none */
	uint64_t latency_ns;
	uint64_t count;
};

/* Returns the figures of nvme9n1's only controller. The target acknowledges with its answer. */
static uint64_t *connect_for(struct test_node *node, struct link link, enum op op, uint32_t kib)
{
	struct tcp_state *tcp = &node->window.snapshot.tcp;
	struct tcp_controller *controller = g_new0(struct tcp_controller, 1);

	node_io(node, node_path(node, 1), IO(link.count, link.latency_ns, .op = op, .kib = kib));
	*tcp = (struct tcp_state){ true, controller, .controller_count = 1 };
	*controller = (struct tcp_controller){ SIDE_INITIATOR, "nvme1", .io_queue_count = 4,
					       .stalled_cpu = -1 };
	controller->figures[TCP_POLLS] = controller->figures[TCP_BUSY_QUEUES_SUM] = POLLS;
	controller->figures[TCP_SENT_SEGMENTS] = link.count;
	controller->figures[TCP_RECEIVED_SEGMENTS] = link.count;
	controller->figures[TCP_MIN_RTT_NS] = 15 * US;
	controller->figures[TCP_RTT_NS_SUM] = POLLS * link.latency_ns;
	if (link.ping_ns)
		controller->pings.buckets[bucket_of_ns(link.ping_ns)] = POLLS;
	return controller->figures;
}

static uint64_t *connect_over(struct test_node *node, struct link link)
{
	return connect_for(node, link, OP_READ, 4);
}

static void a_short_round_trip_is_no_finding_whatever_its_share(void **state)
{
	connect_over(*state, (struct link){ 90 * US, 110 * US, 90000 });
	assert_findings(*state, "");
}

static void a_steady_round_trip_that_is_most_of_the_latency_is_a_warning(void **state)
{
	connect_over(*state, (struct link){ 1000 * US, 1100 * US, 9000 });
	assert_findings(*state, "warning network-latency nvme9c1n1");
}

static void one_that_is_half_of_it_is_a_note(void **state)
{
	connect_over(*state, (struct link){ 1000 * US, 1700 * US, 5000 });
	assert_findings(*state, "info network-latency nvme9c1n1");
}

static void a_grown_round_trip_is_bandwidth_only_with_much_data_on_the_way(void **state)
{
	struct test_node *node = *state;
	uint64_t *figures = connect_over(node, (struct link){ 30 * MS, 31 * MS, 300 });

	figures[TCP_BUSY_NS] = 5000 * MS;
	figures[TCP_SENT_BYTES] = 300ULL * 4096;
	assert_findings(node, "warning network-latency nvme9c1n1");
	assert_evidence(node, "of its latency on the network's round trip");
	figures[TCP_SENT_BYTES] = 500 << 20;
	assert_findings(node, "warning network-latency nvme9c1n1");
	assert_evidence(node,
			"probably limited by the network's bandwidth, at 100MB/s to the target");
}

static void the_same_round_trip_before_a_slow_target_is_not_blamed(void **state)
{
	connect_over(*state, (struct link){ 1000 * US, 30 * MS, 300 });
	assert_findings(*state, "warning slow-target nvme9c1n1");
}

/* 5 MB/s with 400 KB on the way. The round trip, at 40% of the latency, is not blamed alone. */
static uint64_t *connect_over_slow_link(struct test_node *node, enum tcp_figure direction)
{
	uint64_t *figures = connect_over(node, (struct link){ 85 * MS, 220 * MS, 100 });

	figures[TCP_BUSY_NS] = 5000 * MS;
	figures[direction] = 25000000;
	assert_findings(node, "warning slow-target nvme9c1n1");
	return figures;
}

static void the_round_trip_and_the_wait_for_a_reads_data_count_together(void **state)
{
	struct test_node *node = *state;
	uint64_t *figures = connect_over_slow_link(node, TCP_RECEIVED_BYTES);

	figures[TCP_RECEIVING_QUEUES_SUM] = POLLS * 4 / 100;
	assert_findings(node, "warning slow-target nvme9c1n1");
	figures[TCP_RECEIVING_QUEUES_SUM] = POLLS * 30 / 100;
	assert_findings(node, "warning network-latency nvme9c1n1");
	assert_evidence(node, "probably limited by the network's bandwidth");
	figures[TCP_RECEIVING_QUEUES_SUM] = POLLS * 46 / 100;
	assert_findings(node, "warning network-latency nvme9c1n1");
	assert_evidence(node, "46% of the time, its busy queues wait for the rest of some data");
}

static void the_round_trip_and_the_wait_to_be_sent_count_together(void **state)
{
	struct test_node *node = *state;
	uint64_t *figures = connect_over_slow_link(node, TCP_SENT_BYTES);

	figures[TCP_UNSENT_BYTES_SUM] = POLLS * 250000ULL; /* 50 ms at that rate */
	assert_findings(node, "warning network-latency nvme9c1n1");
	assert_evidence(node, "probably limited by the network's bandwidth");
	figures[TCP_MIN_RTT_NS] = 80 * MS;
	assert_findings(node, "warning network-latency nvme9c1n1");
	assert_evidence(node, "of its latency on the network's round trip");
}

/* Four writes at once on 5 MB/s: two round trips are 45% of the latency, and the data 22%. */
static void a_large_writes_own_data_counts_on_a_full_link(void **state)
{
	struct test_node *node = *state;
	uint64_t *figures = connect_for(node, (struct link){ 12 * MS, 54 * MS, 740 }, OP_WRITE, 64);

	figures[TCP_BUSY_NS] = 10000 * MS;
	figures[TCP_SENT_BYTES] = 740 * 65536ULL;
	assert_findings(node, "warning network-latency nvme9c1n1");
	assert_evidence(node, "probably limited by the network's bandwidth");
	figures[TCP_MIN_RTT_NS] = 11 * MS; /* the target is that far away */
	assert_findings(node, "warning slow-target nvme9c1n1");
}

/* One at a time, its size over the rate is the whole latency, whatever takes the time. */
static void a_large_write_to_a_slow_target_is_not_the_networks(void **state)
{
	uint64_t *figures =
		connect_for(*state, (struct link){ 3 * MS, 25 * MS, 400 }, OP_WRITE, 1024);

	figures[TCP_BUSY_NS] = 10000 * MS;
	figures[TCP_SENT_BYTES] = 400ULL << 20;
	assert_findings(*state, "warning slow-target nvme9c1n1");
}

static void without_pings_neither_is_blamed(void **state)
{
	connect_over(*state, (struct link){ 0, 30 * MS, 300 });
	assert_findings(*state, "warning slow-fabric nvme9c1n1");
}

static void a_ping_that_is_slower_than_the_io_is_not_its_round_trip(void **state)
{
	connect_over(*state, (struct link){ 2 * MS, 600 * US, 15000 });
	assert_findings(*state, "");
}

static void many_queues_that_each_meet_the_window_briefly_are_no_starved_target(void **state)
{
	uint64_t *figures = connect_over(*state, (struct link){ 30 * US, 25 * MS, 400 });

	figures[TCP_BUSY_QUEUES_SUM] = 128ULL * POLLS;
	figures[TCP_WINDOW_LIMITED_NS] = 20 * MS * 128;
	assert_findings(*state, "warning slow-target nvme9c1n1");
	figures[TCP_WINDOW_LIMITED_NS] = 5000 * MS * 128;
	assert_findings(*state, "warning target-starved nvme9c1n1");
}

static void needless_retransmissions_are_no_loss(void **state)
{
	uint64_t *figures = connect_over(*state, (struct link){ 30 * US, 130 * US, 70000 });

	figures[TCP_RETRANSMITS] = figures[TCP_SPURIOUS_RETRANSMITS] = 1000;
	assert_findings(*state, "");
	figures[TCP_SPURIOUS_RETRANSMITS] = 0;
	assert_findings(*state, "warning network-loss nvme9c1n1");
	assert_evidence((struct test_node *)*state, "on the way to the target");
}

static void a_starved_target_whose_pings_are_slow_too_is_no_loss(void **state)
{
	uint64_t *figures = connect_over(*state, (struct link){ 400 * MS, 950 * MS, 100 });

	figures[TCP_RTT_NS_SUM] = 4 * MS * POLLS;
	figures[TCP_RECOVERING_POLLS] = 15;
	figures[TCP_RETRANSMITS] = 9;
	assert_findings(*state, "warning network-loss nvme9c1n1");
	figures[TCP_SPURIOUS_RETRANSMITS] = 9;
	assert_findings(*state, "warning target-starved nvme9c1n1");
}

static void one_segment_in_a_hundred_out_of_order_is_loss(void **state)
{
	uint64_t *figures = connect_over(*state, (struct link){ 30 * US, 130 * US, 70000 });

	figures[TCP_OUT_OF_ORDER] = 600;
	assert_findings(*state, "");
	figures[TCP_OUT_OF_ORDER] = 700;
	assert_findings(*state, "warning network-loss nvme9c1n1");
}

static void rare_loss_counts_once_queues_wait_for_it(void **state)
{
	uint64_t *figures = connect_over(*state, (struct link){ 30 * US, 130 * US, 70000 });

	figures[TCP_RETRANSMITS] = 7;
	assert_findings(*state, "");
	figures[TCP_RECOVERING_POLLS] = 7;
	assert_findings(*state, "warning network-loss nvme9c1n1");
}

static void a_recording_without_tcp_says_that_the_network_was_not_checked(void **state)
{
	struct test_node *node = *state;

	node_io(node, node_path(node, 1), IO(70000, 130 * US));
	assert_findings(node, "");
	assert_contains(node_unchecked(node), "network-");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		NODE_TEST(a_short_round_trip_is_no_finding_whatever_its_share),
		NODE_TEST(a_steady_round_trip_that_is_most_of_the_latency_is_a_warning),
		NODE_TEST(one_that_is_half_of_it_is_a_note),
		NODE_TEST(a_grown_round_trip_is_bandwidth_only_with_much_data_on_the_way),
		NODE_TEST(the_same_round_trip_before_a_slow_target_is_not_blamed),
		NODE_TEST(the_round_trip_and_the_wait_for_a_reads_data_count_together),
		NODE_TEST(the_round_trip_and_the_wait_to_be_sent_count_together),
		NODE_TEST(a_large_writes_own_data_counts_on_a_full_link),
		NODE_TEST(a_large_write_to_a_slow_target_is_not_the_networks),
		NODE_TEST(without_pings_neither_is_blamed),
		NODE_TEST(a_ping_that_is_slower_than_the_io_is_not_its_round_trip),
		NODE_TEST(many_queues_that_each_meet_the_window_briefly_are_no_starved_target),
		NODE_TEST(needless_retransmissions_are_no_loss),
		NODE_TEST(a_starved_target_whose_pings_are_slow_too_is_no_loss),
		NODE_TEST(one_segment_in_a_hundred_out_of_order_is_loss),
		NODE_TEST(rare_loss_counts_once_queues_wait_for_it),
		NODE_TEST(a_recording_without_tcp_says_that_the_network_was_not_checked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
