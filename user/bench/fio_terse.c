// SPDX-License-Identifier: MIT
/*
 * fio's terse output, versions 3 to 5: a line of fields for each job, with nothing between one run
 * and the next. Its latencies are in microseconds, and its sizes in KiB.
 */
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "bench/fio_figures.h"
#include "bench/fio_reader.h"
#include "bench/fio_scan.h"
#include "bench/schema.h"
#include "util/clock.h"

#define PERCENTILE_FIELDS 20
#define LATENCY_RANGES 22
#define MAX_BLOCKS 4	       /* read, write, trim and mixed */
#define MOST_GROUP_PERCENT 102 /* a job's share of its group's bandwidth is from samples */

struct terse_line {
	char version[64];
	struct fio_job job;
	double user_percent, system_percent;
	double group_percent[IO_DIRECTIONS]; /* 0 in a run too short for fio to sample it */
	struct fio_disks disks;
};

struct terse_reader {
	struct fio_reading *reading;
	struct fio_output output;
	struct fio_disks disks;
	double group_percent[IO_DIRECTIONS]; /* summed over the latest group */
	bool has_other_job;		     /* than ALL_CLIENTS */
};

/* The start of the next line from `from` on, or NULL. */
static const char *find_line(const char *text, const char *from)
{
	for (const char *at = from; (at = strchr(at, ';')); at++)
		if (at > from && strchr("345", at[-1]) && !strncmp(at + 1, "fio-", 4) &&
		    (at - 1 == text || !g_ascii_isalnum(at[-2])))
			return at - 1;
	return NULL;
}

/* The IOPS are rounded down. Most jobs have one block size, a power of two, which makes it exact.
 */
static uint64_t count_ios(double bytes, double iops, double runtime_ms)
{
	double least = iops * runtime_ms / 1000, most = (iops + 1) * runtime_ms / 1000;
	double ios = bytes / exp2(round(log2(2 * bytes / (least + most))));

	if (!(ios >= least && ios < most && ios == floor(ios)))
		ios = round((least + most) / 2);
	return (uint64_t)fmin(0x1p62, fmax(1, ios));
}

/* A group prints zeros for a direction that its job did not time. */
static bool scan_percentiles(const char **at, struct io_figures *figures)
{
	struct scanned found;

	for (int i = 0; i < PERCENTILE_FIELDS; i++) {
		if (!fio_scan(at, "#%=#;", &found))
			return false;
		if (found.numbers[1] > 0 || !isnan(figures->mean_ns))
			figures_set_percentile(figures, found.numbers[0],
					       found.numbers[1] * NS_PER_US);
	}
	return true;
}

/* The total follows the completion latency, and replaces it. What was not timed is all zeros. */
static bool scan_latency(const char **at, struct io_figures *figures, double *min_ns)
{
	struct scanned found;

	if (!fio_scan(at, "#;#;#;#;", &found))
		return false;
	if (found.numbers[2] > 0) {
		*min_ns = found.numbers[0] * NS_PER_US;
		figures->max_ns = fmax(figures->max_ns, found.numbers[1] * NS_PER_US);
		figures->mean_ns = found.numbers[2] * NS_PER_US;
	}
	return true;
}

struct block {
	struct fio_direction direction;
	double min_ns, group_percent;
};

static bool scan_block(const char **at, int version, struct block *block)
{
	struct io_figures *figures = &block->direction.figures;
	struct scanned found;
	const double *numbers = found.numbers;

	*block = (struct block){ { no_figures(), .time_share = 1 }, NAN, 0 };
	if (!fio_scan(at, "#;#;#;#;#;#;#;#;", &found))
		return false;
	figures->bytes = (uint64_t)fmin(0x1p62, numbers[0] * 1024);
	figures->bytes_per_s = numbers[1] * 1024;
	figures->iops = numbers[2];
	block->direction.runtime_ms = numbers[3];
	figures->ios = count_ios((double)figures->bytes, numbers[2], numbers[3]);
	if (!scan_latency(at, figures, &block->min_ns) || !scan_percentiles(at, figures) ||
	    !scan_latency(at, figures, &block->min_ns) || !fio_scan(at, "#;#;#%;#;#;", &found))
		return false;
	block->group_percent = numbers[2];
	if (!figures->bytes && figures->iops <= 0)
		*block = (struct block){ { no_figures(), .time_share = 1 }, NAN, 0 };
	return version < 5 || fio_scan(at, "#;#;#;#;#;#;", &found);
}

