// SPDX-License-Identifier: MIT
#include "bench/fio_runner.h"

#include <errno.h>
#include <glib.h>
#include <math.h>
#include <string.h>

#include "bench/schema.h"
#include "bench/statistics.h"

#define SAMPLES_PER_RUN 100
#define LEAST_SAMPLE_NS (50 * NS_PER_MS)
#define UNTIMED_SAMPLE_NS (10 * NS_PER_S)
#define OVERTIME_NS (120 * NS_PER_S) /* beyond its runtime, before fio is taken to be stuck */
#define WRITE_ALL_BLOCK_BYTES (128 << 10)
#define WRITE_ALL_DEPTH 32
#define MOST_SKEW_SHARE 0.1
#define LEAST_SEEN_SKEW_S 0.5 /* a server takes up to 0.2 s to notice that its jobs have ended */

struct trial {
	struct fio_runner *runner;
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
	struct fio_runner *runner = trial->runner;

	if (workload_writes(trial->order.workload) &&
	    (runner->budget_bytes || !trial->order.runtime_ns))
		runner->pending_bytes = watch_written_bytes(&trial->watch);
	if (runner->budget_bytes && trial->order.runtime_ns &&
	    runner->written_bytes + runner->pending_bytes > runner->budget_bytes)
		runner->is_stopped = runner->is_over_budget = true;
	return runner->is_stopped || trial->fio.stop_ns || has_settled(trial) ||
	       fio_has_lost_client(&trial->fio, trial->order.runtime_ns) ||
	       (trial->order.runtime_ns &&
		clock_ns(CLOCK_MONOTONIC) - begin_ns > trial->order.runtime_ns + OVERTIME_NS);
}

static uint64_t sample_interval_ns(const struct trial *trial)
{
	uint64_t ns = (trial->ramp_ns ? trial->ramp_ns : trial->order.runtime_ns) / SAMPLES_PER_RUN;

	return !ns ? UNTIMED_SAMPLE_NS : ns > LEAST_SAMPLE_NS ? ns : LEAST_SAMPLE_NS;
}

/* After an error, here or in `code`, fio is still stopped and waited for. */
static int await_fio(struct trial *trial, int code, struct error *error)
{
	uint64_t begin_ns = clock_ns(CLOCK_MONOTONIC), interval_ns = sample_interval_ns(trial);
	uint64_t sample_ns = begin_ns + interval_ns;
	struct fio_runner *runner = trial->runner;

	while (fio_is_running(&trial->fio)) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC), tick_ns = now + TRACER_FOLLOW_NS;

		if (!code && now >= sample_ns) {
			watch_sample(&trial->watch);
			sample_ns = now + interval_ns;
		}
		if (!code && runner->tracer)
			code = tracer_follow(runner->tracer, error);
		if ((code || must_stop(trial, begin_ns)) && fio_stop(&trial->fio, error))
			return -ETIMEDOUT;
		runner->is_stopped |= !runner->wait(
			runner->context, !code && sample_ns < tick_ns ? sample_ns : tick_ns);
	}
	return code;
}

static const struct fio_output *output_of(const struct trial *trial)
{
	return trial->outputs.count && trial->outputs.items[0].jobs.count ? trial->outputs.items
									  : NULL;
}

