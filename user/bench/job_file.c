// SPDX-License-Identifier: MIT
#include "bench/job_file.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/file.h"

/* Without a sleep, the jobs that wait for their turn spin, and spoil the CPU figures. */
#define FLOW_SLEEP_US 100
/*
 * fio picks each I/O's direction at random, so a mixed job's write limit is lowered by this many
 * standard deviations.
 */
#define MIX_DEVIATIONS 4

/*
 * Jobs are threads, so that they all end with fio's process. Data and offsets are freshly random,
 * so that no cache or compression can help. Percentiles are of the total latency, so that time in
 * md and XFS counts.
 */
static const char common[] = "thread=1\n"
			     "direct=1\n"
			     "allow_file_create=0\n"
			     "fallocate=none\n"
			     "invalidate=0\n"
			     "exitall_on_error=1\n"
			     "refill_buffers=1\n"
			     "randrepeat=0\n"
			     "norandommap=1\n"
			     "random_generator=tausworthe64\n"
			     "clat_percentiles=0\n"
			     "lat_percentiles=1\n"
			     "percentile_list=50:90:99:99.9:99.99\n";

static uint64_t jobs_of(const struct job_order *order, const struct stream *stream)
{
	return stream->jobs ? stream->jobs : order->jobs;
}

static uint64_t host_count(const struct job_order *order)
{
	return MAX(1, order->target->clients.count);
}

static uint64_t jobs_per_file(const struct job_order *order, const struct stream *stream)
{
	uint64_t files = order->target->fds.count ? order->target->fds.count : 1;

	return (jobs_of(order, stream) + files - 1) / files;
}

static bool is_sequential(const struct stream *stream)
{
	return stream->pattern < PATTERN_RANDREAD;
}

/* Each sequential job has a share of the region to itself, also among those of other clients. */
static uint64_t share_count(const struct job_order *order, const struct stream *stream)
{
	return is_sequential(stream) && !order->start_bytes
		       ? jobs_per_file(order, stream) * host_count(order)
		       : 1;
}

/*
 * fio keeps only the start of an I/O within a job's size. With a job file's skips or several block
 * sizes, its end can be up to a block beyond that, where the device was not checked for data.
 */
static uint64_t usable_bytes(const struct job_order *order, const struct stream *stream)
{
	uint64_t margin = stream->options ? stream->block_bytes : 0;

	return order->region_bytes > margin ? order->region_bytes - margin : 0;
}

static uint64_t range_bytes(const struct job_order *order, const struct stream *stream)
{
	uint64_t span = usable_bytes(order, stream), range;

	if (stream->span_bytes && span)
		span = MIN(span, MAX(stream->span_bytes,
				     stream->block_bytes * share_count(order, stream)));
	range = span / share_count(order, stream);
	return range - range % stream->block_bytes;
}

bool job_order_fits(const struct job_order *order)
{
	for (size_t i = 0; i < order->workload->stream_count && order->region_bytes; i++)
		if (!range_bytes(order, &order->workload->streams[i]))
			return false;
	return true;
}

uint64_t job_order_memory(const struct job_order *order)
{
	uint64_t page = order->engine.huge_page_bytes, sum = 0;

	for (size_t i = 0; i < order->workload->stream_count; i++) {
		const struct stream *stream = &order->workload->streams[i];
		uint64_t bytes = stream->depth * stream->block_bytes;

		/* fio adds room to align the buffers, and so begins another page. */
		sum += (page ? (bytes / page + 1) * page : bytes) * jobs_of(order, stream);
	}
	return sum;
}

/* Of its bytes. A job file's options, such as rates and sizes by direction, can make it anything.
 */
static double write_share(const struct stream *stream)
{
	if (pattern_is_mixed(stream->pattern) && stream->options)
		return 1;
	if (pattern_is_mixed(stream->pattern))
		return (double)(100 - stream->read_percent) / 100;
	return stream->pattern == PATTERN_WRITE || stream->pattern == PATTERN_RANDWRITE;
}

/* The weight is proportional to the bytes written, if the streams have flows or rates. */
static double write_weight(const struct stream *stream)
{
	return fmax(1, (double)(stream->flow + stream->rate_iops)) * (double)stream->block_bytes *
	       write_share(stream);
}

uint64_t job_order_io_limit(const struct job_order *order, const struct stream *stream)
{
	double all = 0, share = write_share(stream), writes;

	if (!order->write_limit_bytes || share <= 0)
		return UINT64_MAX;
	for (size_t i = 0; i < order->workload->stream_count; i++)
		all += write_weight(&order->workload->streams[i]) *
		       (double)(jobs_of(order, &order->workload->streams[i]) * host_count(order));
	writes = floor((double)order->write_limit_bytes * (write_weight(stream) / all) /
		       (double)stream->block_bytes);
	/* With several block sizes, the last block can pass the limit. */
	writes = fmax(0, writes - (stream->options != NULL));
	writes = fmax(writes, (writes - MIX_DEVIATIONS * sqrt(writes * (1 - share))) / share);
	return (uint64_t)fmin(writes, 0x1p62 / (double)stream->block_bytes) * stream->block_bytes;
}

