// SPDX-License-Identifier: MIT
/* hold-writer WAY FILE: keeps FILE writable in a way that /proc/PID/fd does not show. */
#include <err.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <sched.h>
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

static _Noreturn void hold(void)
{
	close(creat("/run/held", 0644));
	for (;;)
		pause();
}

static void *hold_in_own_table(void *path)
{
	if (unshare(CLONE_FILES))
		err(1, "unshare");
	open_file(path);
	hold();
}

static void hold_in_thread(char *path)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, hold_in_own_table, path))
		errx(1, "no thread");
	pthread_exit(NULL);
}

int main(int argc, char **argv)
{
	int fd;

	if (argc != 3)
		errx(2, "usage: hold-writer thread|mapping|ring FILE");
	if (!strcmp(argv[1], "thread"))
		hold_in_thread(argv[2]);
	fd = open_file(argv[2]);
	if (!strcmp(argv[1], "mapping")) {
		if (mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED)
			err(1, "mmap");
	} else if (syscall(SYS_io_uring_register,
			   syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){ 0 }),
			   IORING_REGISTER_FILES, &fd, 1)) {
		err(1, "io_uring");
	}
	close(fd);
	hold();
}
