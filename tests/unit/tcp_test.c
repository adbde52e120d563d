// SPDX-License-Identifier: MIT
/* From polls of the sockets to a controller's figures over a span, and the NICs' counts. */
#include <glib.h>
#include <linux/ethtool_netlink.h>
#include <linux/genetlink.h>
#include <netlink/attr.h>

#include "model/tcp_tracker.h"
#include "support.h"
#include "sys/nic_counters.h"
#include "util/clock.h"

#define POLL_NS (200 * NS_PER_MS)

/* A controller with an admin queue and two I/O queues. A tick is a millisecond. */
struct polled {
	struct tcp_tracker tracker;
	struct controller_sample sample;
	struct tcp_state state;
};

static int setup(void **state)
{
	struct polled *polled = g_new0(struct polled, 1);

	polled->tracker = (struct tcp_tracker){ NS_PER_MS, .now_ns = 1000 * NS_PER_S };
	polled->sample.socket_count = 3;
	for (uint16_t i = 0; i < 3; i++)
		polled->sample.sockets[i] = (struct socket_sample){
			.socket = 0x1000U + i, .queue = i, .initiator_port = 40000 + i, .cpu = i - 1
		};
	*state = polled;
	return 0;
}

static int teardown(void **state)
{
	struct polled *polled = *state;

	tcp_tracker_free(&polled->tracker);
	tcp_state_free(&polled->state);
	g_free(polled);
	return 0;
}

/* Returns the controller's figures so far, or NULL if it has been forgotten. */
static const uint64_t *poll_after(struct polled *polled, uint64_t pause_ns)
{
	tcp_tracker_begin_poll(&polled->tracker, polled->tracker.now_ns + pause_ns);
	tcp_tracker_add(&polled->tracker, "nvme4", &polled->sample);
	tcp_tracker_end_poll(&polled->tracker);
	tcp_state_free(&polled->state);
	tcp_tracker_read(&polled->tracker, true, &polled->state);
	return polled->state.controller_count ? polled->state.controllers->figures : NULL;
}

static void counts_go_on_through_a_wrap_and_a_new_socket(void **state)
{
	struct polled *polled = *state;
	struct socket_sample *queue = &polled->sample.sockets[1];

	queue->sent_segments = UINT32_MAX - 1;
	poll_after(polled, POLL_NS);
	queue->sent_segments = 3;
	assert_int_equal(poll_after(polled, POLL_NS)[TCP_SENT_SEGMENTS], (1ULL << 32) + 3);
	/* The kernel may give the next socket the same address. */
	queue->initiator_port++;
	queue->sent_segments = 2;
	assert_int_equal(poll_after(polled, POLL_NS)[TCP_SENT_SEGMENTS], (1ULL << 32) + 5);
	assert_int_equal(polled->state.controller_count, 1);
}

static void keep_alives_are_no_io(void **state)
{
	struct polled *polled = *state;

	polled->sample.sockets[0].sent_segments = 1;
	assert_int_equal(poll_after(polled, POLL_NS)[TCP_POLLS], 0);
	polled->sample.sockets[1].sent_segments = polled->sample.sockets[2].sent_segments = 1;
	assert_int_equal(poll_after(polled, POLL_NS)[TCP_POLLS], 1);
	assert_int_equal(polled->state.controllers->figures[TCP_BUSY_QUEUES_SUM], 2);
	assert_int_equal(polled->state.controllers->figures[TCP_BUSY_NS], POLL_NS);
}

static void a_worker_is_stalled_only_while_it_reads_nothing(void **state)
{
	struct polled *polled = *state;
	struct socket_sample *queue = &polled->sample.sockets[2];

	queue->flags = SOCKET_NEEDS_WORKER;
	queue->unread_bytes = 72;
	for (int i = 0; i < 3; i++) {
		queue->received_bytes += 72;
		assert_int_equal(poll_after(polled, POLL_NS)[TCP_STALLED_POLLS], 0);
	}
	queue->received_bytes += 72;
	queue->unread_bytes += 72;
	assert_int_equal(poll_after(polled, POLL_NS)[TCP_STALL_NS], POLL_NS);
	assert_int_equal(poll_after(polled, POLL_NS)[TCP_STALL_NS], 2 * POLL_NS);
	assert_int_equal(polled->state.controllers->stalled_cpu, 1);
	queue->flags = queue->unread_bytes = 0;
	assert_int_equal(poll_after(polled, POLL_NS)[TCP_STALL_NS], 0);
	assert_int_equal(polled->state.controllers->figures[TCP_STALLED_POLLS], 2);
}

