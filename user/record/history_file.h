/* SPDX-License-Identifier: MIT */
/* The history's SQLite file: its tables, opening it, and setting it aside when it is damaged. */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "util/array_size.h"
#include "util/file.h"
#include "util/paths.h"

#define HISTORY_VERSION 1
#define HISTORY_PAGE_BYTES 4096
/* A new file has this name until it is whole. */
#define HISTORY_DRAFT HISTORY_FILE ".new"

/* A step's column `detail`: whether the steps that it sums up are still there. */
enum step_detail {
	DETAIL_GONE,
	DETAIL_HELD,
	DETAIL_KEPT, /* for an incident */
};

/* Steps are numbered from 1, by the second that they begin with. */
#define MAX_STEP_NUMBER ((1LL << 48) - 1)

/* Each level's contents are added at its end and deleted at its start. Seconds come last. */
static inline int64_t step_contents_id(unsigned int level, int64_t first)
{
	return (int64_t)(0xff - level) << 48 | first;
}

/*
 * As with struct field, the first failure is kept and later calls do nothing, so check once, at the
 * end. A damaged file is -EBADMSG.
 */
struct history_file {
	sqlite3 *db;
	struct path path;
	bool is_read_only;
	int result;
	struct error error;
};

/* Both return the file's result. Call history_file_close() whatever it is. */
int history_file_open_to_read(struct history_file *file, const char *dir);
/* Creates it if need be. The caller holds the directory's lock. */
int history_file_open_to_write(struct history_file *file, const char *dir);
void history_file_close(struct history_file *file);

/* Closes it, and moves it to a new directory inside `dir`, whose path it gives. */
int history_file_set_aside(struct history_file *file, const char *dir, struct path *place);
/* The size of all that has been set aside there. */
uint64_t history_set_aside_bytes(const char *dir);

/* Of the file with this suffix to its name: "", "-wal". */
uint64_t history_file_bytes(const struct history_file *file, const char *suffix);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* The values of a statement's parameters. */
#define VALUES(...) \
	(const int64_t[]){ __VA_ARGS__ }, (int)ARRAY_SIZE(((const int64_t[]){ __VA_ARGS__ }))
#define NO_VALUES NULL, 0

/* NULL after a failure. */
sqlite3_stmt *history_sql(struct history_file *file, const char *sql, const int64_t *values,
			  int count);
/* Returns whether it has another row. */
bool history_sql_next(struct history_file *file, sqlite3_stmt *statement);
/* Runs it to its end. Returns the first column of its last row, or 0. */
int64_t history_sql_run(struct history_file *file, const char *sql, const int64_t *values,
			int count);
/* Commits, or rolls back after a failure. Returns the file's result. */
int history_sql_end(struct history_file *file);
