// SPDX-License-Identifier: MIT
#include "bench/rig.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/schema.h"
#include "bench/statistics.h"

#define SAMPLES_PER_RUN 100
#define LEAST_SAMPLE_NS (50 * NS_PER_MS)
#define UNTIMED_SAMPLE_NS (10 * NS_PER_S)
#define OVERTIME_NS (120 * NS_PER_S) /* beyond its runtime, before fio is taken to be stuck */
#define WRITE_ALL_BLOCK_BYTES (128 << 10)
#define WRITE_ALL_DEPTH 32

struct trial {
	struct rig *rig;
	struct job_order order;
	uint64_t ramp_ns; /* unless 0, it ends once it has been steady for so long */
	struct fio_process fio;
	struct watch watch;
	fio_outputs outputs;
	bool has_hit_limit;
};

static bool has_settled(const struct trial *trial)
{
	const struct sample *samples = trial->watch.samples.items;
	size_t last = trial->watch.samples.count - 1, first = last;
	struct steadiness steadiness;

	while (first && samples[last].ns - samples[first].ns < trial->ramp_ns)
		first--;
	if (!trial->ramp_ns || !first || samples[first].bytes == samples[0].bytes)
		return false;
	steadiness = watch_steadiness(&trial->watch, first, last);
	return is_steady(&steadiness);
}

static bool must_stop(struct trial *trial, uint64_t begin_ns)
{
	struct rig *rig = trial->rig;

	if (workload_writes(trial->order.workload) &&
	    (rig->budget_bytes || !trial->order.runtime_ns))
		rig->pending_bytes = watch_written_bytes(&trial->watch);
	if (rig->budget_bytes && trial->order.runtime_ns &&
	    rig->written_bytes + rig->pending_bytes > rig->budget_bytes)
		rig->is_stopped = rig->is_over_budget = true;
	return rig->is_stopped || trial->fio.stop_ns || has_settled(trial) ||
	       (trial->order.runtime_ns &&
		clock_ns(CLOCK_MONOTONIC) - begin_ns > trial->order.runtime_ns + OVERTIME_NS);
}

static uint64_t sample_interval_ns(const struct trial *trial)
{
	uint64_t ns = (trial->ramp_ns ? trial->ramp_ns : trial->order.runtime_ns) / SAMPLES_PER_RUN;

	return !ns ? UNTIMED_SAMPLE_NS : ns > LEAST_SAMPLE_NS ? ns : LEAST_SAMPLE_NS;
}

/* After a failure of ours, fio is still stopped and waited for. */
static int await_fio(struct trial *trial, struct error *error)
{
	uint64_t begin_ns = clock_ns(CLOCK_MONOTONIC), interval_ns = sample_interval_ns(trial);
	uint64_t sample_ns = begin_ns + interval_ns;
	struct rig *rig = trial->rig;
	int code = 0;

	while (child_is_running(&trial->fio.child)) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC), tick_ns = now + TRACER_FOLLOW_NS;

		if (!code && now >= sample_ns) {
			code = watch_sample(&trial->watch) ? error_no_memory(error) : 0;
			sample_ns = now + interval_ns;
		}
		if (!code && rig->tracer)
			code = tracer_follow(rig->tracer, error);
		if ((code || must_stop(trial, begin_ns)) && fio_stop(&trial->fio, error))
			return -ETIMEDOUT;
		rig->is_stopped |= !rig->wait(rig->context,
					      !code && sample_ns < tick_ns ? sample_ns : tick_ns);
	}
	return code;
}

static const struct fio_output *output_of(const struct trial *trial)
{
	return trial->outputs.count && trial->outputs.items[0].jobs.count ? trial->outputs.items
									  : NULL;
}

