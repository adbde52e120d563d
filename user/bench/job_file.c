// SPDX-License-Identifier: MIT
#include "bench/job_file.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "util/clock.h"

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

static uint64_t jobs_per_file(const struct job_order *order)
{
	uint64_t files = order->target->fds.count ? order->target->fds.count : 1;

	return (order->jobs + files - 1) / files;
}

static bool is_sequential(const struct stream *stream)
{
	return stream->pattern < PATTERN_RANDREAD;
}

static uint64_t range_bytes(const struct job_order *order, const struct stream *stream)
{
	uint64_t jobs = jobs_per_file(order);
	uint64_t range = order->region_bytes / (is_sequential(stream) && jobs > 1 ? jobs : 1);

	return range - range % stream->block_bytes;
}

bool job_order_fits(const struct job_order *order)
{
	for (size_t i = 0; i < order->workload->stream_count; i++)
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
		sum += (page ? (bytes / page + 1) * page : bytes) * order->jobs;
	}
	return sum;
}

static double write_share(const struct stream *stream)
{
	if (pattern_is_mixed(stream->pattern))
		return (double)(100 - stream->read_percent) / 100;
	return stream->pattern == PATTERN_WRITE || stream->pattern == PATTERN_RANDWRITE;
}

/* The weight is proportional to the bytes written. The streams of a mix all have a flow, or all a
 * rate. */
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
		all += write_weight(&order->workload->streams[i]) * (double)order->jobs;
	writes = floor((double)order->write_limit_bytes * (write_weight(stream) / all) /
		       (double)stream->block_bytes);
	writes = fmax(writes, (writes - MIX_DEVIATIONS * sqrt(writes * (1 - share))) / share);
	return (uint64_t)fmin(writes, 0x1p62 / (double)stream->block_bytes) * stream->block_bytes;
}

static void append_unless_0(GString *text, const char *key, uint64_t value)
{
	if (value)
		g_string_append_printf(text, "%s=%" PRIu64 "\n", key, value);
}

static void append_job(GString *text, const struct job_order *order, const struct stream *stream,
		       int fd)
{
	uint64_t io_limit = job_order_io_limit(order, stream);

	g_string_append_printf(text, "\n[%s]\nfilename=/proc/%d/fd/%d\nrw=%s\nbs=%s\n",
			       stream->name[0] ? stream->name : order->workload->name,
			       (int)getpid(), fd, pattern_names[stream->pattern],
			       size_word(stream->block_bytes).text);
	append_unless_0(text, "iodepth", stream->depth);
	append_unless_0(text, "numjobs", jobs_per_file(order));
	append_unless_0(text, "size", range_bytes(order, stream));
	/* A time-based job ignores its io_size. Without time_based, the runtime still ends it. */
	if (io_limit != UINT64_MAX)
		g_string_append_printf(text, "time_based=0\nio_size=%" PRIu64 "\nexitall=1\n",
				       io_limit);
	if (is_sequential(stream) && jobs_per_file(order) > 1)
		append_unless_0(text, "offset_increment", range_bytes(order, stream));
	if (pattern_is_mixed(stream->pattern))
		g_string_append_printf(text, "rwmixread=%" PRIu64 "\n", stream->read_percent);
	append_unless_0(text, "fsync", stream->fsync);
	append_unless_0(text, "fdatasync", stream->fdatasync);
	append_unless_0(text, "rate_iops", stream->rate_iops);
	append_unless_0(text, "flow", stream->flow);
	append_unless_0(text, "flow_sleep", stream->flow ? FLOW_SLEEP_US : 0);
}

char *job_file_text(const struct job_order *order)
{
	const struct bench_target *target = order->target;
	GString *text = g_string_new(NULL);

	g_string_append_printf(
		text, "; To run this by hand, set each filename. They were descriptors of %s.\n",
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
	for (size_t i = 0; i < order->workload->stream_count; i++)
		for (size_t k = 0; k < target->fds.count; k++)
			append_job(text, order, &order->workload->streams[i], target->fds.items[k]);
	return g_string_free(text, false);
}
