// SPDX-License-Identifier: MIT
/* Policy files, saved state, and the checks before enforcing. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "filter/guard.h"
#include "filter/learn.h"
#include "filter/log_record.h"
#include "filter/policy_file.h"
#include "filter/saved.h"
#include "filter_fixture.h"
#include "support.h"
#include "util/array_size.h"
#include "util/units.h"

#define DEFAULTS "version = 1\nfirst_bytes = count\naccounting = off\n"
#define CANONICAL                                                      \
	DEFAULTS "\n[listener io]\nport = tcp/4420\nport = udp/4791\n" \
		 "allow = 10.0.0.0/8\nallow = 192.0.2.7/32\nallow = 2001:db8::/64\n"

static struct error error;
static char warnings[2048];

static int read_policy(const char *text, struct policy *policy)
{
	g_autofree char *copy = g_strdup(text);

	*policy = (struct policy){ 0 };
	return policy_read_text(copy, "p.ini", policy, &error);
}

static void assert_text_and_free(struct policy *policy, const char *expected)
{
	g_autofree char *text = policy_to_text(policy);

	assert_string_equal(text, expected);
	policy_free(policy);
}

static void policies_are_read_as_people_save_them(void **state)
{
	static const char *const texts[] = {
		CANONICAL,
		CANONICAL
		"; 10.9.9.9\nallow = 10.0.0.0/8 ; was 10.9.9.9\n10.0.0.0/8 ;\n10.0.0.0/8 # ; ::9",
		"\xef\xbb\xbf[listener io]\r\nport=4420,udp/4791\r\nallow=192.0.2.7,10.0.0.0/8,2001:db8::/64\r\n",
		"[listener io]\rport=4420 udp/4791\rallow=192.0.2.7\t10.0.0.0/8;2001:db8::/64",
		"; note\n[Filter]\nFirst-Bytes = COUNT\nAccounting = No\n[ LISTENER \"io\" ] # the array\n"
		"Ports = TCP/4420, UDP/4791, 0.0.0.0:4420 ; again\n"
		"ALLOW = \"2001:DB8:0::/64\",\xc2\xa0::ffff:192.0.2.7, \\\n\t10.0.0.0/8#rack 4\n  192.0.2.7/32,\n",
	};
	struct policy policy;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		if (read_policy(texts[i], &policy))
			fail_msg("%s", error.text);
		g_hash_table_remove_all(policy.listeners[0].comments);
		assert_text_and_free(&policy, CANONICAL);
	}
	assert_int_equal(
		read_policy("allow = [::1] # db-07\ndeny = ::2 UNTIL 2200-01-01T00:00:00Z ; flood",
			    &policy),
		0);
	assert_text_and_free(
		&policy, DEFAULTS
		"\n[listener default]\nport = tcp/4420\nport = tcp/8009\nallow = ::1/128  # db-07\n"
		"deny = ::2/128 until 2200-01-01T00:00:00Z  # flood\n");
}

static void a_bad_policy_is_refused_with_file_line_and_cause(void **state)
{
	static const char *const cases[][3] = {
		{ "\r\n\r\nallow = 10.0.0.5/24", "host-bits-set",
		  "p.ini:3: '10.0.0.5/24' has host bits set: write 10.0.0.0/24 for the network, or 10.0.0.5 for" },
		{ "allow = 2001:db8::1/64", "host-bits-set",
		  "write 2001:db8::/64 for the network" },
		{ "allow = 10.0.0.0/33", "bad-address",
		  "p.ini:1: '10.0.0.0/33' has a bad prefix length" },
		{ "allow = 10.0.0.0/", "bad-address", "has a bad prefix length" },
		{ "allow = 10.0.0.0/255.0.0.0", "bad-address", "has a bad prefix length" },
		{ "allow = 010.0.0.1", "bad-address", "" },
		{ "allow = node7", "bad-address", "'node7'" },
		{ "allow = 10.0.0.1; rack 4", "bad-address", "'rack'" },
		{ "\nallow = 10.0.0.1 ; 10.0.0.2", "ambiguous-comment", "p.ini:2: '10.0.0.2'" },
		{ "allow = ::1\n::2\xc2\xa0;::3#", "ambiguous-comment", "p.ini:2: '::3'" },
		{ "port = 4420 ; 8009", "ambiguous-comment", "'8009'" },
		{ "allow = 10.0.0.0 255.255.255.0", "wildcard-address", "'255.255.255.0'" },
		{ "allow = 10.0.0.0 0.0.0.255", "wildcard-address", "'0.0.0.255'" },
		{ "allow = 0.0.0.0", "wildcard-address", "0.0.0.0/0" },
		{ "allow = ::", "wildcard-address", "0.0.0.0/0" },
		{ "allow = \x1b[2J", "bad-address", "'\\x1b[2J'" },
		{ "port = 0", "bad-address", "65535" },
		{ "port = 65536", "bad-address", "65535" },
		{ "port = sctp/4420", "bad-address", "65535" },
		{ "port = 2001:db8::1:4420", "bad-address", "65535" },
		{ "block = 10.0.0.1", "unknown-key", "'block'" },
		{ "allow = ::1\ndeny = ::1 until tomorrow", "bad-value", "p.ini:2:" },
		{ "new_connections = 0", "bad-value", "p.ini:1:" },
		{ "10.0.0.1", "bad-line", "'allow ='" },
		{ "[target]", "wrong-section", "p.ini:1:" },
		{ "[listener a", "bad-line", "p.ini:1:" },
		{ "[listener a/b]", "bad-value", "'a/b'" },
		{ "[listener a]\nport=1\n[listener A]", "given-twice", "p.ini:3:" },
		{ "[listener a]\nport=1\n[listener b]\nport=1", "given-twice", "tcp/1" },
		{ "[listener a]\n[listener b]", "given-twice", "line 2" },
		{ "[listener a]\naccounting = on", "wrong-section", "accounting" },
		{ "[filter]\nallow = ::1", "wrong-section", "allow" },
		{ "accounting = on\naccounting = off", "given-twice", "p.ini:2: accounting" },
		{ "first_bytes = maybe", "bad-value", "count, drop, off" },
		{ "first_bytes = count drop", "bad-line", "first_bytes" },
		{ "version = 2\nnovelty = 1", "unknown-version", "p.ini:1:" },
		{ "# nothing", "empty-allowlist", "p.ini" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct policy policy;

		assert_true(read_policy(cases[i][0], &policy) < 0);
		assert_error(error, cases[i][1], cases[i][2]);
		policy_free(&policy);
	}
}

static void the_limits_are_refused_where_they_are_passed(void **state)
{
	(void)state;
	for (int of_ports = 0; of_ports < 2; of_ports++) {
		struct policy policy;
		char *text;
		size_t size;
		FILE *stream = open_memstream(&text, &size);

		for (int i = 1; i < 70000; i++)
			fprintf(stream, of_ports ? "port = %d\n" : "allow = ::1 # %d\n", i);
		fclose(stream);
		assert_int_equal(read_policy(text, &policy), -E2BIG);
		assert_contains(error.text, of_ports ? "p.ini:256: more than 255 ports"
						     : "p.ini:65537: more than 65536 prefixes");
		policy_free(&policy);
		free(text);
	}
}

static void a_damaged_policy_is_refused_or_survives_being_written_out(void **state)
{
	static const char alphabet[] = "[]=#;,:/.\"\\ \r\n019af\xef\xc2";
	size_t accepted = 0;
	uint64_t seed = 5;

	(void)state;
	for (int i = 0; i < 20000; i++) {
		char text[] = CANONICAL, *written;
		struct policy policy;

		for (int damage = i % 3; damage >= 0; damage--)
			text[random_next(&seed) % (sizeof(text) - 1)] =
				alphabet[random_next(&seed) % sizeof(alphabet)];
		if (read_policy(text, &policy) == 0) {
			written = policy_to_text(&policy);
			policy_free(&policy);
			assert_int_equal(read_policy(written, &policy), 0);
			assert_text_and_free(&policy, written);
			g_free(written);
			accepted++;
		}
		policy_free(&policy);
	}
	assert_in_range(accepted, 500, 19000);
}

/* Exactly as version 1 wrote it. Every later release must read this. */
static void saved_state_of_version_1_opens(void **root)
{
	struct saved saved;

	tree_write(
		*root, "filter.state",
		"# Written by nvmescope filter, and read by 'nvmescope filter restore'.\n"
		"state_version = 1\nmode = enforce\nnative = bond0\ngeneric = eth2\n\n[filter]\n" CANONICAL);
	assert_int_equal(saved_read(*root, &saved, &error), 0);
	assert_true(saved.enforce);
	assert_string_equal(saved.interfaces[HOOK_NATIVE].items[0], "bond0");
	assert_string_equal(saved.interfaces[HOOK_GENERIC].items[0], "eth2");
	assert_text_and_free(&saved.policy, CANONICAL);
	saved_free(&saved);
}

