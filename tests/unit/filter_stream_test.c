// SPDX-License-Identifier: MIT
/* The first-bytes check and the accounting, on TCP streams cut into segments in every way. */
#include <netinet/tcp.h>

#include "rig.h"
#include "support.h"

#define DROPPING "first_bytes = drop\nallow = 192.0.2.2"
#define ACCOUNTING "first_bytes = drop\naccounting = on\nallow = 192.0.2.2"
#define NQN "nqn.2026-01.example:host1"
#define JUNK "GET / HTTP/1.1\r\n"

enum {
	ICREQ = 0,
	COMMAND = 4,
	DATA = 6
};

struct stream {
	uint8_t bytes[65536];
	size_t size;
};

static const uint8_t icreq[128] = { 0, 0, 128, 0, 128 };
static const uint8_t tls_hello[32] = { 0x16, 3, 1, 0, 0xe6, 1 };
static struct packet connection;
static struct stream stream;

static struct judgement segment(struct rig *rig, uint8_t flags, uint32_t offset, const void *bytes,
				size_t size)
{
	struct packet packet = connection;

	packet.tcp_flags = flags;
	packet.sequence += 1 + offset;
	packet.payload = bytes;
	packet.payload_size = size;
	packet.padding = size < 6 ? 6 - size : 0;
	return rig_send(rig, &packet);
}

static bool passes(struct rig *rig, uint32_t offset, const void *bytes, size_t size)
{
	return segment(rig, TH_ACK, offset, bytes, size).verdict == VERDICT_PASSED;
}

static void open_from(struct rig *rig, uint16_t port, uint32_t sequence)
{
	connection = (struct packet){ .source = address_of("192.0.2.2"),
				      .destination = address_of("192.0.2.1"),
				      .protocol = IPPROTO_TCP,
				      .source_port = port,
				      .port = 4420,
				      .sequence = sequence };
	assert_int_equal(segment(rig, TH_SYN, -1U, NULL, 0).verdict, VERDICT_PASSED);
	assert_true(passes(rig, 0, NULL, 0)); /* its padding is not its first bytes */
}

static struct rig *start(void **rig, const char *policy)
{
	rig_load(*rig, MULTI_BUFFER);
	rig_install(*rig, FILTER_SLOT_CURRENT, policy, true, 0);
	open_from(*rig, 40000, 1000);
	return *rig;
}

static void an_icreq_or_a_tls_hello_passes_however_it_is_split(void **state)
{
	struct rig *rig = start(state, DROPPING);
	uint8_t kickstart[128] = { 0, 0x40, 128, 72, 128, 0, 0, 0, 9, 9, 31, 3 };

	assert_true(passes(rig, 0, kickstart, sizeof(kickstart)));
	for (uint16_t split = 1; split < 32; split++) {
		open_from(rig, split, -16U + split); /* one of them wraps at each byte */
		assert_true(passes(rig, 0, icreq, split));
		assert_true(passes(rig, split, icreq + split, sizeof(icreq) - split));
		open_from(rig, split, 5);
		assert_true(passes(rig, split, tls_hello + split, sizeof(tls_hello) - split));
		assert_true(passes(rig, 0, tls_hello, split));
	}
	assert_int_equal(rig->totals.handshakes[HANDSHAKE_SYN], 63);
	assert_int_equal(rig->totals.handshakes[HANDSHAKE_ICREQ], 32);
	assert_int_equal(rig->totals.handshakes[HANDSHAKE_TLS], 31);
}

static void bad_first_bytes_are_only_counted_by_default(void **state)
{
	struct rig *rig = start(state, "allow = 192.0.2.2");
	struct judgement judgement = segment(rig, TH_ACK, 0, JUNK, strlen(JUNK));

	assert_int_equal(judgement.reason, REASON_BAD_FIRST_BYTES);
	assert_int_equal(judgement.verdict, VERDICT_PASSED);
	assert_int_equal(rig->totals.handshakes[HANDSHAKE_BAD], 1);

	rig_install(rig, FILTER_SLOT_CURRENT, DROPPING, false, 0);
	open_from(rig, 2, 2);
	assert_int_equal(segment(rig, TH_ACK, 0, JUNK, 4).verdict, VERDICT_WOULD_DROP);
	rig_install(rig, FILTER_SLOT_CURRENT, "first_bytes = off\nallow = 192.0.2.2", true, 0);
	open_from(rig, 3, 3);
	assert_int_equal(segment(rig, TH_ACK, 0, JUNK, 4).reason, REASON_ALLOWED);
}

static void a_corrupt_first_frame_does_not_condemn_its_retransmission(void **state)
{
	struct rig *rig = start(state, DROPPING);

	for (size_t at = 0; at < 8; at++) {
		uint8_t corrupt[sizeof(icreq)];

		memcpy(corrupt, icreq, sizeof(icreq));
		corrupt[at] ^= 1;
		open_from(rig, 40000, (uint32_t)at);
		assert_int_equal(passes(rig, 0, corrupt, sizeof(corrupt)), at == 1 || at == 3);
		assert_true(passes(rig, 0, icreq, sizeof(icreq)));
	}
}

