// SPDX-License-Identifier: MIT
/*
 * For LD_PRELOAD: kills the program at its KILL_AT'th change of the machine, and writes what that
 * was to standard error. It counts the moments before a file is replaced, made or removed, and
 * those before and after a program is started. A program that has been started runs on.
 */
#include <dlfcn.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static long *left; /* shared with the children that write files */
static pid_t program;

__attribute__((constructor)) static void begin(void)
{
	const char *count = getenv("KILL_AT");

	left = mmap(NULL, sizeof(*left), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	*left = count ? strtol(count, NULL, 10) : 0;
	program = getpid();
	unsetenv("LD_PRELOAD");
}

static void count(const char *moment, const char *subject)
{
	if (--*left)
		return;
	dprintf(STDERR_FILENO, "killed %s %s\n", moment, subject);
	kill(program, SIGKILL);
	_exit(1);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
#define NEXT(function) ((typeof(function) *)dlsym(RTLD_NEXT, #function))

int renameat(int from_dir, const char *from, int to_dir, const char *to)
{
	count("before replacing", to);
	return NEXT(renameat)(from_dir, from, to_dir, to);
}

int mkdir(const char *path, mode_t mode)
{
	count("before making", path);
	return NEXT(mkdir)(path, mode);
}

int rmdir(const char *path)
{
	count("before removing", path);
	return NEXT(rmdir)(path);
}

int unlink(const char *path)
{
	count("before removing", path);
	return NEXT(unlink)(path);
}

int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
		 const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])
{
	int result;

	count("before", file);
	result = NEXT(posix_spawnp)(pid, file, actions, attributes, argv, envp);
	count("during", file);
	return result;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
