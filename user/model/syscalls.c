// SPDX-License-Identifier: MIT
#include "model/syscalls.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/syscall.h>

#include "util/array_size.h"

#define CALL(name, ...)                                           \
	{                                                         \
#name, SYS_##name, .info = {.kind = __VA_ARGS__ } \
	}

/* sendfile() and splice() are left out: they also wait for sockets and pipes. */
static const struct {
	const char *name;
	unsigned int number;
	struct syscall_info info;
} calls[] = {
	CALL(read, KIND_READ),
	CALL(pread64, KIND_READ),
	CALL(readv, KIND_READ),
	CALL(preadv, KIND_READ),
	CALL(preadv2, KIND_READ),
	CALL(write, KIND_WRITE),
	CALL(pwrite64, KIND_WRITE),
	CALL(writev, KIND_WRITE),
	CALL(pwritev, KIND_WRITE),
	CALL(pwritev2, KIND_WRITE),
	CALL(copy_file_range, KIND_WRITE, .is_file_third = true),
	CALL(fsync, KIND_FSYNC),
	CALL(fdatasync, KIND_FSYNC),
	CALL(sync_file_range, KIND_FSYNC),
	CALL(syncfs, KIND_FSYNC),
	CALL(fallocate, KIND_OTHER),
	CALL(ftruncate, KIND_OTHER),
	CALL(io_submit, KIND_WORKER, .interface = INTERFACE_LIBAIO),
	CALL(io_uring_enter, KIND_WORKER, .interface = INTERFACE_IO_URING),
};

struct syscall_table syscall_table(void)
{
	struct syscall_table table = { .direct_flag = O_DIRECT };

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		table.calls[calls[i].number] = calls[i].info;
	return table;
}

const char *syscall_name(unsigned int number)
{
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		if (calls[i].number == number)
			return calls[i].name;
	return "";
}
