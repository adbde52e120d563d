// SPDX-License-Identifier: MIT
/* The edges of the allowlist that filter_model_test.c does not reach. */
#include <stdio.h>
#include <stdlib.h>

#include "filter_fixture.h"
#include "support.h"
#include "util/array_size.h"
#include "util/clock.h"

static struct packet from(const char *source)
{
	return (struct packet){ .source = address_of(source),
				.destination = address_of(strchr(source, ':') ? "2001:db8::1"
									      : "192.0.2.1"),
				.protocol = IPPROTO_TCP,
				.source_port = 40000,
				.port = 4420,
				.tcp_flags = 0x10 };
}

static bool passes(struct fixture *fixture, struct packet packet)
{
	return fixture_send(fixture, &packet).verdict != VERDICT_DROPPED;
}

static void link_control_and_other_ports_pass(void **fixture)
{
	static const uint16_t types[] = { 0x0806, 0x8809, 0x88cc, 0x8808, 0x88f7, 0x0026 };
	struct packet packet = from("192.0.2.9");
	static struct frame frame;

	fixture_load(*fixture, MULTI_BUFFER);
	fixture_install(*fixture, FILTER_SLOT_CURRENT, "allow = 192.0.2.2", true, 0);
	assert_false(passes(*fixture, packet));
	/* ARP, LACP, LLDP, PFC, PTP and STP, each with a body that looks like that frame. */
	frame_build(&frame, &packet);
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		frame.bytes[12] = (uint8_t)(types[i] >> 8);
		frame.bytes[13] = (uint8_t)types[i];
		assert_int_equal(fixture_run(*fixture, &frame, 0).reason, REASON_OTHER_TRAFFIC);
	}
	packet.port = 22;
	packet.source_port = 4420;
	assert_true(passes(*fixture, packet));
}

static void a_remembered_peer_is_forgotten_at_a_swap(void **fixture)
{
	fixture_load(*fixture, MULTI_BUFFER);
	fixture_install(*fixture, FILTER_SLOT_CURRENT, "allow = 192.0.2.2 2001:db8::2", true, 0);
	assert_true(passes(*fixture, from("192.0.2.2")) && passes(*fixture, from("2001:db8::2")));
	fixture_install(*fixture, FILTER_SLOT_CURRENT, "allow = 192.0.2.3", true, 0);
	assert_false(passes(*fixture, from("192.0.2.2")) || passes(*fixture, from("2001:db8::2")));
}

static void a_remembered_peer_admits_no_neighbour(void **fixture)
{
	fixture_load(*fixture, MULTI_BUFFER);
	fixture_install(
		*fixture, FILTER_SLOT_CURRENT,
		"[listener a]\nport = 192.0.2.1:4420 [2001:db8::1]:4420\nallow = 192.0.2.2 2001:db8::2\n"
		"[listener b]\nport = 4420\nallow = 192.0.2.3",
		true, 0);
	assert_true(passes(*fixture, from("192.0.2.2")) && passes(*fixture, from("2001:db8::2")));
	/* Enough variations of each word that some share the remembered entry. */
	for (uint32_t i = 1; i <= 3000; i++) {
		for (size_t word = 0; word < 10; word++) {
			struct packet packet = from(word < 8 ? "2001:db8::2" : "192.0.2.2");
			struct in6_addr *address = word % 2 ? &packet.source : &packet.destination;

			address->s6_addr32[word < 8 ? word / 2 : 3] ^= i;
			assert_false(passes(*fixture, packet));
		}
	}
}

static void a_trial_ends_by_itself(void **fixture)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	fixture_load(*fixture, MULTI_BUFFER);
	fixture_install(*fixture, FILTER_SLOT_FALLBACK, "allow = 192.0.2.2", true, 0);
	fixture_install(*fixture, FILTER_SLOT_CURRENT, "allow = 192.0.2.3", true,
			now + 3600 * NS_PER_S);
	assert_true(passes(*fixture, from("192.0.2.3")) && !passes(*fixture, from("192.0.2.2")));
	fixture_install(*fixture, FILTER_SLOT_CURRENT, "allow = 192.0.2.3", true, now);
	assert_true(passes(*fixture, from("192.0.2.2")) && !passes(*fixture, from("192.0.2.3")));
}

