// SPDX-License-Identifier: MIT
#include "record/history_store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "record/history_format.h"
#include "record/history_prune.h"
#include "util/safe_path.h"

/* SQLite's log gets a quarter of the size, and a transaction a quarter of that. */
#define MOST_LOG_BYTES (16ULL << 20)
#define LEAST_FILE_BYTES (1ULL << 20)
/* The history does not grow into the last twentieth of its file system, or the last GiB. */
#define FREE_SHARE 20
#define MOST_FREE_BYTES (1ULL << 30)
/* Pruning reads the whole list of steps, so it frees this share of the file at once. */
#define PRUNED_SHARE 128

struct limits {
	uint64_t file_bytes, log_bytes;
};

void history_store_init(struct history_store *store, const char *dir, uint64_t most_bytes)
{
	*store = (struct history_store){ dir, most_bytes, .lock = -1,
					 .topology_contents = g_string_new(NULL) };
}

static int lock_dir(struct history_store *store, struct error *error)
{
	struct stat status;
	int result = safe_path_make_dir(store->dir, 0700, error);

	if (result)
		return result;
	store->lock = safe_path_open(store->dir, O_RDONLY | O_DIRECTORY, 0, error);
	if (store->lock < 0)
		return store->lock;
	if (fstat(store->lock, &status) || status.st_uid != geteuid() || (status.st_mode & 022))
		return error_set(
			error, -EPERM, "unsafe-permissions",
			"other users can change %s: give the history a directory of its own, which nvmescope can create",
			store->dir);
	if (flock(store->lock, LOCK_EX | LOCK_NB))
		return error_set(error, -errno, "history-in-use",
				 "another exporter is writing to %s", store->dir);
	return 0;
}

static void close_store(struct history_store *store)
{
	history_file_close(&store->file);
	if (store->lock >= 0)
		close(store->lock);
	store->lock = -1;
}

/* Also false once somebody has deleted the file. */
static bool is_open(const struct history_store *store)
{
	int has_moved = false;

	if (store->file.db)
		sqlite3_file_control(store->file.db, NULL, SQLITE_FCNTL_HAS_MOVED, &has_moved);
	return store->file.db && !has_moved;
}

static void open_store(struct history_store *store)
{
	struct history_file *file = &store->file;

	close_store(store);
	store->first_step = store->topology_id = 0;
	file->result = lock_dir(store, &file->error);
	if (!file->result)
		history_file_open_to_write(file, store->dir);
	/* Every reader needs these tables whole, so damage to them is looked for now. */
	history_sql_run(
		file,
		"SELECT total(boot) FROM topologies UNION ALL SELECT total(step) FROM incidents"
		" UNION ALL SELECT total(step) FROM events",
		NO_VALUES);
	store->newest_step = history_sql_run(file, "SELECT max(last) FROM steps", NO_VALUES);
	if (store->newest_step < 0 || store->newest_step > MAX_STEP_NUMBER / 2)
		file->result =
			error_set(&file->error, -EBADMSG, "history-damaged",
				  "%s is damaged: its steps are misnumbered", file->path.text);
	if (file->result && file->result != -EBADMSG)
		close_store(store);
}

static struct limits divide(uint64_t bytes)
{
	const uint64_t log_bytes = MIN(bytes / 4, MOST_LOG_BYTES);

	return (struct limits){ bytes - log_bytes, log_bytes };
}

/* What was set aside may take as much again. A disk that others fill does not shrink the file. */
static struct limits find_limits(struct history_store *store)
{
	struct history_file *file = &store->file;
	const uint64_t aside = history_set_aside_bytes(store->dir), twice = 2 * store->most_bytes;
	const uint64_t held = history_file_bytes(file, "");
	const struct limits allowed = divide(MIN(store->most_bytes, twice - MIN(twice, aside)));
	struct limits limits = allowed;
	struct statvfs space;

	if (!fstatvfs(store->lock, &space) && space.f_blocks) {
		const uint64_t free_bytes = (uint64_t)space.f_bavail * space.f_frsize;
		const uint64_t spared = MIN((uint64_t)space.f_blocks * space.f_frsize / FREE_SHARE,
					    MOST_FREE_BYTES);
		const struct limits fitting = divide(held + history_file_bytes(file, "-wal") +
						     free_bytes - MIN(free_bytes, spared));

		limits.file_bytes = MIN(allowed.file_bytes, MAX(fitting.file_bytes, held));
		limits.log_bytes = MIN(allowed.log_bytes, fitting.log_bytes);
	}
	if (allowed.file_bytes < LEAST_FILE_BYTES)
		file->result = error_set(
			&file->error, -ENOSPC, "history-damaged",
			"the damaged files in %s leave no room for a history: move or delete them",
			store->dir);
	else if (limits.file_bytes < LEAST_FILE_BYTES)
		file->result = error_set(&file->error, -ENOSPC, "cannot-write",
					 "the file system of %s is nearly full", store->dir);
	return limits;
}

