// SPDX-License-Identifier: MIT
/*
 * Finds the bottleneck of a storage stack. The load only reads, so the ideal is every drive at its
 * best rate.
 */
#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "bench/checks.h"
#include "bench/schema.h"
#include "bench/statistics.h"
#include "bench/verdicts.h"
#include "util/array_size.h"
#include "util/units.h"

#define NEARLY_ALL 0.8 /* a layer that keeps this share of the IOPS is no bottleneck */
#define CLEAR_GAIN 1.2

struct ladder_context {
	const struct benchmarks *benchmarks;
	const struct run *run;
	const char *top;     /* the highest rung */
	double ceiling_iops; /* the sum of each drive's IOPS alone */
};

const char *limit_words(const char *limit)
{
	return !strcmp(limit, "submitter")    ? "the submitter"
	       : !strcmp(limit, "filesystem") ? "the file system"
	       : !strcmp(limit, "drives")     ? "the drives"
					      : limit;
}

static double iops_of(const struct result *result)
{
	return result ? result->io[IO_TOTAL].iops : NAN;
}

/* Returns the rung's first result with at least `jobs` jobs, or NULL. */
static const struct result *find(const struct ladder_context *context, const char *rung,
				 uint64_t jobs)
{
	for (size_t i = 0; i < context->benchmarks->results.count; i++) {
		const struct result *result = &context->benchmarks->results.items[i];

		if (!strcmp(result->rung, rung) && result->load.jobs >= jobs)
			return result;
	}
	return NULL;
}

/* Returns the rung's fastest result with at least `jobs` jobs. `target` may be NULL. */
static const struct result *find_best(const struct ladder_context *context, const char *rung,
				      const char *target, uint64_t jobs)
{
	const struct result *best = NULL;

	for (size_t i = 0; i < context->benchmarks->results.count; i++) {
		const struct result *result = &context->benchmarks->results.items[i];

		if (!strcmp(result->rung, rung) && result->load.jobs >= jobs &&
		    (!target || !strcmp(result->target, target)) &&
		    (!best || iops_of(result) > iops_of(best)))
			best = result;
	}
	return best;
}

static void describe_costs(const struct ladder_context *context, struct ladder_step *step)
{
	static const char *const rungs[][2] = { { RUNG_DRIVE, "on one drive" },
						{ RUNG_ARRAY, "through md" },
						{ RUNG_FILESYSTEM, "through the file system" } };
	const char *lead = " fio's CPU time per I/O is";

	for (size_t i = 0; i < ARRAY_SIZE(rungs); i++) {
		const struct result *result = find(context, rungs[i][0], step->jobs);

		if (!(iops_of(result) > 0))
			continue;
		WRITE(step->evidence, "%s %s %s", lead,
		      format_ns(result->cpu.fio_cores * 1e9 / iops_of(result)).text, rungs[i][1]);
		lead = ",";
	}
	WRITE(step->evidence, "%s", lead[0] == ',' ? "." : "");
}

/* fio's count of CPU time leaves out io_uring's workers, which submit to a mirror on Linux 7.3. */
static void describe_jobs(const struct result *top, struct ladder_step *step)
{
	if (result_is_submitter_bound(top)) {
		WRITE(step->evidence, " fio has no CPU time to spare.");
		return;
	}
	if (!result_starves_drives(top)) {
		WRITE(step->evidence, " Too few I/Os are in flight.");
		return;
	}
	WRITE(step->evidence, " Many of fio's I/Os in flight are not at the drives.");
	if (top->cpu.online)
		WRITE(step->evidence,
		      " The machine has %.2f cores busy, of which fio's own threads take %.2f.",
		      top->cpu.host_cores, top->cpu.fio_cores);
}

/* Names the layer that loses the largest share of the IOPS below it, if that loss is over 20%. */
static bool blame_layer(const struct ladder_context *context, struct ladder_step *step)
{
	double file = iops_of(find(context, RUNG_FILESYSTEM, step->jobs));
	double array = iops_of(find(context, RUNG_ARRAY, step->jobs));
	double bare = iops_of(find(
		context, context->run->drives.count > 1 ? RUNG_DRIVES : RUNG_DRIVE, step->jobs));
	double below_file = isnan(array) ? bare : array;
	bool file_loses = file / below_file < NEARLY_ALL && !(array / bare < file / below_file);

	if (file_loses &&
	    result_read_blanks(find(context, isnan(array) ? RUNG_DRIVE : RUNG_ARRAY, 0))) {
		WRITE(step->limit, "unknown");
		WRITE(step->evidence,
		      " The device below the file system does %s IOPS, but mostly on unwritten blocks, which are not read from flash: fill the device, and measure again.",
		      format_number(below_file).text);
	} else if (file_loses) {
		WRITE(step->limit, "filesystem");
		WRITE(step->evidence, " The device below the file system does %s IOPS.",
		      format_number(below_file).text);
	} else if (array / bare < NEARLY_ALL) {
		WRITE(step->limit, "md");
		WRITE(step->evidence,
		      " The raw array does %s IOPS, but its drives together do %s without md.",
		      format_number(array).text, format_number(bare).text);
	}
	return step->limit[0];
}

