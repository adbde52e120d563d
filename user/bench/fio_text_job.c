// SPDX-License-Identifier: MIT
#include <math.h>

#include "bench/fio_figures.h"
#include "bench/fio_text.h"
#include "util/array_size.h"

#define ROUNDING_SHARE 0.011 /* "10.0k" stands for 9,950 to 10,050, and old releases round down */

bool text_scan_direction(const char **at, enum direction *direction, struct fio_direction *found)
{
	static const char *const labels[IO_DIRECTIONS] = { [IO_READ] = "read:",
							   [IO_WRITE] = "write:",
							   [IO_TRIM] = "trim:",
							   [IO_TOTAL] = "mixed:" };
	const char *rest = *at;
	struct scanned scanned;
	const double *numbers = scanned.numbers;
	size_t iops, bytes;

	for (*direction = 0; *direction < IO_DIRECTIONS; (*direction)++)
		if (labels[*direction] && fio_scan(&rest, labels[*direction], &scanned))
			break;
	if (*direction == IO_DIRECTIONS)
		return false;
	if (fio_scan(&rest, "IOPS=$,BW=*)($B/#msec)", &scanned)) {
		iops = 0;
		bytes = 1;
	} else if (fio_scan(&rest, "io=^B,bw=*,iops=$,runt=#msec", &scanned)) {
		bytes = 0;
		iops = 1;
	} else {
		return false;
	}
	*found = (struct fio_direction){ no_figures(), numbers[2], .time_share = 1 };
	found->figures.iops = numbers[iops];
	found->figures.bytes = (uint64_t)numbers[bytes];
	found->rounding_bytes = scanned.steps[bytes];
	found->figures.ios =
		(uint64_t)fmin(0x1p62, fmax(1, round(numbers[iops] * numbers[2] / 1000)));
	*at = rest;
	return true;
}

static void begin_direction(struct text_job *text, struct fio_direction *direction)
{
	text->direction = direction;
	text->percentile_unit_ns = 0;
	text->has_percentiles = false;
}

/* unified_rw_reporting=both prints "mixed" after the directions that it sums. */
void text_job_take_direction(struct text_job *text, enum direction direction,
			     const struct fio_direction *found)
{
	bool is_repeat = direction == IO_TOTAL && text->direction;

	begin_direction(text, is_repeat ? &text->skipped : &text->job->io[direction]);
	*text->direction = *found;
	if (direction == IO_TOTAL && !is_repeat)
		text->job->traits |= TRAIT_UNIFIED;
}

/* The total comes after the completion latency, and replaces it. A group's may lack some jobs. */
static void take_latency(struct text_job *text, const double *numbers)
{
	struct fio_job *job = text->job;

	text->direction->figures.max_ns =
		fmax(text->direction->figures.max_ns, numbers[2] * numbers[0]);
	text->direction->figures.mean_ns = numbers[3] * numbers[0];
	if (text->direction != &job->io[IO_SYNC])
		job->min_latency_ns = fmin(job->min_latency_ns, numbers[1] * numbers[0]);
}

static void take_syncs(struct text_job *text, const double *numbers)
{
	begin_direction(text, &text->job->io[IO_SYNC]);
	take_latency(text, numbers);
}

/* The first list is that of all its I/Os. Later ones are by priority, or of the total latency. */
static void begin_percentiles(struct text_job *text, const double *numbers)
{
	text->percentile_unit_ns = text->has_percentiles ? 0 : numbers[0];
	text->has_percentiles = true;
}

static void begin_total_percentiles(struct text_job *text, const double *numbers)
{
	if (!text->has_percentiles)
		text->job->percentiles_of = "total";
	begin_percentiles(text, numbers);
}

static void skip_percentiles(struct text_job *text, const double *numbers)
{
	(void)numbers;
	text->percentile_unit_ns = 0;
}

static void take_percentile(struct text_job *text, const double *numbers)
{
	if (text->percentile_unit_ns > 0)
		figures_set_percentile(&text->direction->figures, numbers[0],
				       numbers[1] * text->percentile_unit_ns);
}

static void take_cpu(struct text_job *text, const double *numbers)
{
	text->user_percent = numbers[0];
	text->system_percent = numbers[1];
	text->has_cpu = true;
}

static void take_switches(struct text_job *text, const double *numbers)
{
	text->job->context_switches = (uint64_t)numbers[0];
}

static void take_depths(struct text_job *text, const double *numbers)
{
	for (size_t i = 0; i < DEPTH_LEVELS; i++)
		text->depth_percent += numbers[i];
}

static void take_issued(struct text_job *text, const double *numbers)
{
	for (enum direction i = 0; i <= IO_SYNC; i++)
		text->issued[i] = numbers[i];
	text->short_ios = numbers[IO_SYNC + 1] + numbers[IO_SYNC + 2];
}

/* Without a latency target, this is the job's depth. */
static void take_depth(struct text_job *text, const double *numbers)
{
	if (numbers[0] <= 0 && text->header.load.rw[0])
		text->header.load.depth = (uint64_t)numbers[3];
}

