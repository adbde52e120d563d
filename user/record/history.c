// SPDX-License-Identifier: MIT
#include "record/history.h"

#include <errno.h>

/* An incident that goes on is stored again with each step of level 1, which can end a little late.
 */
#define ONGOING_LAG_NS (history_step_ns(1) + NS_PER_S)

static int finish(const struct history *history, struct error *error)
{
	if (history->file.result)
		*error = history->file.error;
	return history->file.result;
}

int history_open(struct history *history, const char *dir, struct error *error)
{
	*history = (struct history){
		.dir = dir,
		.steps = g_array_new(false, false, sizeof(struct history_step)),
		.gaps = g_array_new(false, false, sizeof(struct history_gap)),
	};
	history_file_open_to_read(&history->file, dir);
	return finish(history, error);
}

void history_close(struct history *history)
{
	history_file_close(&history->file);
	step_reader_free(&history->reader);
	g_clear_pointer(&history->steps, g_array_unref);
	g_clear_pointer(&history->gaps, g_array_unref);
}

static int expand_column(sqlite3_stmt *row, int column, GString *contents)
{
	const void *stored = sqlite3_column_blob(row, column);
	struct error ignored;

	return history_expand(contents, stored, (size_t)sqlite3_column_bytes(row, column),
			      &ignored);
}

/* Returns -ENOENT or -EBADMSG. Damage to one record's pages leaves the others readable. */
static int read_contents(struct history_file *file, const char *sql, int64_t id, GString *contents)
{
	g_autoptr(sqlite3_stmt) query = history_sql(file, sql, VALUES(id));

	if (history_sql_next(file, query))
		return expand_column(query, 0, contents);
	if (file->result != -EBADMSG)
		return -ENOENT;
	file->result = 0;
	return -EBADMSG;
}

static int read_topology(struct history *history, int64_t id)
{
	g_autoptr(GString) contents = g_string_new(NULL);
	struct error ignored;
	int result;

	if (id && id == history->read_topology)
		return 0;
	result = read_contents(&history->file, "SELECT contents FROM topologies WHERE id = ?", id,
			       contents);
	if (!result)
		result = history_topology_read(&history->reader, contents, &ignored);
	history->read_topology = result ? 0 : id;
	return result;
}

/* Keeps the gaps in order, and joins this one to one that it touches or repeats. */
static void add_gap(struct history *history, const struct history_step *step,
		    enum gap_reason reason)
{
	const struct history_gap added = { step->begin_unix_ns, step->end_unix_ns, reason };
	guint place = history->gaps->len;
	struct history_gap *before;

	while (place && g_array_index(history->gaps, struct history_gap, place - 1).begin_unix_ns >
				added.begin_unix_ns)
		place--;
	before = place ? &g_array_index(history->gaps, struct history_gap, place - 1) : NULL;
	if (before && before->reason == reason &&
	    before->end_unix_ns + NS_PER_S / 2 > added.begin_unix_ns)
		before->end_unix_ns = MAX(before->end_unix_ns, added.end_unix_ns);
	else
		g_array_insert_val(history->gaps, place, added);
}

int history_read_step(struct history *history, size_t index, struct window **window,
		      struct error *error)
{
	const struct history_step *step = history_step_at(history, index);
	g_autoptr(GString) contents = g_string_new(NULL);
	struct error ignored;
	int result = read_topology(history, step->topology);

	if (!result)
		result = read_contents(&history->file,
				       "SELECT contents FROM step_contents WHERE id = ?",
				       step_contents_id(step->level, step->first), contents);
	if (!result)
		result = history_step_read(&history->reader, contents, step->level, &ignored);
	if (result)
		add_gap(history, step, result == -ENOENT ? GAP_DELETED : GAP_DAMAGED);
	*window = result ? NULL : &history->reader.recording.line;
	return finish(history, error);
}

int history_read_latest_node(struct history *history, struct node *node, uint64_t *boot,
			     struct error *error)
{
	struct history_file *file = &history->file;
	const int64_t id = history_sql_run(file, "SELECT max(id) FROM topologies", NO_VALUES);