/*
 * Jobs that are short of CPU time are the limit if more jobs help, or if there is no CPU for more.
 * If more jobs do not help, they are contending with each other in some layer.
 */
static void judge_step(const struct ladder_context *context, const struct result *top,
		       struct ladder_step *step)
{
	const struct result *more = find_best(context, context->top, NULL, step->jobs + 1);
	const struct ladder_step *previous =
		step > context->run->ladder.steps.items ? step - 1 : NULL;
	bool is_busy = result_is_submitter_bound(top);
	bool more_help = iops_of(more) > step->iops * CLEAR_GAIN;
	bool has_stalled = previous && step->iops < previous->iops * CLEAR_GAIN;
	bool cannot_tell = more ? context->run->cpu_count < 4 * step->jobs
				: !has_stalled || context->run->cpu_count < 2 * step->jobs;

	WRITE(step->evidence, "With %" PRIu64 " job%s, %s does %s IOPS: %.0f%% of the ideal.",
	      step->jobs, step->jobs == 1 ? "" : "s", top->target, format_number(step->iops).text,
	      step->share_of_ideal * 100);
	if (step->iops >= context->ceiling_iops * NEARLY_ALL && !is_busy) {
		WRITE(step->limit, "drives");
		WRITE(step->evidence, " Measured one at a time, the drives add up to %s.",
		      format_number(context->ceiling_iops).text);
	} else if (more_help || (is_busy && (cannot_tell || !blame_layer(context, step)))) {
		WRITE(step->limit, "submitter");
		describe_jobs(top, step);
		if (more && more_help)
			WRITE(step->evidence, " %" PRIu64 " jobs do %s.", more->load.jobs,
			      format_number(iops_of(more)).text);
		if (is_busy)
			describe_costs(context, step);
	} else if (!step->limit[0] && findings_find(&context->run->findings, "slow-drive")) {
		WRITE(step->limit, "drives");
		WRITE(step->evidence, " Its I/Os queue up at a slow drive.");
	} else if (!step->limit[0] && !blame_layer(context, step)) {
		WRITE(step->limit, "drives");
		WRITE(step->evidence,
		      " No layer loses much and more jobs do not help, so the drives share a limit, such as a PCIe uplink, or need a deeper queue.");
	}
}

static void measure_drives(struct ladder_context *context, struct ladder *ladder)
{
	const struct run *run = context->run;
	g_autofree double *rates = g_new(double, run->drives.count);

	for (size_t i = 0; i < run->drives.count; i++) {
		rates[i] = iops_of(find_best(context, RUNG_DRIVE, run->drives.items[i].device, 0));
		context->ceiling_iops += rates[i];
	}
	ladder->one_drive_iops = median_of(rates, run->drives.count);
	ladder->ideal_iops = ladder->one_drive_iops * (double)run->drives.count;
}

/* A slow drive comes first: reads may avoid it, but every write to its mirror waits for it. */
static void conclude(const struct benchmarks *benchmarks, struct run *run)
{
	const struct finding *slow = findings_find(&run->findings, "slow-drive");
	struct ladder *ladder = &run->ladder;
	const struct ladder_step *first = ladder->steps.items;
	const struct ladder_step *last = &first[ladder->steps.count - 1];
	size_t invalid = 0;

	WRITE(ladder->limit, "%s", slow ? "drives" : first->limit);
	WRITE(ladder->subject, "%s", slow ? slow->subject : run->target);
	WRITE(ladder->evidence, "%s%sOne drive does %s IOPS, so %zu would do %s. %s",
	      slow ? slow->evidence : "", slow ? " " : "",
	      format_number(ladder->one_drive_iops).text, run->drives.count,
	      format_number(ladder->ideal_iops).text, first->evidence);
	if (strcmp(last->limit, first->limit) != 0)
		WRITE(ladder->evidence, " With %" PRIu64 " jobs the limit is %s.", last->jobs,
		      limit_words(last->limit));
	for (size_t i = 0; i < benchmarks->results.count; i++)
		invalid += !benchmarks->results.items[i].is_valid;
	if (invalid)
		WRITE(ladder->evidence,
		      " Do not rely on this verdict: %zu of the %zu results failed a check.",
		      invalid, benchmarks->results.count);
}

void verdict_on_ladder(struct benchmarks *benchmarks)
{
	struct run *run = benchmarks->runs.items;
	struct ladder_context context = { benchmarks, run, RUNG_FILESYSTEM, 0 };

	if (!find(&context, context.top, 0))
		context.top = RUNG_ARRAY;
	measure_drives(&context, &run->ladder);
	for (size_t i = 0; i < benchmarks->results.count; i++) {
		const struct result *top = &benchmarks->results.items[i];
		struct ladder_step *step;

		if (strcmp(top->rung, context.top) != 0)
			continue;
		step = json_schema_append(&step_schema, &run->ladder.steps);
		step->jobs = top->load.jobs;
		step->iops = iops_of(top);
		step->share_of_ideal = step->iops / run->ladder.ideal_iops;
		judge_step(&context, top, step);
	}
	if (run->ladder.steps.count)
		conclude(benchmarks, run);
}