static void work_that_has_just_come_to_a_quiet_queue_is_no_stall(void **state)
{
	struct polled *polled = *state;
	struct socket_sample *queue = &polled->sample.sockets[1];

	queue->flags = SOCKET_NEEDS_WORKER;
	queue->ticks_since_send = queue->ticks_since_data = 41;
	assert_int_equal(poll_after(polled, POLL_NS)[TCP_STALL_NS], 0);
	queue->received_bytes = 144;
	queue->unread_bytes = 72;
	assert_int_equal(poll_after(polled, POLL_NS)[TCP_STALL_NS], 40 * NS_PER_MS);
}

static void a_fast_retransmission_is_no_wait(void **state)
{
	struct polled *polled = *state;
	struct socket_sample *queue = &polled->sample.sockets[1];

	queue->flags = SOCKET_RECOVERS;
	queue->unacknowledged_bytes = 9000;
	assert_int_equal(poll_after(polled, POLL_NS)[TCP_RECOVERING_POLLS], 0);
	queue->ticks_since_send = queue->ticks_since_ack = 20;
	assert_int_equal(poll_after(polled, POLL_NS)[TCP_RECOVERING_POLLS], 1);
}

static void silence_counts_only_while_pings_are_answered(void **state)
{
	struct polled *polled = *state;

	poll_after(polled, POLL_NS);
	tracked_controller_add_ping(polled->tracker.controllers, 30 * NS_PER_US);
	for (struct socket_sample *each = polled->sample.sockets; each < polled->sample.sockets + 3;
	     each++) {
		each->unacknowledged_bytes = 72;
		each->ticks_since_send = each->ticks_since_ack = each->ticks_since_data = 2000;
	}
	assert_int_equal(poll_after(polled, 2 * NS_PER_S)[TCP_SILENT_POLLS], 0);
	tracked_controller_add_ping(polled->tracker.controllers, 30 * NS_PER_US);
	assert_int_equal(poll_after(polled, POLL_NS)[TCP_SILENT_POLLS], 1);

	/* The peer sends its last answer again, because the acknowledgement was dropped too. */
	polled->sample.sockets[1].ticks_since_ack = 100;
	assert_int_equal(poll_after(polled, POLL_NS)[TCP_SILENT_POLLS], 2);
	polled->sample.sockets[1].acknowledged_bytes = 72;
	assert_int_equal(poll_after(polled, POLL_NS)[TCP_SILENT_POLLS], 2);
}

static void a_delayed_acknowledgement_is_no_loss(void **state)
{
	struct polled *polled = *state;
	struct socket_sample *queue = &polled->sample.sockets[1];

	queue->unacknowledged_bytes = 72;
	queue->rtt_us = 100;
	queue->ticks_since_send = queue->ticks_since_ack = 45;
	assert_int_equal(poll_after(polled, POLL_NS)[TCP_RECOVERING_POLLS], 0);
	queue->ticks_since_send = queue->ticks_since_ack = 150;
	assert_int_equal(poll_after(polled, POLL_NS)[TCP_RECOVERING_POLLS], 1);
	queue->rtt_us = 140000;
	assert_int_equal(poll_after(polled, POLL_NS)[TCP_RECOVERING_POLLS], 1);
}

static void intervals_add_up_to_the_whole(void **state)
{
	struct polled *polled = *state;
	struct tcp_state earlier = { 0 }, sum = { 0 };

	for (uint32_t i = 1; i <= 5; i++) {
		struct socket_sample *queue = &polled->sample.sockets[1 + i % 2];
		struct tcp_state interval = { 0 };

		queue->sent_segments += 10 * i;
		queue->retransmits += i;
		queue->unsent_bytes = i;
		poll_after(polled, POLL_NS);
		tcp_state_subtract(&interval, &polled->state, &earlier);
		assert_int_equal(interval.controllers->figures[TCP_RETRANSMITS], i);
		tcp_state_merge(&sum, &interval, true);
		tcp_state_free(&interval);
		tcp_state_free(&earlier);
		tcp_state_merge(&earlier, &polled->state, true);
	}
	assert_memory_equal(sum.controllers->figures, polled->state.controllers->figures,
			    sizeof(sum.controllers->figures));
	assert_int_equal(sum.controllers->queue_count, 2);
	assert_int_equal(sum.controllers->queues[1].figures[TCP_RETRANSMITS], 1 + 3 + 5);
	tcp_state_free(&earlier);
	tcp_state_free(&sum);
}

