// SPDX-License-Identifier: MIT
#include "checks/print_diagnosis.h"

#include <string.h>

#include "checks/wording.h"
#include "model/names.h"
#include "model/print_findings.h"
#include "trace/labels.h"

static struct phrase not_examined(const struct diagnosis *diagnosis)
{
	const char *network =
		diagnosis->has_polled_tcp ? "network traffic other than NVMe/TCP" : "the network";
	struct phrase phrase = { "" };

	if (diagnosis->operations_over_ns)
		WRITE(phrase.text,
		      "%s, file systems without a block device of their own, and short waits in page faults and in calls that take a path",
		      network);
	else
		WRITE(phrase.text,
		      "time spent in file systems, cgroup limits, device-mapper and %s", network);
	return phrase;
}

static void print_examined_operations(FILE *stream, const struct diagnosis *diagnosis,
				      size_t columns)
{
	struct phrase line = { "" };

	if (!diagnosis->operations_over_ns)
		return;
	WRITE(line.text, "applications' reads, writes and fsyncs: %s took over %s",
	      diagnosis->slow_operations ? format_count(diagnosis->slow_operations).text : "none",
	      format_ns((double)diagnosis->operations_over_ns).text);
	print_wrapped(stream, "  ", line.text, columns);
}

struct error diagnosis_verdict(const struct diagnosis *diagnosis)
{
	struct error verdict = { 0 };
	size_t problems = 0;

	for (size_t i = 0; i < diagnosis->findings.count; i++)
		problems += diagnosis->findings.items[i].severity >= SEVERITY_WARNING;
	if (diagnosis->outcome == OUTCOME_PROBLEM)
		WRITE(verdict.text, "%s", counted(problems, "problem").text);
	else if (diagnosis->outcome == OUTCOME_NOTHING_WRONG)
		WRITE(verdict.text, "nothing wrong");
	else if (diagnosis->no_verdict_reason[0])
		WRITE(verdict.text, "no verdict, because %s", diagnosis->no_verdict_reason);
	else
		WRITE(verdict.text, "nothing wrong seen, but too few samples to judge latency");
	WRITE(verdict.text, ": %s on %s", counted(diagnosis->ios, "I/O").text,
	      counted(diagnosis->drive_count, "drive").text);
	if (diagnosis->array_count)
		WRITE(verdict.text, " and %s", counted(diagnosis->array_count, "array").text);
	WRITE(verdict.text, " in %s", format_ns((double)diagnosis->span_ns).text);
	return verdict;
}

static void print_unchecked(FILE *stream, const struct unchecked *unchecked, size_t columns)
{
	char line[sizeof(struct phrase) + sizeof(unchecked->reason) + 64] = "";

	WRITE(line, "%s%s%s (%s)", unchecked->id, unchecked->subjects.count ? " on " : "",
	      listed(&unchecked->subjects).text, unchecked->reason);
	print_wrapped(stream, "not checked: ", line, columns);
}

static void print_busy_disk(FILE *stream, const struct busy_disk *disk, size_t columns)
{
	struct phrase line = { "" };

	WRITE(line.text, "%s%s%s: %s IOPS, %sB/s, median %s, p99 %s, depth %s", disk->device,
	      disk->path[0] ? "/" : "", disk->path, format_number(disk->iops).text,
	      format_bytes(disk->bytes_per_s).text, format_ns((double)disk->median_ns).text,
	      format_ns((double)disk->p99_ns).text, format_number(disk->depth).text);
	print_wrapped(stream, "  ", line.text, columns);
}

void diagnosis_print_text(FILE *stream, const struct diagnosis *diagnosis, size_t columns)
{
	bool has_footer = diagnosis->unchecked_count || diagnosis->outcome != OUTCOME_PROBLEM;

	print_wrapped(stream, "", diagnosis_verdict(diagnosis).text, columns);
	for (size_t i = 0; diagnosis->outcome != OUTCOME_PROBLEM && i < diagnosis->busy_disk_count;
	     i++)
		print_busy_disk(stream, &diagnosis->busy_disks[i], columns);
	if (diagnosis->outcome != OUTCOME_PROBLEM)
		print_examined_operations(stream, diagnosis, columns);
	findings_print(stream, &diagnosis->findings, columns);
	for (enum lost reason = 0; reason < LOST_COUNT; reason++)
		has_footer |= diagnosis->lost[reason] > 0;
	if (has_footer)
		fputc('\n', stream);
	for (size_t i = 0; i < diagnosis->unchecked_count; i++)
		print_unchecked(stream, &diagnosis->unchecked[i], columns);
	if (diagnosis->outcome != OUTCOME_PROBLEM)
		print_wrapped(stream, "not examined: ", not_examined(diagnosis).text, columns);
	print_losses(stream, diagnosis->lost);
}

static void add_unchecked(struct json object, const struct unchecked *unchecked)
{
	json_add_string(object, "id", unchecked->id);
	json_add_string(object, "reason", unchecked->reason);
	json_add_strings(object, "subjects", &unchecked->subjects);
}

static void add_busy_disk(struct json object, const struct busy_disk *disk)
{
	json_add_string(object, "device", disk->device);
	json_add_unless_empty(object, "path", disk->path);
	json_add_real(object, "iops", disk->iops);
	json_add_real(object, "bytes_per_s", disk->bytes_per_s);
	json_add_u64(object, "p50_ns", disk->median_ns);
	json_add_u64(object, "p99_ns", disk->p99_ns);
	json_add_real(object, "depth", disk->depth);
}

void diagnosis_add_json(struct json document, const struct diagnosis *diagnosis,
			const struct strings *coverage_warnings)
{
	static const char *const outcomes[] = { [OUTCOME_NOTHING_WRONG] = "nothing_wrong",
						[OUTCOME_TOO_FEW_SAMPLES] = "too_few_samples",
						[OUTCOME_PROBLEM] = "problem" };
	struct json list;

	json_add_string(document, "outcome", outcomes[diagnosis->outcome]);
	json_add_string(document, "summary", diagnosis_verdict(diagnosis).text);
	json_add_seconds(document, "duration_s", diagnosis->span_ns);
	json_add_u64(document, "ios", diagnosis->ios);
	findings_add_json(document, &diagnosis->findings);
	list = json_add_array(document, "busy_disks");
	for (size_t i = 0; i < diagnosis->busy_disk_count; i++)
		add_busy_disk(json_add_object(list, NULL), &diagnosis->busy_disks[i]);
	list = json_add_array(document, "unchecked");
	for (size_t i = 0; i < diagnosis->unchecked_count; i++)
		add_unchecked(json_add_object(list, NULL), &diagnosis->unchecked[i]);
	if (diagnosis->operations_over_ns) {
		list = json_add_object(document, "slow_operations");
		json_add_u64(list, "over_ns", diagnosis->operations_over_ns);
		json_add_u64(list, "count", diagnosis->slow_operations);
	}
	json_add_string(document, "not_examined", not_examined(diagnosis).text);
	json_add_strings(document, "gaps", coverage_warnings);
	list = json_add_object(document, "lost");
	for (enum lost reason = 0; reason < LOST_COUNT; reason++)
		json_add_u64(list, lost_terms[reason].name, diagnosis->lost[reason]);
}

void diagnosis_print_json(FILE *stream, const struct diagnosis *diagnosis,
			  const struct strings *coverage_warnings)
{
	struct json document = json_begin();

	diagnosis_add_json(document, diagnosis, coverage_warnings);
	json_finish(document, stream);
}
