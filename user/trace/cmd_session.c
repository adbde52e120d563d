// SPDX-License-Identifier: MIT
#include "trace/cmd_session.h"

#include <glib.h>
#include <stdio.h>
#include <unistd.h>

#include "sys/container.h"
#include "trace/labels.h"
#include "util/signals.h"
#include "util/units.h"

void session_options_take(struct session_options *options, const struct invocation *invocation)
{
	options->as_json = invocation->as_json;
	options->output_path = invocation->output_path;
	options->command = invocation->tail;
}

int session_prepare(struct session *session, const struct session_options *options)
{
	int result;

	*session = (struct session){ .options = options };
	result = host_open(&session->host, host_root(), &session->error);
	if (result)
		return result;
	for (size_t i = 0; i < options->devices.count; i++) {
		result = selection_add(&session->selection, &session->host,
				       options->devices.items[i], &session->error);
		if (result)
			return result;
	}
	/* Open the output before the tracer, so that the writer process inherits no BPF mapping. */
	return options->has_one_report
		       ? output_open_report(&session->output, options->output_path, &session->error)
		       : output_open_live(&session->output, options->output_path, &session->error);
}

int session_attach(struct session *session, struct tracer_options tracing)
{
	tracing.host = &session->host;
	tracing.selection = &session->selection;
	if (!tracing.report_coverage_warning)
		tracing.report_coverage_warning = say;
	return tracer_open(&session->tracer, &tracing, &session->error);
}

int session_open(struct session *session, const struct session_options *options,
		 struct tracer_options tracing)
{
	int result = session_prepare(session, options);

	return result ? result : session_attach(session, tracing);
}

static void announce(const struct session *session)
{
	const struct traced_disks *traced = tracer_topology(session->tracer).traced;
	char list[192], line[sizeof(list) + 16];
	struct strings names = { 0 };

	for (size_t i = 0; i < session->selection.remarks.count; i++)
		say(session->selection.remarks.items[i]);
	for (size_t i = 0; i < traced->count; i++)
		if (traced->entries[i].trace_state == TRACE_STATE_TRACED)
			strings_add_unique(&names, traced->entries[i].disk->device);
	if (tracer_hook(session->tracer, HOOK_TARGET))
		strings_add(&names, "the NVMe target");
	if (traced->features == BIT(FEATURE_WHY))
		strings_add(&names, "reads, writes and fsyncs");
	strings_summarize(&names, list, sizeof(list));
	snprintf(line, sizeof(line), "tracing %s", names.count ? list : "no disk so far");
	say(line);
	strings_free(&names);
}

int session_begin(struct session *session)
{
	const struct session_options *options = session->options;
	/* The command's output must not land in the middle of the JSON. */
	bool shares_json = options->as_json && output_is_standard(options->output_path);
	struct operation_log early = { 0 };
	int result;

	signals_catch();
	result = tracer_read(session->tracer, &session->last, &session->error);
	if (result)
		return result;
	/* What ended while the hooks were being attached has only some of its records. */
	tracer_take_operations(session->tracer, false, &early);
	operation_log_free(&early);
	announce(session);
	session->begin_ns = clock_ns(CLOCK_MONOTONIC);
	session->end_ns = options->duration_ns ? session->begin_ns + options->duration_ns : NEVER;
	if (!options->command)
		return 0;
	signals_allow_last_report();
	return child_start(&session->child, options->command,
			   shares_json ? STDERR_FILENO : STDOUT_FILENO, &session->error);
}

/* If the output has stalled, a stuck drive is the likely cause. Names those on standard error. */
static void say_stuck_drives(struct session *session)
{
	struct snapshot now = { 0 };
	struct error line;

	if (!session->output.has_stalled || session->has_reported_stuck || !session->tracer)
		return;
	session->has_reported_stuck = true;
	tracer_add_inflight(session->tracer, &now);
	for (size_t next = 0; next < now.inflight_count;) {
		const struct inflight inflight = snapshot_disk_inflight(&now, &next);
		const struct traced_disk *entry = traced_disks_find(
			tracer_topology(session->tracer).traced, inflight.diskseq);

		if (!entry || !inflight_stuck_ns(&inflight))
			continue;
		error_set_text(&line, "%s is stuck: %u in flight, the oldest for %s",
			       entry->disk->name, inflight.count,
			       format_ns((double)inflight.oldest_ns).text);
		say(line.text);
	}
	snapshot_free(&now);
}

int session_wait(struct session *session, uint64_t deadline_ns)
{
	uint64_t follow_ns = clock_ns(CLOCK_MONOTONIC) + TRACER_FOLLOW_NS;
	uint64_t end_ns = MIN(deadline_ns, session->end_ns);
	int result = signals_wait(MIN(end_ns, follow_ns), fileno(session->output.stream));

	if (result)
		return result;
	result = output_poll(&session->output, &session->error);
	if (result)
		return result;
	result = tracer_follow(session->tracer, &session->error);
	if (result)
		return result;
	say_stuck_drives(session);
	return 0;
}

/* A request to stop is passed on, so that the trace covers the command's last I/O too. */
static bool command_has_ended(struct session *session)
{
	if (!child_is_running(&session->child))
		return true;
	signals_forward_stop(session->child.pid);
	return false;
}

bool session_is_over(struct session *session)
{
	return clock_ns(CLOCK_MONOTONIC) >= session->end_ns || signals_exit_status() ||
	       (session->options->command ? command_has_ended(session) : signals_stop_requested());
}

int session_interval(struct session *session, struct snapshot *interval)
{
	struct snapshot now;
	int result = tracer_read(session->tracer, &now, &session->error);

	*interval = (struct snapshot){ 0 };
	if (!result)
		snapshot_subtract(interval, &now, &session->last);
	snapshot_free(&session->last);
	session->last = now;
	return result;
}

int session_window(struct session *session, enum node_detail detail, struct window *window)
{
	int result;

	*window = (struct window){ 0 };
	result = session_interval(session, &window->snapshot);
	if (result)
		return result;
	tracer_add_inflight(session->tracer, &window->snapshot);
	tracer_take_operations(session->tracer, detail != DETAIL_DISKS, &window->operations);
	live_window_describe(session->tracer, detail, window);
	return 0;
}

int session_close(struct session *session, int result)
{
	result = output_finish(&session->output, result, &session->error);
	say_stuck_drives(session);
	snapshot_free(&session->last);
	tracer_close(session->tracer);
	selection_free(&session->selection);
	host_close(&session->host);
	result = output_close(&session->output, result, &session->error);
	if (result)
		fail(&session->error);

	/* The end of the trace is no reason to kill the user's command. */
	while (!signals_exit_status() && !command_has_ended(session))
		signals_wait(clock_ns(CLOCK_MONOTONIC) + NS_PER_S, -1);
	if (signals_exit_status())
		return signals_exit_status();
	if (session->child.status)
		return session->child.status;
	return result ? STATUS_FAILURE : STATUS_OK;
}