	*boot = (uint64_t)history_sql_run(file, "SELECT boot FROM topologies WHERE id = ?",
					  VALUES(id));
	if (!read_topology(history, id))
		node_update(node, &history->reader.recording.line.node);
	return finish(history, error);
}

/* An end is stored at once, so it went on through its run's later steps. Its id has that run. */
static void extend_ongoing(struct history_file *file, struct incident *incident, uint64_t id)
{
	const uint64_t end_ns = (uint64_t)history_sql_run(
		file,
		"SELECT max(end_ns) FROM steps WHERE end_ns BETWEEN ? AND ?"
		" AND topology IN (SELECT id FROM topologies WHERE run = ?)",
		VALUES((int64_t)incident->end_unix_ns,
		       (int64_t)(incident->end_unix_ns + ONGOING_LAG_NS),
		       (int64_t)(id >> 32 << 32)));

	incident->end_unix_ns = MAX(incident->end_unix_ns, end_ns);
}

int history_read_incidents(struct history *history, GArray **incidents, struct error *error)
{
	const struct time_range range = history->range;
	g_autoptr(sqlite3_stmt) rows = history_sql(
		&history->file,
		"SELECT contents, begin_ns, end_ns, boot, id FROM incidents"
		" WHERE end_ns > ? AND begin_ns < ? ORDER BY begin_ns, id",
		VALUES((int64_t)range.since_ns - (int64_t)ONGOING_LAG_NS, (int64_t)range.until_ns));
	g_autoptr(GString) contents = g_string_new(NULL);
	struct error ignored;

	*incidents = g_array_new(false, false, sizeof(struct incident));
	while (history_sql_next(&history->file, rows)) {
		struct incident incident = {
			.begin_unix_ns = (uint64_t)sqlite3_column_int64(rows, 1),
			.end_unix_ns = (uint64_t)sqlite3_column_int64(rows, 2),
			.boot = (uint64_t)sqlite3_column_int64(rows, 3),
		};

		if (expand_column(rows, 0, contents) ||
		    history_incident_read(&incident, contents, &ignored)) {
			history->damaged_records++;
			continue;
		}
		if (incident.is_ongoing)
			extend_ongoing(&history->file, &incident,
				       (uint64_t)sqlite3_column_int64(rows, 4));
		if (incident.end_unix_ns > range.since_ns)
			g_array_append_val(*incidents, incident);
	}
	return finish(history, error);
}

int history_read_events(struct history *history, GArray **events, struct error *error)
{
	g_autoptr(sqlite3_stmt) rows = history_sql(
		&history->file,
		"SELECT contents, time_ns FROM events WHERE time_ns BETWEEN ? AND ? ORDER BY id",
		VALUES((int64_t)history->range.since_ns, (int64_t)history->range.until_ns));
	g_autoptr(GString) contents = g_string_new(NULL);
	struct error ignored;

	*events = g_array_new(false, false, sizeof(struct node_event));
	while (history_sql_next(&history->file, rows)) {
		struct node_event event = { .unix_ns = (uint64_t)sqlite3_column_int64(rows, 1) };

		if (expand_column(rows, 0, contents) ||
		    history_event_read(&event, contents, &ignored))
			history->damaged_records++;
		else
			g_array_append_val(*events, event);
	}
	return finish(history, error);
}

static int next_window(struct source *source, struct window **window, struct error *error)
{
	struct history_source *steps = (struct history_source *)source;
	int result = 0;

	for (*window = NULL; !result && !*window && steps->next < steps->end;)
		result = history_read_step(steps->history, steps->next++, window, error);
	return result;
}

struct history_source history_source(struct history *history, size_t first, size_t end)
{
	return (struct history_source){ { next_window, .name = "that span of the history",
					  .kept_owner_rows = HISTORY_OWNER_ROWS },
					history,
					first,
					end };
}
