// SPDX-License-Identifier: MIT
/* Processes that slept in the kernel from the first moment to the last, with no drive to blame. */
#include <string.h>

#include "diagnose/rules.h"

#define ID "unexplained-wait"
#define MIN_SPAN_NS (2 * NS_PER_S)
#define MAX_REPORTED 5

static bool is_explained(const struct inquiry *inquiry)
{
	static const char *const causes[] = { "stuck-io", "path-failed", "controller-failed" };

	for (size_t i = 0; i < sizeof(causes) / sizeof(causes[0]); i++) {
		const struct finding *cause =
			findings_find(&inquiry->diagnosis->findings, causes[i]);

		if (cause && cause->severity == SEVERITY_CRITICAL)
			return true;
	}
	return false;
}

static bool has_array(const struct inquiry *inquiry)
{
	FOR_EACH_PROFILE(profile, inquiry)
		if (profile->is_array)
			return true;
	return false;
}

/* Where only some devices are looked at, a wait that is not in md may be for any other. */
static bool is_of_interest(const struct inquiry *inquiry, const struct blocked_thread *thread)
{
	return !inquiry->evidence->has_chosen_devices ||
	       (has_array(inquiry) && !strcmp(thread->function, "md_handle_request"));
}

static void report(struct inquiry *inquiry, const struct blocked_thread *thread, size_t count)
{
	struct finding finding = { .id = ID,
				   .severity = SEVERITY_WARNING,
				   .weight = (double)count };

	WRITE(finding.subject, "%s", thread->name);
	WRITE(finding.evidence, "%s (process %u) slept in the kernel for all of the %s",
	      thread->name, thread->pid, format_ns((double)inquiry->snapshot->span_ns).text);
	if (thread->function[0])
		WRITE(finding.evidence, ", in %s", thread->function);
	if (count > 1)
		WRITE(finding.evidence, ", as did %s of that name",
		      counted(count - 1, "other thread").text);
	WRITE(finding.evidence, ". No drive that was traced is stuck.");
	WRITE(finding.remedy,
	      "Its stack shows what it waits for. Look for a frozen file system, a suspended array or device-mapper device, or a cgroup's io.max.");
	WRITE(finding.command, "cat /proc/%u/task/%u/stack", thread->pid, thread->tid);
	inquiry_report(inquiry, &finding);
}

/* Among the first `end` threads. */
static size_t count_named(const struct inquiry *inquiry, const char *name, size_t end)
{
	const struct blocked_thread *threads = inquiry->evidence->blocked.items;
	size_t count = 0;

	for (size_t i = 0; i < end; i++)
		count += !strcmp(threads[i].name, name) && is_of_interest(inquiry, &threads[i]);
	return count;
}

void check_blocked_threads(struct inquiry *inquiry)
{
	const struct blocked_threads *threads = &inquiry->evidence->blocked;
	size_t reported = 0;

	if (threads->are_some_hidden)
		inquiry_skip(inquiry, ID, NULL,
			     "/proc hides processes: run it as root, in the node's PID namespace");
	if (inquiry->snapshot->span_ns < MIN_SPAN_NS || is_explained(inquiry))
		return;
	for (size_t i = 0; i < threads->count && reported < MAX_REPORTED; i++) {
		const struct blocked_thread *thread = &threads->items[i];

		if (!is_of_interest(inquiry, thread) || count_named(inquiry, thread->name, i))
			continue;
		report(inquiry, thread, count_named(inquiry, thread->name, threads->count));
		reported++;
	}
}
