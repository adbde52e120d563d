// SPDX-License-Identifier: MIT
/*
 * Time per frame of the filter beside xdp-filter's program, by BPF_PROG_TEST_RUN. filter-cost runs
 * it, and docs/performance.md has the method. Exits with 3 if it misses a target.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/pkt_cls.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "filter/replay.h"
#include "tests/unit/frames.h"
#include "util/array_size.h"
#include "util/clock.h"

#define TARGET_RATIO 0.33
/* The binary search alone takes 16 steps instead of 10. A denied frame always needs the search. */
#define TARGET_GROWTH 1.6
#define TARGET_WITH_LIMIT 1.1
#define ROUNDS 21
#define REPEATS 300000
#define VARIED_FRAMES 20000
#define USUAL_PREFIXES 1000
#define PEER_SOURCE_RULE 1 /* xdp-filter's flags */
#define PEER_TCP_DESTINATION_RULE 6

enum subject {
	EMPTY,
	PEER,
	OURS,
	OURS_LARGEST,
	OURS_LIMITED, /* with a limit on new connections, and denials with a time */
	OURS_AT_TC,
	SUBJECTS
};

static const struct row {
	const char *name;
	enum subject subject;
	bool is_ipv6, is_denied;
	uint32_t sources; /* more than one: each frame comes from one of them at random */
} rows[] = {
	{ "xdp-filter, IPv4", PEER, false, false, 1 },
	{ "1,000 prefixes, IPv4", OURS, false, false, 1 },
	{ "65,536 prefixes, IPv4", OURS_LARGEST, false, false, 1 },
	{ "1,000 prefixes, IPv4, denied", OURS, false, true, 1 },
	{ "65,536 prefixes, IPv4, denied", OURS_LARGEST, false, true, 1 },
	{ "with a limit and 128 denials, IPv4", OURS_LIMITED, false, false, 1 },
	{ "at tc, IPv4", OURS_AT_TC, false, false, 1 },
	{ "at tc, IPv4, denied", OURS_AT_TC, false, true, 1 },
	{ "a program that only returns", EMPTY, false, false, 1 },
	{ "xdp-filter, IPv6", PEER, true, false, 1 },
	{ "1,000 prefixes, IPv6", OURS, true, false, 1 },
	{ "65,536 prefixes, IPv6", OURS_LARGEST, true, false, 1 },
	{ "1,000 prefixes, IPv6, denied", OURS, true, true, 1 },
	{ "varied: xdp-filter, IPv4", PEER, false, false, USUAL_PREFIXES },
	{ "varied: 141 of 1,000 prefixes, IPv4", OURS, false, false, 141 },
	{ "varied: those, with limit and denials", OURS_LIMITED, false, false, 141 },
	{ "varied: 1,000 prefixes, IPv4", OURS, false, false, USUAL_PREFIXES },
	{ "varied: 65,536 prefixes, IPv4", OURS_LARGEST, false, false, FILTER_MAX_PREFIXES },
	{ "varied: 1,000 prefixes, IPv4, denied", OURS, false, true, USUAL_PREFIXES },
	{ "varied: a program that only returns", EMPTY, false, false, USUAL_PREFIXES },
	{ "varied: xdp-filter, IPv6", PEER, true, false, USUAL_PREFIXES },
	{ "varied: 1,000 prefixes, IPv6", OURS, true, false, USUAL_PREFIXES },
	{ "varied: 65,536 prefixes, IPv6", OURS_LARGEST, true, false, FILTER_MAX_PREFIXES },
};

static struct error error;

static int must(int result, const char *what)
{
	if (result < 0) {
		fprintf(stderr, "filter-cost: %s: %s\n", what,
			error.text[0] ? error.text : strerror(-result));
		exit(1);
	}
	return result;
}

/* Every other block of 16 addresses is allowed, so that no two prefixes can be joined. */
static struct in6_addr address_of(uint32_t number, bool is_ipv6, bool is_denied)
{
	uint32_t low = htonl(0x0a000000 + number * 32 + (is_denied ? 16 : 0));

	return is_ipv6 ? (struct in6_addr){ .s6_addr32 = { htonl(0x20010db8), 0, 0, low } }
		       : address_from_ipv4(low);
}

static int load_ours(enum subject subject, bool is_ipv6, struct program *program)
{
	const uint32_t prefixes = subject == OURS_LARGEST ? FILTER_MAX_PREFIXES : USUAL_PREFIXES;
	struct policy policy = { 0 };

	must(policy_begin_listener(&policy, DEFAULT_LISTENER_NAME, &error), "policy");
	for (uint32_t i = 0; i < prefixes; i++)
		must(policy_add_prefix(&policy,
				       &(struct prefix){ address_of(i, is_ipv6, false), 124 },
				       &error),
		     "policy");
	for (uint32_t i = 0; subject == OURS_LIMITED && i < FILTER_MAX_TIMED_DENIALS; i++) {
		const struct denial denial = {
			.prefix = { address_of(USUAL_PREFIXES - 1 - i, is_ipv6, false), 128 },
			.until_unix_ns = clock_ns(CLOCK_REALTIME) + 3600 * NS_PER_S
		};

		g_array_append_val(policy.listeners[0].denials, denial);
		policy.limit = (struct connection_limit){ 100, 1000 };
	}
	must(policy_end_listener(&policy, &error), "policy");
	must(replay_load(program, subject == OURS_AT_TC ? PROGRAM_TC : PROGRAM_XDP, &policy, true,
			 &error),
	     "load");
	policy_free(&policy);
	return program->fd;
}

