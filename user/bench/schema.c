// SPDX-License-Identifier: MIT
#include "bench/schema.h"

/* clang-format off */
#define SLOT(key, kind, member, schema) \
	{ key, kind, offsetof(OWNER, member), sizeof(((OWNER *)0)->member), schema }
#define TEXT(member) SLOT(#member, SLOT_TEXT, member, NULL)
#define COUNT(member) SLOT(#member, SLOT_COUNT, member, NULL)
#define REAL(member) SLOT(#member, SLOT_REAL, member, NULL)
#define BOOL(key, member) SLOT(key, SLOT_BOOL, member, NULL)
#define LIST(member, schema) SLOT(#member, SLOT_LIST, member, &(schema))
#define JSON_SCHEMA(...) { sizeof(OWNER), (const struct slot[]){ __VA_ARGS__, { 0 } }, false }
#define DIRECTIONS \
	SLOT("read", SLOT_OBJECT, io[IO_READ], &figures_schema), \
	SLOT("write", SLOT_OBJECT, io[IO_WRITE], &figures_schema), \
	SLOT("trim", SLOT_OPTIONAL, io[IO_TRIM], &figures_schema), \
	SLOT("sync", SLOT_OPTIONAL, io[IO_SYNC], &figures_schema), \
	SLOT("total", SLOT_OBJECT, io[IO_TOTAL], &figures_schema)

#define OWNER struct io_figures
static const struct json_schema figures_schema = JSON_SCHEMA(
	COUNT(ios), COUNT(bytes), REAL(iops), REAL(bytes_per_s), REAL(mean_ns),
	SLOT("p50_ns", SLOT_REAL, percentiles_ns[P50], NULL),
	SLOT("p90_ns", SLOT_REAL, percentiles_ns[P90], NULL),
	SLOT("p99_ns", SLOT_REAL, percentiles_ns[P99], NULL),
	SLOT("p999_ns", SLOT_REAL, percentiles_ns[P999], NULL),
	SLOT("p9999_ns", SLOT_REAL, percentiles_ns[P9999], NULL),
	REAL(max_ns), REAL(p99_at_most_ns));
#undef OWNER

#define OWNER struct result_part
const struct json_schema part_schema = JSON_SCHEMA(
	TEXT(name), REAL(share), REAL(byte_share), REAL(asked_share), DIRECTIONS);
#undef OWNER

#define OWNER struct cpu_use
static const struct json_schema cpu_schema = JSON_SCHEMA(
	REAL(fio_cores), REAL(fio_user_cores), REAL(window_s), REAL(host_cores),
	REAL(other_user_cores), REAL(mean_share), REAL(busiest_share), COUNT(online),
	COUNT(busiest_cpu), REAL(ns_per_io), REAL(iops_per_core), REAL(bytes_per_s_per_core));
#undef OWNER

#define OWNER struct member_use
const struct json_schema member_schema = JSON_SCHEMA(
	TEXT(device), COUNT(reads), COUNT(writes), COUNT(read_bytes), COUNT(written_bytes),
	REAL(share), REAL(depth), REAL(mean_ns), REAL(link_bytes_per_s),
	REAL(lifetime_bytes_before), REAL(lifetime_bytes_after));
#undef OWNER

#define OWNER struct stage_bucket
const struct json_schema bucket_schema = {
	sizeof(OWNER), (const struct slot[]){ COUNT(upper_ns), COUNT(count), { 0 } }, true };
#undef OWNER

#define OWNER struct stage_row
const struct json_schema stage_schema = JSON_SCHEMA(
	TEXT(stage), TEXT(op), COUNT(count), COUNT(bytes), REAL(mean_ns), REAL(p50_ns),
	REAL(p99_ns), REAL(p999_ns), LIST(buckets, bucket_schema));
#undef OWNER

#define OWNER struct steadiness
static const struct json_schema steadiness_schema = JSON_SCHEMA(
	TEXT(state), REAL(range_share), REAL(drift_share));
#undef OWNER

#define OWNER struct repeat
const struct json_schema repeat_schema = JSON_SCHEMA(
	BOOL("valid", is_valid), REAL(iops), REAL(bytes_per_s), REAL(p99_ns));
#undef OWNER

#define OWNER struct load
static const struct json_schema load_schema = JSON_SCHEMA(
	TEXT(rw), TEXT(bs), TEXT(engine), COUNT(depth), COUNT(jobs), REAL(read_percent),
	BOOL("polled", is_polled), BOOL("huge_pages", has_huge_pages));