/* The log can be reused only when no reader is in the middle of a query. */
static void limit_log(struct history_file *file, struct limits limits)
{
	if (file->result)
		return;
	sqlite3_wal_autocheckpoint(file->db, (int)(limits.log_bytes / 4 / HISTORY_PAGE_BYTES));
	if (history_file_bytes(file, "-wal") > limits.log_bytes / 2 &&
	    history_sql_run(file, "PRAGMA wal_checkpoint(TRUNCATE)", NO_VALUES))
		file->result =
			error_set(&file->error, -EBUSY, "history-in-use",
				  "a reader of %s has not ended its transaction", file->path.text);
}

static void make_room(struct history_file *file, struct limits limits, uint64_t needed_bytes)
{
	const uint64_t portion = MIN(limits.file_bytes / PRUNED_SHARE, limits.log_bytes / 4);
	const uint64_t margin = needed_bytes + 16 * (uint64_t)HISTORY_PAGE_BYTES;
	const int64_t most_pages = (int64_t)(limits.file_bytes / HISTORY_PAGE_BYTES);

	limit_log(file, limits);
	while (history_used_bytes(file) + margin > limits.file_bytes &&
	       history_prune(file, portion))
		limit_log(file, limits);
	/* After the size has been lowered. Moving a page writes up to three. */
	while (history_sql_run(file, "PRAGMA page_count", NO_VALUES) > most_pages &&
	       history_sql_run(file, "PRAGMA freelist_count", NO_VALUES)) {
		history_sql_run(file,
				path_of("PRAGMA incremental_vacuum(%" PRIu64 ")",
					1 + limits.log_bytes / 16 / HISTORY_PAGE_BYTES)
					.text,
				NO_VALUES);
		history_sql_run(file, "PRAGMA wal_checkpoint(PASSIVE)", NO_VALUES);
		limit_log(file, limits);
	}
	history_sql_run(file, path_of("PRAGMA max_page_count = %" PRId64, most_pages).text,
			NO_VALUES);
}

/* The contents are the statement's last parameter. */
static void insert(struct history_file *file, const char *sql, const int64_t *values, int count,
		   const char *contents, size_t size)
{
	g_autoptr(sqlite3_stmt) statement = history_sql(file, sql, values, count);

	if (statement)
		sqlite3_bind_blob64(statement, count + 1, contents, size, SQLITE_STATIC);
	history_sql_next(file, statement);
}

static int64_t store_topology(struct history_store *store)
{
	const struct history_record *record = &store->topology;

	if (store->topology_id)
		return store->topology_id;
	insert(&store->file,
	       "INSERT INTO topologies (boot, run, setup, contents) VALUES (?, ?, ?, ?)",
	       VALUES((int64_t)record->boot, (int64_t)record->run, (int64_t)record->setup),
	       store->topology_contents->str, store->topology_contents->len);
	store->topology_id = sqlite3_last_insert_rowid(store->file.db);
	return store->topology_id;
}

/* Returns -1 unless every second of the step is in a finer one. */
static int64_t bytes_of_detail(struct history_file *file, int64_t first, int64_t last,
			       unsigned int level)
{
	return history_sql_run(file,
			       "SELECT iif(total(last - first + 1) = ?2 - ?1 + 1, sum(bytes), -1)"
			       " FROM steps WHERE first BETWEEN ?1 AND ?2 AND level = ?3",
			       VALUES(first, last, level - 1));
}

/* A sum with seconds that were dropped is left out, and its finer steps stand for themselves. */
static void store_step(struct history_store *store, const struct history_record *record,
		       const char *contents)
{
	struct history_file *file = &store->file;
	int64_t first, last, detail_bytes = 0, bytes;

	if (!store->first_step && !record->level) {
		store->first_step = store->newest_step + 2; /* it does not follow the last one */
		store->first_second = record->first;
	}
	if (!store->first_step || record->first < store->first_second)
		return;
	first = store->first_step + (int64_t)(record->first - store->first_second);
	last = first + (int64_t)(record->last - record->first);
	if (record->level)
		detail_bytes = bytes_of_detail(file, first, last, record->level);
	if (detail_bytes < 0)
		return;
	/* A topology's bytes count for the first step that has it. */
	bytes = (int64_t)(record->size + (store->topology_id ? 0 : store->topology_contents->len));
	insert(file, "INSERT INTO step_contents VALUES (?, ?)",
	       VALUES(step_contents_id(record->level, first)), contents, record->size);
	history_sql_run(file, "INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
			VALUES(first, record->level, last, (int64_t)record->begin_unix_ns,
			       (int64_t)record->end_unix_ns, store_topology(store), bytes,
			       record->level ? DETAIL_HELD : DETAIL_GONE, detail_bytes));
	store->newest_step = MAX(store->newest_step, last);
}

