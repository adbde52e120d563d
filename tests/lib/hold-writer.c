// SPDX-License-Identifier: MIT
/*
 * hold-writer WAY FILE: keeps FILE writable in a way that /proc/PID/fd does not show. Then it makes
 * the file $HELD, or /run/held.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_file(const char *path)
{
	int fd = open(path, O_RDWR);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static void say_held(void)
{
	const char *path = getenv("HELD");

	close(creat(path ? path : "/run/held", 0644));
}

static _Noreturn void *idle(void *unused)
{
	(void)unused;
	for (;;)
		pause();
}

static _Noreturn void hold(void)
{
	say_held();
	idle(NULL);
}

static void *hold_in_own_table(void *path)
{
	if (unshare(CLONE_FILES))
		err(1, "unshare");
	open_file(path);
	hold();
}

static void start_thread(void *(*run)(void *), char *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, argument))
		errx(1, "no thread");
}

static _Noreturn void hold_in_thread(char *path)
{
	start_thread(hold_in_own_table, path);
	pthread_exit(NULL);
}

static _Noreturn void hold_in_one_of_many(char *path)
{
	for (int i = 0; i < 20; i++)
		start_thread(idle, NULL);
	start_thread(hold_in_own_table, path);
	idle(NULL);
}

/* Zeroed entries are no-ops, and the ring is locked while they are submitted. */
static _Noreturn void keep_busy(int ring, const struct io_uring_params *params)
{
	char *map = mmap(NULL, params->sq_off.array, PROT_READ | PROT_WRITE, MAP_SHARED, ring, 0);
	_Atomic unsigned int *submitted, *taken;

	if (map == MAP_FAILED)
		err(1, "mmap");
	submitted = (void *)(map + params->sq_off.tail);
	taken = (void *)(map + params->cq_off.head);
	for (say_held();; *taken += params->sq_entries) {
		*submitted += params->sq_entries;
		if (syscall(SYS_io_uring_enter, ring, params->sq_entries, 0, 0, NULL, 0) < 0)
			err(1, "io_uring_enter");
	}
}

static _Noreturn void hold_in_ring(int fd, int is_busy)
{
	struct io_uring_params params = { 0 };
	int ring = (int)syscall(SYS_io_uring_setup, 16, &params);

	if (ring < 0 || syscall(SYS_io_uring_register, ring, IORING_REGISTER_FILES, &fd, 1))
		err(1, "io_uring");
	close(fd);
	if (is_busy)
		keep_busy(ring, &params);
	hold();
}

int main(int argc, char **argv)
{
	int fd;

	if (argc != 3)
		errx(2, "usage: hold-writer thread|threads|mapping|ring|busy-ring FILE");
	if (!strcmp(argv[1], "thread"))
		hold_in_thread(argv[2]);
	if (!strcmp(argv[1], "threads"))
		hold_in_one_of_many(argv[2]);
	fd = open_file(argv[2]);
	if (strstr(argv[1], "ring"))
		hold_in_ring(fd, !strcmp(argv[1], "busy-ring"));
	if (mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED)
		err(1, "mmap");
	close(fd);
	hold();
}
