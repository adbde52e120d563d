// SPDX-License-Identifier: MIT
/* The counts of refused sources, which are in shared rows and in each CPU's slots. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include "filter_fixture.h"
#include "support.h"

#define FRAME_BYTES 54

static void load(struct fixture *fixture)
{
	fixture_load(fixture, MULTI_BUFFER);
	fixture_install(fixture, FILTER_SLOT_CURRENT, "allow = 192.0.2.2", false, 0);
}

static struct packet from(struct in6_addr source)
{
	return (struct packet){ .source = source,
				.destination = address_of(address_is_ipv4(&source) ? "192.0.2.1"
										   : "2001:db8::1"),
				.protocol = IPPROTO_TCP,
				.port = 4420 };
}

static struct in6_addr stranger(uint32_t number)
{
	return address_from_ipv4(htonl(0x0a000000 + number));
}

static void send_frames(struct fixture *fixture, struct in6_addr source, int count)
{
	const struct packet packet = from(source);

	for (int i = 0; i < count; i++)
		fixture_send(fixture, &packet);
}

static uint64_t frames_in_row(const struct fixture *fixture, struct in6_addr source)
{
	struct filter_tally row;

	assert_int_equal(bpf_map_lookup_elem(fixture->program.maps[MAP_SOURCES], &source, &row), 0);
	return row.frames;
}

/* As if each CPU's last refused frame had come in an earlier epoch. */
static void end_epoch(const struct fixture *fixture)
{
	const int map = fixture->program.maps[MAP_CPU_SOURCES], count = libbpf_num_possible_cpus();
	g_autofree struct filter_cpu_sources *cpus =
		g_new(struct filter_cpu_sources, (size_t)count);

	assert_int_equal(bpf_map_lookup_elem(map, &(__u32){ 0 }, cpus), 0);
	for (int cpu = 0; cpu < count; cpu++) {
		cpus[cpu].epoch--;
		for (size_t i = 0; i < G_N_ELEMENTS(cpus->slots); i++)
			cpus[cpu].slots[i].period = cpus[cpu].slots[i].period != 0;
	}
	assert_int_equal(bpf_map_update_elem(map, &(__u32){ 0 }, cpus, BPF_ANY), 0);
}

static void assert_counts(struct fixture *fixture, size_t sources, uint64_t frames_of_each)
{
	const struct filter_counts *counts = fixture_counts(fixture);

	assert_int_equal(counts->source_count, sources);
	for (size_t i = 0; i < sources; i++) {
		assert_int_equal(counts->sources[i].tally.frames, frames_of_each);
		assert_int_equal(counts->sources[i].tally.bytes, frames_of_each * FRAME_BYTES);
	}
}

/* Returns false if the machine has no such CPU for this process. */
static bool move_to(int cpu)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET((size_t)cpu, &one);
	return !sched_setaffinity(0, sizeof(one), &one);
}

static void denied_sources_are_ranked(void **fixture)
{
	const struct filter_counts *counts;

	load(*fixture);
	send_frames(*fixture, address_of("192.0.2.9"), 4);
	send_frames(*fixture, address_of("2001:db8::9"), 5);
	send_frames(*fixture, address_of("192.0.2.2"), 2);
	counts = fixture_counts(*fixture);
	assert_int_equal(counts->source_count, 2);
	assert_string_equal(address_format(&counts->sources[0].address).text, "2001:db8::9");
	assert_int_equal(counts->sources[0].tally.frames, 5);
	assert_int_equal(counts->sources[1].tally.bytes, 4 * FRAME_BYTES);
}

static void a_flood_is_counted_on_each_cpu_and_seldom_in_the_shared_row(void **fixture)
{
	uint64_t sent = 0;

	load(*fixture);
	for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
		if (move_to(cpu)) {
			send_frames(*fixture, stranger(1), 200);
			sent += 200;
		}
	}
	assert_counts(*fixture, 1, sent);
	/* An epoch may end during the test, but not twice. */
	send_frames(*fixture, stranger(2), 200);
	assert_true(frames_in_row(*fixture, stranger(1)) < sent / 2 ||
		    frames_in_row(*fixture, stranger(2)) < 100);
}

