// SPDX-License-Identifier: MIT
#include "sys/blocked.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

#include "sys/container.h"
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

/* Returns false after the last thread. */
static bool find_next_thread(int root, struct blocked_scan *scan)
{
	while (scan->next_tid == scan->tids.count) {
		const char *name;

		if (scan->next_pid == scan->pids.count)
			return false;
		name = scan->pids.items[scan->next_pid++];
		if (parse_u64(name, &scan->pid))
			continue;
		strings_free(&scan->tids);
		sysfs_list(root, path_of("proc/%s/task", name).text, &scan->tids);
		scan->next_tid = 0;
	}
	return true;
}

void blocked_scan_advance(int root, struct blocked_scan *scan, size_t most_threads)
{
	if (!scan->found) {
		scan->found = g_array_new(false, false, sizeof(struct blocked_thread));
		/* A container's own process ids would mean other processes on the node. */
		if (!container_hides_processes())
			sysfs_list(root, "proc", &scan->pids);
	}
	for (size_t i = 0; i < most_threads && find_next_thread(root, scan); i++) {
		struct blocked_thread thread = { .pid = (uint32_t)scan->pid };
		uint64_t tid;

		if (parse_u64(scan->tids.items[scan->next_tid++], &tid))
			continue;
		thread.tid = (uint32_t)tid;
		if (read_thread(root, &thread))
			g_array_append_val(scan->found, thread);
	}
	scan->is_done = !find_next_thread(root, scan);
}

void blocked_scan_finish(struct blocked_scan *scan, struct blocked_threads *threads)
{
	*threads = (struct blocked_threads){ .are_some_hidden = !host_lists_all_processes() };
	threads->items = g_array_steal(scan->found, &threads->count);
	blocked_scan_free(scan);
}

void blocked_scan_free(struct blocked_scan *scan)
{
	g_clear_pointer(&scan->found, g_array_unref);
	strings_free(&scan->pids);
	strings_free(&scan->tids);
	*scan = (struct blocked_scan){ 0 };
}

void blocked_threads_read(int root, struct blocked_threads *threads)
{
	struct blocked_scan scan = { 0 };

	blocked_scan_advance(root, &scan, SIZE_MAX);
	blocked_scan_finish(&scan, threads);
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