static void a_log_record_of_version_1_opens(void **state)
{
	struct log_record record = { 0 };
	struct policy policy;

	(void)state;
	assert_int_equal(log_record_read("tests/stored/filter-log/v1.json", &record, &error), 0);
	assert_string_equal(format_time(record.unix_ns).text, "2026-12-31T12:25:42.261Z");
	assert_string_equal(record.user, "root");
	assert_true(record.enforce && record.event == EVENT_CHANGE);
	assert_int_equal(record.differences.count, 2);
	assert_string_equal(record.interfaces.items[1], "eth2");
	assert_int_equal(read_policy(record.policy, &policy), 0);
	assert_int_equal(policy.limit.burst, 516);
	assert_string_equal(
		prefix_format(&g_array_index(policy.listeners[0].denials, struct denial, 0).prefix)
			.text,
		"192.0.2.66/32");
	policy_free(&policy);
	log_record_free(&record);
}

static void other_saved_state_is_refused(void **root)
{
	static const char *const cases[][3] = {
		{ "state_version = 2\nnovelty = 1\n", "unknown-version", "filter.state:1:" },
		{ "state_version = 1\nmode = enforce\n", "damaged-state", "filter.state" },
		{ "state_version = 1\nmode = enforce\n[filter]\n[listener]\nallow = 1.2\n",
		  "damaged-state", "filter.state:5: '1.2'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct saved saved;

		tree_write(*root, "filter.state", cases[i][0]);
		assert_true(saved_read(*root, &saved, &error) < 0);
		assert_error(error, cases[i][1], cases[i][2]);
		saved_free(&saved);
	}
}

/* A change to any of these needs a new FILTER_PIN_FORMAT. */
static void the_pinned_maps_keep_the_layout_of_format_1(void **state)
{
	(void)state;
	assert_int_equal(FILTER_PIN_FORMAT, 1);
	assert_int_equal(sizeof(struct filter_tables), 2762776);
	assert_int_equal(sizeof(struct filter_cpu), 21632);
	assert_int_equal(sizeof(struct filter_cpu_sources), 20608);
	assert_int_equal(sizeof(struct filter_initiator), 4256);
	assert_int_equal(sizeof(struct filter_flow), 328);
	assert_int_equal(sizeof(struct filter_event), 328);
}

static struct connection connection_of(const char *peer, const char *local, uint16_t port)
{
	return (struct connection){ .local = { address_of(local), port, false },
				    .peer = { address_of(peer), 40000, false } };
}

static void note_warning(const char *line)
{
	text_append(warnings, sizeof(warnings), "%s\n", line);
}

static void every_peer_that_would_be_cut_needs_its_own_permission(void **state)
{
	struct connection items[] = { connection_of("192.0.2.2", "192.0.2.1", 4420),
				      connection_of("192.0.2.9", "192.0.2.1", 22),
				      connection_of("192.0.2.3", "192.0.2.1", 4420),
				      connection_of("2001:db8::3", "2001:db8::1", 8009) };
	const struct connections connections = { items, ARRAY_SIZE(items) };
	const struct prefix cuts[] = { { address_of("192.0.2.0"), 120 }, { address_of("::"), 0 } };
	struct policy policy;
	struct guard guard = {
		.policy = &policy, .enforce = true, .cuts = cuts, .warn = note_warning
	};

	(void)state;
	assert_int_equal(read_policy("allow = 192.0.2.2", &policy), 0);
	assert_int_equal(guard_check(&guard, &connections, &error), -EPERM);
	assert_contains(
		error.text,
		"from 192.0.2.3:40000 to tcp/192.0.2.1:4420 and 1 more (from 192.0.2.3, 2001:db8::3)");
	guard.cut_count = 1;
	assert_int_equal(guard_check(&guard, &connections, &error), -EPERM);
	assert_contains(error.text, "from [2001:db8::3]:40000 to tcp/[2001:db8::1]:8009; nothing");
	guard.cut_count = 2;
	assert_int_equal(guard_check(&guard, &connections, &error), 0);
	assert_contains(warnings, "192.0.2.2 stays connected in spite of --cut");
	policy_free(&policy);
}

static void a_port_of_the_target_that_no_listener_covers_is_named(void **state)
{
	struct endpoint ports[] = { { address_of("192.0.2.1"), 4420, false },
				    { address_of("192.0.2.1"), 8009, false } };
	struct policy policy;
	const struct guard guard = { .policy = &policy,
				     .nvmet = { .ports = ports, .port_count = ARRAY_SIZE(ports) },
				     .warn = note_warning };

	(void)state;
	warnings[0] = '\0';
	assert_int_equal(read_policy("port = 192.0.2.11:4420 8009", &policy), 0);
	assert_int_equal(guard_check(&guard, &(struct connections){ 0 }, &error), 0);
	assert_contains(warnings,
			"nvmet has the port tcp/192.0.2.1:4420, which this policy leaves open");
	assert_null(strstr(warnings, "port tcp/192.0.2.1:8009"));
	policy_free(&policy);
}

static void learning_takes_the_tcp_ports(void **root)
{
	static const char *const files[][2] = {
		{ "ports/1/addr_trtype", "tcp\n" },
		{ "ports/1/addr_traddr", "fe80::1%eth0\n" },
		{ "ports/1/addr_trsvcid", "4421\n" },
		{ "ports/1/subsystems/closed", "" },
		{ "subsystems/closed/attr_allow_any_host", "0\n" },
		{ "subsystems/closed/allowed_hosts/nqn\nallow = ::/x", "" },
		{ "ports/2/addr_trtype", "tcp\n" },
		{ "ports/2/addr_traddr", "0.0.0.0\n" },
		{ "ports/2/addr_trsvcid", "\n" },
		{ "ports/2/subsystems/open", "" },
		{ "subsystems/open/attr_allow_any_host", "1\n" },
		{ "ports/3/addr_trtype", "rdma\n" },
		{ "ports/3/addr_trsvcid", "4422\n" },
	};
	struct policy policy = { 0 };
	struct learned learned;
	struct nvmet nvmet;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		tree_write(*root, files[i][0], files[i][1]);
	assert_int_equal(nvmet_read(*root, &nvmet, &error), 0);
	assert_string_equal(nvmet.hosts.items[0], "nqn\\x0aallow = ::");
	assert_string_equal(nvmet.open_subsystems.items[0], "open");
	assert_int_equal(policy_begin_listener(&policy, "a", &error), 0);
	assert_int_equal(learn_policy(&policy, &nvmet, &learned, &error), 0);
	assert_int_equal(policy.listeners[0].port_count, 2);
	assert_string_equal(endpoint_format(&policy.listeners[0].ports[0]).text, "tcp/4420");
	assert_string_equal(endpoint_format(&policy.listeners[0].ports[1]).text,
			    "tcp/[fe80::1]:4421");
	strings_free(&learned.left_out);
	policy_free(&policy);
	nvmet_free(&nvmet);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_log_record_of_version_1_opens),
		cmocka_unit_test(policies_are_read_as_people_save_them),
		cmocka_unit_test(a_bad_policy_is_refused_with_file_line_and_cause),
		cmocka_unit_test(the_limits_are_refused_where_they_are_passed),
		cmocka_unit_test(a_damaged_policy_is_refused_or_survives_being_written_out),
		cmocka_unit_test_setup_teardown(saved_state_of_version_1_opens, tree_setup,
						tree_teardown),
		cmocka_unit_test_setup_teardown(other_saved_state_is_refused, tree_setup,
						tree_teardown),
		cmocka_unit_test(the_pinned_maps_keep_the_layout_of_format_1),
		cmocka_unit_test(every_peer_that_would_be_cut_needs_its_own_permission),
		cmocka_unit_test(a_port_of_the_target_that_no_listener_covers_is_named),
		cmocka_unit_test_setup_teardown(learning_takes_the_tcp_ports, tree_setup,
						tree_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
