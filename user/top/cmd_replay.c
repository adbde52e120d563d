// SPDX-License-Identifier: MIT
#include "record/recording.h"
#include "top/cmd.h"

/* Checks for a key at least once, even if playback has fallen behind. */
static void wait_for_turn(struct top *top, uint64_t due_ns)
{
	do {
		top_handle_key(top, due_ns);
	} while (!top_is_over(top) && !top_takes_interval(top, due_ns));
}

static void show_end(struct top *top, const struct strings *notes)
{
	if (!top->timer.has_had_window)
		findings_timer_run(&top->timer, UPDATE_FINAL, &top->model);
	for (size_t i = 0; i < notes->count; i++)
		strings_add(&top->model.coverage_warnings, notes->items[i]);
	top->playback = PLAYBACK_ENDED;
	top_draw(top);
	while (!top_is_over(top))
		top_handle_key(top, NEVER);
}

/* The screen opens only once there is an interval, so an invalid file does not make it flash. */
static int play(struct top *top, struct source *source, const struct top_options *options,
		struct error *error)
{
	for (uint64_t due_ns = 0;;) {
		struct window *interval;
		int result = source->next(source, &interval, error);

		if (result)
			return result;
		if (!interval) {
			show_end(top, &source->notes);
			return 0;
		}
		if (due_ns)
			wait_for_turn(top, due_ns);
		else
			result = top_open(top, options, error);
		if (result || top_is_over(top))
			return result;
		due_ns = clock_ns(CLOCK_MONOTONIC) +
			 (options->interval_ns ? options->interval_ns : interval->snapshot.span_ns);
		findings_timer_feed(&top->timer, &top->model, interval);
		top_draw(top);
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
