// SPDX-License-Identifier: MIT
#include "sys/process.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "sys/sysfs.h"
#include "util/clock.h"
#include "util/file.h"

struct process_cost process_cost(void)
{
	struct process_cost cost = { .cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) };
	const char *second;
	char pages[128];

	sysfs_read(AT_FDCWD, "/proc/self/statm", pages, sizeof(pages));
	second = strchr(pages, ' ');
	if (second)
		cost.resident_bytes = strtoull(second, NULL, 10) * (unsigned int)getpagesize();
	return cost;
}

void process_notify_ready(void)
{
	static const char ready[] = "READY=1";
	struct sockaddr_un manager = { .sun_family = AF_UNIX };
	const char *path = getenv("NOTIFY_SOCKET");
	int fd;

	if (!path || strlen(path) >= sizeof(manager.sun_path))
		return;
	text_copy(manager.sun_path, sizeof(manager.sun_path), path);
	if (path[0] == '@')
		manager.sun_path[0] = '\0';
	fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return;
	sendto(fd, ready, strlen(ready), MSG_NOSIGNAL, (const struct sockaddr *)&manager,
	       (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path)));
	close(fd);
}

/* Reading the command line of a process that is stuck in I/O can block; its name cannot. */
bool process_is_running(const char *name, bool (*fits)(const char *cmdline))
{
	glob_t found = { 0 };
	bool is_running = false;

	glob("/proc/[0-9]*/comm", GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && !is_running; i++) {
		const char *path = found.gl_pathv[i];
		const int dir_length = (int)(strlen(path) - strlen("comm"));
		char own[32];

		sysfs_read(AT_FDCWD, path, own, sizeof(own));
		is_running = !strcmp(own, name) &&
			     (!fits || fits(path_of("%.*scmdline", dir_length, path).text));
	}
	globfree(&found);
	return is_running;
}