static void append_unless_0(GString *text, const char *key, uint64_t value)
{
	if (value)
		g_string_append_printf(text, "%s=%" PRIu64 "\n", key, value);
}

/* fio takes a heading that begins with "global" for defaults, and a colon for a list of files. */
static void append_heading(GString *text, const char *name, const char *file)
{
	g_string_append_printf(
		text, g_str_has_prefix(name, "global") ? "\n[job]\nname=%s\n" : "\n[%s]\n", name);
	g_string_append(text, "filename=");
	for (; *file; file++)
		g_string_append_printf(text, "%s%c", *file == ':' ? "\\" : "", *file);
	g_string_append_c(text, '\n');
}

/* Where the size is unknown, the shares are whole percents, and past 100 jobs they overlap. */
static void append_range(GString *text, const struct job_order *order, const struct stream *stream,
			 size_t client)
{
	uint64_t shares = share_count(order, stream), jobs = jobs_per_file(order, stream);
	uint64_t range = range_bytes(order, stream), first = shares > 1 ? client * jobs : 0;

	if (!order->region_bytes && shares > 1)
		g_string_append_printf(text,
				       "size=%" PRIu64 "%%\noffset=%" PRIu64
				       "%%\noffset_increment=%" PRIu64 "%%\noffset_align=1m\n",
				       MAX(1, 100 / shares), 99 * first / shares, 99 / shares);
	append_unless_0(text, "size", range);
	append_unless_0(text, "offset", order->start_bytes + first * range);
	append_unless_0(text, "offset_increment", shares > 1 && jobs > 1 ? range : 0);
}

static void append_job(GString *text, const struct job_order *order, const struct stream *stream,
		       const char *file, size_t client)
{
	uint64_t io_limit = job_order_io_limit(order, stream);

	append_heading(text, stream->name[0] ? stream->name : order->workload->name, file);
	if (stream->engine)
		g_string_append_printf(text, "ioengine=%s\n%s", stream->engine,
				       stream->engine_options ? stream->engine_options : "");
	g_string_append_printf(text, "rw=%s\nbs=%s\n", pattern_names[stream->pattern],
			       size_word(stream->block_bytes).text);
	append_unless_0(text, "iodepth", stream->depth);
	append_unless_0(text, "numjobs", jobs_per_file(order, stream));
	append_range(text, order, stream, client);
	/* A time-based job ignores its io_size. Without time_based, the runtime still ends it. */
	if (io_limit != UINT64_MAX)
		g_string_append_printf(text, "time_based=0\nio_size=%" PRIu64 "\nexitall=1\n",
				       io_limit);
	if (pattern_is_mixed(stream->pattern))
		g_string_append_printf(text, "rwmixread=%" PRIu64 "\n", stream->read_percent);
	append_unless_0(text, "fsync", stream->fsync);
	append_unless_0(text, "fdatasync", stream->fdatasync);
	append_unless_0(text, "rate_iops", stream->rate_iops);
	append_unless_0(text, "flow", stream->flow);
	append_unless_0(text, "flow_sleep", stream->flow ? FLOW_SLEEP_US : 0);
	g_string_append(text, stream->options ? stream->options : "");
}

char *job_file_text(const struct job_order *order, size_t client)
{
	const struct bench_target *target = order->target;
	GString *text = g_string_new(NULL);

	if (target->clients.count)
		g_string_append_printf(text, "; For the fio server of %s.\n",
				       target->clients.items[client].name);
	else
		g_string_append_printf(
			text,
			"; To run this by hand, set each filename. They were descriptors of %s.\n",
			target->is_dir ? "a file that was written in full" : "block devices");
	g_string_append_printf(text, "[global]\nioengine=%s\n%s", order->engine.name, common);
	append_unless_0(text, "hipri", order->engine.is_polled);
	if (order->engine.huge_page_bytes)
		g_string_append_printf(text, "iomem=mmaphuge\nhugepage-size=%" PRIu64 "\n",
				       order->engine.huge_page_bytes);
	if (order->runtime_ns)
		g_string_append_printf(text, "time_based=1\nruntime=%" PRIu64 "ms\n",
				       (uint64_t)(order->runtime_ns / NS_PER_MS));
	else
		g_string_append_printf(text, "loops=%" PRIu64 "\nend_fsync=%d\n", order->passes,
				       workload_writes(order->workload));
	for (size_t i = 0; i < order->workload->stream_count; i++) {
		const struct stream *stream = &order->workload->streams[i];

		if (target->clients.count)
			append_job(text, order, stream, target->clients.items[client].path, client);
		for (size_t k = 0; k < target->fds.count && !target->clients.count; k++)
			append_job(
				text, order, stream,
				path_of("/proc/%d/fd/%d", (int)getpid(), target->fds.items[k]).text,
				0);
	}
	return g_string_free(text, false);
}
