// SPDX-License-Identifier: MIT
/* `top --since`: plays the history, and moves through it in both directions. */
#include "record/print_history.h"
#include "top/cmd.h"

/* A minute of seconds, from which the column HISTORY is drawn. */
#define LEAD_STEPS HISTORY_LENGTH

struct player {
	struct top top;
	struct history history;
	GArray *incidents;
	size_t shown;
	struct error error;
};

static size_t last_index(const struct player *player)
{
	return player->history.steps->len - 1;
}

/* The first of up to `count` steps that end with this one, and have no gap between them. */
static size_t first_before(const struct history *history, size_t index, size_t count,
			   uint64_t span_ns)
{
	const uint64_t end_ns = history_step_at(history, index)->end_unix_ns;

	for (; index && --count; index--) {
		const struct history_step *step = history_step_at(history, index);

		if (step[-1].last + 1 != step->first ||
		    end_ns - step->begin_unix_ns + NS_PER_S / 2 >= span_ns)
			break;
	}
	return index;
}

/* As the exporter did, whichever way the user has come to this step. */
static int find_findings(struct player *player)
{
	struct history *history = &player->history;
	struct top_model *model = &player->top.model;
	struct history_source steps =
		history_source(history, first_before(history, player->shown, SIZE_MAX, WINDOW_NS),
			       player->shown + 1);
	struct window sum;
	int result = source_sum(&steps.source, NULL, &sum, &player->error);

	diagnosis_free(&model->diagnosis);
	diagnose(&sum, &model->diagnosis);
	snapshot_free(&model->window);
	snapshot_merge(&model->window, &sum.snapshot, BY_EVERYTHING & ~(uint32_t)BY_QUEUE);
	window_free(&sum);
	return result;
}

static void note_gaps(struct player *player)
{
	const struct history *history = &player->history;
	const struct history_step *step = history_step_at(history, player->shown);
	struct top_model *model = &player->top.model;

	model->notice[0] = '\0';
	for (guint i = 0; i < history->gaps->len; i++) {
		const struct history_gap *gap =
			&g_array_index(history->gaps, struct history_gap, i);

		if (gap->end_unix_ns + WINDOW_NS >= step->begin_unix_ns &&
		    gap->begin_unix_ns <= step->end_unix_ns)
			text_copy(model->notice, sizeof(model->notice),
				  history_gap_phrase(gap).text);
	}
}

static int feed(struct player *player, size_t index)
{
	struct live_sample sample;
	struct window *window;
	int result = history_read_step(&player->history, index, &window, &player->error);

	if (result || !window)
		return result;
	live_sample_of_window(window, &sample);
	top_model_advance(&player->top.model, &sample);
	return 0;
}

/* The model begins afresh after a jump or a gap, so it never has two drives under one name. */
static int show(struct player *player, size_t index)
{
	size_t first = first_before(&player->history, index, LEAD_STEPS, UINT64_MAX);
	int result = 0;

	if (first < index && index == player->shown + 1)
		first = index;
	else
		top_model_free(&player->top.model);
	for (; first <= index && !result; first++)
		result = feed(player, first);
	player->shown = index;
	if (!result)
		result = find_findings(player);
	note_gaps(player);
	player->top.playback =
		index == last_index(player) ? PLAYBACK_HISTORY_ENDED : PLAYBACK_HISTORY;
	return result;
}

/* The nearest step in that direction that ends at the time or beyond it. */
static size_t seek(const struct player *player, int64_t unix_ns, bool is_forward)
{
	size_t index = player->shown;

	while (is_forward ? index < last_index(player) : index > 0) {
		int64_t end_ns;

		index = is_forward ? index + 1 : index - 1;
		end_ns = (int64_t)history_step_at(&player->history, index)->end_unix_ns;
		if (is_forward ? end_ns + (int64_t)NS_PER_S / 2 >= unix_ns
			       : end_ns - (int64_t)NS_PER_S / 2 <= unix_ns)
			break;
	}
	return index;
}

/* A little way into the incident, where the rules have raised it. */
static int64_t moment_of(const struct incident *incident)
{
	return (int64_t)MIN(incident->begin_unix_ns + 2 * NS_PER_S, incident->end_unix_ns);
}

static size_t seek_incident(const struct player *player, bool is_forward)
{
	const struct history_step *step = history_step_at(&player->history, player->shown);
	const guint count = player->incidents->len;

	for (guint i = 0; i < count; i++) {
		const int64_t unix_ns = moment_of(&g_array_index(player->incidents, struct incident,
								 is_forward ? i : count - 1 - i));

		if (is_forward ? unix_ns > (int64_t)(step->end_unix_ns + NS_PER_S / 2)
			       : unix_ns < (int64_t)step->begin_unix_ns)
			return seek(player, unix_ns, is_forward);
	}
	return player->shown;
}

static size_t take_move(struct player *player, uint64_t due_ns)
{
	struct controls *controls = &player->top.controls;
	const int seconds = controls->move_seconds, incidents = controls->move_incidents;
	const uint64_t end_ns = history_step_at(&player->history, player->shown)->end_unix_ns;

	controls->move_seconds = controls->move_incidents = 0;
	if (seconds)
		return seek(player, (int64_t)end_ns + seconds * (int64_t)NS_PER_S, seconds > 0);
	if (incidents)
		return seek_incident(player, incidents > 0);
	return player->shown +
	       (top_takes_interval(&player->top, due_ns) && player->shown < last_index(player));
}

static int play(struct player *player, const struct top_options *options)
{
	const uint64_t interval_ns = options->interval_ns ? options->interval_ns : NS_PER_S;
	struct top *top = &player->top;
	int result = show(player, 0);

	if (!result)
		result = top_open(top, options, &player->error);
	top->controls.can_seek = true;
	while (!result && !top_is_over(top)) {
		const uint64_t due_ns = player->shown < last_index(player)
						? clock_ns(CLOCK_MONOTONIC) + interval_ns
						: NEVER;
		size_t next = player->shown;

		top_draw(top);
		while (next == player->shown && !top_is_over(top)) {
			top_handle_key(top, due_ns);
			next = take_move(player, due_ns);
		}
		if (next != player->shown)
			result = show(player, next);
	}
	return result;
}

int top_history(const struct top_options *options)
{
	struct player player = { 0 };
	int result = past_open(&player.history, &options->past, 0, &player.error);

	if (!result)
		result = history_read_incidents(&player.history, &player.incidents, &player.error);
	if (!result)
		result = play(&player, options);
	top_close(&player.top);
	if (!result)
		past_say_notes(&player.history, true);
	g_clear_pointer(&player.incidents, g_array_unref);
	history_close(&player.history);
	return result ? fail(&player.error) : STATUS_OK;
}
