// SPDX-License-Identifier: MIT
/*
 * Prints the nanoseconds that one event takes, none of which has to do with storage. Run it on one
 * CPU.
 *
 *   call-loop getppid|read|switch
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/clock.h"

#define EVENTS 500000

static void read_byte(int fd)
{
	char byte;

	if (read(fd, &byte, 1) != 1)
		err(1, "cannot read /dev/zero");
}

int main(int argc, char **argv)
{
	const int zero = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	const bool switches = argc == 2 && !strcmp(argv[1], "switch");
	const bool reads = argc == 2 && !strcmp(argv[1], "read");
	const pid_t parent = getpid(), child = switches ? fork() : parent;
	const uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);

	if (child < 0 || (!switches && !reads && (argc != 2 || strcmp(argv[1], "getppid") != 0)))
		errx(2, "usage: call-loop getppid|read|switch");
	for (int i = 0; i < (switches ? EVENTS / 2 : EVENTS); i++) {
		if (switches)
			sched_yield();
		else if (reads)
			read_byte(zero);
		else
			syscall(SYS_getppid);
	}
	if (!child)
		return 0;
	wait(NULL);
	printf("%.0f\n", (double)(clock_ns(CLOCK_MONOTONIC) - start_ns) / EVENTS);
	return 0;
}