/* With unified_rw_reporting there is one block, "mixed", or that one after the usual ones. */
static bool scan_blocks(const char **at, int version, struct terse_line *line)
{
	const size_t usual = version == 3 ? 2 : 3;
	struct block blocks[MAX_BLOCKS];
	struct scanned found;
	size_t count = 0;

	while (!fio_scan(at, "#%;#%;#;#;#;", &found))
		if (count > usual || !scan_block(at, version, &blocks[count++]))
			return false;
	line->user_percent = found.numbers[0];
	line->system_percent = found.numbers[1];
	line->job.context_switches = (uint64_t)found.numbers[2];
	for (size_t i = 0; i < count && i < usual; i++) {
		size_t direction = count == 1 ? IO_TOTAL : i;

		line->job.io[direction] = blocks[i].direction;
		line->group_percent[direction] = blocks[i].group_percent;
		line->job.min_latency_ns = fmin(line->job.min_latency_ns, blocks[i].min_ns);
	}
	line->job.traits |= count == 1 ? TRAIT_UNIFIED : 0;
	return count == 1 || count >= usual;
}

static void scan_disks(const char **at, struct fio_disks *disks)
{
	struct scanned found, members;
	const double *numbers = found.numbers;

	while (fio_scan(at, ";*;#;#;#;#;#;#;#;#%", &found)) {
		bool is_array = fio_scan(at, ";slaves;#;#;#;#;#;#;#;#%", &members);

		disks->count[is_array]++;
		disks->reads[is_array] += (uint64_t)(numbers[0] + numbers[2]);
		disks->writes[is_array] += (uint64_t)(numbers[1] + numbers[3]);
	}
}

/* A job without I/O has -nan in its first range of latencies. */
static bool scan_ranges(const char **at)
{
	struct scanned found;

	for (int i = 0; i < DEPTH_LEVELS + LATENCY_RANGES; i++)
		if ((i && !fio_scan(at, ";", &found)) ||
		    !(fio_scan(at, "#%", &found) || fio_scan(at, "-nan%", &found) ||
		      fio_scan(at, "nan%", &found)))
			return false;
	return true;
}

/* On failure, `*at` is near the field that is wrong. */
static bool scan_line(const char **at, struct terse_line *line)
{
	struct fio_job *job = &line->job;
	struct scanned found;
	int version;

	if (!fio_scan(at, "#;*;", &found))
		return false;
	version = (int)found.numbers[0];
	RESULT_TEXT(line->version, found.word);
	/* What stats=0 leaves of a job has the group -1. */
	if (fio_scan(at, ";-1;#;", &found))
		found = (struct scanned){ 0 };
	else if (!fio_scan(at, "*;#;#;", &found))
		return false;
	RESULT_TEXT(job->name, found.word);
	job->group = (uint64_t)found.numbers[0];
	job->error = (int)fmin(INT_MAX, found.numbers[1]);
	if (!scan_blocks(at, version, line) || !scan_ranges(at))
		return false;
	scan_disks(at, &line->disks);
	return true;
}

static void complete_job(struct fio_job *job)
{
	const struct io_figures *writes = &job->io[IO_WRITE].figures;
	struct fio_direction *reads = &job->io[IO_READ];

	/* The reads of verify_backlog may have no time, and so no rate. They are as large as the
	 * writes. */
	if (reads->figures.bytes && reads->runtime_ms <= 0 && writes->bytes)
		reads->figures.ios =
			(uint64_t)fmin(0x1p62, round((double)reads->figures.bytes *
						     (double)writes->ios / (double)writes->bytes));
	job->traits |= TRAIT_NO_OPTIONS;
	job->percentiles_of = "";
	fio_job_set_times(job);
	fio_job_doubt_phases(job);
}

/*
 * A line does not say how many jobs it sums, and its CPU use is their mean. Only a group with
 * several lines is known to have one for each job.
 */
static void count_jobs(struct fio_output *output)
{
	struct fio_job *jobs = output->jobs.items;

	for (size_t i = 0; i < output->jobs.count; i++) {
		if ((i && jobs[i - 1].group == jobs[i].group) ||
		    (i + 1 < output->jobs.count && jobs[i + 1].group == jobs[i].group)) {
			jobs[i].load.jobs = 1;
			jobs[i].threads = 1;
		}
		jobs[i].user_cores *= jobs[i].threads;
		jobs[i].system_cores *= jobs[i].threads;
	}
}

