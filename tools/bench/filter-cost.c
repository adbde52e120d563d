// SPDX-License-Identifier: MIT
/*
 * Time per frame of the filter beside xdp-filter's and bpfilter's programs, by BPF_PROG_TEST_RUN.
 * filter-cost runs it, and docs/performance.md has the method. Exits with 3 if it misses a target.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <limits.h>
#include <linux/pkt_cls.h>
#include <math.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "filter/program.h"
#include "filter/tables.h"
#include "tests/unit/frames.h"
#include "util/array_size.h"
#include "util/clock.h"
#include "util/file.h"

#define ROUNDS 21
#define REPEATS 100000
#define VARIED_FRAMES 5000
#define USUAL_PREFIXES 1000
#define CROWD_SOURCES (4 << FILTER_SOURCE_SLOT_BITS)
#define PEER_SOURCE_RULE 1 /* xdp-filter's flags */
#define PEER_TCP_DESTINATION_RULE 6

enum subject {
	OURS,
	OURS_LIMITED,	/* with a limit on new connections, and denials with a time */
	OURS_CLUSTERED, /* one prefix is so far from the others that the index does not help */
	OURS_SINGLE_BUFFER,
	OURS_AT_TC,
	EMPTY,
	XDP_FILTER,
	BPFILTER,
};

