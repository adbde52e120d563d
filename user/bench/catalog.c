// SPDX-License-Identifier: MIT
/*
 * The 52 workloads of a published review of a RAID-10, and a fleet's production mix. "stated" means
 * that the source gives the pattern, the block size and the depth; "reconstructed" means that we
 * chose what it leaves out.
 */

#include "bench/workload.h"
#include "util/array_size.h"
#include "util/clock.h"

#define KIB 1024ULL
#define STATED "stated"
#define RECONSTRUCTED "reconstructed"

static const struct {
	const char *name, *category, *origin;
	enum pattern pattern;
	uint16_t block_kib, depth, jobs, read_percent, fsync;
} catalog[] = {
	{ "gen-seqread-1m", "general", STATED, PATTERN_READ, 1024, 64, 1, 100, 0 },
	{ "gen-seqwrite-1m", "general", STATED, PATTERN_WRITE, 1024, 64, 1, 0, 0 },
	{ "gen-seqread-128k", "general", STATED, PATTERN_READ, 128, 64, 1, 100, 0 },
	{ "gen-seqwrite-128k", "general", STATED, PATTERN_WRITE, 128, 64, 1, 0, 0 },
	{ "gen-read-1m-qd1", "general", RECONSTRUCTED, PATTERN_READ, 1024, 1, 1, 100, 0 },
	{ "gen-write-1m-qd1", "general", RECONSTRUCTED, PATTERN_WRITE, 1024, 1, 1, 0, 0 },
	{ "gen-randread-4k-qd1", "general", STATED, PATTERN_RANDREAD, 4, 1, 1, 100, 0 },
	{ "gen-randread-4k-qd4", "general", RECONSTRUCTED, PATTERN_RANDREAD, 4, 4, 1, 100, 0 },
	{ "gen-randread-4k-qd8", "general", RECONSTRUCTED, PATTERN_RANDREAD, 4, 8, 1, 100, 0 },
	{ "gen-randread-4k-qd16", "general", STATED, PATTERN_RANDREAD, 4, 16, 1, 100, 0 },
	{ "gen-randread-4k-qd32", "general", RECONSTRUCTED, PATTERN_RANDREAD, 4, 32, 1, 100, 0 },
	{ "gen-randread-4k-qd64", "general", RECONSTRUCTED, PATTERN_RANDREAD, 4, 64, 1, 100, 0 },
	{ "gen-randread-4k-qd128", "general", STATED, PATTERN_RANDREAD, 4, 128, 1, 100, 0 },
	{ "gen-randread-4k-qd256", "general", RECONSTRUCTED, PATTERN_RANDREAD, 4, 256, 1, 100, 0 },
	{ "gen-randread-4k-qd512", "general", STATED, PATTERN_RANDREAD, 4, 512, 1, 100, 0 },
	{ "gen-randwrite-4k-qd1", "general", RECONSTRUCTED, PATTERN_RANDWRITE, 4, 1, 1, 0, 0 },
	{ "gen-randwrite-4k-qd16", "general", RECONSTRUCTED, PATTERN_RANDWRITE, 4, 16, 1, 0, 0 },
	{ "gen-randwrite-4k-qd64", "general", RECONSTRUCTED, PATTERN_RANDWRITE, 4, 64, 1, 0, 0 },
	{ "gen-randwrite-4k-qd128", "general", RECONSTRUCTED, PATTERN_RANDWRITE, 4, 128, 1, 0, 0 },
	{ "gen-mixed-4k", "general", RECONSTRUCTED, PATTERN_RANDRW, 4, 64, 1, 70, 0 },
	{ "ai-model-load", "ai", STATED, PATTERN_READ, 1024, 64, 1, 100, 0 },
	{ "ai-ckpt-read", "ai", STATED, PATTERN_READ, 128, 64, 1, 100, 0 },
	{ "ai-ckpt-write", "ai", RECONSTRUCTED, PATTERN_WRITE, 128, 64, 1, 0, 0 },
	{ "ai-weights-write", "ai", STATED, PATTERN_WRITE, 1024, 64, 1, 0, 0 },
	{ "ai-ckpt-mixed", "ai", RECONSTRUCTED, PATTERN_RANDRW, 8, 32, 1, 80, 0 },
	{ "db-read-qd1", "database", RECONSTRUCTED, PATTERN_RANDREAD, 8, 1, 1, 100, 0 },
	{ "db-read-qd16", "database", STATED, PATTERN_RANDREAD, 8, 16, 1, 100, 0 },
	{ "db-read-qd32", "database", RECONSTRUCTED, PATTERN_RANDREAD, 8, 32, 1, 100, 0 },
	{ "db-read-qd64", "database", STATED, PATTERN_RANDREAD, 8, 64, 1, 100, 0 },
	{ "db-read-qd128", "database", STATED, PATTERN_RANDREAD, 8, 128, 1, 100, 0 },
	{ "db-write-qd1", "database", RECONSTRUCTED, PATTERN_RANDWRITE, 8, 1, 1, 0, 0 },
	{ "db-write-qd16", "database", RECONSTRUCTED, PATTERN_RANDWRITE, 8, 16, 1, 0, 0 },
	{ "db-write-qd64", "database", STATED, PATTERN_RANDWRITE, 8, 64, 1, 0, 0 },
	{ "db-mixed-qd16", "database", RECONSTRUCTED, PATTERN_RANDRW, 8, 16, 1, 70, 0 },
	{ "db-mixed-qd64", "database", RECONSTRUCTED, PATTERN_RANDRW, 8, 64, 1, 70, 0 },
	{ "db-scan-read", "database", RECONSTRUCTED, PATTERN_READ, 128, 64, 1, 100, 0 },
	{ "db-scan-write", "database", RECONSTRUCTED, PATTERN_WRITE, 128, 64, 1, 0, 0 },
	{ "db-log-write", "database", RECONSTRUCTED, PATTERN_WRITE, 4, 16, 1, 0, 1 },
	{ "htap-scan-read", "htap", RECONSTRUCTED, PATTERN_READ, 256, 128, 1, 100, 0 },
	{ "htap-scan-write", "htap", RECONSTRUCTED, PATTERN_WRITE, 256, 128, 1, 0, 0 },
	{ "htap-mixed-64k", "htap", RECONSTRUCTED, PATTERN_RANDRW, 64, 64, 1, 50, 0 },
	{ "htap-mixed-256k", "htap", RECONSTRUCTED, PATTERN_RANDRW, 256, 64, 1, 70, 0 },
	{ "htap-read-16k-qd32", "htap", STATED, PATTERN_RANDREAD, 16, 32, 1, 100, 0 },
	{ "htap-read-16k-qd128", "htap", STATED, PATTERN_RANDREAD, 16, 128, 1, 100, 0 },
	{ "htap-write-16k", "htap", RECONSTRUCTED, PATTERN_RANDWRITE, 16, 32, 1, 0, 0 },
	{ "htap-mixed-16k", "htap", RECONSTRUCTED, PATTERN_RANDRW, 16, 64, 1, 70, 0 },
	{ "vdi-tenant-read", "vdi", RECONSTRUCTED, PATTERN_RANDREAD, 8, 16, 4, 100, 0 },
	{ "vdi-tenant-write", "vdi", RECONSTRUCTED, PATTERN_RANDWRITE, 8, 16, 4, 0, 0 },
	{ "vdi-tenant-mixed", "vdi", RECONSTRUCTED, PATTERN_RANDRW, 8, 16, 4, 60, 0 },
	{ "vdi-highstream", "vdi", RECONSTRUCTED, PATTERN_RANDRW, 8, 16, 8, 80, 0 },
	{ "vdi-log-write", "vdi", RECONSTRUCTED, PATTERN_WRITE, 4, 1, 8, 0, 1 },
	{ "vdi-boot-storm", "vdi", RECONSTRUCTED, PATTERN_RANDREAD, 64, 32, 8, 100, 0 },
};

