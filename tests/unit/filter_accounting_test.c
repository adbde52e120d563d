// SPDX-License-Identifier: MIT
/* The accounting of PDUs, on TCP streams cut into segments in every way. */
#include "filter_stream.h"
#include "support.h"

#define ACCOUNTING "first_bytes = drop\naccounting = on\nallow = 192.0.2.2"

static const struct filter_initiator *only_initiator(struct fixture *fixture)
{
	const struct filter_counts *counts = fixture_counts(fixture);

	assert_int_equal(counts->initiator_count, 1);
	return &counts->initiators[0].counts;
}

static void pdus_are_counted_exactly_however_the_stream_is_cut(void **state)
{
	struct fixture *fixture = stream_start(state, ACCOUNTING);
	const struct filter_initiator *counts;
	uint64_t seed = 3;

	for (uint16_t round = 0; round < 200; round++) {
		size_t longest = (size_t[]){ 30, 1448, 8948, 16000 }[round % 4];

		stream_make(round % 5 != 0, round % 3 ? 0 : 4, NQN);
		stream_open_from(fixture, round, -100U * round);
		for (size_t at = 0; at < stream.size;) {
			size_t again =
				random_next(&seed) % 8 || at < 2000 ? 0 : random_next(&seed) % 2000;
			size_t end = at + 1 + random_next(&seed) % longest;

			end = end < stream.size ? end : stream.size;
			stream_send(fixture, at - again, end, FRAME_ROOM);
			at = end;
		}
	}
	counts = only_initiator(fixture);
	assert_int_equal(counts->connections, 201);
	assert_int_equal(counts->pdus[ICREQ], 200);
	assert_int_equal(counts->pdus[COMMAND], 200 * 132);
	assert_int_equal(counts->pdus[DATA], 200);
	assert_int_equal(counts->commands[QUEUE_KIND_ADMIN][2], 40 * 130);
	assert_int_equal(counts->commands[QUEUE_KIND_IO][2], 160 * 130);
	assert_int_equal(counts->commands[QUEUE_KIND_IO][1], 160);
	assert_int_equal(counts->commands[QUEUE_KIND_IO][0x7f], 160);
	assert_int_equal(counts->lost_step + counts->unfollowed_frames, 0);
	assert_int_equal(fixture->counts.initiators[0].host_nqns.count, 1);
	assert_string_equal(fixture->counts.initiators[0].host_nqns.items[0], NQN);
}

static void a_gap_loses_step_only_if_it_hides_a_header(void **state)
{
	struct fixture *fixture = stream_start(state, ACCOUNTING);
	const struct filter_initiator *counts;
	size_t last_pdu;

	stream_make(1, 0, NQN);
	last_pdu = stream.size - 24 - 8192;
	stream_send(fixture, 0, last_pdu - 2000, 1000);
	stream_send(fixture, last_pdu - 1000, stream.size, 1000);
	counts = only_initiator(fixture);
	assert_int_equal(counts->pdus[DATA], 1);
	assert_int_equal(counts->lost_step, 0);

	stream_open_from(fixture, 2, 2);
	stream_send(fixture, 0, last_pdu, 1000);
	stream_send(fixture, last_pdu + 24, last_pdu + 3024, 1000);
	counts = only_initiator(fixture);
	assert_int_equal(counts->pdus[COMMAND], 2 * 132);
	assert_int_equal(counts->pdus[DATA], 1);
	assert_int_equal(counts->lost_step, 1);
	assert_int_equal(counts->unfollowed_frames, 3);
}

static void what_cannot_be_followed_is_counted_and_passes(void **state)
{
	struct fixture *fixture = stream_start(state, ACCOUNTING);
	const struct filter_initiator *counts;

	stream_make(1, 0, NQN);
	assert_true(stream_passes(fixture, 0, tls_hello, sizeof(tls_hello)));
	connection.source_port++; /* older than the filter */
	stream_send(fixture, 128, 2128, 1000);
	stream_open_from(fixture, 2, 2);
	assert_true(stream_passes(fixture, 0, icreq, sizeof(icreq)));
	assert_true(stream_passes(fixture, sizeof(icreq), JUNK, strlen(JUNK)));
	counts = only_initiator(fixture);
	assert_int_equal(counts->tls_connections, 1);
	assert_int_equal(counts->lost_step, 1);
	assert_int_equal(counts->unfollowed_frames, 4);
	assert_int_equal(counts->pdus[COMMAND], 0);
}

static void a_host_nqn_stays_text(void **state)
{
	struct fixture *fixture = stream_start(state, ACCOUNTING);
	char endless[300] = "";
	const struct strings *nqns;

	stream_make(1, 0, "a\x1b[2J\n\xff");
	stream_send(fixture, 0, stream.size, 1448);
	memset(endless, 'x', sizeof(endless) - 1);
	stream_make(1, 0, endless);
	stream_open_from(fixture, 2, 2);
	stream_send(fixture, 0, stream.size, 1448);
	assert_int_equal(only_initiator(fixture)->pdus[DATA], 2);
	nqns = &fixture->counts.initiators[0].host_nqns;
	assert_int_equal(nqns->count, 2);
	assert_string_equal(nqns->items[0], "a\\x1b[2J\\x0a\\xff");
	assert_int_equal(strlen(nqns->items[1]), 223);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(pdus_are_counted_exactly_however_the_stream_is_cut),
		fixture_test(a_gap_loses_step_only_if_it_hides_a_header),
		fixture_test(what_cannot_be_followed_is_counted_and_passes),
		fixture_test(a_host_nqn_stays_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
