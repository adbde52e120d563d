// SPDX-License-Identifier: MIT
/* Applications that waited long, where no other rule says why. */
#include <string.h>

#include "checks/lost_time.h"
#include "checks/rules.h"
#include "model/names.h"

#define ID "unexplained-wait"
#define LEAST_WAIT_NS (500 * NS_PER_MS)
/* Enough if the waits add up to the whole span. */
#define LEAST_STEADY_WAIT_NS (250 * NS_PER_MS)

static bool is_progress(const struct wait *wait)
{
	return !strcmp(wait->name, WAIT_RUNNING) || !strcmp(wait->name, WAIT_BRIEF) ||
	       !strcmp(wait->name, WAIT_DELIVERY);
}

static bool has_problem_with(const struct rule_context *context, const char *subject)
{
	const struct findings *findings = &context->diagnosis->findings;

	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].severity != SEVERITY_INFO &&
		    !strcmp(findings->items[i].subject, subject))
			return true;
	return false;
}

/* Whether a finding names the device, or one of its members. */
static bool is_reported(const struct rule_context *context, const char *device)
{
	FOR_EACH_PROFILE(profile, context)
		if (profile->array && !strcmp(profile->array->disk->device, device) &&
		    has_problem_with(context, profile->disk->device))
			return true;
	return has_problem_with(context, device);
}

static bool is_judged(const struct rule_context *context, const char *device)
{
	FOR_EACH_PROFILE(profile, context)
		if (!strcmp(profile->disk->device, device))
			return true;
	return false;
}

/*
 * A long time in a drive or its queue is not enough: a large fsync takes that at full speed. The
 * drives' own rules judge it, but none judges a device without requests, such as DRBD's.
 */
static bool lacks_rule(const struct rule_context *context, const struct wait *wait)
{
	switch (wait->cause) {
	case CAUSE_UNEXPLAINED:
		return !is_progress(wait) && !rule_context_has_stall(context) &&
		       !(wait->device[0] && is_reported(context, wait->device));
	case CAUSE_CPU:
		return !findings_find(&context->diagnosis->findings, "target-starved") &&
		       !findings_find(&context->diagnosis->findings, "initiator-starved");
	case CAUSE_NETWORK:
	case CAUSE_TARGET:
		return !findings_have_problem(&context->diagnosis->findings);
	case CAUSE_VOLUME:
	case CAUSE_ARRAY:
		return strcmp(wait->name, WAIT_SUSPENDED) != 0 &&
		       !is_reported(context, wait->culprit);
	case CAUSE_QUEUE:
	case CAUSE_DRIVE:
		return !is_reported(context, wait->culprit) &&
		       (!strcmp(wait->name, WAIT_FROZEN_QUEUE) ||
			(wait->culprit[0] && !is_judged(context, wait->culprit)));
	default:
		return false;
	}
}

static const char *waiting_process(const struct rule_context *context, const struct lost_time *row)
{
	const bool always_waits = row->longest_ns >= LEAST_STEADY_WAIT_NS &&
				  row->major_ns >= context->snapshot->span_ns &&
				  row->wait.cause != CAUSE_CPU;

	return (always_waits || row->longest_ns >= LEAST_WAIT_NS) && lacks_rule(context, &row->wait)
		       ? victim_name(&row->victim)
		       : NULL;
}

static void report(struct rule_context *context, const struct loss *loss)
{
	const struct wait *wait = &loss->largest->wait;
	const char *place = lost_time_place(loss->largest);
	struct finding finding = finding_of_loss(ID, loss);

	/* It stays behind the findings that name a cause. */
	finding.lost_ns = 0;
	WRITE(finding.evidence, "%s It waited%s%s ", loss_phrase(loss).text, place[0] ? " on " : "",
	      place);
	if (wait->cause == CAUSE_CPU) {
		WRITE(finding.evidence, "for a CPU, in the middle of its I/O.");
		WRITE(finding.remedy,
		      "Look for a real-time task or too many tasks on its CPUs, and for its cgroup's cpu.max.");
	} else if (wait->cause == CAUSE_NETWORK || wait->cause == CAUSE_TARGET) {
		WRITE(finding.evidence, "for the %s %s (%s).",
		      wait->cause == CAUSE_NETWORK ? "network to" : "target", wait->culprit,
		      wait->name);
		WRITE(finding.remedy,
		      "Run 'nvmescope why --json' on both hosts, and give both files to 'nvmescope why --from'.");
	} else if (wait->cause == CAUSE_UNEXPLAINED) {
		WRITE(finding.evidence, "for something that no traced layer accounts for%s%s%s.",
		      wait->name[0] ? " (" : "", wait->name, wait->name[0] ? ")" : "");
		WRITE(finding.remedy,
		      "The list of its operations names the kernel function that it sleeps in.");
	} else {
		WRITE(finding.evidence, "inside %s (%s), and not in a drive that is traced.",
		      wait->culprit[0] ? wait->culprit : "the block layer", wait->name);
		WRITE(finding.remedy,
		      "Look at that device's state and the kernel's log. Encryption needs CPU time, and a full thin pool holds writes.");
	}
	rule_context_report(context, &finding);
}

static void skip_untraced_parts(struct rule_context *context)
{
	const struct strings *warnings = &context->window->coverage_warnings;
	const struct name collector = feature_name(FEATURE_WHY);
	const struct operation_totals *totals = &context->operations;
	struct phrase reason = { "" };

	for (size_t i = 0; i < warnings->count; i++)
		if (g_str_has_prefix(warnings->items[i], collector.text))
			rule_context_skip(context, ID, NULL, warnings->items[i]);
	if (totals->unexamined <= totals->count)
		return;
	WRITE(reason.text,
	      "only %s of the slow operations were examined, because so many were slow",
	      percent((double)totals->count / (double)(totals->count + totals->unexamined)).text);
	rule_context_skip(context, ID, NULL, reason.text);
}

void check_unexplained_waits(struct rule_context *context)
{
	losses_report(context, waiting_process, report);
	skip_untraced_parts(context);
}
