// SPDX-License-Identifier: MIT
/*
 * The CPU time of polling a target with 141 initiators of 128 queues each. Loopback sockets stand
 * in for the queues, and every one carries data between two polls.
 *
 *   tcp-cost BPF_OBJECT POLLS
 */
#include <bpf/libbpf.h>
#include <err.h>
#include <glib.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sys/kernel_clock.h"
#include "trace/kernel.h"
#include "trace/tcp_reader.h"

#define INITIATORS 141
#define QUEUES 128
#define SOCKETS (INITIATORS * QUEUES)
#define TARGET_SHARE 0.02

static bool move_to(int fd, int place)
{
	return dup2(fd, place) == place && !close(fd);
}

/* Both ends of each connection count as queues. Their descriptors follow one another. */
static void connect_all(int first)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	const int listener = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);

	if (bind(listener, (struct sockaddr *)&address, size) || listen(listener, 1) ||
	    getsockname(listener, (struct sockaddr *)&address, &size))
		err(1, "cannot listen");
	for (int fd = first; fd < first + SOCKETS; fd += 2)
		if (!move_to(socket(AF_INET, SOCK_STREAM, 0), fd) ||
		    connect(fd, (struct sockaddr *)&address, size) ||
		    !move_to(accept(listener, NULL, NULL), fd + 1))
			err(1, "cannot make connection %d", (fd - first) / 2);
}

static void exchange(int first)
{
	char command[72] = { 0 };

	for (int fd = first; fd < first + SOCKETS; fd += 2)
		if (write(fd, command, sizeof(command)) < 0 ||
		    read(fd + 1, command, sizeof(command)) < 0 ||
		    write(fd + 1, command, sizeof(command)) < 0 ||
		    read(fd, command, sizeof(command)) < 0)
			err(1, "cannot use a connection");
}

static const struct controller_sample *map_sample(const struct bpf_object *object)
{
	const void *sample = mmap(NULL, sizeof(struct controller_sample), PROT_READ, MAP_SHARED,
				  bpf_object__find_map_fd_by_name(object, ".bss"), 0);

	if (sample == MAP_FAILED)
		err(1, "cannot map the program's result");
	return sample;
}

static void poll_all(const struct bpf_program *program, const struct controller_sample *sample,
		     int first, struct tcp_tracker *tracker)
{
	tcp_tracker_begin_poll(tracker, clock_ns(CLOCK_MONOTONIC));
	for (int i = 0; i < INITIATORS; i++) {
		const __u64 descriptors[] = { (__u64)(first + i * QUEUES), QUEUES };

		if (!kernel_run_program(program, descriptors, sizeof(descriptors)) ||
		    sample->socket_count != QUEUES)
			errx(1, "the program read %u of %d sockets", sample->socket_count, QUEUES);
		tcp_tracker_add(tracker, NULL, sample);
	}
	tcp_tracker_end_poll(tracker);
}

/* What a recording or the history does once a second. */
static void take_interval(const struct tcp_tracker *tracker, struct tcp_state *last)
{
	struct tcp_state now = { 0 }, interval = { 0 };

	tcp_tracker_read(tracker, false, &now);
	tcp_state_subtract(&interval, &now, last);
	if (interval.controller_count != INITIATORS ||
	    interval.controllers[0].figures[TCP_BUSY_QUEUES_SUM] != QUEUES)
		errx(1, "the poll did not find every queue busy");
	tcp_state_free(&interval);
	tcp_state_free(last);
	*last = now;
}

int main(int argc, char **argv)
{
	struct bpf_object *object = argc == 3 ? bpf_object__open(argv[1]) : NULL;
	const guint64 polls = argc == 3 ? g_ascii_strtoull(argv[2], NULL, 10) : 0;
	struct tcp_tracker tracker = { .tick_ns = kernel_tick_ns() };
	uint64_t poll_ns = 0, interval_ns = 0;
	const struct controller_sample *sample;
	struct tcp_state last = { 0 };
	double pause_ns, share;
	const int first = 100;

	if (!object || !polls || bpf_object__load(object))
		errx(2, "usage: tcp-cost BPF_OBJECT POLLS");
	sample = map_sample(object);
	connect_all(first);
	for (guint64 i = 0; i <= polls; i++) {
		uint64_t start_ns, polled_ns;

		exchange(first);
		start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		poll_all(bpf_object__next_program(object, NULL), sample, first, &tracker);
		polled_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		take_interval(&tracker, &last);
		/* The first allocates. */
		poll_ns += i ? polled_ns - start_ns : 0;
		interval_ns += i ? clock_ns(CLOCK_THREAD_CPUTIME_ID) - polled_ns : 0;
	}
	poll_ns /= polls;
	interval_ns /= polls;
	pause_ns = (double)tcp_poll_interval_ns(poll_ns, false);
	share = (double)poll_ns / pause_ns + (double)interval_ns / NS_PER_S;
	printf("a poll of %d sockets: %.1f ms, or %.0f ns each\n", SOCKETS,
	       (double)poll_ns / NS_PER_MS, (double)poll_ns / SOCKETS);
	printf("a reading of the %d controllers: %.2f ms\n", INITIATORS,
	       (double)interval_ns / NS_PER_MS);
	printf("a poll every %.1f s and a reading every second: %.2f%% of a core (target: under %.0f%%)\n",
	       pause_ns / NS_PER_S, 100 * share, 100 * TARGET_SHARE);
	return share < TARGET_SHARE ? 0 : 3;
}
