// SPDX-License-Identifier: MIT
/*
 * Does to a tracer's maps what a busy node's probes would, until it is killed: reads and writes on
 * every queue and in every request stage, and a few requests in flight on each.
 *
 *   top-load MAP_ID QUEUES       MAP_ID is that tracer's `disk_maps`
 */
#include <bpf/bpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/parse.h"
#include "bpf/store.h"

#define STAGES 4 /* from `queue` to `complete` */
#define SAMPLES_PER_ROUND 6
#define IN_FLIGHT 4
#define PAUSE_US 10000

struct drive {
	union store_page *pages;
	uint32_t queue_pages;
};

static uint64_t next_random(void)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return state >> 33;
}

static void add_samples(struct histogram *histogram)
{
	for (int i = 0; i < SAMPLES_PER_ROUND; i++) {
		/* From 40 us, with a tail that halves at each octave. */
		uint64_t ns = (40000 + next_random() % 40000)
			      << __builtin_ctzll(next_random() | 256);

		histogram->buckets[bucket_of_ns(ns)]++;
		histogram->sum_ns += ns;
		histogram->bytes += 4096;
	}
}

static void work(union store_page *queue)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	for (size_t stage = 0; stage < STAGES; stage++) {
		add_samples(&queue[stage * OP_COUNT + OP_READ].histogram);
		add_samples(&queue[stage * OP_COUNT + OP_WRITE].histogram);
	}
	for (size_t page = 0; page < IN_FLIGHT; page++)
		queue[(size_t)STAGES * OP_COUNT + page].slots[0] = now;
}

/* The arrays' maps, which have fewer pages, are left as they are. */
static int map_drive(uint32_t id, uint32_t queues, struct drive *drive)
{
	struct bpf_map_info info = { 0 };
	uint32_t size = sizeof(info);
	int fd = bpf_map_get_fd_by_id(id);

	if (fd < 0 || bpf_obj_get_info_by_fd(fd, &info, &size))
		return -1;
	drive->queue_pages = info.max_entries / queues;
	if (drive->queue_pages < STAGES * OP_COUNT + IN_FLIGHT)
		return 0;
	drive->pages = mmap(NULL, info.max_entries * sizeof(union store_page),
			    PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	return drive->pages == MAP_FAILED ? -1 : 1;
}

int main(int argc, char **argv)
{
	static struct drive drives[MAX_DISKS];
	uint64_t outer_id, queues;
	size_t count = 0;
	int outer;

	if (argc != 3 || parse_u64(argv[1], &outer_id) || parse_u64(argv[2], &queues) || !queues ||
	    queues > UINT16_MAX) {
		fputs("usage: top-load MAP_ID QUEUES\n", stderr);
		return 2;
	}
	outer = bpf_map_get_fd_by_id((uint32_t)outer_id);
	for (uint32_t key = 0, id; key < MAX_DISKS; key++)
		if (!bpf_map_lookup_elem(outer, &key, &id))
			count += map_drive(id, (uint32_t)queues, &drives[count]) > 0;
	if (!count) {
		fprintf(stderr, "top-load: map %s holds no drive with every stage\n", argv[1]);
		return 1;
	}
	for (;; usleep(PAUSE_US))
		for (size_t drive = 0; drive < count; drive++)
			for (size_t queue = 0; queue < queues; queue++)
				work(drives[drive].pages + queue * drives[drive].queue_pages);
}