static void try_the_largest_policy(struct fixture *fixture, const char *first)
{
	struct packet packet = from(first);
	char *text;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	fputs("allow =", stream);
	for (uint32_t i = 0; i < FILTER_MAX_PREFIXES; i++) {
		struct in6_addr address = packet.source;

		address.s6_addr32[3] |= htonl(2 * i);
		fprintf(stream, " %s", address_format(&address).text);
	}
	fclose(stream);
	fixture_install(fixture, FILTER_SLOT_CURRENT, text, true, 0);
	free(text);
	for (uint32_t i = 0; i <= 2 * FILTER_MAX_PREFIXES; i += i < 40 || i > 131000 ? 1 : 37) {
		struct packet probe = packet;

		probe.source.s6_addr32[3] |= htonl(i);
		assert_int_equal(passes(fixture, probe), i % 2 == 0 && i < 2 * FILTER_MAX_PREFIXES);
	}
}

static void the_largest_policies_are_searched_to_both_ends(void **fixture)
{
	fixture_load(*fixture, MULTI_BUFFER);
	try_the_largest_policy(*fixture, "10.0.0.0");
	try_the_largest_policy(*fixture, "2001:db8:5::");
}

static void the_most_ports_are_all_found(void **fixture)
{
	char text[16384] = "allow = 192.0.2.2\n";
	struct packet packet = from("192.0.2.9");

	for (int i = 0; i < FILTER_MAX_LISTENERS; i++)
		text_append(text, sizeof(text), "port = 192.0.2.%d:4420\n", i);
	fixture_load(*fixture, MULTI_BUFFER);
	fixture_install(*fixture, FILTER_SLOT_CURRENT, text, true, 0);
	for (int i = 0; i <= FILTER_MAX_LISTENERS; i++) {
		packet.destination.s6_addr[15] = (uint8_t)i;
		assert_int_equal(passes(*fixture, packet), i == FILTER_MAX_LISTENERS);
	}
}

/* fixture_run() checks that each is counted once. */
static void a_damaged_frame_from_an_allowed_host_always_passes(void **fixture)
{
	static struct frame frame;
	uint64_t seed = 7;

	fixture_load(*fixture, MULTI_BUFFER);
	fixture_install(*fixture, FILTER_SLOT_CURRENT, "accounting = on\nallow = 0.0.0.0/0 ::/0",
			true, 0);
	for (unsigned int i = 0; i < 20000; i++) {
		struct packet packet = from(i % 2 ? "192.0.2.2" : "2001:db8::2");

		packet.tags = i % 3;
		packet.tcp_flags = i % 5 ? 0x10 : 0x02;
		packet.sequence = i % 5 ? 1 : 0;
		packet.payload_size = 200;
		frame_build(&frame, &packet);
		for (int damage = 0; damage < 4; damage++)
			frame.bytes[12 + random_next(&seed) % 80] = (uint8_t)random_next(&seed);
		if (i % 4 == 0)
			frame.size = 14 + random_next(&seed) % 100;
		assert_int_equal(fixture_run(*fixture, &frame, 0).verdict, VERDICT_PASSED);
	}
}

static void denied_sources_are_ranked(void **fixture)
{
	const struct filter_counts *counts;

	fixture_load(*fixture, MULTI_BUFFER);
	fixture_install(*fixture, FILTER_SLOT_CURRENT, "allow = 192.0.2.2", false, 0);
	for (int i = 0; i < 9; i++)
		assert_true(passes(*fixture, from(i < 2	  ? "192.0.2.9"
						  : i < 7 ? "2001:db8::9"
							  : "192.0.2.2")));
	counts = fixture_counts(*fixture);
	assert_int_equal(counts->source_count, 2);
	assert_string_equal(address_format(&counts->sources[0].address).text, "2001:db8::9");
	assert_int_equal(counts->sources[0].tally.frames, 5);
	assert_int_equal(counts->sources[1].tally.bytes, 2 * 54);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(link_control_and_other_ports_pass),
		fixture_test(a_remembered_peer_is_forgotten_at_a_swap),
		fixture_test(a_remembered_peer_admits_no_neighbour),
		fixture_test(a_trial_ends_by_itself),
		fixture_test(the_largest_policies_are_searched_to_both_ends),
		fixture_test(the_most_ports_are_all_found),
		fixture_test(a_damaged_frame_from_an_allowed_host_always_passes),
		fixture_test(denied_sources_are_ranked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