/* We take the source's percentages to count operations, not bytes. It gives no depth. */
static const struct workload mix = {
	.name = "production-mix",
	.category = "mix",
	.origin = RECONSTRUCTED,
	.jobs = 1,
	.runtime_ns = 30 * 60ULL * NS_PER_S,
	.ramp_ns = 60 * NS_PER_S,
	.repeats = 1,
	.streams = {
		{ "randread-4k", PATTERN_RANDREAD, 4 * KIB, .depth = 32, .flow = 7 },
		{ "write-128k", PATTERN_WRITE, 128 * KIB, .depth = 32, .flow = 2 },
		{ "randwrite-4k", PATTERN_RANDWRITE, 4 * KIB, .depth = 32, .flow = 1 },
	},
	.stream_count = 3,
};

void workloads_add_built_in(workload_list *workloads)
{
	for (size_t i = 0; i < ARRAY_SIZE(catalog); i++) {
		struct workload *added = workloads_add(workloads);

		WRITE(added->name, "%s", catalog[i].name);
		WRITE(added->category, "%s", catalog[i].category);
		added->origin = catalog[i].origin;
		added->jobs = catalog[i].jobs;
		added->streams[added->stream_count++] = (struct stream){
			.pattern = catalog[i].pattern,
			.block_bytes = catalog[i].block_kib * KIB,
			.depth = catalog[i].depth,
			.read_percent = catalog[i].read_percent,
			.fsync = catalog[i].fsync,
		};
	}
	*workloads_add(workloads) = mix;
}
