// SPDX-License-Identifier: MIT
#include <glib.h>
#include <math.h>
#include <string.h>

#include "bench/checks.h"
#include "bench/statistics.h"
#include "bench/verdicts.h"
#include "util/units.h"

double result_best_iops(const struct result *result)
{
	double best = result->io[IO_TOTAL].iops;

	for (size_t i = 0; i < result->repeats.count; i++)
		if (result->repeats.items[i].is_valid)
			best = fmax(best, result->repeats.items[i].iops);
	return best;
}

bool result_read_blanks(const struct result *result)
{
	return result && findings_find(&result->findings, "blank-drive");
}

const struct run_drive *result_drive(const struct run *run, const struct result *result)
{
	for (size_t i = 0; i < run->drives.count && !strcmp(result->rung, RUNG_DRIVE); i++)
		if (!strcmp(run->drives.items[i].device, result->target))
			return &run->drives.items[i];
	return NULL;
}

/* In a ladder all drives are peers, because one slow member slows the array whatever its model. */
static bool are_peers(const struct run *run, const struct run_drive *a, const struct run_drive *b)
{
	return a && b && a != b &&
	       (!strcmp(run->kind, "ladder") ||
		(!strcmp(a->model, b->model) && a->size_bytes == b->size_bytes));
}

static bool has_slow_finding(const struct run *run, const char *device)
{
	for (size_t i = 0; i < run->findings.count; i++)
		if (!strcmp(run->findings.items[i].id, "slow-drive") &&
		    !strcmp(run->findings.items[i].subject, device))
			return true;
	return false;
}

static void add_slow_finding(struct run *run, const struct run_drive *drive,
			     const struct result *result, double peers_iops, size_t peer_count)
{
	double iops = result_best_iops(result);
	struct finding finding = { "slow-drive", SEVERITY_WARNING, .weight = peers_iops / iops };

	WRITE(finding.subject, "%s", drive->device);
	WRITE(finding.evidence, "%s", drive->device);
	if (drive->serial[0])
		WRITE(finding.evidence, " (serial %s)", drive->serial);
	WRITE(finding.evidence, " does %s IOPS in %s: %.0f%% of the %s of %s.",
	      format_number(iops).text, result->name, iops / peers_iops * 100,
	      format_number(peers_iops).text, peer_count > 1 ? "its median peer" : "its peer");
	WRITE(finding.remedy,
	      "Check the drive's link, temperature, wear and firmware. If none of them is the cause, replace the drive.");
	WRITE(finding.command, "nvmescope audit");
	findings_add(&run->findings, &finding);
}

bool result_has_other_bottleneck(const struct result *result)
{
	return !result->is_finished || result_is_submitter_bound(result) ||
	       result_starves_drives(result) || findings_find(&result->findings, "other-io") ||
	       findings_find(&result->findings, "resync-running");
}

/*
 * A drive returns unwritten blocks without reading flash, so a written drive is not compared with a
 * blank one.
 */
static bool is_comparable_with(const struct result *other, const struct result *result)
{
	return other->is_finished && !strcmp(other->name, result->name) &&
	       other->load.jobs == result->load.jobs &&
	       (result_read_blanks(result) || !result_read_blanks(other));
}

/* `rates` has room for all results. Adds the drive to `compared` if it has peers. */
static void compare_with_peers(struct benchmarks *benchmarks, const struct result *result,
			       double *rates, struct strings *compared)
{
	struct run *run = benchmarks->runs.items;
	const struct run_drive *drive = result_drive(run, result);
	size_t count = 0;
	double peers_iops;

	for (size_t i = 0; i < benchmarks->results.count; i++) {
		const struct result *other = &benchmarks->results.items[i];

		if (are_peers(run, drive, result_drive(run, other)) &&
		    is_comparable_with(other, result))
			rates[count++] = result_best_iops(other);
	}
	if (!drive || !count)
		return;
	peers_iops = median_of(rates, count);
	if (result_best_iops(result) < peers_iops * LEAST_SHARE_OF_PEERS) {
		if (result_has_other_bottleneck(result))
			return;
		if (!has_slow_finding(run, drive->device))
			add_slow_finding(run, drive, result, peers_iops, count);
	}
	strings_add_unique(compared, drive->device);
}

void verdict_on_drives(struct benchmarks *benchmarks)
{
	g_autofree double *rates = g_new(double, benchmarks->results.count);
	struct run *run = benchmarks->runs.items;
	struct strings compared = { 0 };

	for (size_t i = 0; i < benchmarks->results.count; i++)
		compare_with_peers(benchmarks, &benchmarks->results.items[i], rates, &compared);
	for (size_t i = 0; i < run->drives.count; i++) {
		char note[256] = "";

		WRITE(note,
		      "%s was not compared with other drives: none has its model and size, or they are blank while it holds data, or the CPU or other I/O slowed it.",
		      run->drives.items[i].device);
		if (!strings_contain(&compared, run->drives.items[i].device))
			strings_add(&run->notes, note);
	}
	strings_free(&compared);
}