static void store_record(struct history_store *store, const struct history_record *record,
			 const char *contents)
{
	if (record->kind == HISTORY_TOPOLOGY) {
		store->topology = *record;
		store->topology_id = 0;
		g_string_append_len(g_string_truncate(store->topology_contents, 0), contents,
				    (gssize)record->size);
	} else if (store->file.result) {
		return;
	} else if (record->kind == HISTORY_STEP) {
		store_step(store, record, contents);
	} else if (record->kind == HISTORY_INCIDENT) {
		insert(&store->file, "INSERT OR REPLACE INTO incidents VALUES (?, ?, ?, ?, ?, ?)",
		       VALUES((int64_t)record->key, store->newest_step,
			      (int64_t)store->topology.boot, (int64_t)record->begin_unix_ns,
			      (int64_t)record->end_unix_ns),
		       contents, record->size);
	} else {
		insert(&store->file,
		       "INSERT INTO events (step, time_ns, contents) VALUES (?, ?, ?)",
		       VALUES(store->newest_step, (int64_t)record->end_unix_ns), contents,
		       record->size);
	}
}

static struct history_record record_at(const char *place)
{
	struct history_record record;

	memcpy(&record, place, sizeof(record));
	return record;
}

/* The size of the records, at least one, that make a transaction. */
static size_t size_of_part(const char *batch, size_t size, struct limits limits)
{
	size_t part = 0;

	do
		part += sizeof(struct history_record) + record_at(batch + part).size;
	while (part < size && part < limits.log_bytes / 8);
	return part;
}

/* After a failure it stores nothing, but still takes note of the topology. */
static void store_part(struct history_store *store, const char *part, size_t size,
		       struct store_outcome *outcome)
{
	uint64_t span_ns = 0;

	history_sql_run(&store->file, "BEGIN IMMEDIATE", NO_VALUES);
	for (const char *at = part; at < part + size;) {
		const struct history_record record = record_at(at);

		store_record(store, &record, at + sizeof(record));
		span_ns += history_record_ns(&record);
		at += sizeof(record) + record.size;
	}
	if (!history_sql_end(&store->file))
		return;
	store->topology_id = 0;
	outcome->dropped_ns += span_ns;
}

static void replace_damaged(struct history_store *store, struct store_outcome *outcome)
{
	const struct error damage = store->file.error;
	struct path place;

	if (store->file.result != -EBADMSG ||
	    history_file_set_aside(&store->file, store->dir, &place))
		return;
	error_set(&outcome->notice, 0, damage.id, "%s; it was moved to %s, and a new one begins",
		  damage.text, place.text);
	open_store(store);
}

/*
 * Even an unlink() of nothing sleeps while the file system is frozen. Otherwise SQLite would be the
 * first to sleep, on its shared index, while it holds a lock that every reader needs.
 */
static void wait_while_frozen(const struct history_store *store)
{
	if (store->lock >= 0)
		unlinkat(store->lock, HISTORY_DRAFT, 0);
}

struct store_outcome history_store_add(struct history_store *store, const char *batch, size_t size)
{
	struct history_file *file = &store->file;
	struct store_outcome outcome = { 0 };
	struct limits limits = { 0 };

	file->result = 0;
	wait_while_frozen(store);
	if (!is_open(store))
		open_store(store);
	replace_damaged(store, &outcome);
	if (!file->result)
		limits = find_limits(store);
	for (size_t done = 0, part; done < size; done += part) {
		part = size_of_part(batch + done, size - done, limits);
		make_room(file, limits, part);
		store_part(store, batch + done, part, &outcome);
	}
	outcome.result = file->result;
	outcome.error = file->error;
	replace_damaged(store, &outcome);
	outcome.bytes = history_file_bytes(file, "") + history_file_bytes(file, "-wal");
	return outcome;
}

void history_store_free(struct history_store *store)
{
	close_store(store);
	g_string_free(store->topology_contents, true);
}
