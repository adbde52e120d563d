// SPDX-License-Identifier: MIT
/* Processes that slept in the kernel for the whole span, when no drive explains it. */
#include <string.h>

#include "checks/rules.h"

#define ID "unexplained-wait"
#define MIN_SPAN_NS (2 * NS_PER_S)
#define MAX_REPORTED 5

/* Whether the trace of operations saw its process wait, and a problem has been reported. */
static bool was_traced(const struct rule_context *context, const struct blocked_thread *thread)
{
	const struct operation_totals *waiting = &context->window->operations.waiting;

	for (size_t i = 0; i < waiting->lost_time_count; i++)
		if (waiting->lost_times[i].victim.pid == thread->pid ||
		    !strcmp(waiting->lost_times[i].victim.process, thread->name))
			return findings_have_problem(&context->diagnosis->findings);
	return false;
}

static bool has_array(const struct rule_context *context)
{
	FOR_EACH_PROFILE(profile, context)
		if (profile->is_array)
			return true;
	return false;
}

/* With -d, a wait outside md may be for a device that was not selected. */
static bool is_of_interest(const struct rule_context *context, const struct blocked_thread *thread)
{
	return !context->window->has_chosen_devices ||
	       (has_array(context) && !strcmp(thread->function, "md_handle_request"));
}

static void report(struct rule_context *context, const struct blocked_thread *thread, size_t count)
{
	struct finding finding = { .id = ID,
				   .severity = SEVERITY_WARNING,
				   .weight = (double)count };

	WRITE(finding.subject, "%s", thread->name);
	WRITE(finding.evidence, "%s (process %u) was blocked in the kernel for the whole %s",
	      thread->name, thread->pid, format_ns((double)context->snapshot->span_ns).text);
	if (thread->function[0])
		WRITE(finding.evidence, ", in %s", thread->function);
	if (count > 1)
		WRITE(finding.evidence, ", along with %s of that name",
		      counted(count - 1, "other thread").text);
	WRITE(finding.evidence, ". None of the traced drives is stuck.");
	WRITE(finding.remedy,
	      "Its stack shows what it waits for. Look for a frozen file system, a suspended array or device-mapper device, or a cgroup's io.max.");
	WRITE(finding.command, "cat /proc/%u/task/%u/stack", thread->pid, thread->tid);
	rule_context_report(context, &finding);
}

/* Among the first `end` threads. */
static size_t count_named(const struct rule_context *context, const char *name, size_t end)
{
	const struct blocked_thread *threads = context->window->activity.blocked.items;
	size_t count = 0;

	for (size_t i = 0; i < end; i++)
		count += !strcmp(threads[i].name, name) && is_of_interest(context, &threads[i]);
	return count;
}

void check_blocked_threads(struct rule_context *context)
{
	const struct blocked_threads *threads = &context->window->activity.blocked;
	size_t reported = 0;

	if (threads->are_some_hidden)
		rule_context_skip(
			context, ID, NULL,
			"/proc hides processes: run it as root, in the node's PID namespace");
	if (context->snapshot->span_ns < MIN_SPAN_NS || rule_context_has_stall(context))
		return;
	for (size_t i = 0; i < threads->count && reported < MAX_REPORTED; i++) {
		const struct blocked_thread *thread = &threads->items[i];

		if (!is_of_interest(context, thread) || was_traced(context, thread) ||
		    count_named(context, thread->name, i))
			continue;
		report(context, thread, count_named(context, thread->name, threads->count));
		reported++;
	}
}
