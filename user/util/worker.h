/* SPDX-License-Identifier: MIT */
/*
 * File operations in a child process. Any access to a file system on a hung drive causes a sleep
 * that no signal ends. A child makes the access, so that the command can still print, give up or be
 * killed.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "util/clock.h"
#include "util/error.h"

/* A wait is reported on standard error once it has lasted this long. */
#define WORKER_NOTICE_NS (2 * NS_PER_S)
/* The usual time limit. */
#define WORKER_LIMIT_NS (10 * NS_PER_S)

struct file_work {
	const char *path; /* for messages */
	/*
	 * Runs in the child, which has a copy of the memory and none of the descriptors. Only its
	 * result, `reply` and `error` come back.
	 */
	int (*run)(const void *context, GString *reply, struct error *error);
	const void *context;
	uint64_t limit_ns; /* 0: none */
};

/*
 * Returns the work's result, or -ETIMEDOUT. The child is then left to finish, and until it has,
 * further work with a limit on the same path fails at once. Work without a limit is killed with
 * us, because it may rely on a lock of ours. `reply` may be NULL.
 */
int worker_run(const struct file_work *work, GString *reply, struct error *error);

/* The same, and once the wait has been reported, it calls `meanwhile` with the work's context. */
int worker_run_meanwhile(const struct file_work *work, void (*meanwhile)(const void *context),
			 struct error *error);

/* stat(2) within the usual limit. */
int worker_stat(const char *path, struct stat *status, struct error *error);

/*
 * Makes worker_run_guarded(), which is used for nvmescope's own files, run its work in a child.
 * Before this call, and in a child, the work runs directly. Only reads have a time limit.
 */
void worker_guard_files(uint64_t read_limit_ns);
int worker_run_guarded(struct file_work work, struct error *error);
/* Returns once the file has been read, or found missing, so that the kernel has it cached. */
int worker_await_file(const char *path, struct error *error);

/* The command's directory in /proc: "self", or in a child, the parent's PID. */
const char *worker_command_self(void);

/* The parts of worker_run(), for a long-lived child. */
struct worker {
	pid_t pid;  /* 0: there is none */
	int socket; /* for util/message.h */
};

/*
 * The child keeps its socket and the descriptors in `kept`, so that one that hangs holds no pipe,
 * lock or probe of ours. It takes no signal but SIGKILL, and ends when `serve` returns.
 */
int worker_start(struct worker *worker, void (*serve)(int socket, const void *context),
		 const void *context, const int *kept, size_t kept_count, struct error *error);
/* Whether it sleeps, rather than running or waiting for a CPU. */
bool worker_is_asleep(const struct worker *worker);
void worker_say_waiting(const char *path);
/* Sets the error for a wait that was given up, and returns -ETIMEDOUT. */
int worker_time_out(const char *path, struct error *error);
/* Closes the socket. With `is_ending` it reaps the child, and otherwise leaves it to finish. */
void worker_close(struct worker *worker, bool is_ending);
