// SPDX-License-Identifier: MIT
#include "sys/disk_counters.h"

#include <errno.h>
#include <string.h>

#include "sys/sysfs.h"
#include "util/parse.h"

#define SECTOR_BYTES 512

enum {
	READS,
	READ_SECTORS = 2,
	READ_MS,
	WRITES,
	WRITE_SECTORS = 6,
	WRITE_MS,
	FIELDS
};

int disk_counters_add(const struct host *host, const char *name, struct disk_counters *sum)
{
	char path[DISK_NAME_SIZE + 16] = "", line[512], *rest = NULL;
	uint64_t fields[FIELDS];
	int result;

	WRITE(path, "sys/block/%s/stat", name);
	result = sysfs_read(host->root, path, line, sizeof(line));
	if (result)
		return result;
	for (size_t i = 0; i < FIELDS; i++) {
		const char *word = strtok_r(i ? NULL : line, " ", &rest);

		if (!word || parse_u64(word, &fields[i]))
			return -EINVAL;
	}
	sum->reads += fields[READS];
	sum->writes += fields[WRITES];
	sum->read_bytes += fields[READ_SECTORS] * SECTOR_BYTES;
	sum->written_bytes += fields[WRITE_SECTORS] * SECTOR_BYTES;
	sum->waited_ms += fields[READ_MS] + fields[WRITE_MS];
	return 0;
}

/* A disk that was plugged in again counts from 0. */
static uint64_t increase(uint64_t now, uint64_t earlier)
{
	return now > earlier ? now - earlier : 0;
}

struct disk_counters disk_counters_since(const struct disk_counters *now,
					 const struct disk_counters *earlier)
{
	return (struct disk_counters){
		.reads = increase(now->reads, earlier->reads),
		.writes = increase(now->writes, earlier->writes),
		.read_bytes = increase(now->read_bytes, earlier->read_bytes),
		.written_bytes = increase(now->written_bytes, earlier->written_bytes),
		.waited_ms = (uint32_t)(now->waited_ms - earlier->waited_ms), /* it wraps */
	};
}
