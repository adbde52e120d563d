// SPDX-License-Identifier: MIT
#include "sys/symbols.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/memory.h"

#define SEPARATORS " \t\n[]"

int symbols_find(const struct host *host, bool (*is_wanted)(const char *name, const char *module),
		 uint64_t *addresses, size_t capacity)
{
	int fd = openat(host->root, "proc/kallsyms", O_RDONLY | O_CLOEXEC), count = 0;
	g_autofree char *line = NULL;
	size_t size = 0;
	FILE *file;

	if (fd < 0)
		return -errno;
	file = fdopen(fd, "r");
	memory_require(file);
	/* "ffffffffc0a01230 t end_sync_read\t[raid10]" */
	while (count >= 0 && (size_t)count < capacity && getline(&line, &size, file) > 0) {
		char *rest = NULL;
		const char *address = strtok_r(line, SEPARATORS, &rest);
		const char *type = strtok_r(NULL, SEPARATORS, &rest);
		const char *name = strtok_r(NULL, SEPARATORS, &rest);
		const char *module = strtok_r(NULL, SEPARATORS, &rest);

		if (!address || !type || !name || !is_wanted(name, module ? module : ""))
			continue;
		addresses[count] = strtoull(address, NULL, 16);
		count = addresses[count] ? count + 1 : -EPERM;
	}
	fclose(file);
	return count;
}
