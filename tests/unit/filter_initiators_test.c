// SPDX-License-Identifier: MIT
/* The accounting's tables of initiators and hosts, when they are full. */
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
#include "filter_stream.h"
#include "support.h"
#include "util/file.h"

#define GREETING_SIZE (128 + 72 + 1024)
#define EVERYBODY "accounting = on\nallow = 192.0.0.0/8"

static void become(uint32_t initiator)
{
	connection.source.s6_addr32[3] = htonl(0xc0100000 + initiator);
}

/* An ICReq and the Connect of an I/O queue. */
static void connect_as(struct fixture *fixture, const char *nqn)
{
	stream_make(1, 0, nqn);
	connection.source_port++;
	assert_int_equal(stream_segment(fixture, TH_SYN, -1U, NULL, 0).verdict, VERDICT_PASSED);
	stream_send(fixture, 0, GREETING_SIZE, GREETING_SIZE);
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
	struct fixture *fixture = stream_start(state, EVERYBODY);

	for (uint32_t i = 0; i < FILTER_INITIATORS + 9; i++) {
		become(i);
		assert_int_equal(stream_segment(fixture, TH_SYN, 0, NULL, 0).verdict,
				 VERDICT_PASSED);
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
	struct fixture *fixture = stream_start(state, EVERYBODY);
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
		stream_send(fixture, GREETING_SIZE + 72 * round, GREETING_SIZE + 72 * (round + 1),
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
	struct fixture *fixture = stream_start(state, EVERYBODY);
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
	stream_open_from(fixture, 1, 1);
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
		fixture_test(a_table_full_of_live_initiators_keeps_them_and_counts_the_rest),
		fixture_test(departed_initiators_give_up_their_rows_and_totals_stay_exact),
		fixture_test(one_address_with_ever_new_nqns_reuses_their_rows),
		fixture_test(full_tables_of_the_first_release_are_taken_over_and_reused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