static void a_controller_that_was_forgotten_counts_from_zero(void **state)
{
	struct polled *polled = *state;
	struct tcp_state earlier = { 0 }, interval = { 0 };

	polled->sample.sockets[1].retransmits = 5;
	poll_after(polled, POLL_NS);
	tcp_state_merge(&earlier, &polled->state, true);
	polled->sample.socket_count = 0;
	assert_int_equal(poll_after(polled, 60 * NS_PER_S)[TCP_RETRANSMITS], 5);
	assert_int_equal(polled->state.controllers->io_queue_count, 0);
	assert_null(poll_after(polled, 60 * NS_PER_S));
	polled->sample.socket_count = 3;
	polled->sample.sockets[1].retransmits = 7;
	poll_after(polled, POLL_NS);
	tcp_state_subtract(&interval, &polled->state, &earlier);
	assert_int_equal(interval.controllers->figures[TCP_RETRANSMITS], 7);
	tcp_state_free(&earlier);
	tcp_state_free(&interval);
}

static void a_ping_counts_only_within_what_tcp_has_seen(void **state)
{
	(void)state;
	assert_int_equal(round_trip_of(50e3, 30e3, 20e6).most_ns, 50e3);
	assert_int_equal(round_trip_of(250e3, 30e3, 200e3).least_ns, 200e3);
	assert_int_equal(round_trip_of(9e6, 30e3, 200e3).least_ns, 30e3);
	assert_int_equal(round_trip_of(10e3, 5e6, 6e6).least_ns, 5e6);
	/* Without pings, the peer may have held its acknowledgements back. */
	assert_int_equal(round_trip_of(0, 30e3, 20e6).least_ns, 30e3);
	assert_int_equal(round_trip_of(0, 30e3, 20e6).most_ns, 20e6);
}

/* No driver in the lab counts pause frames. */
static void pause_frames_are_known_only_where_the_driver_counts_them(void **state)
{
	struct nl_msg *reply = nlmsg_alloc_simple(0, 0);
	struct tcp_nic nic = { 0 };
	struct nlattr *counts;

	(void)state;
	memset(nlmsg_reserve(reply, GENL_HDRLEN, NLMSG_ALIGNTO), 0, GENL_HDRLEN);
	nla_put_u8(reply, ETHTOOL_A_PAUSE_RX, 1);
	nic_take_pause_counts(nlmsg_hdr(reply), &nic);
	assert_int_equal(nic.known, 0);
	counts = nla_nest_start(reply, NLA_F_NESTED | ETHTOOL_A_PAUSE_STATS);
	nla_put_u64(reply, ETHTOOL_A_PAUSE_STAT_RX_FRAMES, 1ULL << 40);
	nla_nest_end(reply, counts);
	nic_take_pause_counts(nlmsg_hdr(reply), &nic);
	assert_int_equal(nic.known, BIT(NIC_PAUSES_RECEIVED));
	assert_int_equal(nic.counters[NIC_PAUSES_RECEIVED], 1ULL << 40);
	nlmsg_free(reply);
}

#define POLLED_TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLLED_TEST(counts_go_on_through_a_wrap_and_a_new_socket),
		POLLED_TEST(keep_alives_are_no_io),
		POLLED_TEST(a_worker_is_stalled_only_while_it_reads_nothing),
		POLLED_TEST(work_that_has_just_come_to_a_quiet_queue_is_no_stall),
		POLLED_TEST(a_fast_retransmission_is_no_wait),
		POLLED_TEST(silence_counts_only_while_pings_are_answered),
		POLLED_TEST(a_delayed_acknowledgement_is_no_loss),
		POLLED_TEST(intervals_add_up_to_the_whole),
		POLLED_TEST(a_controller_that_was_forgotten_counts_from_zero),
		cmocka_unit_test(a_ping_counts_only_within_what_tcp_has_seen),
		cmocka_unit_test(pause_frames_are_known_only_where_the_driver_counts_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