bool text_job_scan(struct text_job *text, const char **at)
{
	static const struct {
		const char *pattern;
		void (*take)(struct text_job *text, const double *numbers);
	} pieces[] = {
		{ "clat(~):min=$,max=$,avg=#,", take_latency },
		{ "lat(~):min=$,max=$,avg=#,", take_latency },
		{ "sync(~):min=$,max=$,avg=#,", take_syncs },
		{ "clatpercentiles(~):", begin_percentiles },
		{ "syncpercentiles(~):", begin_percentiles },
		{ "latpercentiles(~):", begin_total_percentiles },
		{ "slatpercentiles(~):", skip_percentiles },
		{ "percentiles(~):", skip_percentiles },
		{ "slat(~):min=", skip_percentiles },
		{ "#th=[#]", take_percentile },
		{ "cpu:usr=#%,sys=#%", take_cpu },
		{ "ctx=#,majf", take_switches },
		{ "IOdepths:1=#%,2=#%,4=#%,8=#%,16=#%,32=#%,*=64=#%", take_depths },
		{ "issuedrwts:total=#,#,#,#short=#,#,", take_issued },
		{ "issuedrwt:total=#,#,#,short", take_issued },
		{ "issued:total=r=#/w=#/d=#,", take_issued },
		{ "latency:target=#,window=#,percentile=#%,depth=#", take_depth },
	};

	for (size_t i = 0; text->direction && i < ARRAY_SIZE(pieces); i++) {
		struct scanned found;

		if (**at != pieces[i].pattern[0] && pieces[i].pattern[0] != '#')
			continue;
		found = (struct scanned){ 0 };
		if (fio_scan(at, pieces[i].pattern, &found)) {
			pieces[i].take(text, found.numbers);
			return true;
		}
	}
	return false;
}

static bool is_near(double exact, double rounded)
{
	return fabs(exact - rounded) <= rounded * ROUNDING_SHARE + 1;
}

/* The rates and bytes are rounded to three or four digits. The counts and the times are not. */
static void refine(struct fio_direction *direction, double issued, double block_bytes)
{
	struct io_figures *figures = &direction->figures;

	if (direction->runtime_ms <= 0)
		return;
	if (issued > 0 && is_near(issued * 1000 / direction->runtime_ms, figures->iops)) {
		figures->ios = (uint64_t)issued;
		figures->iops = issued * 1000 / direction->runtime_ms;
		/* The bytes also have the I/Os that were issued in a ramp, and ended after it. */
		if (fabs(issued * block_bytes - (double)figures->bytes) <=
		    direction->rounding_bytes)
			figures->bytes = (uint64_t)(issued * block_bytes);
	}
	figures->bytes_per_s = floor((double)figures->bytes * 1000 / direction->runtime_ms);
}

/* fio prints no lines for the reads of verify_backlog if the runtime ends the writes. */
static void add_unlisted_reads(const struct text_job *text)
{
	const struct io_figures *writes = &text->job->io[IO_WRITE].figures;
	struct io_figures *reads = &text->job->io[IO_READ].figures;

	if (reads->ios || !writes->ios || !is_near(text->issued[IO_WRITE], (double)writes->ios))
		return;
	reads->ios = (uint64_t)text->issued[IO_READ];
	reads->bytes = (uint64_t)fmin(0x1p62, text->issued[IO_READ] * (double)writes->bytes /
						      (double)writes->ios);
}

/*
 * Only fsync has a count. Other syncs show in the depths, which then add up to over 100%. fio 3.33
 * also counts them as short reads and writes, which is exact if the depths bear it out.
 */
static uint64_t count_syncs(const struct text_job *text)
{
	double ios = 0, fsyncs = text->issued[IO_SYNC], estimate;

	if (isnan(text->job->io[IO_SYNC].figures.mean_ns))
		return (uint64_t)fsyncs;
	for (enum direction i = 0; i < IO_DIRECTIONS; i++)
		ios += (double)text->job->io[i].figures.ios;
	estimate = round(ios * (text->depth_percent / 100 - 1));
	if (text->short_ios > 0 && is_near(ios + fsyncs + text->short_ios, ios + estimate))
		return (uint64_t)(fsyncs + text->short_ios);
	return (uint64_t)(fsyncs > 0 ? fsyncs : fmin(0x1p62, fmax(1, estimate)));
}

void text_job_finish(struct text_job *text)
{
	struct fio_job *job = text->job;
	const double *blocks = text->header.block_bytes;

	if (!job)
		return;
	for (enum direction i = IO_READ; i <= IO_TRIM; i++)
		refine(&job->io[i], text->issued[i], blocks[i]);
	refine(&job->io[IO_TOTAL], text->issued[IO_READ], blocks[IO_READ]);
	add_unlisted_reads(text);
	job->io[IO_SYNC].figures.ios = count_syncs(text);
	/* verify_only has no lines for the writes that it pretends to issue, but has them for its
	 * syncs. */
	if (text->issued[IO_WRITE] > 0 && !job->io[IO_WRITE].figures.ios &&
	    job->io[IO_READ].figures.ios)
		job->io[IO_SYNC].figures = no_figures();
	if (text->header.load.rw[0]) {
		text->header.load.jobs = job->load.jobs;
		job->load = text->header.load;
		fio_job_take_engine(job);
		if (job->io[IO_READ].figures.ios && !fio_pattern_reads(job->load.rw))
			job->traits |= TRAIT_VERIFY;
	}
	job->traits |= TRAIT_NO_OPTIONS | (text->has_cpu ? 0 : TRAIT_PARTIAL);
	fio_job_set_times(job);
	if (!job->load.rw[0] && job->load.jobs <= 1)
		fio_job_doubt_phases(job);
	if (job->load.jobs)
		job->threads = (double)job->load.jobs;
	if (text->has_cpu) {
		job->user_cores = text->user_percent / 100 * job->threads;
		job->system_cores = text->system_percent / 100 * job->threads;
	}
	*text = (struct text_job){ 0 };
}
