// SPDX-License-Identifier: MIT
#include "record/history_prune.h"

#include "record/history_format.h"

/* What takes room. The first three are the steps of a level that have a coarser one. */
enum use {
	USE_REST = COARSEST_LEVEL, /* the coarsest steps, incidents and events */
	USE_KEPT,
	USE_COUNT,
};

/* In percent. While the file has room, any of them may take more. */
static const double shares[USE_COUNT] = { 40, 25, 10, [USE_REST] = 10, [USE_KEPT] = 15 };

struct step_range {
	int64_t first, last, level;
	int64_t begin_ns, end_ns, bytes;
};

uint64_t history_used_bytes(struct history_file *file)
{
	return (uint64_t)(history_sql_run(file, "PRAGMA page_count", NO_VALUES) -
			  history_sql_run(file, "PRAGMA freelist_count", NO_VALUES)) *
	       HISTORY_PAGE_BYTES;
}

static int64_t bytes_of(struct history_file *file, const char *table)
{
	return history_sql_run(file, path_of("SELECT sum(length(contents)) FROM %s", table).text,
			       NO_VALUES);
}

/* The use that is furthest over its share. */
static enum use choose_use(struct history_file *file)
{
	g_autoptr(sqlite3_stmt) sums = history_sql(
		file,
		"SELECT level, detail, total(bytes), total(detail_bytes) FROM steps GROUP BY 1, 2",
		NO_VALUES);
	double bytes[USE_COUNT] = { [USE_REST] = (double)(bytes_of(file, "incidents") +
							  bytes_of(file, "events")) };
	enum use chosen = USE_REST;

	while (history_sql_next(file, sums)) {
		const int level = sqlite3_column_int(sums, 0), detail = sqlite3_column_int(sums, 1);
		const double detail_bytes = sqlite3_column_double(sums, 3);

		bytes[USE_REST] += sqlite3_column_double(sums, 2);
		if (detail == DETAIL_GONE || level < 1 || level > COARSEST_LEVEL)
			continue;
		bytes[detail == DETAIL_KEPT ? USE_KEPT : level - 1] += detail_bytes;
		bytes[USE_REST] -= detail_bytes;
	}
	for (enum use use = 0; use < USE_COUNT; use++)
		if (bytes[use] / shares[use] > bytes[chosen] / shares[chosen])
			chosen = use;
	return chosen;
}

/* The oldest rows of a query, up to that many bytes. */
static GArray *list_ranges(struct history_file *file, sqlite3_stmt *query, uint64_t bytes)
{
	GArray *ranges = g_array_new(false, false, sizeof(struct step_range));

	for (uint64_t sum = 0; sum < bytes && history_sql_next(file, query);) {
		const struct step_range range = {
			sqlite3_column_int64(query, 0) & MAX_STEP_NUMBER,
			sqlite3_column_int64(query, 1) & MAX_STEP_NUMBER,
			CLAMP(sqlite3_column_int64(query, 2), 0, COARSEST_LEVEL),
			sqlite3_column_int64(query, 3),
			sqlite3_column_int64(query, 4),
			sqlite3_column_int64(query, 5),
		};

		g_array_append_val(ranges, range);
		sum += (uint64_t)range.bytes;
	}
	sqlite3_finalize(query);
	return ranges;
}

/* Deletes the steps from `first` to `last` that are finer than the level. */
static void delete_steps(struct history_file *file, int64_t first, int64_t last, int64_t level)
{
	for (unsigned int finer = 0; finer < level; finer++)
		history_sql_run(
			file, "DELETE FROM step_contents WHERE id BETWEEN ? AND ?",
			VALUES(step_contents_id(finer, first), step_contents_id(finer, last)));
	history_sql_run(file, "DELETE FROM steps WHERE first BETWEEN ? AND ? AND level < ?",
			VALUES(first, last, level));
}

static GArray *list_incident_edges(struct history_file *file)
{
	g_autoptr(sqlite3_stmt) query = history_sql(
		file, "SELECT begin_ns FROM incidents UNION ALL SELECT end_ns FROM incidents",
		NO_VALUES);
	GArray *edges = g_array_new(false, false, sizeof(double));

	while (history_sql_next(file, query))
		g_array_append_val(edges, (double){ sqlite3_column_double(query, 0) });
	return edges;
}

static bool is_near(const GArray *edges, const struct step_range *range)
{
	for (guint i = 0; i < edges->len; i++)
		if ((double)range->begin_ns - KEPT_AROUND_INCIDENT_NS <
			    g_array_index(edges, double, i) &&
		    (double)range->end_ns + KEPT_AROUND_INCIDENT_NS >
			    g_array_index(edges, double, i))
			return true;
	return false;
}

/*
 * A step's detail stays or goes as a whole. The coarser step around one that is near an incident is
 * near it too, so the steps that stay always cover their time without a hole.
 */
static bool drop_detail(struct history_file *file, enum use use, uint64_t bytes)
{
	g_autoptr(GArray) edges = list_incident_edges(file);
	g_autoptr(GArray) ranges = list_ranges(
		file,
		history_sql(file,
			    "SELECT first, last, level, begin_ns, end_ns, detail_bytes FROM steps"
			    " WHERE detail = ?1 AND (level = ?2 OR ?3) ORDER BY first, level DESC",
			    VALUES(use == USE_KEPT ? DETAIL_KEPT : DETAIL_HELD, use + 1,
				   use == USE_KEPT)),
		bytes);

	for (guint i = 0; i < ranges->len; i++) {
		const struct step_range *range = &g_array_index(ranges, struct step_range, i);
		const bool is_kept = use != USE_KEPT && is_near(edges, range);

		if (!is_kept)
			delete_steps(file, range->first, range->last, range->level);
		history_sql_run(
			file, "UPDATE steps SET detail = ? WHERE first = ? AND level = ?",
			VALUES(is_kept ? DETAIL_KEPT : DETAIL_GONE, range->first, range->level));
	}
	return ranges->len;
}

static void drop_oldest(struct history_file *file, uint64_t bytes)
{
	g_autoptr(GArray) ranges = list_ranges(
		file,
		history_sql(file,
			    "SELECT first, last, level, begin_ns, end_ns, bytes FROM steps"
			    " ORDER BY first, level DESC",
			    NO_VALUES),
		bytes);
	int64_t last = ranges->len ? 0 : MAX_STEP_NUMBER;

	for (guint i = 0; i < ranges->len; i++)
		last = MAX(last, g_array_index(ranges, struct step_range, i).last);
	delete_steps(file, 0, last, HISTORY_LEVELS);
	history_sql_run(file, "DELETE FROM incidents WHERE step <= ?", VALUES(last));
	history_sql_run(file, "DELETE FROM events WHERE step <= ?", VALUES(last));
}

bool history_prune(struct history_file *file, uint64_t bytes)
{
	enum use use;
	int changes;

	if (file->result)
		return false;
	changes = sqlite3_total_changes(file->db);
	history_sql_run(file, "BEGIN IMMEDIATE", NO_VALUES);
	use = choose_use(file);
	if (use == USE_REST || !drop_detail(file, use, bytes))
		drop_oldest(file, bytes);
	/* The newest may be waiting for its first step. */
	history_sql_run(file,
			"DELETE FROM topologies WHERE id NOT IN (SELECT topology FROM steps)"
			" AND id < (SELECT max(id) FROM topologies)",
			NO_VALUES);
	return !history_sql_end(file) && sqlite3_total_changes(file->db) != changes;
}