static void sources_beyond_the_slots_and_emptied_slots_lose_no_frame(void **fixture)
{
	const uint32_t count = 900;

	load(*fixture);
	for (uint32_t i = 0; i < count; i++)
		send_frames(*fixture, stranger(i), 4);
	assert_counts(*fixture, count, 4);
	end_epoch(*fixture);
	for (uint32_t i = count; i--;)
		send_frames(*fixture, stranger(i), 1);
	for (uint32_t i = 0; i < count; i++)
		assert_int_equal(frames_in_row(*fixture, stranger(i)), 5);
	assert_counts(*fixture, count, 5);
}

static void a_source_that_was_evicted_is_listed_again(void **state)
{
	struct fixture *fixture = *state;
	const struct in6_addr source = stranger(1);

	load(fixture);
	send_frames(fixture, source, 10);
	assert_int_equal(bpf_map_delete_elem(fixture->program.maps[MAP_SOURCES], &source), 0);
	assert_counts(fixture, 0, 0);
	end_epoch(fixture);
	send_frames(fixture, source, 1);
	assert_int_equal(fixture_counts(fixture)->source_count, 1);
	assert_in_range(fixture->counts.sources[0].tally.frames, 1, 11);
}

static void a_reader_takes_no_counts_while_slots_are_being_emptied(void **state)
{
	struct fixture *fixture = *state;
	struct filter_source_moves moves;
	struct error error;
	int map;

	load(fixture);
	map = fixture->program.maps[MAP_SOURCE_MOVES];
	send_frames(fixture, stranger(1), 10);
	assert_int_equal(bpf_map_lookup_elem(map, &(__u32){ 0 }, &moves), 0);
	assert_true(moves.begun && moves.ended == moves.begun);
	moves.begun++;
	assert_int_equal(bpf_map_update_elem(map, &(__u32){ 0 }, &moves, BPF_ANY), 0);
	assert_int_equal(counts_read(fixture->program.maps, &fixture->counts, &error), -EAGAIN);
}

static void no_reading_is_short_or_double_while_another_cpu_empties_its_slots(void **state)
{
	const uint32_t count = 100, rounds = 50;
	struct fixture *fixture = *state;
	uint64_t last = 0;
	pid_t sender;
	int status;

	load(fixture);
	sender = fork();
	assert_true(sender >= 0);
	if (!sender) {
		move_to(!sched_getcpu());
		for (uint32_t i = 0; i < rounds * count; i++) {
			send_frames(fixture, stranger(i % count), 3);
			if (i % count == count - 1) {
				usleep(2000);
				end_epoch(fixture);
			}
		}
		_exit(0);
	}
	while (!waitpid(sender, &status, WNOHANG)) {
		const struct filter_counts *counts = fixture_counts(fixture);
		uint64_t listed = 0;

		for (size_t i = 0; i < counts->source_count; i++)
			listed += counts->sources[i].tally.frames;
		/* A frame is counted for its source just before it is counted in the totals. */
		assert_in_range(listed, last, counts_refused(&counts->totals) + 1);
		last = counts_refused(&counts->totals);
	}
	assert_int_equal(status, 0);
	assert_counts(fixture, count, 3ULL * rounds);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(denied_sources_are_ranked),
		fixture_test(a_flood_is_counted_on_each_cpu_and_seldom_in_the_shared_row),
		fixture_test(sources_beyond_the_slots_and_emptied_slots_lose_no_frame),
		fixture_test(a_source_that_was_evicted_is_listed_again),
		fixture_test(a_reader_takes_no_counts_while_slots_are_being_emptied),
		fixture_test(no_reading_is_short_or_double_while_another_cpu_empties_its_slots),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
