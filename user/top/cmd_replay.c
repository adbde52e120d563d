// SPDX-License-Identifier: MIT
#include <errno.h>

#include "record/recording.h"
#include "top/cmd.h"

#define USER_HAS_QUIT (-ECANCELED)

struct replay {
	struct top top;
	const struct top_options *options;
	struct snapshot window; /* the intervals since the last final sitting */
	uint64_t due_ns;
};

static int sit(struct replay *replay, enum sitting sitting)
{
	int result = findings_timer_run(&replay->top.timer, sitting, &replay->window,
					&replay->top.model);

	if (sitting == SITTING_FINAL)
		snapshot_free(&replay->window);
	return result;
}

static int advance(struct replay *replay, const struct recording *recording,
		   const struct snapshot *interval)
{
	struct topology topology = recording_topology(recording);
	struct live_sample sample = { .has_queues = recording->traced.features & BY_QUEUE,
				      .has_all_stages = true };
	struct top *top = &replay->top;
	struct health health = { 0 };
	enum sitting sitting;
	int result = snapshot_merge(&sample.interval, interval, BY_DEVICE | BY_OP);

	if (!result)
		result = loads_add_snapshot(&sample.loads, interval);
	if (!result)
		result = health_copy(&health, &recording->health);
	if (!result)
		result = top_model_advance(&top->model, &topology, &sample, &health);
	if (!result)
		result = findings_timer_observe(&top->timer, &topology, &top->model);
	if (!result)
		result = snapshot_merge(&replay->window, interval, BY_EVERYTHING);
	sitting = result ? SITTING_NONE : findings_timer_due(&top->timer, &top->model);
	if (sitting != SITTING_NONE)
		result = sit(replay, sitting);
	live_sample_free(&sample);
	health_free(&health);
	return result;
}

/* Keys are answered at least once, however far the reading has fallen behind. */
static int wait_for_turn(struct replay *replay, struct error *error)
{
	int result;

	do {
		result = top_listen(&replay->top, replay->due_ns, error);
		if (!result && top_is_over(&replay->top))
			result = USER_HAS_QUIT;
	} while (!result && !top_takes_interval(&replay->top, replay->due_ns));
	return result;
}

/* The screen opens only once there is an interval, so a file that is refused never flashes it. */
static int show_interval(void *context, const struct recording *recording,
			 const struct snapshot *interval, struct error *error)
{
	struct replay *replay = context;
	uint64_t stay_ns =
		replay->options->interval_ns ? replay->options->interval_ns : interval->span_ns;
	int result = recording->interval_count == 1 ? top_open(&replay->top, replay->options, error)
						    : wait_for_turn(replay, error);

	if (result)
		return result;
	replay->due_ns = clock_ns(CLOCK_MONOTONIC) + stay_ns;
	return advance(replay, recording, interval) ? error_no_memory(error)
						    : top_draw(&replay->top, error);
}

static int show_end(struct replay *replay, const struct recording *recording, struct error *error)
{
	struct top *top = &replay->top;
	int result = top->timer.has_had_window ? 0 : sit(replay, SITTING_FINAL);

	for (size_t i = 0; i < recording->notes.count && !result; i++)
		result = strings_add(&top->model.coverage_warnings, recording->notes.items[i]);
	top->source = SOURCE_ENDED;
	result = result ? error_no_memory(error) : top_draw(top, error);
	while (!result && !top_is_over(top))
		result = top_listen(top, NEVER, error);
	return result;
}

int top_replay(const struct top_options *options)
{
	struct replay replay = { .top.source = SOURCE_RECORDING, .options = options };
	const struct recording_visitor visitor = { show_interval, &replay };
	struct recording recording;
	struct error error;
	int result = recording_read(options->recording, &visitor, &recording, &error);

	if (!result)
		result = show_end(&replay, &recording, &error);
	top_close(&replay.top);
	for (size_t i = 0; i < recording.notes.count; i++)
		say(recording.notes.items[i]);
	snapshot_free(&replay.window);
	recording_free(&recording);
	return result && result != USER_HAS_QUIT ? fail(&error) : STATUS_OK;
}
