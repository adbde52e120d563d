// SPDX-License-Identifier: MIT
/* I/O that failed, or that succeeded only when it was tried again. */
#include <libnvme.h>

#include "checks/rules.h"
#include "model/names.h"

#define MEDIA_ERRORS "media-errors"
#define IO_ERRORS "io-errors"
#define IO_RETRIES "io-retries"

/* Tools probe with passthrough commands, and file systems with discards: those may fail. */
#define ESSENTIAL_OPS (DATA_OPS | BIT(OP_FLUSH))

struct attempts {
	uint64_t media, others;
	const struct row *commonest; /* a media error, if there was any */
};

static bool is_media_error(uint32_t status)
{
	uint32_t code = status & NVME_SC_MASK;

	/* A failed compare and an unwritten block are normal results, not faults. */
	return status >> NVME_SCT_SHIFT == NVME_SCT_MEDIA && code != NVME_SC_COMPARE_FAILED &&
	       code != NVME_SC_UNWRITTEN_BLOCK;
}

static bool outnumbers(const struct row *row, const struct row *other)
{
	if (!other || is_media_error(row->key.code) != is_media_error(other->key.code))
		return !other || is_media_error(row->key.code);
	return histogram_count(&row->histogram) > histogram_count(&other->histogram);
}

static struct attempts failed_attempts(const struct rule_context *context,
				       const struct profile *drive)
{
	struct rows rows = rows_of_disk(context->snapshot, SERIES_STATUS, drive->diskseq);
	struct attempts attempts = { 0 };

	for (size_t i = 0; i < rows.count; i++) {
		const struct row *row = rows.items[i];

		if (is_media_error(row->key.code))
			attempts.media += histogram_count(&row->histogram);
		else if (row_has_op(row, ESSENTIAL_OPS))
			attempts.others += histogram_count(&row->histogram);
		else
			continue;
		if (outnumbers(row, attempts.commonest))
			attempts.commonest = row;
	}
	return attempts;
}

static void describe(const struct profile *drive, const struct attempts *attempts, uint64_t failed,
		     uint64_t retries, struct finding *finding)
{
	const struct row *row = attempts->commonest;

	WRITE(finding->evidence, "%s %s: %s of its %s failed", disk_phrase(drive->disk).text,
	      attempts->media ? "has media errors"
	      : failed	      ? "is failing I/O"
			      : "needs retries",
	      failed ? format_count(failed).text : "none", counted(drive->ios, "request").text);
	if (retries)
		WRITE(finding->evidence, ", after %s", counted(retries, "extra attempt").text);
	WRITE(finding->evidence, ".");
	if (row)
		WRITE(finding->evidence, " It completed %s with the status %s (%#x).",
		      counted(histogram_count(&row->histogram),
			      row_has_op(row, DATA_OPS) ? op_name(row->key.op) : "command")
			      .text,
		      nvme_status_name((uint16_t)row->key.code).text, row->key.code);
	if (drive->array)
		WRITE(finding->evidence, " It is a member of %s.", drive->array->disk->device);
}

static void check_drive(struct rule_context *context, struct profile *drive)
{
	struct attempts attempts = failed_attempts(context, drive);
	uint64_t failed = rows_sum(drive->rows, ESSENTIAL_OPS).errors;
	uint64_t retries = rows_count(rows_of_disk(context->snapshot, SERIES_RETRY, drive->diskseq),
				      ESSENTIAL_OPS);
	struct finding finding =
		finding_about(attempts.media ? MEDIA_ERRORS
			      : failed	     ? IO_ERRORS
					     : IO_RETRIES,
			      failed ? SEVERITY_CRITICAL : SEVERITY_WARNING, drive->disk);

	/*
	 * Retries after a reset or a lost path are expected, and their cause is already reported.
	 */
	if (!attempts.media && !failed && (drive->is_faulty || !(retries || attempts.others)))
		return;
	finding.weight = (double)(failed + retries);
	describe(drive, &attempts, failed, retries, &finding);
	if (attempts.media) {
		WRITE(finding.remedy,
		      "Make sure that its data has another copy, and replace the drive.");
		suggest_health_log(&finding, drive->disk);
	} else {
		WRITE(finding.remedy, "The kernel's log gives the reason for each failure.");
		suggest_kernel_log(&finding, drive->disk);
	}
	drive->is_faulty = true;
	rule_context_report(context, &finding);
}

void check_errors(struct rule_context *context)
{
	FOR_EACH_PROFILE(drive, context) {
		if (drive->is_array)
			continue;
		if (drive->disk->controller[0])
			rule_context_has(context, MEDIA_ERRORS, BIT(FEATURE_ERRORS));
		if (rule_context_has(context, IO_ERRORS, BIT(STAGE_DEVICE) | BY_DEVICE | BY_OP))
			check_drive(context, drive);
	}
}
