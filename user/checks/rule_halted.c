// SPDX-License-Identifier: MIT
/* Waits that someone has ordered: a freeze, a suspension, or a cgroup's limit. */
#include <string.h>

#include "checks/lost_time.h"
#include "checks/rules.h"

#define FROZEN "filesystem-frozen"
#define SUSPENDED "device-suspended"

static bool is_reported(const struct rule_context *context, const char *id, const char *subject)
{
	return findings_find_about(&context->diagnosis->findings, id, subject);
}

static void write_thaw(struct finding *finding)
{
	WRITE(finding->remedy,
	      "A snapshot or a backup freezes a file system, and should thaw it within moments. If none is at work, thaw it with 'fsfreeze --unfreeze'.");
}

static void write_resume(struct finding *finding, bool is_array)
{
	WRITE(finding->remedy, "%s",
	      is_array
		      ? "mdadm suspends an array, or a range of it, during a reshape or a change of its settings. If none is at work, look at suspend_lo and suspend_hi in its md/ directory."
		      : "LVM, cryptsetup and multipath suspend a device to change its table. If none is at work, resume it with 'dmsetup resume'.");
}

static bool is_array_name(const struct rule_context *context, const char *name)
{
	FOR_EACH_DEVICE(device, context->node)
		if (device->disk->kind == DISK_MD && !strcmp(device->disk->device, name))
			return true;
	return false;
}

static const char *suspended_device(const struct rule_context *context, const struct lost_time *row)
{
	(void)context;
	return strcmp(row->wait.name, WAIT_SUSPENDED) ? NULL : row->wait.culprit;
}

static void report_suspended(struct rule_context *context, const struct loss *loss)
{
	const bool still_is =
		strings_contain(&context->window->operations.suspended, loss->subject);
	struct finding finding = finding_of_loss(SUSPENDED, loss);

	if (still_is)
		finding.severity = SEVERITY_CRITICAL;
	WRITE(finding.evidence, "%s %s suspended, which holds up all of its I/O. %s",
	      loss->subject[0] ? loss->subject : "An array", still_is ? "is" : "was",
	      loss_phrase(loss).text);
	write_resume(&finding, loss->largest->wait.cause == CAUSE_ARRAY);
	rule_context_report(context, &finding);
}

static const char *frozen_mount(const struct rule_context *context, const struct lost_time *row)
{
	(void)context;
	return row->wait.cause == CAUSE_FROZEN ? row->wait.culprit : NULL;
}

static void report_frozen(struct rule_context *context, const struct loss *loss)
{
	const bool still_is = strings_contain(&context->window->operations.frozen, loss->subject);
	struct finding finding = finding_of_loss(FROZEN, loss);

	if (still_is)
		finding.severity = SEVERITY_CRITICAL;
	WRITE(finding.evidence, "%s%s %s frozen, which holds up every write to it. %s",
	      loss->subject[0] ? "The file system " : "A file system", loss->subject,
	      still_is ? "is" : "was", loss_phrase(loss).text);
	write_thaw(&finding);
	rule_context_report(context, &finding);
}

/* Requests that were submitted before the trace wait there unseen. */
static void report_without_victim(struct rule_context *context, const char *id, const char *subject)
{
	const bool is_frozen = !strcmp(id, FROZEN);
	struct finding finding = { id, SEVERITY_WARNING, .command = "nvmescope why" };

	if (is_reported(context, id, subject))
		return;
	WRITE(finding.subject, "%s", subject);
	WRITE(finding.evidence,
	      "%s%s is %s. No process was seen to wait long for it, but asynchronous I/O that began before the trace cannot be seen.",
	      is_frozen ? "The file system " : "", subject, is_frozen ? "frozen" : "suspended");
	if (is_frozen)
		write_thaw(&finding);
	else
		write_resume(&finding, is_array_name(context, subject));
	rule_context_report(context, &finding);
}

static const char *throttled_cgroup(const struct rule_context *context, const struct lost_time *row)
{
	(void)context;
	return row->wait.cause == CAUSE_CGROUP_THROTTLE ? row->wait.culprit : NULL;
}

static void report_throttled(struct rule_context *context, const struct loss *loss)
{
	const struct wait *wait = &loss->largest->wait;
	struct finding finding = finding_of_loss("cgroup-throttled", loss);

	WRITE(finding.evidence, "The cgroup %s is held back by %s%s%s. %s",
	      subject_with_name(&finding).text, wait->name, wait->device[0] ? " on " : "",
	      wait->device, loss_phrase(loss).text);
	WRITE(finding.remedy,
	      "The drives did not cause this wait. If it is not intended, raise the limit or the weight, which may be set on this cgroup or on one above it.");
	rule_context_report(context, &finding);
}

void check_halted_io(struct rule_context *context)
{
	const struct operation_log *log = &context->window->operations;

	losses_report(context, suspended_device, report_suspended);
	losses_report(context, frozen_mount, report_frozen);
	losses_report(context, throttled_cgroup, report_throttled);
	for (size_t i = 0; i < log->suspended.count; i++)
		report_without_victim(context, SUSPENDED, log->suspended.items[i]);
	for (size_t i = 0; i < log->frozen.count; i++)
		report_without_victim(context, FROZEN, log->frozen.items[i]);
}
