// SPDX-License-Identifier: MIT
/* Which of fio's options make which check meaningless, and why. docs/bench-fio.md has the same
 * table.
 */
#include "bench/checks.h"
#include "util/array_size.h"

#define FINISHED (1U << CHECK_FINISHED)
#define COUNTERS (1U << CHECK_COUNTERS | 1U << CHECK_CACHE)
#define MIX (1U << CHECK_MIX)
#define DEPTH (1U << CHECK_DEPTH) /* also the lower bound of Little's law */
#define LITTLE (1U << CHECK_LITTLE)
#define CPU (1U << CHECK_CPU)
#define SUBMITTER (1U << CHECK_SUBMITTER)

/* A check is listed with the reason of the first row that has it. */
static const struct {
	uint32_t traits, checks;
	const char *reason;
} exemptions[] = {
	{ TRAIT_PARTIAL, FINISHED, "the job's report is incomplete, and may lack a direction" },
	{ TRAIT_NO_IO, FINISHED, "the job is not meant to do I/O" },
	{ TRAIT_NO_OPTIONS, MIX | DEPTH | LITTLE,
	  "the output does not say what each job was asked to do" },
	{ TRAIT_OTHER_ENGINE, COUNTERS | DEPTH | LITTLE | CPU,
	  "the job's engine does not use Linux's read and write calls" },
	{ TRAIT_MERGING_ENGINE, COUNTERS | DEPTH | LITTLE,
	  "with mmap and vsync, one request to the disk serves several of fio's I/Os" },
	{ TRAIT_OFFLOAD, DEPTH | LITTLE | CPU | SUBMITTER,
	  "with io_submit_mode=offload, other threads do the job's I/O" },
	{ TRAIT_VERIFY, MIX | DEPTH | LITTLE, "verifying adds reads, and time between the I/Os" },
	{ TRAIT_VERIFY_ONLY, COUNTERS, "with verify_only, fio counts I/Os that it does not issue" },
	{ TRAIT_REPLAY, MIX | DEPTH, "the job replays a log" },
	{ TRAIT_ZONED, MIX | DEPTH, "fio fits the job's I/Os to the zones of the drive" },
	{ TRAIT_NO_LATENCY, LITTLE, "the job does not measure its total latency exactly" },
	{ TRAIT_RATE, MIX, "a rate limit decides the direction of each I/O" },
	{ TRAIT_UNIFIED, MIX, "the output merges reads and writes" },
	{ TRAIT_RATE | TRAIT_FLOW | TRAIT_THINKS, DEPTH,
	  "the job limits its own depth with a rate, a flow or a pause" },
	{ TRAIT_LATENCY_TARGET, DEPTH, "the job chooses its own depth to meet a latency target" },
	{ TRAIT_SYNCS, DEPTH, "syncs take the place of I/Os in the job's queue" },
	{ TRAIT_TRIMS, DEPTH, "fio issues trims one at a time" },
	{ TRAIT_BATCHES, DEPTH, "the job lets its queue drain between batches" },
	{ TRAIT_SPINS, SUBMITTER, "the job uses the CPU while it waits" },
};

void check_exempt_traits(struct checking *checking, uint32_t traits)
{
	checking->traits = traits;
	for (size_t i = 0; i < ARRAY_SIZE(exemptions); i++) {
		uint32_t checks = exemptions[i].traits & traits ? exemptions[i].checks : 0;

		/* One reason is enough for the two verdicts on the disks' counters. */
		checking->exempt |= checks & 1U << CHECK_CACHE;
		for (enum check check = 0; check < CHECK_COUNT; check++)
			if (checks & 1U << check)
				check_exempt(checking, check, exemptions[i].reason);
	}
}
