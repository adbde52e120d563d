// SPDX-License-Identifier: MIT
#include "bench/checks.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "bench/run.h"
#include "util/array_size.h"

#define SATURATED_JOB 0.85
#define SATURATED_HOST 0.95
#define BUSY_JOB 0.6 /* its interrupts may take the rest of its core */
#define LEAST_QUEUE_AT_DRIVES 0.6

static const struct {
	const char *id, *remedy, *command;
} checks[CHECK_COUNT] = {
	[CHECK_FIO_ERROR] = { "fio-error", "Fix the error, and run the benchmark again.",
			      "dmesg -T" },
	[CHECK_CLIENT_LOST] = { "client-lost",
				"Check that host, its network and its fio server, and run the benchmark again.",
				"" },
	[CHECK_FINISHED] = { "not-finished", "Run the benchmark again, and let it finish.", "" },
	[CHECK_WRITTEN] = { "unwritten-file",
			    "Find what punched holes in the file or truncated it, and run the benchmark again.",
			    "" },
	[CHECK_COUNTERS] = { "device-mismatch",
			     "Reads of holes, unwritten extents or cached data never reach the drive. Write the whole file first, and use direct I/O on a file system that honours it.",
			     "" },
	[CHECK_OTHER_IO] = { "other-io", "Stop the other load, and run the benchmark again.",
			     "nvmescope trace --by cgroup --duration 10" },
	[CHECK_RESYNC] = { "resync-running",
			   "Wait for the sync to finish, and run the benchmark again.",
			   "nvmescope array status" },
	[CHECK_DEGRADED] = { "array-degraded",
			     "Unless that is what you meant to measure, repair the array first.",
			     "nvmescope array status" },
	[CHECK_MIX] = { "mix-missed",
			"Use separate jobs, weighted with flow=, and run long enough for thousands of I/Os.",
			"" },
	[CHECK_DEPTH] = { "depth-not-reached",
			  "Use an asynchronous engine with direct I/O, and run long enough to fill the queue.",
			  "" },
	[CHECK_LITTLE] = { "littles-law",
			   "Look for locks, pauses or a run that was too short: the latencies do not account for the time.",
			   "" },
	[CHECK_CPU] = { "cpu-mismatch", "Run the benchmark again on an otherwise idle machine.",
			"" },
	[CHECK_LINK] = { "over-link-limit",
			 "Either the data did not come from the drive, or the drive reports a link that is not real, as in a virtual machine.",
			 "nvmescope audit" },
	[CHECK_HEAT] = { "thermal-throttling", "Cool the drive, and run the benchmark again.", "" },
	[CHECK_TOGETHER] = { "clients-apart",
			     "The sum of the clients' rates is more than the target served at any time. Lengthen --runtime.",
			     "" },
	[CHECK_STEADY] = { "not-steady",
			   "The figures are a mean over a changing rate. Precondition more of the capacity, or lengthen the ramp.",
			   "" },
	[CHECK_OTHER_CPU] = { "other-cpu-load",
			      "The CPU time per I/O is too high, because it includes the other programs' time.",
			      "" },
	[CHECK_SUBMITTER] = { "submitter-bound",
			      "This measures the CPU cost of an I/O, and not the drives. Try more jobs, or 'nvmescope bench ladder'.",
			      "" },
	[CHECK_CACHE] = { "page-cache", "To measure the drive, set direct=1.", "" },
	[CHECK_BLANK] = { "blank-drive",
			  "A drive returns unwritten blocks without reading flash. Compare blank drives with each other, not with a data sheet.",
			  "" },
};

void check_fail(struct checking *checking, enum check check, const char *format, ...)
{
	struct result *result = checking->result;
	struct finding finding = { .id = checks[check].id,
				   .severity = check < CHECK_STEADY ? SEVERITY_WARNING
								    : SEVERITY_INFO };
	char complaint[1024];
	va_list arguments;

	if (!check_applies(checking, check) || findings_find(&result->findings, finding.id))
		return;
	va_start(arguments, format);
	vsnprintf(complaint, sizeof(complaint), format, arguments);
	va_end(arguments);
	WRITE(finding.subject, "%s", result_label(result).text);
	WRITE(finding.evidence, "%s %s.", finding.subject, complaint);
	WRITE(finding.remedy, "%s", checks[check].remedy);
	WRITE(finding.command, "%s", checks[check].command);
	result->is_valid &= finding.severity == SEVERITY_INFO;
	result->is_finished &= check > CHECK_FINISHED;
	findings_add(&result->findings, &finding);
}

void check_skip(struct checking *checking, enum check check, const char *reason)
{
	char line[512] = "";

	WRITE(line, "%s: %s", checks[check].id, reason);
	if (check_applies(checking, check) &&
	    !findings_find(&checking->result->findings, checks[check].id))
		strings_add_unique(&checking->result->unchecked, line);
}

void check_exempt(struct checking *checking, enum check check, const char *reason)
{
	check_skip(checking, check, reason);
	checking->exempt |= 1U << check;
}

bool check_applies(const struct checking *checking, enum check check)
{
	return !(checking->exempt & 1U << check);
}

const char *finding_id(const char *text)
{
	static const char *const of_drives[] = { "slow-drive", "pcie-link" };

	for (enum check i = 0; i < CHECK_COUNT; i++)
		if (!strcmp(text, checks[i].id))
			return checks[i].id;
	for (size_t i = 0; i < ARRAY_SIZE(of_drives); i++)
		if (!strcmp(text, of_drives[i]))
			return of_drives[i];
	return "unknown";
}

bool result_starves_drives(const struct result *result)
{
	double at_drives = 0;
	uint64_t ios = 0;

	for (size_t i = 0; i < result->members.count; i++) {
		at_drives += result->members.items[i].depth;
		ios += result->members.items[i].reads + result->members.items[i].writes;
	}
	return ios && at_drives < result->achieved_depth * LEAST_QUEUE_AT_DRIVES;
}

bool result_is_submitter_bound(const struct result *result)
{
	const struct cpu_use *cpu = &result->cpu;
	double cores = (double)result->load.jobs;

	if (cpu->online && !result->clients.count)
		cores = fmin(cores, (double)cpu->online);
	/* A polling job always keeps its CPU busy, whatever the bottleneck is. */
	return !result->load.is_polled && cores > 0 &&
	       (cpu->fio_cores >=
			(result_starves_drives(result) ? BUSY_JOB : SATURATED_JOB) * cores ||
		(!result->clients.count && cpu->mean_share >= SATURATED_HOST &&
		 cpu->fio_cores >= cores / 2));
}

void check_submitter(struct checking *checking)
{
	const struct result *result = checking->result;

	if (result_is_submitter_bound(result))
		check_fail(checking, CHECK_SUBMITTER,
			   "was limited by CPU time: fio kept %.2f cores busy with %u job%s",
			   result->cpu.fio_cores, (unsigned int)result->load.jobs,
			   result->load.jobs == 1 ? "" : "s");
}

void check_not_watched(struct checking *checking)
{
	static const enum check unseen[] = { CHECK_COUNTERS, CHECK_OTHER_IO, CHECK_RESYNC,
					     CHECK_DEGRADED, CHECK_LINK,     CHECK_HEAT,
					     CHECK_STEADY };

	for (size_t i = 0; i < ARRAY_SIZE(unseen); i++)
		check_skip(checking, unseen[i], "the target is on another node");
}