static void add_peer_rule(struct bpf_object *object, const char *map, const void *key, __u64 flags)
{
	__u64 *values = calloc((size_t)libbpf_num_possible_cpus(), sizeof(*values));

	for (int cpu = 0; values && cpu < libbpf_num_possible_cpus(); cpu++)
		values[cpu] = flags;
	must(bpf_map_update_elem(bpf_object__find_map_fd_by_name(object, map), key, values,
				 BPF_ANY),
	     map);
	free(values);
}

/*
 * xdp-filter cannot match a source and a port together, so it blocks 1,000 other sources and
 * another port.
 */
static int load_peer(const char *path)
{
	struct bpf_object *object = bpf_object__open(path);
	__u32 port = htons(8009);
	struct bpf_map *map;

	must(object ? 0 : -errno, path);
	for (map = bpf_object__next_map(object, NULL); map; map = bpf_object__next_map(object, map))
		bpf_map__set_pin_path(map, NULL);
	must(bpf_object__load(object), path);
	for (uint32_t i = 0; i < USUAL_PREFIXES; i++) {
		struct in6_addr ipv4 = address_of(i, false, true), ipv6 = address_of(i, true, true);

		add_peer_rule(object, "filter_ipv4", &ipv4.s6_addr32[3], PEER_SOURCE_RULE);
		add_peer_rule(object, "filter_ipv6", &ipv6, PEER_SOURCE_RULE);
	}
	add_peer_rule(object, "filter_ports", &port, PEER_TCP_DESTINATION_RULE);
	return bpf_program__fd(bpf_object__next_program(object, NULL));
}

static int load_empty(void)
{
	const struct bpf_insn code[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = XDP_PASS },
					 { .code = BPF_JMP | BPF_EXIT } };

	return must(bpf_prog_load(BPF_PROG_TYPE_XDP, "empty", "MIT", code, ARRAY_SIZE(code), NULL),
		    "load");
}

static double time_frame(int program, const struct row *row, uint32_t source, int repeats)
{
	static const int actions[2][2] = { { XDP_PASS, XDP_DROP }, { TC_ACT_UNSPEC, TC_ACT_SHOT } };
	static struct frame frame;
	LIBBPF_OPTS(bpf_test_run_opts, run, .data_in = frame.bytes, .repeat = repeats);

	frame_build(&frame,
		    &(struct packet){ .source = address_of(source, row->is_ipv6, row->is_denied),
				      .destination = address_of(100000, row->is_ipv6, false),
				      .protocol = IPPROTO_TCP,
				      .source_port = (uint16_t)(32768 + source % 28000),
				      .port = 4420,
				      .tcp_flags = TH_ACK,
				      .tcp_option_words = 3,
				      .payload_size = 1428 });
	run.data_size_in = (__u32)frame.size;
	must(bpf_prog_test_run_opts(program, &run), row->name);
	must((int)run.retval == actions[row->subject == OURS_AT_TC][row->is_denied] ? 0 : -EBADMSG,
	     "wrong verdict");
	return run.duration;
}

static int compare_times(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static double median(double *times, size_t count)
{
	qsort(times, count, sizeof(*times), compare_times);
	return times[count / 2];
}

static double time_row(int program, const struct row *row)
{
	static double times[VARIED_FRAMES];
	static uint32_t random = 1;

	if (row->sources == 1)
		return time_frame(program, row, USUAL_PREFIXES / 3, REPEATS);
	for (size_t i = 0; i < VARIED_FRAMES; i++) {
		random = random * 1664525 + 1013904223;
		times[i] = time_frame(program, row, (random >> 8) % row->sources, 1);
	}
	return median(times, VARIED_FRAMES);
}

int main(int argc, char **argv)
{
	static double times[ARRAY_SIZE(rows)][ROUNDS];
	static struct program ours[2][SUBJECTS];
	double ns[ARRAY_SIZE(rows)], peer = 0;
	int programs[2][SUBJECTS];

	must(argc == 2 ? 0 : -EINVAL, "name xdp-filter's object");
	must(program_check_privilege(&error), "start");
	for (int is_ipv6 = 0; is_ipv6 < 2; is_ipv6++) {
		programs[is_ipv6][EMPTY] = load_empty();
		programs[is_ipv6][PEER] = load_peer(argv[1]);
		for (enum subject subject = OURS; subject < SUBJECTS; subject++)
			programs[is_ipv6][subject] =
				load_ours(subject, is_ipv6, &ours[is_ipv6][subject]);
	}
	for (int round = 0; round < ROUNDS; round++)
		for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
			times[i][round] =
				time_row(programs[rows[i].is_ipv6][rows[i].subject], &rows[i]);

	printf("%-38s %5s  %s\n", "per frame", "ns", "of xdp-filter");
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		ns[i] = median(times[i], ROUNDS);
		peer = rows[i].subject == PEER ? ns[i] : peer;
		printf("%-38s %5.0f  %.2f\n", rows[i].name, ns[i], ns[i] / peer);
	}
	printf("allowed IPv4 frame: %.2f of xdp-filter (target: at most %.2f)\n", ns[1] / ns[0],
	       TARGET_RATIO);
	printf("a search of 65,536 prefixes: %.2f of one of 1,000 (target: at most %.2f)\n",
	       ns[4] / ns[3], TARGET_GROWTH);
	printf("with a limit and denials: %.2f of the same without (target: at most %.2f)\n",
	       ns[5] / ns[1], TARGET_WITH_LIMIT);
	return ns[5] / ns[1] > TARGET_WITH_LIMIT || ns[1] / ns[0] > TARGET_RATIO ||
			       ns[4] / ns[3] > TARGET_GROWTH
		       ? 3
		       : 0;
}