#undef OWNER

#define OWNER struct result
const struct json_schema result_schema = JSON_SCHEMA(
	TEXT(name), TEXT(category), TEXT(origin), COUNT(run), TEXT(rung), TEXT(target),
	COUNT(drive_count), SLOT("load", SLOT_OBJECT, load, &load_schema),
	BOOL("valid", is_valid), BOOL("finished", is_finished),
	SLOT("findings", SLOT_FINDINGS, findings, NULL),
	SLOT("unchecked", SLOT_TEXTS, unchecked, NULL),
	REAL(runtime_s), REAL(ramp_s), REAL(achieved_depth), TEXT(percentiles_of), DIRECTIONS,
	LIST(streams, part_schema), LIST(tenants, part_schema), REAL(fairness),
	SLOT("cpu", SLOT_OBJECT, cpu, &cpu_schema), LIST(members, member_schema),
	LIST(stages, stage_schema), COUNT(untraced_ios),
	SLOT("steadiness", SLOT_OPTIONAL, steadiness, &steadiness_schema),
	LIST(repeats, repeat_schema), REAL(spread_share), REAL(one_drive_ratio));
#undef OWNER

#define OWNER struct run_drive
const struct json_schema drive_schema = JSON_SCHEMA(
	TEXT(device), TEXT(model), TEXT(serial), TEXT(firmware), TEXT(link), TEXT(best_link),
	COUNT(size_bytes), REAL(lifetime_bytes_before), REAL(lifetime_bytes_after),
	REAL(used_percent_before), REAL(used_percent_after));
#undef OWNER

#define OWNER struct run_array
const struct json_schema array_schema = JSON_SCHEMA(
	TEXT(name), TEXT(level), TEXT(consistency_policy), COUNT(size_bytes), COUNT(slots),
	COUNT(chunk_bytes), COUNT(near_copies), COUNT(far_copies));
#undef OWNER

#define OWNER struct run_filesystem
static const struct json_schema filesystem_schema = JSON_SCHEMA(
	TEXT(type), TEXT(options), COUNT(block_bytes), COUNT(allocation_groups), COUNT(log_bytes),
	COUNT(stripe_unit_bytes), COUNT(stripe_width_bytes));
#undef OWNER

#define OWNER struct run_setting
const struct json_schema setting_schema = JSON_SCHEMA(TEXT(name), TEXT(value));
#undef OWNER

#define OWNER struct preparation
static const struct json_schema preparation_schema = JSON_SCHEMA(
	COUNT(region_bytes), COUNT(capacity_bytes), COUNT(fill_bytes), COUNT(precondition_bytes),
	COUNT(preconditionings), COUNT(test_bytes), REAL(covered_share));
#undef OWNER

#define OWNER struct ladder_step
const struct json_schema step_schema = JSON_SCHEMA(
	COUNT(jobs), REAL(iops), REAL(share_of_ideal), TEXT(limit), TEXT(evidence));
#undef OWNER

#define OWNER struct ladder
static const struct json_schema ladder_schema = JSON_SCHEMA(
	TEXT(limit), TEXT(subject), TEXT(evidence), REAL(one_drive_iops), REAL(ideal_iops),
	LIST(steps, step_schema));
#undef OWNER

#define OWNER struct run
const struct json_schema run_schema = JSON_SCHEMA(
	TEXT(kind), TEXT(source), TEXT(time), TEXT(plan), TEXT(nvmescope_version),
	TEXT(fio_version), TEXT(hostname), TEXT(kernel), TEXT(target), TEXT(stages),
	COUNT(cpu_count), COUNT(planned_results), BOOL("finished", is_finished),
	LIST(drives, drive_schema), LIST(arrays, array_schema),
	SLOT("filesystem", SLOT_OPTIONAL, filesystem, &filesystem_schema),
	LIST(tuning, setting_schema),
	SLOT("preparation", SLOT_OPTIONAL, preparation, &preparation_schema),
	SLOT("ladder", SLOT_OPTIONAL, ladder, &ladder_schema),
	SLOT("findings", SLOT_FINDINGS, findings, NULL), SLOT("notes", SLOT_TEXTS, notes, NULL));
#undef OWNER

#define OWNER struct benchmarks
const struct json_schema benchmarks_schema = JSON_SCHEMA(LIST(runs, run_schema), LIST(results, result_schema));
#undef OWNER
/* clang-format on */
