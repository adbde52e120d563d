// SPDX-License-Identifier: MIT
/* Which steps cover a range of time, and what they leave out. */
#include "model/clock_step.h"
#include "record/history.h"

/* Steps end a little after a round time. So much of a sum does not count as lying beyond it. */
#define JITTER_NS (50 * NS_PER_MS)
/* The latest seconds are still on their way to the file. */
#define UNWRITTEN_NS (5 * NS_PER_S)

struct setting {
	int64_t id;
	uint64_t boot, run, setup;
};

static GHashTable *read_settings(struct history_file *file)
{
	g_autoptr(sqlite3_stmt) query =
		history_sql(file, "SELECT id, boot, run, setup FROM topologies", NO_VALUES);
	GHashTable *settings = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);

	while (history_sql_next(file, query)) {
		const struct setting setting = { sqlite3_column_int64(query, 0),
						 (uint64_t)sqlite3_column_int64(query, 1),
						 (uint64_t)sqlite3_column_int64(query, 2),
						 (uint64_t)sqlite3_column_int64(query, 3) };

		g_hash_table_add(settings, g_memdup2(&setting, sizeof(setting)));
	}
	return settings;
}

static struct history_step step_of_row(sqlite3_stmt *row, GHashTable *settings)
{
	struct history_step step = {
		.first = sqlite3_column_int64(row, 0),
		.last = sqlite3_column_int64(row, 1),
		.level = (unsigned int)sqlite3_column_int(row, 2),
		.begin_unix_ns = (uint64_t)sqlite3_column_int64(row, 3),
		.end_unix_ns = (uint64_t)sqlite3_column_int64(row, 4),
		.topology = sqlite3_column_int64(row, 5),
	};
	const struct setting *setting = g_hash_table_lookup(settings, &step.topology);

	if (setting) {
		step.boot = setting->boot;
		step.run = setting->run;
		step.setup = setting->setup;
	}
	return step;
}

static bool is_valid(const struct history_step *step)
{
	return step->level < HISTORY_LEVELS && step->first > 0 && step->first <= step->last &&
	       step->last <= MAX_STEP_NUMBER && step->begin_unix_ns <= step->end_unix_ns &&
	       step->end_unix_ns <= INT64_MAX;
}

static bool lies_inside(const struct history_step *step, struct time_range range)
{
	return step->begin_unix_ns >= range.since_ns && step->end_unix_ns <= range.until_ns;
}

static bool barely_touches(const struct history_step *step, struct time_range range)
{
	return !lies_inside(step, range) && (step->end_unix_ns < range.since_ns + JITTER_NS ||
					     step->begin_unix_ns + JITTER_NS > range.until_ns);
}

/* A sum comes just before the steps in it. */
static void choose_steps(struct history *history, unsigned int level)
{
	struct history_file *file = &history->file;
	g_autoptr(GHashTable) settings = read_settings(file);
	g_autoptr(sqlite3_stmt) rows = history_sql(
		file,
		"SELECT first, last, level, begin_ns, end_ns, topology, detail FROM steps"
		" WHERE end_ns > ? AND begin_ns < ? ORDER BY first, level DESC",
		VALUES((int64_t)history->range.since_ns, (int64_t)history->range.until_ns));

	for (int64_t covered = 0; history_sql_next(file, rows);) {
		const struct history_step step = step_of_row(rows, settings);
		const bool has_detail = sqlite3_column_int(rows, 6) != DETAIL_GONE;

		if (!is_valid(&step) || step.first <= covered)
			continue;
		if (has_detail && (step.level > level || !lies_inside(&step, history->range)))
			continue;
		if (step.level && barely_touches(&step, history->range))
			continue;
		g_array_append_val(history->steps, step);
		covered = step.last;
	}
}

static void add_gap(struct history *history, uint64_t begin_unix_ns, uint64_t end_unix_ns,
		    enum gap_reason reason)
{
	g_array_append_val(history->gaps,
			   ((struct history_gap){ begin_unix_ns, end_unix_ns, reason }));
}

static void compare_steps(struct history *history, const struct history_step *earlier,
			  const struct history_step *later)
{
	enum gap_reason reason = GAP_DROPPED;

	if (later->boot != earlier->boot)
		reason = GAP_REBOOT;
	else if (later->run != earlier->run)
		reason = GAP_STOPPED;
	else if (later->first == earlier->last + 1)
		reason = GAP_CLOCK_SET;
	if (reason == GAP_CLOCK_SET && time_follows(later->begin_unix_ns, earlier->end_unix_ns))
		return;
	if (later->begin_unix_ns >= earlier->end_unix_ns) {
		add_gap(history, earlier->end_unix_ns, later->begin_unix_ns, reason);
		return;
	}
	history->goes_back = true;
	/* Time is missing, but the clock does not tell how much. */
	if (reason == GAP_REBOOT || reason == GAP_STOPPED)
		add_gap(history, earlier->end_unix_ns, earlier->end_unix_ns, reason);
}

static void find_gaps(struct history *history)
{
	const struct time_range asked = history->range;
	const struct time_range held = history_range_of(history, 0, history->steps->len);
	const uint64_t now_ns = clock_ns(CLOCK_REALTIME), until_ns = MIN(asked.until_ns, now_ns);

	if (!history->steps->len) {
		if (asked.since_ns && asked.since_ns < until_ns)
			add_gap(history, asked.since_ns, until_ns, GAP_NOT_RECORDED);
		return;
	}
	if (asked.since_ns && held.since_ns > asked.since_ns + NS_PER_S)
		add_gap(history, asked.since_ns, held.since_ns, GAP_NOT_RECORDED);
	for (guint i = 1; i < history->steps->len; i++)
		compare_steps(history, history_step_at(history, i - 1),
			      history_step_at(history, i));
	if (held.until_ns + NS_PER_S < until_ns && held.until_ns + UNWRITTEN_NS < now_ns)
		add_gap(history, held.until_ns, until_ns, GAP_NOT_RECORDED);
}

int history_select(struct history *history, struct time_range range, unsigned int level,
		   struct error *error)
{
	struct history_file *file = &history->file;

	history->range = range;
	history->goes_back = false;
	g_array_set_size(history->steps, 0);
	g_array_set_size(history->gaps, 0);
	history_sql_run(file, "BEGIN", NO_VALUES);
	choose_steps(history, level);
	if (history_sql_end(file)) {
		*error = file->error;
		return file->result;
	}
	find_gaps(history);
	return 0;
}

struct time_range history_range_of(const struct history *history, size_t first, size_t end)
{
	struct time_range range = { UINT64_MAX, 0 };

	for (size_t i = first; i < end; i++) {
		range.since_ns = MIN(range.since_ns, history_step_at(history, i)->begin_unix_ns);
		range.until_ns = MAX(range.until_ns, history_step_at(history, i)->end_unix_ns);
	}
	return range;
}

size_t history_part_end(const struct history *history, size_t first)
{
	size_t end = first;

	while (end < history->steps->len &&
	       history_step_at(history, end)->setup == history_step_at(history, first)->setup)
		end++;
	return end;
}
