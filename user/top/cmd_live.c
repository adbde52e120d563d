// SPDX-License-Identifier: MIT
#include <malloc.h>

#include "checks/node_activity.h"
#include "top/cmd.h"

#define DEFAULT_INTERVAL_NS (3 * NS_PER_S)
#define FIRST_INTERVAL_NS NS_PER_S
/* Reading every queue's settings costs more than the rest of an interval. New disks, new queues
 * with I/O and occasional uevents still bring a rescan at once. */
#define RESCAN_NS (30 * NS_PER_S)
#define GONE_DISKS_STAY_NS (60 * NS_PER_S)

struct live {
	struct top top;
	struct session session;
	struct live_sampler sampler;
	struct baseline baseline; /* at the start of the window */
	struct filter_feed filter;
};

/* The screen shows the window's coverage warnings instead. */
static void ignore_coverage_warning(const char *gap)
{
	(void)gap;
}

/* Replaces the activity that an interim update read. */
static void read_activity(struct live *live, enum findings_update update)
{
	struct node_activity *activity = &live->top.timer.window.activity;

	node_activity_free(activity);
	node_activity_end(&live->baseline, &live->session.host, activity);
	if (update != UPDATE_FINAL)
		return;
	baseline_free(&live->baseline);
	node_activity_begin(&live->baseline, &live->session.host);
}

static int update_findings(struct live *live)
{
	struct top *top = &live->top;
	struct snapshot *rows = &top->timer.window.by_queue;
	struct error *error = &live->session.error;
	enum findings_update update = findings_timer_due(&top->timer, &top->model);
	int result;

	if (update == UPDATE_NONE)
		return 0;
	result = live_sampler_read_window(&live->sampler, live->session.tracer,
					  update == UPDATE_FINAL, rows, error);
	if (!result) {
		read_activity(live, update);
		findings_timer_run(&top->timer, update, &top->model);
	}
	snapshot_free(rows);
	return result;
}

static int advance(struct live *live)
{
	struct tracer *tracer = live->session.tracer;
	struct error *error = &live->session.error;
	struct top *top = &live->top;
	struct live_sample sample;
	int result = live_sampler_read_sample(&live->sampler, tracer,
					      controls_open_disk(&top->controls), &sample, error);

	if (result)
		return result;
	top_model_advance(&top->model, &sample);
	findings_timer_observe(&top->timer, &top->model);
	result = update_findings(live);
	if (result)
		return result;
	if (top->controls.pane == PANE_FILTER)
		filter_feed_read(&live->filter);
	tracer_forget_gone_for(tracer, GONE_DISKS_STAY_NS);
	top_draw(top);
	return 0;
}

/* The time that the probes took to attach is not part of the first interval. */
static int reset_sampler(struct live *live)
{
	struct session *session = &live->session;
	struct snapshot window = { 0 };
	struct live_sample sample;
	int result = live_sampler_read_sample(&live->sampler, session->tracer, 0, &sample,
					      &session->error);

	live_sample_free(&sample);
	if (result)
		return result;
	result = live_sampler_read_window(&live->sampler, session->tracer, true, &window,
					  &session->error);
	snapshot_free(&window);
	if (result)
		return result;
	node_activity_begin(&live->baseline, &session->host);
	return 0;
}

static int watch(struct live *live, uint64_t interval_ns)
{
	struct error *error = &live->session.error;
	uint64_t due_ns = clock_ns(CLOCK_MONOTONIC) +
			  (interval_ns < FIRST_INTERVAL_NS ? interval_ns : FIRST_INTERVAL_NS);

	top_draw(&live->top);
	while (!top_is_over(&live->top)) {
		int result;

		if (top_takes_interval(&live->top, due_ns)) {
			due_ns = clock_ns(CLOCK_MONOTONIC) + interval_ns;
			result = advance(live);
			if (result)
				return result;
		}
		top_handle_key(&live->top, due_ns);
		result = tracer_follow(live->session.tracer, error);
		if (result)
			return result;
	}
	return 0;
}

/* Each window needs tens of MiB again, which would otherwise be faulted in anew every time. */
static void keep_freed_memory(void)
{
	mallopt(M_TRIM_THRESHOLD, 128 << 20);
	mallopt(M_MMAP_THRESHOLD, 4 << 20);
}

int top_live(const struct top_options *options)
{
	const struct tracer_options tracing = { .features = options->choice.features,
						.required = options->choice.named,
						.smart = options->choice.smart,
						.rescan_ns = RESCAN_NS,
						.report_coverage_warning =
							ignore_coverage_warning };
	struct live live = { .filter.places = options->places };
	int result = session_open(&live.session, &options->session, tracing);

	keep_freed_memory();
	live.top.filter = &live.filter;
	text_copy(live.top.model.hostname, sizeof(live.top.model.hostname),
		  live.session.host.hostname);
	if (result)
		goto out;
	result = reset_sampler(&live);
	if (result)
		goto out;
	result = top_open(&live.top, options, &live.session.error);
	if (result)
		goto out;
	result = watch(&live, options->interval_ns ? options->interval_ns : DEFAULT_INTERVAL_NS);
out:
	top_close(&live.top);
	filter_feed_drop(&live.filter);
	baseline_free(&live.baseline);
	live_sampler_free(&live.sampler);
	return session_close(&live.session, result);
}
