// SPDX-License-Identifier: MIT
#include "top/cmd.h"
#include "top/terminal.h"

int top_open(struct top *top, const struct top_options *options, struct error *error)
{
	uint64_t duration_ns = options->session.duration_ns;

	top->controls = controls_at_start();
	top->end_ns = duration_ns ? clock_ns(CLOCK_MONOTONIC) + duration_ns : NEVER;
	return terminal_open(error);
}

void top_close(struct top *top)
{
	terminal_close();
	top_model_free(&top->model);
	findings_timer_free(&top->timer);
}

void top_draw(struct top *top)
{
	screen_draw(&top->model, top->filter, top->playback, &top->controls);
}

void top_handle_key(struct top *top, uint64_t deadline_ns)
{
	uint64_t latest_ns = clock_ns(CLOCK_MONOTONIC) + TRACER_FOLLOW_NS;
	int key = terminal_key(deadline_ns < latest_ns && !top->controls.is_paused ? deadline_ns
										   : latest_ns);
	bool showed_filter = top->controls.pane == PANE_FILTER;

	if (key == PRESSED_NOTHING)
		return;
	controls_press(&top->controls, key);
	if (top->filter && top->controls.pane != PANE_FILTER)
		filter_feed_drop(top->filter);
	else if (top->filter && !showed_filter)
		filter_feed_read(top->filter);
	if (!top->controls.wants_to_quit)
		top_draw(top);
}

bool top_takes_interval(struct top *top, uint64_t due_ns)
{
	bool is_asked = top->controls.wants_step;

	top->controls.wants_step = false;
	return is_asked || (!top->controls.is_paused && clock_ns(CLOCK_MONOTONIC) >= due_ns);
}

bool top_is_over(const struct top *top)
{
	return top->controls.wants_to_quit || clock_ns(CLOCK_MONOTONIC) >= top->end_ns;
}
