// SPDX-License-Identifier: MIT
#include <errno.h>

#include "sys/cgroup.h"
#include "sys/sysfs.h"
#include "why/cmd.h"
#include "why/line_limit.h"
#include "why/streams.h"

/* Text tells of an operation once it has waited this long, and not only at the end. */
#define NOTICE_NS (2 * NS_PER_S)
#define MAX_NOTICES 3
#define DEFAULT_PER_SECOND 10
/* Whichever operations an initiator lists, the target's file should have their commands. */
#define DEFAULT_JSON_COMMANDS_PER_SECOND 1000

struct run {
	const struct why_options *options;
	const struct why_view *view;
	struct session session;
	struct why_reader *reader;
	struct why_summary summary;
	struct line_limit limit, commands, notices;
	struct watched_streams streams;
	bool has_missed_command;
	struct output timeline_output;
	struct event_timeline timeline;
	uint64_t reported_ns, noticed_ns; /* when each was last done */
};

static void list_operation(void *context, const struct operation *operation)
{
	struct run *run = context;

	if (!line_limit_admits(operation->root.command ? &run->commands : &run->limit, operation)) {
		run->has_missed_command |= operation->root.command != NULL;
		return;
	}
	run->view->print_operation(run->session.output.stream, operation);
	if (run->timeline.stream)
		event_timeline_add(&run->timeline, operation);
}

/* Each operation is due in one look only: the first after it has become NOTICE_NS old. */
static void notice_operation(void *context, const struct operation *operation)
{
	struct run *run = context;
	const uint64_t since_last_ns = clock_ns(CLOCK_MONOTONIC) - run->noticed_ns;
	const bool is_first_look = run->noticed_ns == run->session.begin_ns;

	if ((is_first_look || operation->root.duration_ns < NOTICE_NS + since_last_ns) &&
	    line_limit_admits(&run->notices, operation))
		operation_print(run->session.output.stream, operation);
}

static void notice_long_waits(struct run *run)
{
	const uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct operation_log unused = { 0 };

	if (run->options->session.as_json || now_ns - run->noticed_ns < NOTICE_NS)
		return;
	run->notices = (struct line_limit){ .most = MAX_NOTICES };
	why_reader_read_waiting(run->reader, NOTICE_NS, &unused, notice_operation, run);
	operation_log_free(&unused);
	run->noticed_ns = now_ns;
}

static bool has_missed(const struct missed_operations *missed)
{
	const struct operation_log *log = missed->log;

	return missed->unlisted || log->finished.unexamined || log->untimed || log->skipped_probes;
}

static void reset_limits(struct run *run)
{
	const uint64_t given = run->options->per_second;
	const uint64_t commands = run->options->session.as_json ? DEFAULT_JSON_COMMANDS_PER_SECOND
								: DEFAULT_PER_SECOND;

	run->limit = (struct line_limit){ .most = given ? given : DEFAULT_PER_SECOND };
	run->commands = (struct line_limit){ .most = given ? given : commands };
}

static void end_interval(struct run *run, bool is_last)
{
	const uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct operation_log log = { 0 };
	struct missed_operations missed = { clock_ns(CLOCK_REALTIME), now_ns - run->reported_ns,
					    .log = &log };

	why_reader_take_finished(run->reader, &log);
	missed.unlisted = run->limit.unlisted + run->commands.unlisted;
	reset_limits(run);
	if (is_last) {
		why_reader_read_waiting(run->reader, 0, &log, list_operation, run);
		missed.unlisted += run->limit.unlisted + run->commands.unlisted;
	}
	if (is_last || has_missed(&missed))
		run->view->print_missed(run->session.output.stream, &missed);
	operation_log_append(&run->summary.log, &log);
	operation_log_free(&log);
	run->reported_ns = now_ns;
}

static void watch_streams(struct run *run)
{
	const struct hook *sockets = tracer_hook(run->session.tracer, HOOK_WHY_TARGET_FUNCTIONS);

	if (run->options->session.as_json && sockets && !hook_missing(sockets)->count)
		watched_streams_update(&run->streams, tracer_tcp(run->session.tracer));
}