static void end_output(struct terse_reader *reader)
{
	static const char replaced[] =
		"earlier lines of the same jobs were taken as the reports of --status-interval";
	struct fio_output *output = &reader->output;
	bool is_update = fio_output_continues(output, fio_reading_last(reader->reading));

	if (!output->jobs.count)
		return;
	count_jobs(output);
	fio_output_set_disks(output, &reader->disks);
	if (is_update)
		fio_output_add_message(output, replaced, strlen(replaced));
	fio_reading_add(reader->reading, output, is_update);
}

/*
 * The lines of one report have the same disk counters. Without those, clones of a job differ from
 * repeats of a run only in that they share their group's bandwidth.
 */
static bool is_of_same_report(const struct terse_reader *reader, const struct terse_line *line)
{
	const struct fio_output *output = &reader->output;
	const struct fio_disks *disks = &line->disks;
	const struct fio_job *last;
	bool is_sampled = false;

	if (!output->jobs.count)
		return false;
	last = &output->jobs.items[output->jobs.count - 1];
	if (strcmp(output->version, line->version) != 0 || line->job.group < last->group ||
	    memcmp(disks, &reader->disks, sizeof(*disks)) != 0)
		return false;
	if (line->job.group > last->group || disks->reads[0] || disks->writes[0] ||
	    disks->reads[1] || disks->writes[1])
		return true;
	for (enum direction i = 0; i < IO_DIRECTIONS; i++) {
		is_sampled |= line->group_percent[i] > 0;
		if (line->group_percent[i] > 0 &&
		    reader->group_percent[i] + line->group_percent[i] / 2 > MOST_GROUP_PERCENT)
			return false;
	}
	return is_sampled || strcmp(line->job.name, output->jobs.items[0].name) != 0;
}

static void take_signal(struct fio_output *output, const char *from, const char *to)
{
	static const char said[] = "fio: terminating on signal";

	if (memmem(from, (size_t)(to - from), said, strlen(said)))
		fio_output_add_message(output, said, strlen(said));
}

static int take_line(struct terse_reader *reader, struct terse_line *line, struct error *error)
{
	struct fio_output *output = &reader->output;
	struct fio_job *job;

	/* A client's sum of its servers is a result only if the text has no other. */
	if (strcmp(line->job.name, ALL_CLIENTS) != 0)
		reader->has_other_job = true;
	else if (reader->has_other_job)
		return 0;
	if (!is_of_same_report(reader, line))
		end_output(reader);
	if (!output->jobs.count ||
	    output->jobs.items[output->jobs.count - 1].group != line->job.group)
		memset(reader->group_percent, 0, sizeof(reader->group_percent));
	for (enum direction i = 0; i < IO_DIRECTIONS; i++)
		reader->group_percent[i] += line->group_percent[i];
	reader->disks = line->disks;
	RESULT_TEXT(output->version, line->version);
	job = fio_reading_add_job(reader->reading, output, error);
	if (!job)
		return -EFBIG;
	*job = line->job;
	job->user_cores = line->user_percent / 100;
	job->system_cores = line->system_percent / 100;
	complete_job(job);
	return 0;
}

static int refuse_line(const struct fio_reading *reading, const char *text, const char *start,
		       const char *at, struct error *error)
{
	size_t field = 1;

	for (const char *each = start; each < at; each++)
		field += *each == ';';
	return error_set(
		error, -EINVAL, "bad-line",
		"%s:%zu: fio's terse line of version %c is cut off or changed, at or just after field %zu",
		reading->name, fio_scan_line(text, start), *start, field);
}

int fio_terse_read(const char *text, struct fio_reading *reading, struct error *error)
{
	struct terse_reader reader = { .reading = reading };
	const char *at = text, *start;
	int code = 0;

	while (!code && (start = find_line(text, at))) {
		struct terse_line line = { .job = fio_job_new() };
		const char *before = at;

		at = start;
		if (!scan_line(&at, &line)) {
			code = refuse_line(reading, text, start, at, error);
		} else if (line.job.name[0]) {
			code = take_line(&reader, &line, error);
			take_signal(&reader.output, before, start);
		}
	}
	end_output(&reader);
	fio_output_free(&reader.output);
	return code;
}