/* Hands what is left of the budget to fio. False if that is too little to begin with. */
static bool limit_writes(struct trial *trial)
{
	struct job_order *order = &trial->order;
	const struct rig *rig = trial->rig;

	if (!rig->budget_bytes || !order->runtime_ns || !workload_writes(order->workload))
		return true;
	if (rig->written_bytes >= rig->budget_bytes)
		return false;
	order->write_limit_bytes = rig->budget_bytes - rig->written_bytes;
	for (size_t i = 0; i < order->workload->stream_count; i++)
		if (!job_order_io_limit(order, &order->workload->streams[i]))
			return false;
	return true;
}

static bool has_hit_limit(const struct job_order *order, const struct fio_job *job)
{
	for (size_t i = 0; i < order->workload->stream_count; i++) {
		const struct stream *stream = &order->workload->streams[i];

		if ((!stream->name[0] || !strcmp(stream->name, job->name)) &&
		    job->io[IO_READ].figures.bytes + job->io[IO_WRITE].figures.bytes >=
			    job_order_io_limit(order, stream))
			return true;
	}
	return false;
}

/* Call trial_free() whatever the result. */
static int trial_run(struct trial *trial, const char *stem, bool asks_drives, struct error *error)
{
	struct rig *rig = trial->rig;
	const struct fio_output *output;
	int code;

	trial->order.engine = rig->engine;
	if (!limit_writes(trial)) {
		rig->is_stopped = rig->is_over_budget = trial->has_hit_limit = true;
		return 0;
	}
	if (watch_begin(&trial->watch, rig->inventory, trial->order.target, asks_drives))
		return error_no_memory(error);
	code = fio_start(&trial->fio, &trial->order, stem, error);
	if (!code)
		code = await_fio(trial, error);
	if (!code && watch_end(&trial->watch))
		code = error_no_memory(error);
	if (!code) {
		code = fio_collect(&trial->fio, &trial->outputs, error);
		code = trial->fio.stop_ns ? 0 : code;
	}
	output = output_of(trial);
	if (output)
		RESULT_TEXT(rig->fio_version, output->version);
	for (size_t i = 0; output && i < output->jobs.count; i++) {
		rig->written_bytes += output->jobs.items[i].io[IO_WRITE].figures.bytes;
		trial->has_hit_limit |= has_hit_limit(&trial->order, &output->jobs.items[i]);
	}
	if (trial->has_hit_limit)
		rig->is_stopped = rig->is_over_budget = true;
	rig->pending_bytes = 0;
	return code;
}

static void trial_free(struct trial *trial)
{
	watch_free(&trial->watch);
	fio_outputs_free(&trial->outputs);
}

/* For the runs that must succeed, since they give no result to mark. */
static int run_to_end(struct trial *trial, const char *stem, struct error *error)
{
	int code = trial_run(trial, stem, false, error);
	const struct fio_output *output = output_of(trial);

	if (!code && output && !trial->rig->is_stopped &&
	    (trial->fio.child.status || output->jobs.items[0].error || output->messages.count)) {
		for (size_t i = 0; i < output->messages.count && !code; i++)
			if (text_starts_with(output->messages.items[i], "fio: "))
				code = error_set(error, -EIO, "fio-failed", "%s",
						 output->messages.items[i]);
		if (!code && (trial->fio.child.status || output->jobs.items[0].error))
			code = error_set(error, -EIO, "fio-failed", "fio ended with status %d: %s",
					 trial->fio.child.status,
					 strerror(output->jobs.items[0].error));
	}
	trial_free(trial);
	return code;
}

static struct workload sequential(const char *name, enum pattern pattern)
{
	struct workload workload = {
		.streams = { { "", pattern, WRITE_ALL_BLOCK_BYTES, .depth = WRITE_ALL_DEPTH } },
		.stream_count = 1,
	};

	WRITE(workload.name, "%s", name);
	return workload;
}

int rig_write_all(struct rig *rig, const struct testbed *target, uint64_t passes, const char *stem,
		  struct error *error)
{
	const struct workload workload = sequential("write-all", PATTERN_WRITE);
	struct trial trial = { rig, .order = { &workload, target, .jobs = 1, .passes = passes,
					       .region_bytes = target->region_bytes } };

