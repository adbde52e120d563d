// SPDX-License-Identifier: MIT
/* The first-bytes check and the accounting, on TCP streams cut into segments in every way. */
#include <bpf/bpf.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "filter.skel.h"
#include "filter_fixture.h"
#include "support.h"
#include "util/file.h"

#define DROPPING "first_bytes = drop\nallow = 192.0.2.2"
#define ACCOUNTING "first_bytes = drop\naccounting = on\nallow = 192.0.2.2"
#define NQN "nqn.2026-01.example:host1"
#define GREETING_SIZE (128 + 72 + 1024)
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

static struct judgement segment(struct fixture *fixture, uint8_t flags, uint32_t offset,
				const void *bytes, size_t size)
{
	struct packet packet = connection;

	packet.tcp_flags = flags;
	packet.sequence += 1 + offset;
	packet.payload = bytes;
	packet.payload_size = size;
	packet.padding = size < 6 ? 6 - size : 0;
	return fixture_send(fixture, &packet);
}

static bool passes(struct fixture *fixture, uint32_t offset, const void *bytes, size_t size)
{
	return segment(fixture, TH_ACK, offset, bytes, size).verdict == VERDICT_PASSED;
}

static void open_from(struct fixture *fixture, uint16_t port, uint32_t sequence)
{
	connection = (struct packet){ .source = address_of("192.0.2.2"),
				      .destination = address_of("192.0.2.1"),
				      .protocol = IPPROTO_TCP,
				      .source_port = port,
				      .port = 4420,
				      .sequence = sequence };
	assert_int_equal(segment(fixture, TH_SYN, -1U, NULL, 0).verdict, VERDICT_PASSED);
	assert_true(passes(fixture, 0, NULL, 0)); /* its padding is not its first bytes */
}

static struct fixture *start(void **fixture, const char *policy)
{
	fixture_load(*fixture, MULTI_BUFFER);
	fixture_install(*fixture, FILTER_SLOT_CURRENT, policy, true, 0);
	open_from(*fixture, 40000, 1000);
	return *fixture;
}

static void an_icreq_or_a_tls_hello_passes_however_it_is_split(void **state)
{
	struct fixture *fixture = start(state, DROPPING);
	uint8_t kickstart[128] = { 0, 0x40, 128, 72, 128, 0, 0, 0, 9, 9, 31, 3 };

	assert_true(passes(fixture, 0, kickstart, sizeof(kickstart)));
	for (uint16_t split = 1; split < 32; split++) {
		open_from(fixture, split, -16U + split); /* one of them wraps at each byte */
		assert_true(passes(fixture, 0, icreq, split));
		assert_true(passes(fixture, split, icreq + split, sizeof(icreq) - split));
		open_from(fixture, split, 5);
		assert_true(passes(fixture, split, tls_hello + split, sizeof(tls_hello) - split));
		assert_true(passes(fixture, 0, tls_hello, split));
	}
	assert_int_equal(fixture->totals.handshakes[HANDSHAKE_SYN], 63);
	assert_int_equal(fixture->totals.handshakes[HANDSHAKE_ICREQ], 32);
	assert_int_equal(fixture->totals.handshakes[HANDSHAKE_TLS], 31);
}

static void bad_first_bytes_are_only_counted_by_default(void **state)
{
	struct fixture *fixture = start(state, "allow = 192.0.2.2");
	struct judgement judgement = segment(fixture, TH_ACK, 0, JUNK, strlen(JUNK));

	assert_int_equal(judgement.reason, REASON_BAD_FIRST_BYTES);
	assert_int_equal(judgement.verdict, VERDICT_PASSED);
	assert_int_equal(fixture->totals.handshakes[HANDSHAKE_BAD], 1);

	fixture_install(fixture, FILTER_SLOT_CURRENT, DROPPING, false, 0);
	open_from(fixture, 2, 2);
	assert_int_equal(segment(fixture, TH_ACK, 0, JUNK, 4).verdict, VERDICT_WOULD_DROP);
	fixture_install(fixture, FILTER_SLOT_CURRENT, "first_bytes = off\nallow = 192.0.2.2", true,
			0);
	open_from(fixture, 3, 3);
	assert_int_equal(segment(fixture, TH_ACK, 0, JUNK, 4).reason, REASON_ALLOWED);
}

