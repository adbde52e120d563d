// SPDX-License-Identifier: MIT
#include "record/history_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/auto_close.h"
#include "util/clock.h"

#define APPLICATION_ID 0x4e564d48 /* "NVMH" */
#define BUSY_MS 5000
#define SET_ASIDE_PREFIX "damaged-"

static const char *const suffixes[] = { "-wal", "-shm", "" };

/* clang-format off */
static const char schema[] =
	"PRAGMA page_size = " G_STRINGIFY(HISTORY_PAGE_BYTES) ";"
	"PRAGMA auto_vacuum = INCREMENTAL;"
	"PRAGMA journal_mode = OFF;"
	"BEGIN;"
	"PRAGMA application_id = " G_STRINGIFY(APPLICATION_ID) ";"
	"PRAGMA user_version = " G_STRINGIFY(HISTORY_VERSION) ";"
	"CREATE TABLE topologies (id INTEGER PRIMARY KEY AUTOINCREMENT, boot INTEGER NOT NULL,"
	" run INTEGER NOT NULL, setup INTEGER NOT NULL, contents BLOB NOT NULL);"
	"CREATE TABLE steps (first INTEGER NOT NULL, level INTEGER NOT NULL, last INTEGER NOT NULL,"
	" begin_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL, topology INTEGER NOT NULL,"
	" bytes INTEGER NOT NULL, detail INTEGER NOT NULL, detail_bytes INTEGER NOT NULL,"
	" PRIMARY KEY (first, level DESC)) WITHOUT ROWID;"
	"CREATE TABLE step_contents (id INTEGER PRIMARY KEY, contents BLOB NOT NULL);"
	"CREATE TABLE incidents (id INTEGER PRIMARY KEY, step INTEGER NOT NULL, boot INTEGER NOT NULL,"
	" begin_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL, contents BLOB NOT NULL);"
	"CREATE TABLE events (id INTEGER PRIMARY KEY, step INTEGER NOT NULL,"
	" time_ns INTEGER NOT NULL, contents BLOB NOT NULL);"
	"COMMIT;"
	"PRAGMA journal_mode = WAL;";
/* clang-format on */

/* Our statements are right, so SQLITE_ERROR means that a table is not as it should be. */
static int check(struct history_file *file, int status)
{
	const int kind = status & 0xff,
		  system_error = file->db ? sqlite3_system_errno(file->db) : 0;
	const char *id = "cannot-write", *cause = sqlite3_errstr(status);
	int code = -EIO;

	if (file->result || status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE)
		return file->result;
	if (kind == SQLITE_CORRUPT || kind == SQLITE_NOTADB || kind == SQLITE_ERROR ||
	    kind == SQLITE_CONSTRAINT) {
		file->result =
			error_set(&file->error, -EBADMSG, "history-damaged", "%s is damaged: %s",
				  file->path.text, sqlite3_errmsg(file->db));
		return file->result;
	}
	if ((kind == SQLITE_IOERR || kind == SQLITE_CANTOPEN) && system_error)
		cause = strerror(system_error);
	if (file->is_read_only && (kind == SQLITE_PROTOCOL || kind == SQLITE_BUSY))
		cause = "the exporter is held up in the middle of a write; its disk may be frozen or hung";
	if (kind == SQLITE_FULL)
		code = -ENOSPC;
	if (file->is_read_only)
		id = "cannot-read";
	file->result = error_set(&file->error, code, id, "cannot %s %s: %s",
				 file->is_read_only ? "read" : "write", file->path.text, cause);
	return file->result;
}

sqlite3_stmt *history_sql(struct history_file *file, const char *sql, const int64_t *values,
			  int count)
{
	sqlite3_stmt *statement = NULL;

	if (file->result || check(file, sqlite3_prepare_v2(file->db, sql, -1, &statement, NULL)))
		return NULL;
	for (int i = 0; i < count; i++)
		check(file, sqlite3_bind_int64(statement, i + 1, values[i]));
	return statement;
}

bool history_sql_next(struct history_file *file, sqlite3_stmt *statement)
{
	const int status = file->result ? SQLITE_DONE : sqlite3_step(statement);

	return !check(file, status) && status == SQLITE_ROW;
}

int64_t history_sql_run(struct history_file *file, const char *sql, const int64_t *values,
			int count)
{
	g_autoptr(sqlite3_stmt) statement = history_sql(file, sql, values, count);
	int64_t value = 0;

	while (history_sql_next(file, statement))
		value = sqlite3_column_int64(statement, 0);
	return value;
}

