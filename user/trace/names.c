// SPDX-License-Identifier: MIT
#include "trace/names.h"

const struct term stage_terms[STAGE_COUNT] = {
	[STAGE_ARRAY] = { "array", "bio queued to md until complete" },
	[STAGE_QUEUE] = { "queue", "request allocated until issued" },
	[STAGE_SUBMIT] = { "submit", "inside the NVMe driver's submit call" },
	[STAGE_DEVICE] = { "device", "issued to the driver until complete" },
	[STAGE_COMPLETE] = { "complete", "reaped by the driver until complete" },
};

const struct term lost_terms[LOST_COUNT] = {
	[LOST_NO_START] = { "no_start", "began before it could be traced" },
	[LOST_NO_SLOT] = { "no_slot", "no room for its start time" },
	[LOST_UNREGISTERED] = { "unregistered", "on a disk that had just appeared or vanished" },
	[LOST_RECURSION] = { "recursion", "the kernel skipped a probe that interrupted itself" },
	[LOST_NEGATIVE_SPAN] = { "negative_span", "the clock ran backwards" },
	[LOST_NOT_ISSUED] = { "not_issued", "ended without being issued to the driver" },
	[LOST_NO_COMPLETION] = { "no_completion", "array I/O whose end was not seen" },
	[LOST_NO_QUEUE_STAMP] = { "no_queue_stamp", "queue stage only: the kernel gave no time" },
	[LOST_NO_SUBMIT] = { "no_submit", "submit stage only: the call was not seen" },
	[LOST_NO_REAP] = { "no_reap", "complete stage only: the reaping was not seen" },
};

const char *op_name(int op)
{
	static const char *const names[OP_COUNT] = { "read", "write", "flush", "discard", "other" };

	return op >= 0 && op < OP_COUNT ? names[op] : "all";
}
