// SPDX-License-Identifier: MIT
#include "bench/schema.h"

#include <string.h>

#include "bench/checks.h"

#define MAX_NOTE_SIZE 1024

static void write_findings(struct json object, const char *key, const void *findings)
{
	(void)key;
	findings_add_json(object, findings);
}

static void read_finding(const struct field *object, struct findings *findings)
{
	const char *severity = field_word(field_need(object, "severity"));
	struct finding finding = { .id = finding_id(field_word(field_need(object, "id"))),
				   .severity = SEVERITY_WARNING };

	for (enum severity level = SEVERITY_INFO; level <= SEVERITY_CRITICAL; level++)
		if (!strcmp(severity, severity_name(level)))
			finding.severity = level;
	RESULT_TEXT(finding.subject, field_word(field_get(object, "subject")));
	RESULT_TEXT(finding.evidence, field_word(field_get(object, "evidence")));
	RESULT_TEXT(finding.remedy, field_word(field_get(object, "remedy")));
	RESULT_TEXT(finding.command, field_word(field_get(object, "command")));
	findings_add(findings, &finding);
}

static void read_findings(const struct field *list, void *findings)
{
	for (size_t i = 0; i < field_length(list); i++) {
		const struct field item = field_at(list, i);

		read_finding(&item, findings);
	}
}

static void free_findings(void *findings)
{
	findings_free(findings);
}

static void write_notes(struct json object, const char *key, const void *notes)
{
	json_add_strings(object, key, notes);
}

/* Unlike field_texts(), this keeps UTF-8. */
static void read_notes(const struct field *list, void *notes)
{
	char note[MAX_NOTE_SIZE];

	for (size_t i = 0; i < field_length(list); i++) {
		RESULT_TEXT(note, field_word(field_at(list, i)));
		strings_add(notes, note);
	}
}

static void free_notes(void *notes)
{
	strings_free(notes);
}

/* clang-format off */
/* Shorthands for fields whose key is the member's name. */
#define TEXT(member) JSON_LABEL(#member, member, JSON_IF_SET)
#define COUNT(member) JSON_U64(#member, member, JSON_ALWAYS)
#define REAL(member) JSON_REAL(#member, member, JSON_ALWAYS)
#define NOTES(member) JSON_CUSTOM(#member, member, write_notes, read_notes, .free = free_notes)
#define FINDINGS JSON_CUSTOM("findings", findings, write_findings, read_findings, .free = free_findings)
// NOLINTNEXTLINE(bugprone-macro-parentheses): `member` is a member's name
#define LIST(member, schema) JSON_LIST(#member, member.items, member.count, schema, JSON_ALWAYS)
#define DIRECTIONS \
	JSON_OBJECT("read", io[IO_READ], figures_schema, JSON_ALWAYS), \
	JSON_OBJECT("write", io[IO_WRITE], figures_schema, JSON_ALWAYS), \
	JSON_OBJECT("trim", io[IO_TRIM], figures_schema, JSON_IF_SET), \
	JSON_OBJECT("sync", io[IO_SYNC], figures_schema, JSON_IF_SET), \
	JSON_OBJECT("total", io[IO_TOTAL], figures_schema, JSON_ALWAYS)

#define JSON_OWNER struct io_figures
static const struct json_schema figures_schema = JSON_SCHEMA_OF(
	COUNT(ios), COUNT(bytes), REAL(iops), REAL(bytes_per_s), REAL(mean_ns),
	JSON_REAL("p50_ns", percentiles_ns[P50], JSON_ALWAYS),
	JSON_REAL("p90_ns", percentiles_ns[P90], JSON_ALWAYS),
	JSON_REAL("p99_ns", percentiles_ns[P99], JSON_ALWAYS),
	JSON_REAL("p999_ns", percentiles_ns[P999], JSON_ALWAYS),
	JSON_REAL("p9999_ns", percentiles_ns[P9999], JSON_ALWAYS),
	REAL(max_ns), REAL(p99_at_most_ns));
#undef JSON_OWNER

#define JSON_OWNER struct result_part
const struct json_schema part_schema = JSON_SCHEMA_OF(
	TEXT(name), REAL(share), REAL(byte_share), REAL(asked_share), DIRECTIONS);
#undef JSON_OWNER

#define JSON_OWNER struct cpu_use
static const struct json_schema cpu_schema = JSON_SCHEMA_OF(
	REAL(fio_cores), REAL(fio_user_cores), REAL(window_s), REAL(host_cores),
	REAL(other_user_cores), REAL(mean_share), REAL(busiest_share), COUNT(online),
	COUNT(busiest_cpu), REAL(ns_per_io), REAL(iops_per_core), REAL(bytes_per_s_per_core));
#undef JSON_OWNER

#define JSON_OWNER struct member_use
const struct json_schema member_schema = JSON_SCHEMA_OF(
	TEXT(device), COUNT(reads), COUNT(writes), COUNT(read_bytes), COUNT(written_bytes),
	REAL(share), REAL(depth), REAL(mean_ns), REAL(link_bytes_per_s),
	REAL(lifetime_bytes_before), REAL(lifetime_bytes_after));
#undef JSON_OWNER

#define JSON_OWNER struct stage_bucket
const struct json_schema bucket_schema = JSON_TUPLE_OF(COUNT(upper_ns), COUNT(count));
#undef JSON_OWNER

#define JSON_OWNER struct stage_row
const struct json_schema stage_schema = JSON_SCHEMA_OF(
	TEXT(stage), TEXT(op), COUNT(count), COUNT(bytes), REAL(mean_ns), REAL(p50_ns),
	REAL(p99_ns), REAL(p999_ns), LIST(buckets, bucket_schema));
