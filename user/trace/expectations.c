// SPDX-License-Identifier: MIT
#include "trace/expectations.h"

#include <string.h>

#include "sys/array.h"

#define LEAST_IOS 32
#define LEAST_ERRORS 4 /* a transport can fail a request itself, with no status */
#define LEAST_SYNC_BYTES (4 << 20)
/* md counts each piece of a split bio, and some pieces can complete while another is stuck. */
#define LEAST_PIECES_IF_BUSY 4096

void activity_add_row(struct disk_activity *activity, const struct row *row)
{
	const struct histogram *histogram = &row->histogram;
	int64_t count = (int64_t)histogram_count(histogram), errors = (int64_t)histogram->errors;

	activity->has_rows[row->key.stage] = true;
	if (row->key.stage != STAGE_DEVICE && row->key.stage != STAGE_ARRAY)
		return;
	activity->ios += count;
	activity->errors += errors;
	activity->reads += row->key.op == OP_READ ? count - errors : 0;
	activity->writes += row->key.op == OP_WRITE ? count - errors : 0;
}

void activity_add_member_row(struct disk_activity *array, const struct row *row)
{
	array->has_background |= row->key.is_background;
	if (row->key.stage == STAGE_DEVICE && row->key.op == OP_READ)
		array->drive_read_bytes += (int64_t)row->histogram.bytes;
}

static bool is_array(const struct disk_activity *activity)
{
	return activity->disk->kind == DISK_MD;
}

static bool is_drive(const struct disk_activity *activity)
{
	return !is_array(activity);
}

/* A drive with iostats off already has its own warning. */
static bool is_stamped_drive(const struct disk_activity *activity)
{
	return is_drive(activity) && activity->disk->state.iostats;
}

static bool is_nvme(const struct disk_activity *activity)
{
	return activity->disk->transport[0];
}

static bool is_pcie(const struct disk_activity *activity)
{
	return strcmp(activity->disk->transport, "pcie") == 0;
}

static bool is_mirror(const struct disk_activity *activity)
{
	return array_level_is_mirror(activity->disk->state.level);
}

static bool is_whole_mirror(const struct disk_activity *activity)
{
	return is_mirror(activity) && !activity->is_degraded && activity->disk->members.count > 1;
}

static bool is_syncing_mirror(const struct disk_activity *activity)
{
	return is_mirror(activity) && activity->is_syncing && activity->disk->state.iostats;
}

/* A controller that is down fails requests that no hook of a drive's stages could have timed. */
static int64_t accounted_requests(const struct disk_activity *activity)
{
	return activity->completed - activity->not_issued;
}

/*
 * Adds two counts, since either can be 0: the kernel's with iostats off, and ours without `device`.
 */
static int64_t requests(const struct disk_activity *activity)
{
	return accounted_requests(activity) + activity->ios;
}

static int64_t array_pieces(const struct disk_activity *activity)
{
	return activity->completed - (activity->in_flight ? LEAST_PIECES_IF_BUSY : 0);
}

static int64_t reads(const struct disk_activity *activity)
{
	return activity->reads;
}

static int64_t writes(const struct disk_activity *activity)
{
	return activity->writes;
}

static int64_t reads_and_writes(const struct disk_activity *activity)
{
	return activity->reads + activity->writes;
}

static int64_t errors(const struct disk_activity *activity)
{
	return activity->errors;
}

static int64_t bytes_read_by_md(const struct disk_activity *activity)
{
	return activity->drive_read_bytes - activity->read_bytes;
}

static bool has_background(const struct disk_activity *activity)
{
	return activity->has_background;
}

static bool has_cpu_commands(const struct disk_activity *activity)
{
	return activity->has_cpu_commands;
}

/* clang-format off */
const struct expectation expectations[EXPECTATION_COUNT] = {
	{ STAGE_ARRAY,        STAGE_ARRAY,        "the I/O",                LEAST_IOS,        is_array,          array_pieces,       NULL },
	{ STAGE_QUEUE,        STAGE_QUEUE,        "the I/O",                LEAST_IOS,        is_stamped_drive,  accounted_requests, NULL },
	{ STAGE_SUBMIT,       STAGE_SUBMIT,       "the I/O",                LEAST_IOS,        is_nvme,           requests,           NULL },
	{ STAGE_DEVICE,       STAGE_DEVICE,       "the I/O",                LEAST_IOS,        is_drive,          accounted_requests, NULL },
	{ STAGE_COMPLETE,     STAGE_COMPLETE,     "the I/O",                LEAST_IOS,        is_drive,          requests,           NULL },
	{ FEATURE_MIRROR,     SERIES_MD_WAIT,     "the waits (md_wait)",    LEAST_IOS,        is_mirror,         reads_and_writes,   NULL },
	{ FEATURE_MIRROR,     SERIES_MEMBER_READ, "the reads",              LEAST_IOS,        is_mirror,         reads,              NULL },
	{ FEATURE_MIRROR,     SERIES_MEMBER_LAST, "the writes",             LEAST_IOS,        is_whole_mirror,   writes,             NULL },
	{ FEATURE_BACKGROUND, SERIES_COUNT,       "the resync's I/O",       LEAST_SYNC_BYTES, is_syncing_mirror, bytes_read_by_md,   has_background },
	{ FEATURE_ERRORS,     SERIES_STATUS,      "the failed requests",    LEAST_ERRORS,     is_nvme,           errors,             NULL },
	{ FEATURE_CPU,        SERIES_COUNT,       "the I/O",                LEAST_IOS,        is_pcie,           requests,           has_cpu_commands },
};
/* clang-format on */