/* Hands what is left of the budget to fio. Returns false if that is too little to start. */
static bool limit_writes(struct trial *trial)
{
	struct job_order *order = &trial->order;
	const struct fio_runner *runner = trial->runner;

	if (!runner->budget_bytes || !order->runtime_ns || !workload_writes(order->workload))
		return true;
	if (runner->written_bytes >= runner->budget_bytes)
		return false;
	order->write_limit_bytes = runner->budget_bytes - runner->written_bytes;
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

static int run_fio(struct trial *trial, const char *stem, struct error *error)
{
	int code = await_fio(trial, fio_start(&trial->fio, &trial->order, stem, error), error);

	if (code)
		return code;
	watch_end(&trial->watch);
	code = fio_collect(&trial->fio, &trial->outputs, error);
	/* If we stopped fio, it is no error that its report is missing. */
	return trial->fio.stop_ns ? 0 : code;
}

/* Call trial_free() whatever the result. */
static int trial_run(struct trial *trial, const char *stem, bool asks_drives, struct error *error)
{
	struct fio_runner *runner = trial->runner;
	const struct fio_output *output;
	int code;

	trial->order.engine = runner->engine;
	if (!limit_writes(trial)) {
		runner->is_stopped = runner->is_over_budget = trial->has_hit_limit = true;
		return 0;
	}
	watch_begin(&trial->watch, runner->host, runner->node, trial->order.target, asks_drives);
	code = run_fio(trial, stem, error);
	output = output_of(trial);
	if (output)
		RESULT_TEXT(runner->fio_version, output->version);
	for (size_t i = 0; output && i < output->jobs.count; i++) {
		runner->written_bytes += output->jobs.items[i].io[IO_WRITE].figures.bytes;
		trial->has_hit_limit |= has_hit_limit(&trial->order, &output->jobs.items[i]);
	}
	if (trial->has_hit_limit)
		runner->is_stopped = runner->is_over_budget = true;
	runner->pending_bytes = 0;
	return code;
}

static void trial_free(struct trial *trial)
{
	fio_free(&trial->fio);
	watch_free(&trial->watch);
	fio_outputs_free(&trial->outputs);
}

static int check_fio_succeeded(const struct trial *trial, struct error *error)
{
	const struct fio_output *output = output_of(trial);
	const char *said = output ? fio_output_find_message(output, "fio: ") : NULL;

	if (trial->runner->is_stopped)
		return 0;
	if (trial->fio.lost)
		return error_set(error, -EIO, "client-failed", "%s: %s", trial->fio.lost->name,
				 trial->fio.lost_reason);
	if (!output)
		return 0;
	for (size_t i = 0; i < output->jobs.count; i++) {
		const struct fio_job *job = &output->jobs.items[i];

		if (job->client[0] && (job->error || job->runtime_ms <= 0))
			return error_set(error, -EIO, "client-failed", "%s: %s", job->client,
					 said ? said : strerror(job->error));
	}
	if (said)
		return error_set(error, -EIO, "fio-failed", "%s", said);
	if (trial->fio.status || output->jobs.items[0].error)
		return error_set(error, -EIO, "fio-failed", "fio ended with status %d: %s",
				 trial->fio.status, strerror(output->jobs.items[0].error));
	return 0;
}

/* For runs that have no result in which to note a failure, so a failure is an error. */
static int run_to_end(struct trial *trial, const char *stem, struct error *error)
{
	int code = trial_run(trial, stem, false, error);

	if (!code)
		code = check_fio_succeeded(trial, error);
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

int fio_runner_write_all(struct fio_runner *runner, const struct bench_target *target,
			 uint64_t passes, const char *stem, struct error *error)
{
	const struct workload workload = sequential("write-all", PATTERN_WRITE);
	struct trial trial = { runner, .order = { &workload, target, .jobs = 1, .passes = passes,
						  .region_bytes = target->region_bytes } };

	return run_to_end(&trial, stem, error);
}

/* A read of an unwritten file would not reach the device, and so prove nothing. */
int fio_runner_probe(struct fio_runner *runner, const struct bench_target *target, const char *stem,
		     struct error *error)
{
	const struct workload workload =
		sequential("probe", target->is_dir ? PATTERN_WRITE : PATTERN_READ);
	struct trial trial = { runner, .order = { &workload, target, .jobs = 1, .passes = 1,
						  .region_bytes = REGION_UNIT_BYTES } };

	/* Reading the end of the region shows that each client's device is large enough. */
	if (target->clients.count) {
		trial.order.region_bytes = WRITE_ALL_BLOCK_BYTES;
		trial.order.start_bytes =
			MAX(target->region_bytes, REGION_UNIT_BYTES) - WRITE_ALL_BLOCK_BYTES;
	}
	return run_to_end(&trial, stem, error);
}

static double runtime_s(const struct fio_output *output)
{
	double longest_ms = 0;

	for (size_t i = 0; output && i < output->jobs.count; i++)
		longest_ms = fmax(longest_ms, output->jobs.items[i].runtime_ms);
	return longest_ms / 1000;
}

/* The ramp is a separate fio run, so the counters cover exactly the measured run's I/O. */
int fio_runner_ramp(struct fio_runner *runner, const struct job_order *order, uint64_t settle_ns,
		    const char *stem, double *ramp_s, struct error *error)
{
	struct trial trial = { runner, .order = *order };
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

static void judge_output(const struct fio_output *output, struct checking *checking)
{
	struct fio_jobs jobs = fio_jobs_of(output);
	struct fio_summary summary;

	fio_jobs_sum(&jobs, checking->result);
	fio_summary_init(&summary, output);
	check_jobs(checking, &jobs, &summary);
	fio_summary_free(&summary);
	g_free(jobs.items);
}

/* All clients run for the same time, so their ends are as far apart as their starts. */
static void judge_clients(const struct trial *trial, struct checking *checking)
{
	double skew_s = fio_skew_s(&trial->fio), runtime_s = checking->result->runtime_s;

	/* A server does not say that it was told to stop. */
	if (trial->fio.stop_ns && runtime_s * NS_PER_S < (double)trial->order.runtime_ns)
		check_fail(checking, CHECK_FINISHED, "was interrupted after %.1f s", runtime_s);
	if (checking->result->is_finished &&
	    skew_s > fmax(runtime_s * MOST_SKEW_SHARE, LEAST_SEEN_SKEW_S))
		check_fail(checking, CHECK_TOGETHER,
			   "ran for %.1f s, but its clients ended %.1f s apart", runtime_s, skew_s);
	check_submitter(checking);
}

static void judge(const struct trial *trial, struct result *result)
{
	const struct bench_target *target = trial->order.target;
	const struct fio_output *output = output_of(trial);
	struct checking checking = { .result = result };

	result->is_valid = result->is_finished = true;
	if (trial->fio.lost)
		check_fail(&checking, CHECK_CLIENT_LOST, "lost the client %s: %s",
			   trial->fio.lost->name, trial->fio.lost_reason);
	if (!output) {
		check_fail(&checking, CHECK_FINISHED, "%s",
			   trial->has_hit_limit
				   ? "was not started, because too little of --max-write is left"
				   : "was interrupted before fio could report");
		return;
	}
	judge_output(output, &checking);
	if (trial->has_hit_limit)
		check_fail(&checking, CHECK_FINISHED, "was stopped at --max-write");
	if (trial->fio.status && result->is_finished)
		check_fail(&checking, trial->fio.stop_ns ? CHECK_FINISHED : CHECK_FIO_ERROR,
			   "ended with fio's exit status %d", trial->fio.status);
	if (target->clients.count)
		judge_clients(trial, &checking);
	if (target->clients.count && !target->path[0]) {
		check_not_watched(&checking);
		return;
	}
	watch_judge(&trial->watch, &checking);
	if (!target->is_dir && !target->may_write && result->is_finished &&
	    bench_target_is_blank(target))
		check_fail(&checking, CHECK_BLANK,
			   "read a device that holds mostly zeros, and was probably never written");
}

static int read_stages(const struct fio_runner *runner, struct snapshot *snapshot,
		       struct error *error)
{
	return runner->tracer ? tracer_read(runner->tracer, snapshot, error) : 0;
}

int fio_runner_measure(struct fio_runner *runner, const struct job_order *order, const char *stem,
		       struct result *result, struct error *error)
{
	struct snapshot before = { 0 }, after = { 0 };
	struct trial trial = { runner, .order = *order };
	int code = read_stages(runner, &before, error);

	if (code)
		goto out;
	code = trial_run(&trial, stem, true, error);
	if (code)
		goto out;
	code = read_stages(runner, &after, error);
	if (code)
		goto out;
	result_add_stages(result, &before, &after, runner, order->target);
	judge(&trial, result);
	runner->is_stopped |= trial.fio.lost != NULL;
out:
	snapshot_free(&before);
	snapshot_free(&after);
	trial_free(&trial);
	return code;
}

uint64_t fio_runner_overrun_bytes(const struct fio_runner *runner)
{
	return runner->budget_bytes && runner->written_bytes > runner->budget_bytes
		       ? runner->written_bytes - runner->budget_bytes
		       : 0;
}