static void no_bytes_but_the_first_are_judged(void **state)
{
	struct rig *rig = start(state, DROPPING);

	assert_false(passes(rig, 0, JUNK, 4));
	assert_true(passes(rig, 1, JUNK, 4));
	assert_true(passes(rig, -1U, JUNK, 1)); /* a keep-alive probe */
	connection.source_port++;		/* its SYN was never seen */
	assert_true(passes(rig, 0, JUNK, 4));
	connection.source_port--;

	/* The sequence numbers come round again, after an ICReq that was seen or was not. */
	assert_true(passes(rig, 0, icreq, sizeof(icreq)));
	assert_true(passes(rig, 0, JUNK, 4));
	open_from(rig, 2, 2);
	assert_true(passes(rig, 1 << 20, JUNK, 4));
	assert_true(passes(rig, 0, JUNK, 4));

	open_from(rig, 3, 3);
	assert_int_equal(segment(rig, TH_RST, 0, JUNK, 4).verdict, VERDICT_PASSED);
	open_from(rig, 4, 4);
	connection.fragment = FIRST_FRAGMENT;
	assert_true(passes(rig, 0, JUNK, 4));
	assert_int_equal(rig->totals.handshakes[HANDSHAKE_UNCHECKED], 2);
}

static void a_connection_that_shares_a_waiting_word_passes(void **state)
{
	struct rig *rig = start(state, "first_bytes = drop\nallow = 192.0.2.0/24");

	/* Another host's source ports cover the whole table, with the same sequence number. */
	connection.source = address_of("192.0.2.3");
	for (uint32_t port = 0; port <= UINT16_MAX; port++) {
		connection.source_port = (uint16_t)port;
		assert_true(passes(rig, 0, JUNK, 4));
	}
}

static uint8_t *add_pdu(uint8_t type, uint8_t header_size, uint32_t data_size, uint8_t digest)
{
	uint8_t *pdu = stream.bytes + stream.size;
	uint32_t size = header_size + digest + (data_size ? data_size + digest : 0U);

	/* The data is made of what looks like PDUs. */
	for (uint32_t i = 0; i < size; i++)
		pdu[i] = i < header_size ? 0 : (uint8_t[]){ COMMAND, 0, 72, 0, 72, 0, 0, 0 }[i % 8];
	memcpy(pdu,
	       (uint8_t[]){ type, 0, header_size, (uint8_t)(data_size ? header_size + digest : 0),
			    (uint8_t)size, (uint8_t)(size >> 8) },
	       6);
	stream.size += size;
	return pdu;
}

/* An ICReq, a Connect, 130 commands with opcode 2, a write with data, and one H2CData. */
static void make_stream(uint8_t queue, uint8_t digest, const char *nqn)
{
	uint8_t *pdu;

	stream.size = 0;
	add_pdu(ICREQ, 128, 0, 0);
	pdu = add_pdu(COMMAND, 72, 1024, digest);
	pdu[8] = 0x7f;
	pdu[12] = 1;
	pdu[50] = queue;
	memcpy(pdu + pdu[3] + 512, nqn, strlen(nqn) + 1);
	for (int i = 0; i < 130; i++)
		add_pdu(COMMAND, 72, 0, digest)[8] = 2;
	add_pdu(COMMAND, 72, 4096, digest)[8] = 1;
	add_pdu(DATA, 24, 8192, digest);
}

static void send_stream(struct rig *rig, size_t from, size_t to, size_t step)
{
	for (size_t at = from; at < to; at += step)
		assert_true(passes(rig, (uint32_t)at, stream.bytes + at,
				   at + step < to ? step : to - at));
}

static const struct filter_initiator *only_initiator(struct rig *rig)
{
	const struct filter_counts *counts = rig_counts(rig);

	assert_int_equal(counts->initiator_count, 1);
	return &counts->initiators[0].counts;
}

static void pdus_are_counted_exactly_however_the_stream_is_cut(void **state)
{
	struct rig *rig = start(state, ACCOUNTING);
	const struct filter_initiator *counts;
	uint64_t seed = 3;

	for (uint16_t round = 0; round < 200; round++) {
		size_t longest = (size_t[]){ 30, 1448, 8948, 16000 }[round % 4];

		make_stream(round % 5 != 0, round % 3 ? 0 : 4, NQN);
		open_from(rig, round, -100U * round);
		for (size_t at = 0; at < stream.size;) {
			size_t again =
				random_next(&seed) % 8 || at < 2000 ? 0 : random_next(&seed) % 2000;
			size_t end = at + 1 + random_next(&seed) % longest;

			end = end < stream.size ? end : stream.size;
			send_stream(rig, at - again, end, FRAME_ROOM);
			at = end;
		}
	}
	counts = only_initiator(rig);
	assert_int_equal(counts->connections, 201);
	assert_int_equal(counts->pdus[ICREQ], 200);
	assert_int_equal(counts->pdus[COMMAND], 200 * 132);
	assert_int_equal(counts->pdus[DATA], 200);
	assert_int_equal(counts->commands[QUEUE_KIND_ADMIN][2], 40 * 130);
	assert_int_equal(counts->commands[QUEUE_KIND_IO][2], 160 * 130);
	assert_int_equal(counts->commands[QUEUE_KIND_IO][1], 160);
	assert_int_equal(counts->commands[QUEUE_KIND_IO][0x7f], 160);
	assert_int_equal(counts->lost_step + counts->unfollowed_frames, 0);
	assert_int_equal(rig->counts.initiators[0].host_nqns.count, 1);
	assert_string_equal(rig->counts.initiators[0].host_nqns.items[0], NQN);
}

