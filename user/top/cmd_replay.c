// SPDX-License-Identifier: MIT
#include <errno.h>

#include "record/recording.h"
#include "top/cmd.h"

/* Keys are answered at least once, however far the reading has fallen behind. */
static int wait_for_turn(struct top *top, uint64_t due_ns, struct error *error)
{
	int result;

	do {
		result = top_listen(top, due_ns, error);
	} while (!result && !top_is_over(top) && !top_takes_interval(top, due_ns));
	return result;
}

static int show_end(struct top *top, const struct strings *notes, struct error *error)
{
	int result = top->timer.has_had_window
			     ? 0
			     : findings_timer_run(&top->timer, RENEWAL_FINAL, &top->model);

	for (size_t i = 0; i < notes->count && !result; i++)
		result = strings_add(&top->model.coverage_warnings, notes->items[i]);
	top->playback = PLAYBACK_ENDED;
	result = result ? error_no_memory(error) : top_draw(top, error);
	while (!result && !top_is_over(top))
		result = top_listen(top, NEVER, error);
	return result;
}

/* The screen opens only once there is an interval, so a file that is refused never flashes it. */
static int play(struct top *top, struct source *source, const struct top_options *options,
		struct error *error)
{
	for (uint64_t due_ns = 0;;) {
		struct window *interval;
		int result = source->next(source, &interval, error);

		if (result || !interval)
			return result ? result : show_end(top, &source->notes, error);
		result = due_ns ? wait_for_turn(top, due_ns, error) : top_open(top, options, error);
		if (result || top_is_over(top))
			return result;
		due_ns = clock_ns(CLOCK_MONOTONIC) +
			 (options->interval_ns ? options->interval_ns : interval->snapshot.span_ns);
		if (findings_timer_feed(&top->timer, &top->model, interval))
			return error_no_memory(error);
		result = top_draw(top, error);
		if (result)
			return result;
	}
}

int top_replay(const struct top_options *options)
{
	struct top top = { .playback = PLAYBACK_RECORDING };
	struct recording recording;
	struct error error;
	int result = recording_open(&recording, options->recording, &error);

	if (!result)
		result = play(&top, &recording.source, options, &error);
	top_close(&top);
	for (size_t i = 0; i < recording.source.notes.count; i++)
		say(recording.source.notes.items[i]);
	recording_close(&recording);
	return result ? fail(&error) : STATUS_OK;
}
