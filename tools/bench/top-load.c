// SPDX-License-Identifier: MIT
/*
 * Does to a tracer's maps what a busy node's probes would, until it is killed: reads and writes on
 * every queue and in every request stage, and a few requests in flight on each.
 *
 *   top-load EXTENTS CHUNKS QUEUES       EXTENTS and CHUNKS are the ids of that tracer's maps
 */
#include <bpf/bpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bpf/store.h"
#include "util/clock.h"
#include "util/parse.h"

#define STAGES 4 /* from `queue` to `complete` */
#define SAMPLES_PER_ROUND 6
#define IN_FLIGHT 4
#define PAUSE_US 10000

static uint64_t next_random(void)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return state >> 33;
}

static void add_samples(struct live_histogram *histogram)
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

/*
 * Maps the chunks contiguously, as the tracer does. The tracer only adds chunks, so there are no
 * holes.
 */
static union store_page *map_chunks(int chunks)
{
	const size_t bytes = CHUNK_PAGES * sizeof(union store_page);
	char *pages = mmap(NULL, MAX_CHUNKS * bytes, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (pages == MAP_FAILED)
		return NULL;
	for (uint32_t key = 0, id; !bpf_map_lookup_elem(chunks, &key, &id); key++)
		if (mmap(pages + key * bytes, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
			 bpf_map_get_fd_by_id(id), 0) == MAP_FAILED)
			return NULL;
	return (union store_page *)pages;
}

int main(int argc, char **argv)
{
	static struct page_extent drives[MAX_DISKS];
	uint64_t extents_id, chunks_id, queues;
	union store_page *pages;
	size_t count = 0;
	int extents;

	if (argc != 4 || parse_u64(argv[1], &extents_id) || parse_u64(argv[2], &chunks_id) ||
	    parse_u64(argv[3], &queues) || !queues || queues > UINT16_MAX) {
		fputs("usage: top-load EXTENTS CHUNKS QUEUES\n", stderr);
		return 2;
	}
	extents = bpf_map_get_fd_by_id((uint32_t)extents_id);
	pages = map_chunks(bpf_map_get_fd_by_id((uint32_t)chunks_id));
	/* The arrays' extents, which have fewer pages, are left as they are. */
	for (uint32_t key = 0; key < MAX_DISKS; key++)
		count += !bpf_map_lookup_elem(extents, &key, &drives[count]) &&
			 drives[count].count / queues >= STAGES * OP_COUNT + IN_FLIGHT;
	if (!pages || !count) {
		fputs("top-load: these maps hold no drive with every stage\n", stderr);
		return 1;
	}
	for (;; usleep(PAUSE_US))
		for (const struct page_extent *drive = drives; drive < drives + count; drive++)
			for (size_t queue = 0; queue < queues; queue++)
				work(pages + drive->first + queue * (drive->count / queues));
}