int history_sql_end(struct history_file *file)
{
	history_sql_run(file, "COMMIT", NO_VALUES);
	if (file->db && !sqlite3_get_autocommit(file->db))
		sqlite3_exec(file->db, "ROLLBACK", NULL, NULL, NULL);
	return file->result;
}

static int open_only_to_read(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
			     int *granted)
{
	sqlite3_vfs *usual = sqlite3_vfs_find(NULL);

	(void)vfs;
	if (flags & SQLITE_OPEN_WAL)
		flags = SQLITE_OPEN_WAL | SQLITE_OPEN_READONLY;
	return usual->xOpen(usual, name, file, flags, granted);
}

static int keep_owner(int fd, uid_t user, gid_t group)
{
	(void)fd, (void)user, (void)group;
	return 0;
}

/*
 * Even for a reader, SQLite opens its log with O_CREAT, and as root calls fchown() on the log and
 * the index. Both would sleep for as long as the file system is frozen.
 */
static const char *reading_vfs(void)
{
	static sqlite3_vfs vfs;

	if (!vfs.zName) {
		vfs = *sqlite3_vfs_find(NULL);
		vfs.zName = "nvmescope-read";
		vfs.xOpen = open_only_to_read;
		vfs.xSetSystemCall(&vfs, "fchown", (sqlite3_syscall_ptr)keep_owner);
		sqlite3_vfs_register(&vfs, false);
	}
	return vfs.zName;
}