#undef JSON_OWNER

#define JSON_OWNER struct steadiness
static const struct json_schema steadiness_schema = JSON_SCHEMA_OF(
	TEXT(state), REAL(range_share), REAL(drift_share));
#undef JSON_OWNER

#define JSON_OWNER struct repeat
const struct json_schema repeat_schema = JSON_SCHEMA_OF(
	JSON_BOOL("valid", is_valid, JSON_ALWAYS), REAL(iops), REAL(bytes_per_s), REAL(p99_ns));
#undef JSON_OWNER

#define JSON_OWNER struct load
static const struct json_schema load_schema = JSON_SCHEMA_OF(
	TEXT(rw), TEXT(bs), TEXT(engine), COUNT(depth), COUNT(jobs), REAL(read_percent),
	JSON_BOOL("polled", is_polled, JSON_ALWAYS), JSON_BOOL("huge_pages", has_huge_pages, JSON_ALWAYS));
#undef JSON_OWNER

#define JSON_OWNER struct result
const struct json_schema result_schema = JSON_SCHEMA_OF(
	TEXT(name), TEXT(category), TEXT(origin), COUNT(run), TEXT(rung), TEXT(target),
	COUNT(drive_count), JSON_OBJECT("load", load, load_schema, JSON_ALWAYS),
	JSON_BOOL("valid", is_valid, JSON_ALWAYS), JSON_BOOL("finished", is_finished, JSON_ALWAYS),
	FINDINGS,
	NOTES(unchecked),
	REAL(runtime_s), REAL(ramp_s), REAL(achieved_depth), TEXT(percentiles_of), DIRECTIONS,
	LIST(streams, part_schema), LIST(tenants, part_schema), REAL(fairness),
	LIST(clients, part_schema), REAL(client_fairness),
	JSON_OBJECT("cpu", cpu, cpu_schema, JSON_ALWAYS), LIST(members, member_schema),
	LIST(stages, stage_schema), COUNT(untraced_ios),
	JSON_OBJECT("steadiness", steadiness, steadiness_schema, JSON_IF_SET),
	LIST(repeats, repeat_schema), REAL(spread_share), REAL(one_drive_ratio));
#undef JSON_OWNER

#define JSON_OWNER struct run_drive
const struct json_schema drive_schema = JSON_SCHEMA_OF(
	TEXT(device), TEXT(model), TEXT(serial), TEXT(firmware), TEXT(link), TEXT(best_link),
	COUNT(size_bytes), REAL(lifetime_bytes_before), REAL(lifetime_bytes_after),
	REAL(used_percent_before), REAL(used_percent_after));
#undef JSON_OWNER

#define JSON_OWNER struct run_array
const struct json_schema array_schema = JSON_SCHEMA_OF(
	TEXT(name), TEXT(level), TEXT(consistency_policy), COUNT(size_bytes), COUNT(slots),
	COUNT(chunk_bytes), COUNT(near_copies), COUNT(far_copies));
#undef JSON_OWNER

#define JSON_OWNER struct run_filesystem
static const struct json_schema filesystem_schema = JSON_SCHEMA_OF(
	TEXT(type), TEXT(options), COUNT(block_bytes), COUNT(allocation_groups), COUNT(log_bytes),
	COUNT(stripe_unit_bytes), COUNT(stripe_width_bytes));
#undef JSON_OWNER

#define JSON_OWNER struct run_setting
const struct json_schema setting_schema = JSON_SCHEMA_OF(TEXT(name), TEXT(value));
#undef JSON_OWNER

#define JSON_OWNER struct preparation
static const struct json_schema preparation_schema = JSON_SCHEMA_OF(
	COUNT(region_bytes), COUNT(capacity_bytes), COUNT(fill_bytes), COUNT(precondition_bytes),
	COUNT(preconditionings), COUNT(test_bytes), REAL(covered_share));
#undef JSON_OWNER

#define JSON_OWNER struct ladder_step
const struct json_schema step_schema = JSON_SCHEMA_OF(
	COUNT(jobs), REAL(iops), REAL(share_of_ideal), TEXT(limit), TEXT(evidence));
#undef JSON_OWNER

#define JSON_OWNER struct ladder
static const struct json_schema ladder_schema = JSON_SCHEMA_OF(
	TEXT(limit), TEXT(subject), TEXT(evidence), REAL(one_drive_iops), REAL(ideal_iops),
	LIST(steps, step_schema));
#undef JSON_OWNER

#define JSON_OWNER struct run
const struct json_schema run_schema = JSON_SCHEMA_OF(
	TEXT(kind), TEXT(source), TEXT(time), TEXT(plan), TEXT(nvmescope_version),
	TEXT(fio_version), TEXT(hostname), TEXT(kernel), TEXT(target), TEXT(stages),
	COUNT(cpu_count), COUNT(planned_results), JSON_BOOL("finished", is_finished, JSON_ALWAYS),
	LIST(drives, drive_schema), LIST(arrays, array_schema),
	JSON_OBJECT("filesystem", filesystem, filesystem_schema, JSON_IF_SET),
	LIST(tuning, setting_schema),
	JSON_OBJECT("preparation", preparation, preparation_schema, JSON_IF_SET),
	JSON_OBJECT("ladder", ladder, ladder_schema, JSON_IF_SET),
	FINDINGS, NOTES(notes));
#undef JSON_OWNER

#define JSON_OWNER struct benchmarks
const struct json_schema benchmarks_schema = JSON_SCHEMA_OF(LIST(runs, run_schema), LIST(results, result_schema));
#undef JSON_OWNER
/* clang-format on */