static void a_corrupt_first_frame_does_not_condemn_its_retransmission(void **state)
{
	struct fixture *fixture = start(state, DROPPING);

	for (size_t at = 0; at < 8; at++) {
		uint8_t corrupt[sizeof(icreq)];

		memcpy(corrupt, icreq, sizeof(icreq));
		corrupt[at] ^= 1;
		open_from(fixture, 40000, (uint32_t)at);
		assert_int_equal(passes(fixture, 0, corrupt, sizeof(corrupt)), at == 1 || at == 3);
		assert_true(passes(fixture, 0, icreq, sizeof(icreq)));
	}
}

static void no_bytes_but_the_first_are_judged(void **state)
{
	struct fixture *fixture = start(state, DROPPING);

	assert_false(passes(fixture, 0, JUNK, 4));
	assert_true(passes(fixture, 1, JUNK, 4));
	assert_true(passes(fixture, -1U, JUNK, 1)); /* a keep-alive probe */
	connection.source_port++;		    /* its SYN was never seen */
	assert_true(passes(fixture, 0, JUNK, 4));
	connection.source_port--;

	/* The sequence numbers come round again, after an ICReq that was seen or was not. */
	assert_true(passes(fixture, 0, icreq, sizeof(icreq)));
	assert_true(passes(fixture, 0, JUNK, 4));
	open_from(fixture, 2, 2);
	assert_true(passes(fixture, 1 << 20, JUNK, 4));
	assert_true(passes(fixture, 0, JUNK, 4));

	open_from(fixture, 3, 3);
	assert_int_equal(segment(fixture, TH_RST, 0, JUNK, 4).verdict, VERDICT_PASSED);
	open_from(fixture, 4, 4);
	connection.fragment = FIRST_FRAGMENT;
	assert_true(passes(fixture, 0, JUNK, 4));
	assert_int_equal(fixture->totals.handshakes[HANDSHAKE_UNCHECKED], 2);
}

