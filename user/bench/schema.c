// SPDX-License-Identifier: MIT
#include "bench/schema.h"

/* clang-format off */
#define SLOT(key, kind, member, shape) \
	{ key, kind, offsetof(OWNER, member), sizeof(((OWNER *)0)->member), shape }
#define TEXT(member) SLOT(#member, SLOT_TEXT, member, NULL)
#define COUNT(member) SLOT(#member, SLOT_COUNT, member, NULL)
#define REAL(member) SLOT(#member, SLOT_REAL, member, NULL)
#define BOOL(key, member) SLOT(key, SLOT_BOOL, member, NULL)
#define LIST(member, shape) SLOT(#member, SLOT_LIST, member, &(shape))
#define SHAPE(...) { sizeof(OWNER), (const struct slot[]){ __VA_ARGS__, { 0 } }, false }
#define DIRECTIONS \
	SLOT("read", SLOT_OBJECT, io[IO_READ], &figures_shape), \
	SLOT("write", SLOT_OBJECT, io[IO_WRITE], &figures_shape), \
	SLOT("trim", SLOT_OPTIONAL, io[IO_TRIM], &figures_shape), \
	SLOT("sync", SLOT_OPTIONAL, io[IO_SYNC], &figures_shape), \
	SLOT("total", SLOT_OBJECT, io[IO_TOTAL], &figures_shape)

#define OWNER struct io_figures
static const struct shape figures_shape = SHAPE(
	COUNT(ios), COUNT(bytes), REAL(iops), REAL(bytes_per_s), REAL(mean_ns),
	SLOT("p50_ns", SLOT_REAL, percentiles_ns[P50], NULL),
	SLOT("p90_ns", SLOT_REAL, percentiles_ns[P90], NULL),
	SLOT("p99_ns", SLOT_REAL, percentiles_ns[P99], NULL),
	SLOT("p999_ns", SLOT_REAL, percentiles_ns[P999], NULL),
	SLOT("p9999_ns", SLOT_REAL, percentiles_ns[P9999], NULL),
	REAL(max_ns), REAL(p99_at_most_ns));
#undef OWNER

#define OWNER struct result_part
const struct shape part_shape = SHAPE(
	TEXT(name), REAL(share), REAL(byte_share), REAL(asked_share), DIRECTIONS);
#undef OWNER

#define OWNER struct cpu_use
static const struct shape cpu_shape = SHAPE(
	REAL(fio_cores), REAL(fio_user_cores), REAL(window_s), REAL(host_cores),
	REAL(other_user_cores), REAL(mean_share), REAL(busiest_share), COUNT(online),
	COUNT(busiest_cpu), REAL(ns_per_io), REAL(iops_per_core), REAL(bytes_per_s_per_core));
#undef OWNER

#define OWNER struct member_use
const struct shape member_shape = SHAPE(
	TEXT(device), COUNT(reads), COUNT(writes), COUNT(read_bytes), COUNT(written_bytes),
	REAL(share), REAL(depth), REAL(mean_ns), REAL(link_bytes_per_s),
	REAL(lifetime_bytes_before), REAL(lifetime_bytes_after));
#undef OWNER

#define OWNER struct stage_bucket
const struct shape bucket_shape = {
	sizeof(OWNER), (const struct slot[]){ COUNT(upper_ns), COUNT(count), { 0 } }, true };
#undef OWNER

#define OWNER struct stage_row
const struct shape stage_shape = SHAPE(
	TEXT(stage), TEXT(op), COUNT(count), COUNT(bytes), REAL(mean_ns), REAL(p50_ns),
	REAL(p99_ns), REAL(p999_ns), LIST(buckets, bucket_shape));
#undef OWNER

#define OWNER struct steadiness
static const struct shape steadiness_shape = SHAPE(
	TEXT(state), REAL(range_share), REAL(drift_share));
#undef OWNER

#define OWNER struct repeat
const struct shape repeat_shape = SHAPE(
	BOOL("valid", is_valid), REAL(iops), REAL(bytes_per_s), REAL(p99_ns));
#undef OWNER

#define OWNER struct load
static const struct shape load_shape = SHAPE(
	TEXT(rw), TEXT(bs), TEXT(engine), COUNT(depth), COUNT(jobs), REAL(read_percent),
	BOOL("polled", is_polled), BOOL("huge_pages", has_huge_pages));