static bool has_listed_every_command(const struct run *run)
{
	const struct operation_log *log = &run->summary.log;
	const struct why_options *options = run->options;
	const struct tracer *tracer = run->session.tracer;

	return !run->has_missed_command && !log->finished.unexamined && !log->waiting.unexamined &&
	       !log->untimed && !hook_runs(tracer_hook(tracer, HOOK_WHY_TARGET)).missed &&
	       !hook_runs(tracer_hook(tracer, HOOK_WHY_TARGET_FUNCTIONS)).missed &&
	       !options->choice.pid_count && !options->cgroup && !options->session.devices.count;
}

static void print_summary(struct run *run)
{
	const struct strings *warnings = tracer_topology(run->session.tracer).coverage_warnings;
	struct why_summary *summary = &run->summary;

	summary->unix_ns = clock_ns(CLOCK_REALTIME);
	summary->span_ns = run->reported_ns - run->session.begin_ns;
	WRITE(summary->hostname, "%s", run->session.host.hostname);
	for (size_t i = 0; i < warnings->count; i++)
		strings_add(&summary->coverage_warnings, warnings->items[i]);
	summary->streams = has_listed_every_command(run) ? run->streams.ranges : NULL;
	run->view->print_summary(run->session.output.stream, summary);
}

static int flush(struct run *run)
{
	struct error *error = &run->session.error;
	int result = output_flush(&run->session.output, error);

	return !result && run->timeline_output.stream ? output_flush(&run->timeline_output, error)
						      : result;
}

static int watch(struct run *run)
{
	struct session *session = &run->session;
	const uint64_t begin_unix_ns = clock_ns(CLOCK_REALTIME);
	int result = session_begin(session);

	run->reader = tracer_why(session->tracer);
	run->reported_ns = run->noticed_ns = session->begin_ns;
	reset_limits(run);
	if (run->timeline_output.stream)
		event_timeline_begin(&run->timeline, run->timeline_output.stream, begin_unix_ns);
	why_reader_listen(run->reader, list_operation, run);
	watch_streams(run);
	for (bool is_last = false; !result && !is_last;) {
		result = session_wait(session, run->reported_ns + NS_PER_S);
		if (result)
			break;
		watch_streams(run);
		is_last = session_is_over(session);
		if (is_last || clock_ns(CLOCK_MONOTONIC) >= run->reported_ns + NS_PER_S)
			end_interval(run, is_last);
		if (is_last)
			print_summary(run);
		else
			notice_long_waits(run);
		result = flush(run);
	}
	why_reader_listen(run->reader, NULL, NULL);
	event_timeline_end(&run->timeline);
	return result;
}

static int check_victims(const struct why_options *options, const struct host *host,
			 struct why_choice *choice, struct error *error)
{
	if (choice->pid_count && !access_sees_all_processes())
		return error_set(
			error, -EPERM, "hidden-processes",
			"-p needs the node's own PIDs, which are hidden here: run it as root in the node's PID namespace, or use --cgroup");
	for (uint32_t i = 0; i < choice->pid_count; i++)
		if (!sysfs_exists(host->root, path_of("proc/%u", choice->pids[i]).text))
			return error_set(error, -ESRCH, "no-such-process",
					 "there is no process or thread %u", choice->pids[i]);
	return options->cgroup ? cgroup_find(host, options->cgroup, &choice->cgroup, error) : 0;
}

static int open_and_watch(struct run *run)
{
	const struct why_options *options = run->options;
	struct tracer_options tracing = { .features = BIT(FEATURE_WHY),
					  .required = BIT(FEATURE_WHY),
					  .why = options->choice,
					  .is_brief = true,
					  .only_failures = true };
	struct session *session = &run->session;
	int result = session_prepare(session, &options->session);

	if (result)
		return result;
	result = check_victims(options, &session->host, &tracing.why, &session->error);
	if (result)
		return result;
	if (options->timeline_path)
		result = output_open_live(&run->timeline_output, options->timeline_path,
					  &session->error);
	if (result)
		return result;
	result = session_attach(session, tracing);
	return result ? result : watch(run);
}

int why_live(const struct why_options *options)
{
	struct run run = { options, options->session.as_json ? &why_json_view : &why_text_view,
			   .reader = NULL };
	int result = open_and_watch(&run);

	result = output_close(&run.timeline_output, result, &run.session.error);
	operation_log_free(&run.summary.log);
	watched_streams_free(&run.streams);
	strings_free(&run.summary.coverage_warnings);
	return session_close(&run.session, result);
}
