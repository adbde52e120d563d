// SPDX-License-Identifier: MIT
#include "sys/cpus.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/memory.h"
#include "util/parse.h"

#define MAX_CPUS 8192 /* the kernel's highest NR_CPUS */
#define FIELDS 8

/* Positions among the numbers after "cpuN". */
enum {
	STAT_USER = 0,
	STAT_NICE = 1,
	STAT_IDLE = 3,
	STAT_IOWAIT = 4,
	STAT_STEAL = 7,
	SCHEDSTAT_RUN_DELAY = 7,
};

typedef void take_fields(struct cpu_time *time, const uint64_t fields[FIELDS]);

static void take_stat(struct cpu_time *time, const uint64_t fields[FIELDS])
{
	uint64_t tick_ns = NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);

	time->is_online = true;
	time->unused_ns = (fields[STAT_IDLE] + fields[STAT_IOWAIT] + fields[STAT_STEAL]) * tick_ns;
	time->user_ns = (fields[STAT_USER] + fields[STAT_NICE]) * tick_ns;
}

static void take_schedstat(struct cpu_time *time, const uint64_t fields[FIELDS])
{
	time->waiting_ns = fields[SCHEDSTAT_RUN_DELAY];
}

static int read_line(char *line, take_fields *take, GArray *times)
{
	char *rest = NULL, *word = strtok_r(line, " \n", &rest);
	uint64_t cpu, fields[FIELDS];

	if (!word || !g_str_has_prefix(word, "cpu") || parse_u64(word + 3, &cpu) || cpu >= MAX_CPUS)
		return 0;
	for (size_t i = 0; i < FIELDS; i++) {
		word = strtok_r(NULL, " \n", &rest);
		if (!word || parse_u64(word, &fields[i]))
			return -EINVAL;
	}
	if (cpu >= times->len)
		g_array_set_size(times, (unsigned int)cpu + 1);
	take(&g_array_index(times, struct cpu_time, cpu), fields);
	return 0;
}

static int read_file(const struct host *host, const char *path, take_fields *take, GArray *times)
{
	int fd = openat(host->root, path, O_RDONLY | O_CLOEXEC), result = 0;
	g_autofree char *line = NULL;
	size_t size = 0;
	FILE *stream;

	if (fd < 0)
		return -errno;
	stream = fdopen(fd, "r");
	memory_require(stream);
	while (!result && getline(&line, &size, stream) > 0)
		result = read_line(line, take, times);
	fclose(stream);
	return result;
}

int cpu_times_read(const struct host *host, struct cpu_times *times)
{
	g_autoptr(GArray) found = g_array_new(false, true, sizeof(struct cpu_time));
	int result = read_file(host, "proc/stat", take_stat, found);

	*times = (struct cpu_times){ 0 };
	if (result)
		return result;
	/* Not every kernel has this file. */
	read_file(host, "proc/schedstat", take_schedstat, found);
	times->items = g_array_steal(found, &times->count);
	return 0;
}

void cpu_times_free(struct cpu_times *times)
{
	g_free(times->items);
	*times = (struct cpu_times){ 0 };
}
