// SPDX-License-Identifier: MIT
#include "model/stages.h"

#include <stddef.h>

#include "util/array_size.h"

#define DRIVE_GROUPS (BY_QUEUE | BY_SIZE | BY_CGROUP | BY_CLASS)

/* clang-format off */
const struct stage_info stage_table[SERIES_COUNT] = {
	[STAGE_TARGET] = { "target", "parsed by the NVMe target until answered", "The target",
		SCOPE_NAMESPACE, BY_QUEUE | BY_SIZE | BY_INITIATOR, 10, .has_bytes = true, .has_errors = true },
	[STAGE_FILE] = { "file", "an application's read, write or fsync until it ends", "Applications",
		SCOPE_ANY_DISK, BY_SIZE | BY_CGROUP | BY_PROCESS | BY_FILE, 13, .has_bytes = true, .has_errors = true, .has_requeues = true },
	[STAGE_VOLUME] = { "volume", "bio queued to device-mapper until complete", "Volumes",
		SCOPE_ANY_DISK, BY_SIZE | BY_CGROUP, 16, .has_bytes = true, .has_errors = true, .has_requeues = true },
	[STAGE_ARRAY] = { "array", "bio queued to md until complete", "Arrays",
		SCOPE_ARRAY, BY_SIZE | BY_CGROUP, 20, .has_bytes = true, .has_errors = true, .has_requeues = true },
	[SERIES_MD_WAIT] = { "md_wait", "bio queued to md until it reaches a member",
		.scope = SCOPE_ARRAY, .position = 30 },
	[STAGE_QUEUE] = { "queue", "request allocated until issued",
		.scope = SCOPE_DRIVE, DRIVE_GROUPS, 40, .has_bytes = true },
	[STAGE_SUBMIT] = { "submit", "inside the NVMe driver's submit call",
		.scope = SCOPE_DRIVE, DRIVE_GROUPS, 50, .has_bytes = true, .needs_nvme = true },
	[STAGE_DEVICE] = { "device", "issued to the driver until complete", "Drives",
		SCOPE_DRIVE, DRIVE_GROUPS, 60, .has_bytes = true, .has_errors = true, .has_requeues = true },
	[STAGE_COMPLETE] = { "complete", "reaped by the driver until complete",
		.scope = SCOPE_DRIVE, DRIVE_GROUPS, 70, .has_bytes = true, .needs_nvme = true },

	[SERIES_STATUS] = { .name = "status" },
	[SERIES_RETRY] = { .name = "retry" },
	[SERIES_TIMEOUT] = { .name = "timeout" },
	[SERIES_RESET] = { .name = "reset" },
};
/* clang-format on */

uint32_t stages_of_scope(enum stage_scope scope)
{
	uint32_t stages = 0;

	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		if (stage_table[stage].scope == scope)
			stages |= BIT(stage);
	return stages;
}

bool stage_is_timed(enum stage stage)
{
	return stage < SERIES_COUNT && stage_table[stage].scope != SCOPE_NONE;
}

bool stage_has_namespaces(enum stage stage)
{
	return stage_table[stage].scope == SCOPE_NAMESPACE;
}

bool stage_has_traced_disks(enum stage stage)
{
	return stage_table[stage].scope == SCOPE_DRIVE || stage_table[stage].scope == SCOPE_ARRAY;
}

uint32_t stage_groups(enum stage stage, uint32_t by)
{
	return by & (BY_DEVICE | BY_OP | stage_table[stage].groups);
}

enum stage stage_after(unsigned int position)
{
	enum stage next = SERIES_COUNT;

	for (enum stage stage = 0; stage < SERIES_COUNT; stage++)
		if (stage_table[stage].position > position &&
		    (next == SERIES_COUNT ||
		     stage_table[stage].position < stage_table[next].position))
			next = stage;
	return next;
}

const char *group_word(uint32_t group)
{
	static const struct {
		uint32_t group;
		const char *word;
	} groups[] = {
		{ BY_DEVICE, "device" },   { BY_OP, "op" },	    { BY_QUEUE, "queue" },
		{ BY_SIZE, "size" },	   { BY_CGROUP, "cgroup" }, { BY_INITIATOR, "initiator" },
		{ BY_PROCESS, "process" }, { BY_FILE, "file" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		if (groups[i].group == group)
			return groups[i].word;
	return NULL;
}