static void open_path(struct history_file *file, const char *path, const char *parameters,
		      int flags)
{
	g_autofree char *escaped = g_uri_escape_string(path, "/", false);
	g_autofree char *uri =
		g_strdup_printf("file:%s%s%s", path[0] == '/' ? "//" : "", escaped, parameters);

	if (check(file, sqlite3_open_v2(uri, &file->db, flags | SQLITE_OPEN_URI,
					file->is_read_only ? reading_vfs() : NULL)))
		return;
	sqlite3_extended_result_codes(file->db, true);
	sqlite3_busy_timeout(file->db, BUSY_MS);
	/* A file from elsewhere must not run queries of its own. */
	sqlite3_db_config(file->db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	sqlite3_db_config(file->db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_db_config(file->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
}

static int check_version(struct history_file *file)
{
	const int64_t id = history_sql_run(file, "PRAGMA application_id", NO_VALUES);
	const int64_t version = history_sql_run(file, "PRAGMA user_version", NO_VALUES);

	if (file->result || (id == APPLICATION_ID && version == HISTORY_VERSION))
		return file->result;
	if (id == APPLICATION_ID && version > HISTORY_VERSION)
		file->result = error_set(&file->error, -EPROTO, "unknown-version",
					 "%s has version %" PRId64 ", and nvmescope " VERSION
					 " knows only version %d: use a newer nvmescope",
					 file->path.text, version, HISTORY_VERSION);
	else
		file->result = error_set(&file->error, -EBADMSG, "history-damaged",
					 "%s is damaged, or is not a history of nvmescope",
					 file->path.text);
	return file->result;
}

static bool exists(const struct history_file *file, const char *suffix)
{
	return !access(path_of("%s%s", file->path.text, suffix).text, F_OK);
}

static int explain_unreadable(struct history_file *file, const char *dir, int code)
{
	if (code == ENOENT)
		return error_set(
			&file->error, -code, "no-history",
			"there is no history in %s: 'nvmescope export --history DIR' keeps one, as the service nvmescope-export does",
			dir);
	if (code == ENOTDIR)
		return error_set(&file->error, -code, "no-history",
				 "%s is not a directory: give the one that holds " HISTORY_FILE,
				 dir);
	if (code == EACCES)
		return error_set(
			&file->error, -code, "needs-root",
			"the history in %s has file and process names, so only its owner may read it: use sudo",
			dir);
	return error_set(&file->error, -code, "cannot-read", "cannot read %s: %s", file->path.text,
			 strerror(code));
}

/*
 * A reader writes nothing, not even SQLite's shared index, so it works on a file system that is
 * full, frozen or read-only. The writer keeps the log, so a file without one is a copy.
 */
int history_file_open_to_read(struct history_file *file, const char *dir)
{
	*file = (struct history_file){ .path = path_of("%s/" HISTORY_FILE, dir),
				       .is_read_only = true };
	if (faccessat(AT_FDCWD, file->path.text, R_OK, AT_EACCESS)) {
		file->result = explain_unreadable(file, dir, errno);
		return file->result;
	}
	open_path(file, file->path.text,
		  !exists(file, "-wal")	 ? "?immutable=1"
		  : exists(file, "-shm") ? "?readonly_shm=1"
					 : "",
		  SQLITE_OPEN_READONLY);
	return check_version(file);
}

static int fail_system(struct history_file *file, const char *verb, const char *path)
{
	if (!file->result)
		file->result = error_set(&file->error, -errno, "cannot-write", "cannot %s %s: %s",
					 verb, path, strerror(errno));
	return file->result;
}

static void sync_dir(const char *dir)
{
	auto_close int fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0)
		fsync(fd);
}

/* It appears whole, so that a reader never finds a file without tables. */
static void create(struct history_file *file, const char *dir)
{
	const struct path draft = path_of("%s/" HISTORY_DRAFT, dir);

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		unlink(path_of("%s%s", draft.text, suffixes[i]).text);
		unlink(path_of("%s%s", file->path.text, suffixes[i]).text);
	}
	open_path(file, draft.text, "", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
	if (!file->result)
		check(file, sqlite3_exec(file->db, schema, NULL, NULL, NULL));
	sqlite3_close(g_steal_pointer(&file->db));
	if (!file->result && (chmod(draft.text, 0600) || rename(draft.text, file->path.text)))
		fail_system(file, "create", file->path.text);
	unlink(draft.text);
	sync_dir(dir);
}

int history_file_open_to_write(struct history_file *file, const char *dir)
{
	int keeps_log = true;

	*file = (struct history_file){ .path = path_of("%s/" HISTORY_FILE, dir) };
	if (!exists(file, "") && errno == ENOENT)
		create(file, dir);
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		chmod(path_of("%s%s", file->path.text, suffixes[i]).text, 0600);
	if (!file->result)
		open_path(file, file->path.text, "", SQLITE_OPEN_READWRITE);
	if (check_version(file))
		return file->result;
	sqlite3_file_control(file->db, NULL, SQLITE_FCNTL_PERSIST_WAL, &keeps_log);
	history_sql_run(file, "PRAGMA journal_mode = WAL", NO_VALUES);
	history_sql_run(file, "PRAGMA synchronous = FULL", NO_VALUES);
	history_sql_run(file, "PRAGMA secure_delete = OFF", NO_VALUES);
	history_sql_run(file, "PRAGMA temp_store = MEMORY", NO_VALUES);
	return file->result;
}

/* After a failure, the file is left exactly as it is. */
void history_file_close(struct history_file *file)
{
	if (file->db && !file->result && !file->is_read_only)
		sqlite3_db_config(file->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
	sqlite3_close(g_steal_pointer(&file->db));
}

int history_file_set_aside(struct history_file *file, const char *dir, struct path *place)
{
	const time_t now = (time_t)(clock_ns(CLOCK_REALTIME) / NS_PER_S);
	char stamp[32] = "";
	struct tm utc;

	history_file_close(file);
	file->result = 0;
	strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &utc));
	*place = path_of("%s/" SET_ASIDE_PREFIX "%s-XXXXXX", dir, stamp);
	if (!mkdtemp(place->text))
		return fail_system(file, "set aside", file->path.text);
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (rename(path_of("%s%s", file->path.text, suffixes[i]).text,
			   path_of("%s/" HISTORY_FILE "%s", place->text, suffixes[i]).text) &&
		    errno != ENOENT)
			return fail_system(file, "set aside", file->path.text);
	sync_dir(place->text);
	sync_dir(dir);
	return 0;
}

static uint64_t size_of(const char *path)
{
	struct stat status;

	return stat(path, &status) ? 0 : (uint64_t)status.st_size;
}

uint64_t history_set_aside_bytes(const char *dir)
{
	g_autoptr(GDir) listing = g_dir_open(dir, 0, NULL);
	uint64_t bytes = 0;

	for (const char *name; listing && (name = g_dir_read_name(listing));)
		for (size_t i = 0;
		     i < ARRAY_SIZE(suffixes) && g_str_has_prefix(name, SET_ASIDE_PREFIX); i++)
			bytes += size_of(
				path_of("%s/%s/" HISTORY_FILE "%s", dir, name, suffixes[i]).text);
	return bytes;
}

uint64_t history_file_bytes(const struct history_file *file, const char *suffix)
{
	return size_of(path_of("%s%s", file->path.text, suffix).text);
}