static const struct row {
	const char *name;
	enum subject subject;
	uint32_t sources; /* if set, each frame comes from one of so many at random */
	bool is_ipv6, is_denied, has_most_prefixes, has_no_linear_bytes, is_on_two_cpus;
	bool has_no_slot;	   /* other denied sources have filled the slots of both CPUs */
	double target;		   /* as a ratio to the last row of xdp-filter */
	double target_of_previous; /* as a ratio to the row above */
} rows[] = {
#define MOST .has_most_prefixes = true
#define DENIED .is_denied = true
#define IPV6 .is_ipv6 = true
	{ "xdp-filter", .subject = XDP_FILTER },
	{ "a program that only returns", .subject = EMPTY },
	{ "allowed", OURS, .target = 0.30 },
	{ "allowed, with a limit and 128 denials", OURS_LIMITED, .target_of_previous = 1.1 },
	{ "allowed, 65,536 prefixes", OURS, MOST },
	{ "allowed, no linear bytes", OURS, .has_no_linear_bytes = true,
	  .target_of_previous = 1.5 },
	{ "allowed, single-buffer program", .subject = OURS_SINGLE_BUFFER },
	{ "denied", OURS, DENIED, .target = 0.6 },
	{ "denied, on two CPUs at once", OURS, DENIED, .is_on_two_cpus = true },
	{ "denied, on two CPUs, with no slot", OURS, DENIED, .is_on_two_cpus = true,
	  .has_no_slot = true },
	{ "denied, with a limit and 128 denials", OURS_LIMITED, DENIED },
	{ "denied, 65,536 prefixes", OURS, DENIED, MOST, .target = 0.6 },
	{ "denied, no linear bytes", OURS, DENIED, .has_no_linear_bytes = true,
	  .target_of_previous = 1.5 },
	{ "at tc, allowed", .subject = OURS_AT_TC },
	{ "at tc, denied", OURS_AT_TC, DENIED },
	{ "bpfilter, allowed", .subject = BPFILTER },
	{ "bpfilter, allowed, 65,536 prefixes", BPFILTER, MOST },
	{ "bpfilter, denied", BPFILTER, DENIED },

	{ "IPv6: xdp-filter", XDP_FILTER, IPV6 },
	{ "IPv6: allowed", OURS, IPV6 },
	{ "IPv6: denied", OURS, IPV6, DENIED },
	{ "IPv6: bpfilter, allowed", BPFILTER, IPV6 },

	{ "varied: xdp-filter", XDP_FILTER, .sources = USUAL_PREFIXES },
	{ "varied: a program that only returns", EMPTY, .sources = USUAL_PREFIXES },
	{ "varied: 141 allowed", OURS, 141, .target = 0.42 },
	{ "varied: those, with limit and denials", OURS_LIMITED, .sources = 141 },
	{ "varied: those, single-buffer program", OURS_SINGLE_BUFFER, .sources = 141 },
	{ "varied: 1,000 allowed", OURS, USUAL_PREFIXES, .target = 0.55 },
	{ "varied: 1,000 allowed, clustered", OURS_CLUSTERED, .sources = USUAL_PREFIXES },
	{ "varied: 65,536 allowed", OURS, FILTER_MAX_PREFIXES, MOST, .target = 1.0 },
	{ "varied: 141 denied", OURS, 141, DENIED, .target = 0.6 },
	{ "varied: 1,000 denied", OURS, USUAL_PREFIXES, DENIED, .target = 0.6 },
	{ "varied: bpfilter, 1,000 allowed", BPFILTER, .sources = USUAL_PREFIXES },
	{ "varied: bpfilter, 65,536 allowed", BPFILTER, FILTER_MAX_PREFIXES, MOST },
	{ "varied: bpfilter, 1,000 denied", BPFILTER, USUAL_PREFIXES, DENIED },

	{ "varied IPv6: xdp-filter", XDP_FILTER, USUAL_PREFIXES, IPV6 },
	{ "varied IPv6: 1,000 allowed", OURS, USUAL_PREFIXES, IPV6 },
	{ "varied IPv6: 65,536 allowed", OURS, FILTER_MAX_PREFIXES, IPV6, MOST },
	{ "varied IPv6: bpfilter, 1,000 allowed", BPFILTER, USUAL_PREFIXES, IPV6 },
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

static uint32_t prefixes_of(const struct row *row)
{
	return row->has_most_prefixes ? FILTER_MAX_PREFIXES : USUAL_PREFIXES;
}

static void add_prefix(struct policy *policy, uint32_t number, bool is_ipv6)
{
	must(policy_add_prefix(policy, &(struct prefix){ address_of(number, is_ipv6, false), 124 },
			       &error),
	     "policy");
}

static int make_tables(const struct row *row)
{
	struct policy policy = { 0 };
	int tables;

	must(policy_begin_listener(&policy, DEFAULT_LISTENER_NAME, &error), "policy");
	for (uint32_t i = 0; i < prefixes_of(row); i++)
		add_prefix(&policy, i, row->is_ipv6);
	if (row->subject == OURS_CLUSTERED)
		add_prefix(&policy, 1 << 26, row->is_ipv6);
	for (uint32_t i = 0; row->subject == OURS_LIMITED && i < FILTER_MAX_TIMED_DENIALS; i++) {
		const struct denial denial = {
			.prefix = { address_of(USUAL_PREFIXES - 1 - i, row->is_ipv6, false), 128 },
			.until_unix_ns = clock_ns(CLOCK_REALTIME) + 3600 * NS_PER_S
		};

		g_array_append_val(policy.listeners[0].denials, denial);
		policy.limit = (struct connection_limit){ 100, 1000 };
	}
	must(policy_end_listener(&policy, &error), "policy");
	tables = tables_create(&policy, &(struct filter_settings){ .enforce = true }, &error);
	policy_free(&policy);
	return must(tables, "policy");
}

static int load_ours(const struct row *row)
{
	static struct program programs[ARRAY_SIZE(rows)];
	struct program *program = &programs[row - rows];

	must(row->subject == OURS_SINGLE_BUFFER
		     ? program_load_xdp(program, SINGLE_BUFFER, NULL, &error)
		     : program_load(program, row->subject == OURS_AT_TC ? PROGRAM_TC : PROGRAM_XDP,
				    NULL, &error),
	     "load");
	must(tables_install(program->maps[MAP_SLOTS], FILTER_SLOT_CURRENT, make_tables(row),
			    &error),
	     "load");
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
static int load_xdp_filter(const char *path)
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

/* Each row has a program of its own, so that no row fills another's caches. */
static int load(const struct row *row, const char *xdp_filter, const char *bpfilter_pins)
{
	if (row->subject == BPFILTER)
		return must(bpf_obj_get(path_of("%s/ip%d_%u/bf_prog", bpfilter_pins,
						row->is_ipv6 ? 6 : 4, prefixes_of(row))
						.text),
			    "bpfilter's program");
	if (row->subject == XDP_FILTER)
		return load_xdp_filter(xdp_filter);
	return row->subject == EMPTY ? load_empty() : load_ours(row);
}

/* Not a number if the kernel cannot make such a frame. */
static double time_frame(int program, const struct row *row, uint32_t source, int repeats)
{
	static const int actions[2][2] = { { XDP_PASS, XDP_DROP }, { TC_ACT_UNSPEC, TC_ACT_SHOT } };
	static const struct xdp_md no_linear_bytes; /* from Linux 6.18 */
	static struct frame frame;
	LIBBPF_OPTS(bpf_test_run_opts, run, .data_in = frame.bytes, .repeat = repeats);
	int result;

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
	if (row->has_no_linear_bytes) {
		run.ctx_in = &no_linear_bytes;
		run.ctx_size_in = sizeof(no_linear_bytes);
	}
	result = bpf_prog_test_run_opts(program, &run);
	if (result == -EINVAL && row->has_no_linear_bytes)
		return NAN;
	must(result, row->name);
	must((int)run.retval == actions[row->subject == OURS_AT_TC][row->is_denied] ? 0 : -EBADMSG,
	     "wrong verdict");
	return run.duration;
}

static int compare_times(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static double time_varied(int program, const struct row *row)
{
	/* The slowest were interrupted. A median would hide the frames that miss a cache. */
	const size_t kept = VARIED_FRAMES * 99 / 100;
	static double times[VARIED_FRAMES];
	static uint32_t random = 1;
	double sum = 0;

	for (size_t i = 0; i < VARIED_FRAMES; i++) {
		random = random * 1664525 + 1013904223;
		times[i] = time_frame(program, row, (random >> 8) % row->sources, 1);
	}
	qsort(times, VARIED_FRAMES, sizeof(*times), compare_times);
	for (size_t i = 0; i < kept; i++)
		sum += times[i];
	return sum / (double)kept;
}

static double time_repeated(int program, const struct row *row, int repeats)
{
	return time_frame(program, row, USUAL_PREFIXES / 3, repeats);
}

static void run_on(size_t cpu)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	must(sched_setaffinity(0, sizeof(one), &one) ? -errno : 0, "run on CPUs 0 and 1");
}

/* A source's first frame gets it a row, and its second a slot. */
static void fill_slots(int program, const struct row *row, size_t cpu)
{
	run_on(cpu);
	for (uint32_t i = 0; i < 2 * CROWD_SOURCES; i++)
		time_frame(program, row, USUAL_PREFIXES + i / 2, 1);
}

static double time_on_two_cpus(int program, const struct row *row)
{
	pid_t other;
	double ns;

	if (row->has_no_slot) {
		fill_slots(program, row, 1);
		fill_slots(program, row, 0);
	}
	other = fork();
	if (!must(other < 0 ? -errno : other, "fork")) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		run_on(1);
		for (;;)
			time_repeated(program, row, INT_MAX);
	}
	time_repeated(program, row, REPEATS); /* while the other starts */
	ns = time_repeated(program, row, REPEATS);
	must(waitpid(other, NULL, WNOHANG) ? -ECHILD : 0, row->name);
	kill(other, SIGKILL);
	waitpid(other, NULL, 0);
	return ns;
}

static double time_row(int program, const struct row *row)
{
	if (row->is_on_two_cpus)
		return time_on_two_cpus(program, row);
	return row->sources ? time_varied(program, row) : time_repeated(program, row, REPEATS);
}

/* Returns whether it met its target. */
static bool print_row(const struct row *row, double ns, double previous, double xdp_filter)
{
	const double most = row->target * xdp_filter + row->target_of_previous * previous;

	if (isnan(ns)) {
		printf("%-38s not measured: this kernel cannot make such a frame\n", row->name);
		return true;
	}
	printf("%-38s %5.0f  %.2f", row->name, ns, ns / xdp_filter);
	if (row->target)
		printf("  target %.2f", row->target);
	if (row->target_of_previous)
		printf("  %.2f of the row above, target %.2f", ns / previous,
		       row->target_of_previous);
	puts(most && ns > most ? ": missed" : "");
	return !most || ns <= most;
}

int main(int argc, char **argv)
{
	static double times[ARRAY_SIZE(rows)][ROUNDS];
	double previous = 0, xdp_filter = 0;
	int programs[ARRAY_SIZE(rows)];
	bool meets_all = true;

	must(argc == 3 ? 0 : -EINVAL, "name xdp-filter's object and bpfilter's pins");
	must(program_check_privilege(&error), "start");
	run_on(0);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		programs[i] = load(&rows[i], argv[1], argv[2]);
	for (int round = 0; round < ROUNDS; round++)
		for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
			times[i][round] = time_row(programs[i], &rows[i]);

	printf("%-38s %5s  %s\n", "per frame", "ns", "of xdp-filter");
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		double median;

		qsort(times[i], ROUNDS, sizeof(double), compare_times);
		median = times[i][ROUNDS / 2];
		xdp_filter = rows[i].subject == XDP_FILTER ? median : xdp_filter;
		meets_all &= print_row(&rows[i], median, previous, xdp_filter);
		previous = median;
	}
	return meets_all ? 0 : 3;
}