#undef OWNER

#define OWNER struct result
const struct shape result_shape = SHAPE(
	TEXT(name), TEXT(category), TEXT(origin), COUNT(run), TEXT(rung), TEXT(target),
	COUNT(drive_count), SLOT("load", SLOT_OBJECT, load, &load_shape),
	BOOL("valid", is_valid), BOOL("finished", is_finished),
	SLOT("findings", SLOT_FINDINGS, findings, NULL),
	SLOT("unchecked", SLOT_TEXTS, unchecked, NULL),
	REAL(runtime_s), REAL(ramp_s), REAL(achieved_depth), TEXT(percentiles_of), DIRECTIONS,
	LIST(streams, part_shape), LIST(tenants, part_shape), REAL(fairness),
	SLOT("cpu", SLOT_OBJECT, cpu, &cpu_shape), LIST(members, member_shape),
	LIST(stages, stage_shape), COUNT(untraced_ios),
	SLOT("steadiness", SLOT_OPTIONAL, steadiness, &steadiness_shape),
	LIST(repeats, repeat_shape), REAL(spread_share), REAL(one_drive_ratio));
#undef OWNER

#define OWNER struct run_drive
const struct shape drive_shape = SHAPE(
	TEXT(device), TEXT(model), TEXT(serial), TEXT(firmware), TEXT(link), TEXT(best_link),
	COUNT(size_bytes), REAL(lifetime_bytes_before), REAL(lifetime_bytes_after),
	REAL(used_percent_before), REAL(used_percent_after));
#undef OWNER

#define OWNER struct run_array
const struct shape array_shape = SHAPE(
	TEXT(name), TEXT(level), TEXT(consistency_policy), COUNT(size_bytes), COUNT(slots),
	COUNT(chunk_bytes), COUNT(near_copies), COUNT(far_copies));
#undef OWNER

#define OWNER struct run_filesystem
static const struct shape filesystem_shape = SHAPE(
	TEXT(type), TEXT(options), COUNT(block_bytes), COUNT(allocation_groups), COUNT(log_bytes),
	COUNT(stripe_unit_bytes), COUNT(stripe_width_bytes));
#undef OWNER

#define OWNER struct run_setting
const struct shape setting_shape = SHAPE(TEXT(name), TEXT(value));
#undef OWNER

#define OWNER struct preparation
static const struct shape preparation_shape = SHAPE(
	COUNT(region_bytes), COUNT(capacity_bytes), COUNT(fill_bytes), COUNT(precondition_bytes),
	COUNT(preconditionings), COUNT(test_bytes), REAL(covered_share));
#undef OWNER

#define OWNER struct ladder_step
const struct shape step_shape = SHAPE(
	COUNT(jobs), REAL(iops), REAL(share_of_ideal), TEXT(limit), TEXT(evidence));
#undef OWNER

#define OWNER struct ladder
static const struct shape ladder_shape = SHAPE(
	TEXT(limit), TEXT(subject), TEXT(evidence), REAL(one_drive_iops), REAL(ideal_iops),
	LIST(steps, step_shape));
#undef OWNER

#define OWNER struct run
const struct shape run_shape = SHAPE(
	TEXT(kind), TEXT(source), TEXT(time), TEXT(plan), TEXT(nvmescope_version),
	TEXT(fio_version), TEXT(hostname), TEXT(kernel), TEXT(target), TEXT(stages),
	COUNT(cpu_count), COUNT(planned_results), BOOL("finished", is_finished),
	LIST(drives, drive_shape), LIST(arrays, array_shape),
	SLOT("filesystem", SLOT_OPTIONAL, filesystem, &filesystem_shape),
	LIST(tuning, setting_shape),
	SLOT("preparation", SLOT_OPTIONAL, preparation, &preparation_shape),
	SLOT("ladder", SLOT_OPTIONAL, ladder, &ladder_shape),
	SLOT("findings", SLOT_FINDINGS, findings, NULL), SLOT("notes", SLOT_TEXTS, notes, NULL));
#undef OWNER

#define OWNER struct benchmarks
const struct shape benchmarks_shape = SHAPE(LIST(runs, run_shape), LIST(results, result_shape));
#undef OWNER
/* clang-format on */
