// SPDX-License-Identifier: MIT
/* The program as it loads on PREEMPT_RT, where one frame can interrupt another on its CPU. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "filter_fixture.h"
#include "support.h"

static const char *version;

/* In the place of the C library's. */
int uname(struct utsname *name)
{
	long result = syscall(SYS_uname, name);

	text_copy(name->version, sizeof(name->version), version ? version : "");
	return (int)result;
}

/* Returns how many allowed peers the CPUs remember after some frames. */
static size_t remembered_peers(struct fixture *fixture)
{
	struct packet packet = { .source = address_of("192.0.2.2"),
				 .destination = address_of("192.0.2.1"),
				 .protocol = IPPROTO_TCP,
				 .tcp_flags = TH_ACK,
				 .source_port = 40000,
				 .port = 4420 };
	const size_t cpu_count = (size_t)libbpf_num_possible_cpus();
	struct filter_cpu *cpus;
	size_t count = 0;

	fixture_load(fixture, MULTI_BUFFER);
	fixture_install(fixture, FILTER_SLOT_CURRENT, "allow = 192.0.2.2", true, 0);
	for (int i = 0; i < 3; i++)
		assert_int_equal(fixture_send(fixture, &packet).reason, REASON_ALLOWED);
	packet.tcp_flags = TH_SYN;
	assert_int_equal(fixture_send(fixture, &packet).reason, REASON_ALLOWED);
	assert_int_equal(fixture->totals.handshakes[HANDSHAKE_SYN], 1);
	packet.source = address_of("192.0.2.3");
	assert_int_equal(fixture_send(fixture, &packet).verdict, VERDICT_DROPPED);

	cpus = calloc(cpu_count, sizeof(*cpus));
	assert_int_equal(
		bpf_map_lookup_elem(fixture->program.maps[MAP_TOTALS], &(__u32){ 0 }, cpus), 0);
	for (size_t i = 0; i < cpu_count * FILTER_RECENT_PEERS; i++)
		count += cpus[i / FILTER_RECENT_PEERS].recent[i % FILTER_RECENT_PEERS].stamp != 0;
	free(cpus);
	return count;
}

static void an_ordinary_kernel_remembers_a_peer_on_its_cpu(void **fixture)
{
	version = "#1 SMP PREEMPT_DYNAMIC Debian 6.12.22-1 (2025-04-10)";
	assert_int_equal(remembered_peers(*fixture), 1);
}

static void a_realtime_kernel_judges_each_frame_by_the_policy_alone(void **fixture)
{
	version = "#1 SMP PREEMPT_RT Debian 6.12.22-1 (2025-04-10)";
	assert_int_equal(remembered_peers(*fixture), 0);
}

static void a_realtime_kernel_counts_each_refused_frame_in_the_shared_row(void **state)
{
	const struct packet packet = { .source = address_of("192.0.2.3"),
				       .destination = address_of("192.0.2.1"),
				       .protocol = IPPROTO_TCP,
				       .port = 4420 };
	struct fixture *fixture = *state;
	struct filter_tally row;

	version = "#1 SMP PREEMPT_RT";
	fixture_load(fixture, MULTI_BUFFER);
	fixture_install(fixture, FILTER_SLOT_CURRENT, "allow = 192.0.2.2", true, 0);
	for (int i = 0; i < 10; i++)
		fixture_send(fixture, &packet);
	assert_int_equal(
		bpf_map_lookup_elem(fixture->program.maps[MAP_SOURCES], &packet.source, &row), 0);
	assert_int_equal(row.frames, 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(an_ordinary_kernel_remembers_a_peer_on_its_cpu),
		fixture_test(a_realtime_kernel_judges_each_frame_by_the_policy_alone),
		fixture_test(a_realtime_kernel_counts_each_refused_frame_in_the_shared_row),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
