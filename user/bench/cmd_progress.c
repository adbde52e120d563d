// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdio.h>

#include "bench/cmd.h"
#include "bench/print.h"
#include "util/signals.h"

#define TERMINAL_INTERVAL_NS NS_PER_S
#define LOG_INTERVAL_NS (60 * NS_PER_S)
#define CLEAR_LINE "\r\033[K"

static void show(const struct progress *progress)
{
	const struct bench_plan *plan = progress->plan;
	struct bench_estimate estimate = bench_plan_estimate(plan);
	size_t lines, columns;
	char line[800] = "";

	WRITE(line, "[%zu/%zu] ETA %s: %s", plan->place, estimate.cases,
	      format_wait(ceil(estimate.seconds)).text, plan->activity);
	if (plan->writing_bytes && plan->runner.pending_bytes)
		WRITE(line, ", %s of %s", bytes_figure((double)plan->runner.pending_bytes).text,
		      bytes_figure((double)plan->writing_bytes).text);
	if (!progress->is_terminal) {
		say(line);
		return;
	}
	output_screen_size(&(struct output){ .stream = stderr }, &lines, &columns);
	fprintf(stderr, CLEAR_LINE "%.*s", (int)columns - 1, line);
}

bool progress_wait(void *context, uint64_t deadline_ns)
{
	struct progress *progress = context;
	uint64_t now = clock_ns(CLOCK_MONOTONIC), activity_ns = progress->plan->activity_ns;

	if (activity_ns && !signals_stop_requested() &&
	    (activity_ns != progress->activity_ns ||
	     now - progress->shown_ns >
		     (progress->is_terminal ? TERMINAL_INTERVAL_NS : LOG_INTERVAL_NS))) {
		progress->activity_ns = activity_ns;
		progress->shown_ns = now;
		show(progress);
	}
	signals_wait(deadline_ns, -1);
	return !signals_stop_requested();
}

void progress_end(const struct progress *progress)
{
	if (progress->is_terminal && progress->shown_ns)
		fputs(CLEAR_LINE, stderr);
}