static void a_gap_loses_step_only_if_it_hides_a_header(void **state)
{
	struct rig *rig = start(state, ACCOUNTING);
	const struct filter_initiator *counts;
	size_t last_pdu;

	make_stream(1, 0, NQN);
	last_pdu = stream.size - 24 - 8192;
	send_stream(rig, 0, last_pdu - 2000, 1000);
	send_stream(rig, last_pdu - 1000, stream.size, 1000);
	counts = only_initiator(rig);
	assert_int_equal(counts->pdus[DATA], 1);
	assert_int_equal(counts->lost_step, 0);

	open_from(rig, 2, 2);
	send_stream(rig, 0, last_pdu, 1000);
	send_stream(rig, last_pdu + 24, last_pdu + 3024, 1000);
	counts = only_initiator(rig);
	assert_int_equal(counts->pdus[COMMAND], 2 * 132);
	assert_int_equal(counts->pdus[DATA], 1);
	assert_int_equal(counts->lost_step, 1);
	assert_int_equal(counts->unfollowed_frames, 3);
}

static void what_cannot_be_followed_is_counted_and_passes(void **state)
{
	struct rig *rig = start(state, ACCOUNTING);
	const struct filter_initiator *counts;

	make_stream(1, 0, NQN);
	assert_true(passes(rig, 0, tls_hello, sizeof(tls_hello)));
	connection.source_port++; /* older than the filter */
	send_stream(rig, 128, 2128, 1000);
	open_from(rig, 2, 2);
	assert_true(passes(rig, 0, icreq, sizeof(icreq)));
	assert_true(passes(rig, sizeof(icreq), JUNK, strlen(JUNK)));
	counts = only_initiator(rig);
	assert_int_equal(counts->tls_connections, 1);
	assert_int_equal(counts->lost_step, 1);
	assert_int_equal(counts->unfollowed_frames, 4);
	assert_int_equal(counts->pdus[COMMAND], 0);
}

static void a_host_nqn_stays_text(void **state)
{
	struct rig *rig = start(state, ACCOUNTING);
	char endless[300] = "";
	const struct strings *nqns;

	make_stream(1, 0, "a\x1b[2J\n\xff");
	send_stream(rig, 0, stream.size, 1448);
	memset(endless, 'x', sizeof(endless) - 1);
	make_stream(1, 0, endless);
	open_from(rig, 2, 2);
	send_stream(rig, 0, stream.size, 1448);
	assert_int_equal(only_initiator(rig)->pdus[DATA], 2);
	nqns = &rig->counts.initiators[0].host_nqns;
	assert_int_equal(nqns->count, 2);
	assert_string_equal(nqns->items[0], "a\\x1b[2J\\x0a\\xff");
	assert_int_equal(strlen(nqns->items[1]), 223);
}

static void a_full_table_is_counted_and_drops_nothing(void **state)
{
	struct rig *rig = start(state, "accounting = on\nallow = 192.0.0.0/16");

	for (uint32_t i = 0; i < FILTER_INITIATORS + 9; i++) {
		connection.source.s6_addr32[3] = htonl(0xc0001000 + i);
		assert_int_equal(segment(rig, TH_SYN, 0, NULL, 0).verdict, VERDICT_PASSED);
	}
	assert_int_equal(rig_counts(rig)->initiator_count, FILTER_INITIATORS);
	assert_int_equal(rig->totals.accounting_overflows, 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(an_icreq_or_a_tls_hello_passes_however_it_is_split),
		rig_test(bad_first_bytes_are_only_counted_by_default),
		rig_test(a_corrupt_first_frame_does_not_condemn_its_retransmission),
		rig_test(no_bytes_but_the_first_are_judged),
		rig_test(a_connection_that_shares_a_waiting_word_passes),
		rig_test(pdus_are_counted_exactly_however_the_stream_is_cut),
		rig_test(a_gap_loses_step_only_if_it_hides_a_header),
		rig_test(what_cannot_be_followed_is_counted_and_passes),
		rig_test(a_host_nqn_stays_text),
		rig_test(a_full_table_is_counted_and_drops_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
