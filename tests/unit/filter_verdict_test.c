// SPDX-License-Identifier: MIT
/* The edges of the allowlist that filter_model_test.c does not reach. */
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

/* Every other address from `first` on. */
static void allow_many(GString *text, const char *first, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		struct in6_addr address = address_of(first);

		address.s6_addr32[3] |= htonl(2 * i);
		g_string_append_printf(text, " %s", address_format(&address).text);
	}
}

static void probe_many(struct fixture *fixture, const char *first, uint32_t count)
{
	for (uint32_t i = 0; i <= 2 * count; i += i < 40 || i + 80 > 2 * count ? 1 : 37) {
		struct packet probe = from(first);

		probe.source.s6_addr32[3] |= htonl(i);
		assert_int_equal(passes(fixture, probe), i % 2 == 0 && i < 2 * count);
	}
}

/* The index lies among the unused ranges, and changes its place above a quarter of IPv4. */
static void the_largest_policies_are_searched_to_both_ends(void **fixture)
{
	static const uint32_t ipv4_counts[] = { 0, FILTER_MAX_PREFIXES / 4,
						FILTER_MAX_PREFIXES / 4 + 1, FILTER_MAX_PREFIXES };

	fixture_load(*fixture, MULTI_BUFFER);
	for (size_t i = 0; i < ARRAY_SIZE(ipv4_counts); i++) {
		g_autoptr(GString) text = g_string_new("allow =");

		allow_many(text, "10.0.0.0", ipv4_counts[i]);
		allow_many(text, "2001:db8:5::", FILTER_MAX_PREFIXES - ipv4_counts[i]);
		fixture_install(*fixture, FILTER_SLOT_CURRENT, text->str, true, 0);
		probe_many(*fixture, "10.0.0.0", ipv4_counts[i]);
		probe_many(*fixture, "2001:db8:5::", FILTER_MAX_PREFIXES - ipv4_counts[i]);
	}
	fixture_remove_index(*fixture);
	probe_many(*fixture, "10.0.0.0", FILTER_MAX_PREFIXES);
}

static void an_index_of_low_halves_admits_no_other_network(void **fixture)
{
	fixture_load(*fixture, MULTI_BUFFER);
	fixture_install(*fixture, FILTER_SLOT_CURRENT,
			"allow = 2001:db8:5::2 2001:db8:5:0:ffff:ffff:ffff:ffff", true, 0);
	assert_true(passes(*fixture, from("2001:db8:5::2")));
	assert_true(passes(*fixture, from("2001:db8:5:0:ffff:ffff:ffff:ffff")));
	assert_false(passes(*fixture, from("2001:db8:5::1")));
	assert_false(passes(*fixture, from("2001:db8:4::2")));
	assert_false(passes(*fixture, from("2001:db8:6::2")));
}

static void the_most_listeners_each_have_their_own_allowlist(void **fixture)
{
	g_autoptr(GString) text = g_string_new("");
	struct packet packet = from("10.0.0.1");

	for (int i = 1; i <= FILTER_MAX_LISTENERS; i++)
		g_string_append_printf(
			text, "[listener l%d]\nport = %d\nallow = 10.0.%d.1 11.0.0.0/8\n", i, i, i);
	fixture_load(*fixture, MULTI_BUFFER);
	fixture_install(*fixture, FILTER_SLOT_CURRENT, text->str, true, 0);
	for (packet.port = 1; packet.port <= FILTER_MAX_LISTENERS; packet.port++) {
		packet.source.s6_addr[14] = (uint8_t)packet.port;
		assert_true(passes(*fixture, packet));
		packet.source.s6_addr[14]++;
		assert_false(passes(*fixture, packet));
	}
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(link_control_and_other_ports_pass),
		fixture_test(a_remembered_peer_is_forgotten_at_a_swap),
		fixture_test(a_remembered_peer_admits_no_neighbour),
		fixture_test(a_trial_ends_by_itself),
		fixture_test(the_largest_policies_are_searched_to_both_ends),
		fixture_test(an_index_of_low_halves_admits_no_other_network),
		fixture_test(the_most_listeners_each_have_their_own_allowlist),
		fixture_test(the_most_ports_are_all_found),
		fixture_test(a_damaged_frame_from_an_allowed_host_always_passes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