	return run_to_end(&trial, stem, error);
}

/* A read of an unwritten file would not reach the device, and so prove nothing. */
int rig_probe(struct rig *rig, const struct testbed *target, const char *stem, struct error *error)
{
	const struct workload workload =
		sequential("probe", target->is_folder ? PATTERN_WRITE : PATTERN_READ);
	struct trial trial = { rig, .order = { &workload, target, .jobs = 1, .passes = 1,
					       .region_bytes = REGION_UNIT_BYTES } };

	return run_to_end(&trial, stem, error);
}

static double runtime_s(const struct fio_output *output)
{
	double longest_ms = 0;

	for (size_t i = 0; output && i < output->jobs.count; i++)
		longest_ms = fmax(longest_ms, output->jobs.items[i].runtime_ms);
	return longest_ms / 1000;
}

/* A run of its own, so that the counters around the measured one hold exactly that one's I/O. */
int rig_ramp(struct rig *rig, const struct job_order *order, uint64_t settle_ns, const char *stem,
	     double *ramp_s, struct error *error)
{
	struct trial trial = { rig, .order = *order };
	int code;

	if (settle_ns && order->target->disks.count) {
		trial.ramp_ns = order->runtime_ns;
		trial.order.runtime_ns += settle_ns;
	}
	code = trial_run(&trial, stem, false, error);
	*ramp_s = runtime_s(output_of(&trial));
	trial_free(&trial);
	return code;
}

static int judge(const struct trial *trial, struct result *result)
{
	const struct fio_output *output = output_of(trial);
	struct checking checking = { result, 0 };
	struct fio_jobs jobs = { 0 };

	if (!output) {
		check_fail(&checking, CHECK_FINISHED, "%s",
			   trial->has_hit_limit
				   ? "was not begun, since --max-write leaves too little"
				   : "was interrupted before fio could report");
		return checking.code;
	}
	if (fio_jobs_pick(output, NULL, &jobs) || fio_jobs_sum(&jobs, result))
		checking.code = -ENOMEM;
	else
		check_jobs(&checking, &jobs, &output->messages);
	free(jobs.items);
	if (trial->has_hit_limit)
		check_fail(&checking, CHECK_FINISHED, "was stopped at --max-write");
	if (trial->fio.child.status && result->is_finished)
		check_fail(&checking, trial->fio.stop_ns ? CHECK_FINISHED : CHECK_FIO_ERROR,
			   "ended with fio's status %d", trial->fio.child.status);
	watch_judge(&trial->watch, &checking);
	if (!trial->order.target->is_folder && !trial->order.target->may_write &&
	    result->is_finished && testbed_is_blank(trial->order.target))
		check_fail(&checking, CHECK_BLANK,
			   "read a device that holds mostly zeros, and was probably never written");
	return checking.code;
}

int rig_measure(struct rig *rig, const struct job_order *order, const char *stem,
		struct result *result, struct error *error)
{
	struct snapshot before = { 0 }, after = { 0 };
	struct trial trial = { rig, .order = *order };
	int code = rig->tracer ? tracer_read(rig->tracer, &before, error) : 0;

	if (!code)
		code = trial_run(&trial, stem, true, error);
	if (!code && rig->tracer)
		code = tracer_read(rig->tracer, &after, error);
	if (!code && (result_add_stages(result, &before, &after, rig, order->target) ||
		      judge(&trial, result)))
		code = error_no_memory(error);
	snapshot_free(&before);
	snapshot_free(&after);
	trial_free(&trial);
	return code;
}

uint64_t rig_overrun_bytes(const struct rig *rig)
{
	return rig->budget_bytes && rig->written_bytes > rig->budget_bytes
		       ? rig->written_bytes - rig->budget_bytes
		       : 0;
}