static void a_connection_that_shares_a_waiting_word_passes(void **state)
{
	struct fixture *fixture = start(state, "first_bytes = drop\nallow = 192.0.2.0/24");

	/* Another host's source ports cover the whole table, with the same sequence number. */
	connection.source = address_of("192.0.2.3");
	for (uint32_t port = 0; port <= UINT16_MAX; port++) {
		connection.source_port = (uint16_t)port;
		assert_true(passes(fixture, 0, JUNK, 4));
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

static void send_stream(struct fixture *fixture, size_t from, size_t to, size_t step)
{
	for (size_t at = from; at < to; at += step)
		assert_true(passes(fixture, (uint32_t)at, stream.bytes + at,
				   at + step < to ? step : to - at));
}

static const struct filter_initiator *only_initiator(struct fixture *fixture)
{
	const struct filter_counts *counts = fixture_counts(fixture);

	assert_int_equal(counts->initiator_count, 1);
	return &counts->initiators[0].counts;
}

static void pdus_are_counted_exactly_however_the_stream_is_cut(void **state)
{
	struct fixture *fixture = start(state, ACCOUNTING);
	const struct filter_initiator *counts;
	uint64_t seed = 3;

	for (uint16_t round = 0; round < 200; round++) {
		size_t longest = (size_t[]){ 30, 1448, 8948, 16000 }[round % 4];

		make_stream(round % 5 != 0, round % 3 ? 0 : 4, NQN);
		open_from(fixture, round, -100U * round);
		for (size_t at = 0; at < stream.size;) {
			size_t again =
				random_next(&seed) % 8 || at < 2000 ? 0 : random_next(&seed) % 2000;
			size_t end = at + 1 + random_next(&seed) % longest;

			end = end < stream.size ? end : stream.size;
			send_stream(fixture, at - again, end, FRAME_ROOM);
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
	struct fixture *fixture = start(state, ACCOUNTING);
	const struct filter_initiator *counts;
	size_t last_pdu;

	make_stream(1, 0, NQN);
	last_pdu = stream.size - 24 - 8192;
	send_stream(fixture, 0, last_pdu - 2000, 1000);
	send_stream(fixture, last_pdu - 1000, stream.size, 1000);
	counts = only_initiator(fixture);
	assert_int_equal(counts->pdus[DATA], 1);
	assert_int_equal(counts->lost_step, 0);

	open_from(fixture, 2, 2);
	send_stream(fixture, 0, last_pdu, 1000);
	send_stream(fixture, last_pdu + 24, last_pdu + 3024, 1000);
	counts = only_initiator(fixture);
	assert_int_equal(counts->pdus[COMMAND], 2 * 132);
	assert_int_equal(counts->pdus[DATA], 1);
	assert_int_equal(counts->lost_step, 1);
	assert_int_equal(counts->unfollowed_frames, 3);
}

static void what_cannot_be_followed_is_counted_and_passes(void **state)
{
	struct fixture *fixture = start(state, ACCOUNTING);
	const struct filter_initiator *counts;

	make_stream(1, 0, NQN);
	assert_true(passes(fixture, 0, tls_hello, sizeof(tls_hello)));
	connection.source_port++; /* older than the filter */
	send_stream(fixture, 128, 2128, 1000);
	open_from(fixture, 2, 2);
	assert_true(passes(fixture, 0, icreq, sizeof(icreq)));
	assert_true(passes(fixture, sizeof(icreq), JUNK, strlen(JUNK)));
	counts = only_initiator(fixture);
	assert_int_equal(counts->tls_connections, 1);
	assert_int_equal(counts->lost_step, 1);
	assert_int_equal(counts->unfollowed_frames, 4);
	assert_int_equal(counts->pdus[COMMAND], 0);
}

static void a_host_nqn_stays_text(void **state)
{
	struct fixture *fixture = start(state, ACCOUNTING);
	char endless[300] = "";
	const struct strings *nqns;

	make_stream(1, 0, "a\x1b[2J\n\xff");
	send_stream(fixture, 0, stream.size, 1448);
	memset(endless, 'x', sizeof(endless) - 1);
	make_stream(1, 0, endless);
	open_from(fixture, 2, 2);
	send_stream(fixture, 0, stream.size, 1448);
	assert_int_equal(only_initiator(fixture)->pdus[DATA], 2);
	nqns = &fixture->counts.initiators[0].host_nqns;
	assert_int_equal(nqns->count, 2);
	assert_string_equal(nqns->items[0], "a\\x1b[2J\\x0a\\xff");
	assert_int_equal(strlen(nqns->items[1]), 223);
}

#define EVERYBODY "accounting = on\nallow = 192.0.0.0/8"

static void become(uint32_t initiator)
{
	connection.source.s6_addr32[3] = htonl(0xc0100000 + initiator);
}

/* An ICReq and the Connect of an I/O queue. */
static void connect_as(struct fixture *fixture, const char *nqn)
{
	make_stream(1, 0, nqn);
	connection.source_port++;
	assert_int_equal(segment(fixture, TH_SYN, -1U, NULL, 0).verdict, VERDICT_PASSED);
	send_stream(fixture, 0, GREETING_SIZE, GREETING_SIZE);
}

/* Moves the stamp at `offset` in every value of the map into the past. */
static void age_map(int map, size_t offset, int64_t ns)
{
	static struct filter_unlisted value;
	static struct filter_host keys[FILTER_FLOWS + 1];
	size_t count = 0;

	/* An update moves the entry, so the keys are listed first. */
	while (!bpf_map_get_next_key(map, count ? &keys[count - 1] : NULL, &keys[count]))
		count++;
	for (size_t i = 0; i < count; i++) {
		assert_int_equal(bpf_map_lookup_elem(map, &keys[i], &value), 0);
		((int64_t *)&value)[offset / sizeof(int64_t)] -= ns;
		assert_int_equal(bpf_map_update_elem(map, &keys[i], &value, BPF_EXIST), 0);
	}
}

static void let_time_pass(struct fixture *fixture, int64_t ns)
{
	const int *maps = fixture->program.maps;
	const int flows = bpf_map__fd(fixture->program.object->maps.flows);

	age_map(maps[MAP_INITIATORS], offsetof(struct filter_initiator, seen_ns), ns);
	age_map(maps[MAP_HOSTS], 0, ns);
	age_map(flows, offsetof(struct filter_flow, host_seen_ns), ns);
	age_map(maps[MAP_UNLISTED], offsetof(struct filter_unlisted, initiators_full_until_ns), ns);
	age_map(maps[MAP_UNLISTED], offsetof(struct filter_unlisted, hosts_full_until_ns), ns);
}

static void assert_totals(struct fixture *fixture, uint64_t connections, uint64_t connects)
{
	const struct filter_initiator sum = counts_sum_initiators(fixture_counts(fixture));

	assert_int_equal(sum.connections, connections);
	assert_int_equal(sum.pdus[ICREQ], connects);
	assert_int_equal(sum.commands[QUEUE_KIND_IO][0x7f], connects);
}

static void a_table_full_of_live_initiators_keeps_them_and_counts_the_rest(void **state)
{
	struct fixture *fixture = start(state, EVERYBODY);

	for (uint32_t i = 0; i < FILTER_INITIATORS + 9; i++) {
		become(i);
		assert_int_equal(segment(fixture, TH_SYN, 0, NULL, 0).verdict, VERDICT_PASSED);
	}
	assert_totals(fixture, FILTER_INITIATORS + 10, 0);
	assert_int_equal(fixture->counts.initiator_count, FILTER_INITIATORS);
	assert_int_equal(fixture->counts.unlisted.departed, 0);
	assert_int_equal(fixture->totals.accounting_overflows, 10);
}

/* A reader beside the program. It fails if the total ever falls on its way to the last. */
static _Noreturn void watch_total(const struct fixture *fixture, uint64_t last)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (uint64_t before = 0, now; before < last; before = now) {
		struct filter_counts counts;
		struct error error;

		if (counts_read(fixture->program.maps, &counts, &error))
			_exit(1);
		now = counts_sum_initiators(&counts).connections;
		if (now < before || now > last)
			_exit(1);
		counts_free(&counts);
	}
	_exit(0);
}

static void departed_initiators_give_up_their_rows_and_totals_stay_exact(void **state)
{
	const uint32_t rounds = 6, each = 1000;
	struct fixture *fixture = start(state, EVERYBODY);
	const pid_t reader = fork();
	struct packet faithful;
	int status;
	const struct initiator_counts *last;

	if (!reader)
		watch_total(fixture, 2 + rounds * each);
	connect_as(fixture, NQN);
	faithful = connection;
	for (uint32_t round = 0; round < rounds; round++) {
		let_time_pass(fixture, FILTER_DEPARTED_NS);
		connection = faithful;
		send_stream(fixture, GREETING_SIZE + 72 * round, GREETING_SIZE + 72 * (round + 1),
			    72);
		for (uint32_t i = round * each; i < (round + 1) * each; i++) {
			become(i);
			connect_as(fixture, "nqn.2026-01.example:brief");
		}
		assert_totals(fixture, 2 + (round + 1) * each, 1 + (round + 1) * each);
	}
	assert_int_equal(waitpid(reader, &status, 0), reader);
	assert_int_equal(status, 0);
	assert_int_equal(fixture->totals.accounting_overflows, 0);
	assert_int_equal(fixture->counts.initiator_count + fixture->counts.unlisted.departed,
			 1 + rounds * each);
	/* The one that stayed has all its counts and its name, and so has the last to come. */
	assert_int_equal(fixture->counts.initiators[0].counts.commands[QUEUE_KIND_IO][2], rounds);
	assert_string_equal(fixture->counts.initiators[0].host_nqns.items[0], NQN);
	last = &fixture->counts.initiators[fixture->counts.initiator_count - 1];
	assert_memory_equal(&last->address, &connection.source, sizeof(last->address));
	assert_int_equal(last->host_nqns.count, 1);
}

static void one_address_with_ever_new_nqns_reuses_their_rows(void **state)
{
	struct fixture *fixture = start(state, EVERYBODY);
	char nqn[32];

	for (uint32_t i = 0; i <= FILTER_HOSTS; i++) {
		snprintf(nqn, sizeof(nqn), "nqn.%u", i);
		connect_as(fixture, nqn);
	}
	assert_int_equal(fixture->totals.accounting_overflows, 1);
	let_time_pass(fixture, FILTER_DEPARTED_NS);
	connect_as(fixture, NQN);
	assert_int_equal(fixture->totals.accounting_overflows, 1);
	assert_true(strings_contain(&fixture_counts(fixture)->initiators[0].host_nqns, NQN));
}

/* As the first release made it. Its rows are full of ones, but for the PDU type that no host sends.
 */
static void pin_released_table(const char *name, uint32_t key_size, uint32_t value_size,
			       uint32_t rows)
{
	const int map = bpf_map_create(BPF_MAP_TYPE_HASH, name, key_size, value_size, rows, NULL);
	uint32_t key[60] = { 0, 0, htonl(0xffff) };
	uint64_t value[532];

	for (size_t i = 0; i < 532; i++)
		value[i] = i != 4 + 15;
	for (uint32_t i = 0; i < rows; i++) {
		key[3] = htonl(0xc0200000 + i);
		assert_int_equal(bpf_map_update_elem(map, key, value, BPF_NOEXIST), 0);
	}
	assert_int_equal(bpf_obj_pin(map, path_of("/sys/fs/bpf/%s", name).text), 0);
	close(map);
}

static void full_tables_of_the_first_release_are_taken_over_and_reused(void **state)
{
	struct fixture *fixture = *state;
	struct error error;

	if (program_check_privilege(&error))
		skip();
	assert_int_equal(unshare(CLONE_NEWNS), 0);
	assert_int_equal(mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL), 0);
	assert_int_equal(mount("bpf", "/sys/fs/bpf", "bpf", 0, NULL), 0);
	pin_released_table("initiators", 16, 4256, 1024);
	pin_released_table("hosts", 240, 8, 4096);
	assert_int_equal(sizeof(struct filter_flow), 328);
	assert_int_equal(program_load(&fixture->program, PROGRAM_XDP, "/sys/fs/bpf", &error), 0);
	fixture_install(fixture, FILTER_SLOT_CURRENT, EVERYBODY, true, 0);

	/* Nothing tells which of them are still there, so all get their full time. */
	open_from(fixture, 1, 1);
	connect_as(fixture, NQN);
	assert_totals(fixture, 1024 + 2, 1024 + 1);
	assert_int_equal(fixture->counts.unlisted.departed, 0);
	let_time_pass(fixture, FILTER_DEPARTED_NS);
	connect_as(fixture, NQN);
	assert_totals(fixture, 1024 + 3, 1024 + 2);
	assert_string_equal(fixture->counts.initiators[0].host_nqns.items[0], NQN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(an_icreq_or_a_tls_hello_passes_however_it_is_split),
		fixture_test(bad_first_bytes_are_only_counted_by_default),
		fixture_test(a_corrupt_first_frame_does_not_condemn_its_retransmission),
		fixture_test(no_bytes_but_the_first_are_judged),
		fixture_test(a_connection_that_shares_a_waiting_word_passes),
		fixture_test(pdus_are_counted_exactly_however_the_stream_is_cut),
		fixture_test(a_gap_loses_step_only_if_it_hides_a_header),
		fixture_test(what_cannot_be_followed_is_counted_and_passes),
		fixture_test(a_host_nqn_stays_text),
		fixture_test(a_table_full_of_live_initiators_keeps_them_and_counts_the_rest),
		fixture_test(departed_initiators_give_up_their_rows_and_totals_stay_exact),
		fixture_test(one_address_with_ever_new_nqns_reuses_their_rows),
		fixture_test(full_tables_of_the_first_release_are_taken_over_and_reused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
