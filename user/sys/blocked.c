// SPDX-License-Identifier: MIT
#include "sys/blocked.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

#include "sys/access.h"
#include "sys/sysfs.h"
#include "util/file.h"
#include "util/parse.h"

/* Uninterruptible sleep is normal for a parent in vfork(), and in a frozen cgroup of version 1. */
static bool waits_by_design(const char *function)
{
	return !strcmp(function, "kernel_clone") || strstr(function, "vfork") ||
	       strstr(function, "refrigerator");
}

/*
 * Reads `status`, because `stat` blocks on a process that is stuck in exec(). Kernel threads have
 * no VmSize, and are skipped.
 */
static bool read_thread(int root, struct blocked_thread *thread)
{
	const struct path dir = path_of("proc/%u/task/%u", thread->pid, thread->tid);
	char status[SYSFS_VALUE_SIZE], digits[21];
	const char *sleeps;

	sysfs_read(root, path_of("%s/status", dir.text).text, status, sizeof(status));
	sleeps = strstr(status, "\nvoluntary_ctxt_switches:");
	if (!strstr(status, "\nState:\tD") || !strstr(status, "\nVmSize:") || !sleeps ||
	    sscanf(sleeps, " voluntary_ctxt_switches: %20[0-9]", digits) != 1 ||
	    parse_u64(digits, &thread->sleeps))
		return false;
	sysfs_read_label(root, path_of("%s/comm", dir.text).text, thread->name,
			 sizeof(thread->name));
	sysfs_read_label(root, path_of("%s/wchan", dir.text).text, thread->function,
			 sizeof(thread->function));
	if (!strcmp(thread->function, "0"))
		thread->function[0] = '\0';
	return !waits_by_design(thread->function);
}

static void read_process(int root, const char *pid_text, GArray *found)
{
	struct strings tids;
	uint64_t pid, tid;

	if (parse_u64(pid_text, &pid))
		return;
	sysfs_list(root, path_of("proc/%s/task", pid_text).text, &tids);
	for (size_t i = 0; i < tids.count; i++) {
		struct blocked_thread thread = { .pid = (uint32_t)pid };

		if (parse_u64(tids.items[i], &tid))
			continue;
		thread.tid = (uint32_t)tid;
		if (read_thread(root, &thread))
			g_array_append_val(found, thread);
	}
	strings_free(&tids);
}

void blocked_threads_read(int root, struct blocked_threads *threads)
{
	g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct blocked_thread));
	struct strings pids;

	sysfs_list(root, "proc", &pids);
	for (size_t i = 0; i < pids.count; i++)
		read_process(root, pids.items[i], found);
	strings_free(&pids);
	*threads = (struct blocked_threads){ .are_some_hidden = !access_sees_all_processes() };
	threads->items = g_array_steal(found, &threads->count);
}

void blocked_threads_still(int root, const struct blocked_threads *earlier,
			   struct blocked_threads *threads)
{
	*threads = (struct blocked_threads){ .items = g_new(struct blocked_thread, earlier->count),
					     .are_some_hidden = earlier->are_some_hidden };
	for (size_t i = 0; i < earlier->count; i++) {
		struct blocked_thread now = earlier->items[i];

		if (read_thread(root, &now) && now.sleeps == earlier->items[i].sleeps)
			threads->items[threads->count++] = now;
	}
}
