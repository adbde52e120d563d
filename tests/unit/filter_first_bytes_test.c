// SPDX-License-Identifier: MIT
/* The first-bytes check, on TCP streams cut into segments in every way. */
#include <netinet/tcp.h>

#include "filter_stream.h"
#include "support.h"

#define DROPPING "first_bytes = drop\nallow = 192.0.2.2"

static void an_icreq_or_a_tls_hello_passes_however_it_is_split(void **state)
{
	struct fixture *fixture = stream_start(state, DROPPING);
	uint8_t kickstart[128] = { 0, 0x40, 128, 72, 128, 0, 0, 0, 9, 9, 31, 3 };

	assert_true(stream_passes(fixture, 0, kickstart, sizeof(kickstart)));
	for (uint16_t split = 1; split < 32; split++) {
		stream_open_from(fixture, split, -16U + split); /* one of them wraps at each byte */
		assert_true(stream_passes(fixture, 0, icreq, split));
		assert_true(stream_passes(fixture, split, icreq + split, sizeof(icreq) - split));
		stream_open_from(fixture, split, 5);
		assert_true(stream_passes(fixture, split, tls_hello + split,
					  sizeof(tls_hello) - split));
		assert_true(stream_passes(fixture, 0, tls_hello, split));
	}
	assert_int_equal(fixture->totals.handshakes[HANDSHAKE_SYN], 63);
	assert_int_equal(fixture->totals.handshakes[HANDSHAKE_ICREQ], 32);
	assert_int_equal(fixture->totals.handshakes[HANDSHAKE_TLS], 31);
}

static void bad_first_bytes_are_only_counted_by_default(void **state)
{
	struct fixture *fixture = stream_start(state, "allow = 192.0.2.2");
	struct judgement judgement = stream_segment(fixture, TH_ACK, 0, JUNK, strlen(JUNK));

	assert_int_equal(judgement.reason, REASON_BAD_FIRST_BYTES);
	assert_int_equal(judgement.verdict, VERDICT_PASSED);
	assert_int_equal(fixture->totals.handshakes[HANDSHAKE_BAD], 1);

	fixture_install(fixture, FILTER_SLOT_CURRENT, DROPPING, false, 0);
	stream_open_from(fixture, 2, 2);
	assert_int_equal(stream_segment(fixture, TH_ACK, 0, JUNK, 4).verdict, VERDICT_WOULD_DROP);
	fixture_install(fixture, FILTER_SLOT_CURRENT, "first_bytes = off\nallow = 192.0.2.2", true,
			0);
	stream_open_from(fixture, 3, 3);
	assert_int_equal(stream_segment(fixture, TH_ACK, 0, JUNK, 4).reason, REASON_ALLOWED);
}

static void a_corrupt_first_frame_does_not_condemn_its_retransmission(void **state)
{
	struct fixture *fixture = stream_start(state, DROPPING);

	for (size_t at = 0; at < 8; at++) {
		uint8_t corrupt[sizeof(icreq)];

		memcpy(corrupt, icreq, sizeof(icreq));
		corrupt[at] ^= 1;
		stream_open_from(fixture, 40000, (uint32_t)at);
		assert_int_equal(stream_passes(fixture, 0, corrupt, sizeof(corrupt)),
				 at == 1 || at == 3);
		assert_true(stream_passes(fixture, 0, icreq, sizeof(icreq)));
	}
}

static void no_bytes_but_the_first_are_judged(void **state)
{
	struct fixture *fixture = stream_start(state, DROPPING);

	assert_false(stream_passes(fixture, 0, JUNK, 4));
	assert_true(stream_passes(fixture, 1, JUNK, 4));
	assert_true(stream_passes(fixture, -1U, JUNK, 1)); /* a keep-alive probe */
	connection.source_port++;			   /* its SYN was never seen */
	assert_true(stream_passes(fixture, 0, JUNK, 4));
	connection.source_port--;

	/* The sequence numbers come round again, after an ICReq that was seen or was not. */
	assert_true(stream_passes(fixture, 0, icreq, sizeof(icreq)));
	assert_true(stream_passes(fixture, 0, JUNK, 4));
	stream_open_from(fixture, 2, 2);
	assert_true(stream_passes(fixture, 1 << 20, JUNK, 4));
	assert_true(stream_passes(fixture, 0, JUNK, 4));

	stream_open_from(fixture, 3, 3);
	assert_int_equal(stream_segment(fixture, TH_RST, 0, JUNK, 4).verdict, VERDICT_PASSED);
	stream_open_from(fixture, 4, 4);
	connection.fragment = FIRST_FRAGMENT;
	assert_true(stream_passes(fixture, 0, JUNK, 4));
	assert_int_equal(fixture->totals.handshakes[HANDSHAKE_UNCHECKED], 2);
}

static void a_connection_that_shares_a_waiting_word_passes(void **state)
{
	struct fixture *fixture = stream_start(state, "first_bytes = drop\nallow = 192.0.2.0/24");

	/* Another host's source ports cover the whole table, with the same sequence number. */
	connection.source = address_of("192.0.2.3");
	for (uint32_t port = 0; port <= UINT16_MAX; port++) {
		connection.source_port = (uint16_t)port;
		assert_true(stream_passes(fixture, 0, JUNK, 4));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(an_icreq_or_a_tls_hello_passes_however_it_is_split),
		fixture_test(bad_first_bytes_are_only_counted_by_default),
		fixture_test(a_corrupt_first_frame_does_not_condemn_its_retransmission),
		fixture_test(no_bytes_but_the_first_are_judged),
		fixture_test(a_connection_that_shares_a_waiting_word_passes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
