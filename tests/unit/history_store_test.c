// SPDX-License-Identifier: MIT
/* The history's file: its size, kills, damage and permissions. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "history_fixture.h"
#include "support.h"

#define SPAN(from, to) ((struct time_range){ AT_SECOND(from), AT_SECOND(to) })
#define KILLS 50

/* Random counts, which take room. They are added to `total`. */
static void add_noise(struct history_fixture *fixture, int ops, struct histogram *total)
{
	for (int op = 0; op < ops; op++) {
		FOR_EACH_DEVICE(drive, &fixture->node->window.node) {
			struct row_key key = { STAGE_DEVICE, ANY_QUEUE, .op = op };
			struct histogram samples = { .sum_ns = 1, .bytes = 4096 };

			for (uint32_t bucket = 0; bucket < bucket_of_ns(100 * MS); bucket++)
				samples.buckets[bucket] = random_next(&fixture->seed) >> 36;
			row_key_set_disk(&key, drive->disk);
			snapshot_add(&fixture->node->window.snapshot, &key, BY_EVERYTHING,
				     &samples);
			histogram_merge(total, &samples);
		}
	}
}

static void add_slow_request(struct history_fixture *fixture, uint64_t ns)
{
	struct slow_request request = { fixture->now_ns + 1, .status = { "ok" }, .total_ns = ns,
					.device_ns = ns };

	row_key_set_disk(&request.key, fixture_drive(fixture, 0)->disk);
	slow_log_add(&fixture->slow, &request);
}

static struct histogram total_of(struct history_fixture *fixture)
{
	struct window sum = fixture_sum(fixture);
	struct histogram total = { 0 };

	for (size_t i = 0; i < sum.snapshot.row_count; i++)
		histogram_merge(&total, &sum.snapshot.rows[i]->histogram);
	window_free(&sum);
	return total;
}

static void flush_within(struct history_fixture *fixture, uint64_t bytes)
{
	const struct store_outcome outcome = fixture_flush(fixture);

	assert_string_equal(outcome.error.text, "");
	assert_in_range(outcome.bytes, 1, bytes);
}

static void older_steps_are_merged_with_every_count_and_an_incident_keeps_its_seconds(void **state)
{
	const struct incident stall = { AT_SECOND(900), AT_SECOND(905),
					.finding = { "stuck-io", SEVERITY_CRITICAL } };
	struct history_fixture *fixture = *state;
	struct histogram total = { 0 }, stored;
	struct history *history;
	struct window *window;
	struct error error;

	fixture_start(fixture, 1, 8 << 20);
	for (int second = 1; second <= 4800; second++) {
		add_noise(fixture, 1, &total);
		/* Only the first ten seconds have more than a step keeps. */
		for (uint64_t i = 0; second <= 10 && i < 20; i++)
			add_slow_request(fixture, second == 3 && i == 7 ? 900 * MS : 6 * MS);
		fixture_end_second(fixture);
		if (second == 905)
			history_recorder_add_incident(&fixture->recorder, 0, &stall);
		if (second % 60 == 0)
			flush_within(fixture, 8 << 20);
	}
	fixture_stop(fixture);

	for (unsigned int level = 0; level < HISTORY_LEVELS; level += COARSEST_LEVEL) {
		assert_int_equal(fixture_select(fixture, SPAN(0, 4800), level)->gaps->len, 0);
		stored = total_of(fixture);
		assert_memory_equal(&stored, &total, sizeof(total));
	}
	assert_int_equal(fixture->history.steps->len, 8);
	assert_int_equal(fixture_select(fixture, SPAN(720, 1085), 0)->steps->len, 365);
	assert_int_equal(fixture_select(fixture, SPAN(4500, 4800), 0)->steps->len, 300);

	history = fixture_select(fixture, SPAN(2, 3), 0);
	assert_int_equal(history->steps->len, 1);
	assert_true(history_step_at(history, 0)->level > 0);
	assert_int_equal(history_read_step(history, 0, &window, &error), 0);
	assert_int_equal(slow_log_count(&history->reader.slow), SLOW_LOG_REQUESTS);
	assert_int_equal(history->reader.slow.suppressed, 200 - SLOW_LOG_REQUESTS);
	assert_int_equal(slow_log_at(&history->reader.slow, 47)->total_ns, 900 * MS);
}

static void fill(struct history_fixture *fixture, int seconds, uint64_t bytes)
{
	struct histogram ignored = { 0 };

	fixture_start(fixture, 1, bytes);
	for (int second = 1; second <= seconds; second++) {
		add_noise(fixture, OP_COUNT, &ignored);
		fixture_end_second(fixture);
		if (second % 50 == 0)
			flush_within(fixture, bytes);
	}
	fixture_stop(fixture);
}

static void a_lower_size_shrinks_the_file_and_keeps_the_time(void **state)
{
	struct history_fixture *fixture = *state;

	fill(fixture, 900, DEFAULT_HISTORY_BYTES);
	assert_true(history_file_bytes(&fixture_select(fixture, ALL_TIME, 0)->file, "") >
		    LEAST_HISTORY_BYTES);
	history_close(&fixture->history);
	fill(fixture, 50, LEAST_HISTORY_BYTES);
	fixture_select(fixture, ALL_TIME, 0);
	assert_int_equal(history_step_at(&fixture->history, 0)->begin_unix_ns, AT_SECOND(0));
}

static _Noreturn void write_until_killed(struct history_fixture *fixture,
					 volatile uint64_t *stored_ns)
{
	struct histogram ignored = { 0 };

	fixture_start(fixture, 1, LEAST_HISTORY_BYTES);
	for (;;) {
		add_noise(fixture, OP_COUNT, &ignored);
		fixture_end_second(fixture);
		if (fixture_flush(fixture).result)
			_exit(1);
		*stored_ns = fixture->now_ns;
	}
}

static void assert_holds_up_to(struct history_fixture *fixture, uint64_t from_ns, uint64_t to_ns)
{
	struct window sum;

	fixture_select(fixture, (struct time_range){ from_ns, to_ns }, 0);
	sum = fixture_sum(fixture);
	assert_int_equal(fixture->history.gaps->len, 0);
	assert_int_equal(sum.snapshot.span_ns, to_ns - from_ns);
	window_free(&sum);
	history_close(&fixture->history);
}

/* The file is full, so that the kills also hit pruning and checkpoints. */
static void a_writer_that_is_killed_at_any_moment_loses_nothing_that_it_had_stored(void **state)
{
	volatile uint64_t *stored_ns = mmap(NULL, sizeof(*stored_ns), PROT_READ | PROT_WRITE,
					    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct history_fixture *fixture = *state;
	int status;

	fill(fixture, 600, LEAST_HISTORY_BYTES);
	for (int round = 0; round < KILLS; round++) {
		const pid_t writer = (*stored_ns = 0, fork());

		if (!writer)
			write_until_killed(fixture, stored_ns);
		while (!*stored_ns && !waitpid(writer, &status, WNOHANG))
			usleep(1000);
		if (round % 2)
			assert_holds_up_to(fixture, fixture->now_ns, *stored_ns);
		usleep((useconds_t)(random_next(&fixture->seed) % 20000));
		kill(writer, SIGKILL);
		assert_int_equal(waitpid(writer, &status, 0), writer);
		assert_true(WIFSIGNALED(status));
		assert_holds_up_to(fixture, fixture->now_ns, *stored_ns);
		fixture->now_ns = *stored_ns + 5 * NS_PER_S;
	}
	assert_int_equal(history_set_aside_bytes(fixture->dir.text), 0);
	assert_true(history_sql_run(&fixture_select(fixture, ALL_TIME, 0)->file,
				    "SELECT integrity_check = 'ok' FROM pragma_integrity_check",
				    NO_VALUES));
}

static struct path file_of(const struct history_fixture *fixture)
{
	return path_of("%s/" HISTORY_FILE, fixture->dir.text);
}

static void record_calm_run(struct history_fixture *fixture)
{
	fixture_start(fixture, 1, LEAST_HISTORY_BYTES);
	fixture_run_calmly(fixture, 5);
	fixture_stop(fixture);
}

static void run_sql(const struct history_fixture *fixture, const char *sql)
{
	sqlite3 *db;

	assert_int_equal(sqlite3_open(file_of(fixture).text, &db), SQLITE_OK);
	assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
	sqlite3_close(db);
}

static void overwrite_page(const struct history_fixture *fixture, off_t page)
{
	const int fd = open(file_of(fixture).text, O_WRONLY | O_CLOEXEC);

	assert_int_equal(pwrite(fd, "not a page", 10, page * HISTORY_PAGE_BYTES), 10);
	close(fd);
}

/* These pages are the header, and the roots of the topologies, steps, incidents and events. */
static void a_damaged_file_is_set_aside_as_it_is_and_a_new_one_begins(void **state)
{
	static const off_t pages[] = { 0, 2, 4, 6, 7 };
	struct history_fixture *fixture = *state;

	record_calm_run(fixture);
	for (size_t i = 0; i < ARRAY_SIZE(pages); i++) {
		g_autofree char *damaged = NULL, *kept = NULL;
		struct store_outcome outcome;
		gsize size, kept_size;
		glob_t found;

		run_sql(fixture, "PRAGMA wal_checkpoint(TRUNCATE)");
		overwrite_page(fixture, pages[i]);
		assert_true(g_file_get_contents(file_of(fixture).text, &damaged, &size, NULL));
		fixture_start(fixture, 1, LEAST_HISTORY_BYTES);
		fixture_run_calmly(fixture, 3);
		outcome = fixture_flush(fixture);
		fixture_stop(fixture);
		assert_error(outcome.notice, "history-damaged", "/damaged-");
		assert_int_equal(fixture_select(fixture, ALL_TIME, 0)->steps->len, 3);
		history_close(&fixture->history);

		assert_int_equal(glob(path_of("%s/damaged-*/" HISTORY_FILE, fixture->dir.text).text,
				      0, NULL, &found),
				 0);
		assert_true(g_file_get_contents(found.gl_pathv[0], &kept, &kept_size, NULL));
		assert_int_equal(kept_size, size);
		assert_memory_equal(kept, damaged, size);
		unlink(found.gl_pathv[0]);
		globfree(&found);
	}
}

static void a_damaged_step_is_a_gap_and_the_others_are_read(void **state)
{
	struct history_fixture *fixture = *state;
	const struct history_gap *gap;
	struct histogram total;

	record_calm_run(fixture);
	run_sql(fixture, "UPDATE step_contents SET contents = substr(contents, 1, 99)"
			 " WHERE id = (SELECT max(id) - 2 FROM step_contents)");
	fixture_select(fixture, SPAN(0, 5), 0);
	total = total_of(fixture);
	assert_int_equal(histogram_count(&total), 4 * 2000);
	assert_int_equal(fixture->history.gaps->len, 1);
	gap = &g_array_index(fixture->history.gaps, struct history_gap, 0);
	assert_int_equal(gap->reason, GAP_DAMAGED);
	assert_int_equal(gap->begin_unix_ns, AT_SECOND(2));
}

static void assert_dropped(struct history_fixture *fixture, const char *id, const char *value)
{
	struct store_outcome outcome;

	fixture_start(fixture, 1, LEAST_HISTORY_BYTES);
	fixture_run_calmly(fixture, 3);
	outcome = fixture_flush(fixture);
	fixture_stop(fixture);
	assert_error(outcome.error, id, value);
	assert_int_equal(outcome.dropped_ns, 3 * NS_PER_S);
}

static void a_later_releases_file_is_neither_read_nor_changed(void **state)
{
	struct history_fixture *fixture = *state;
	struct error error;

	record_calm_run(fixture);
	run_sql(fixture, "PRAGMA user_version = 2");
	assert_dropped(fixture, "unknown-version", "version 2");
	assert_int_equal(history_open(&fixture->history, fixture->dir.text, &error), -EPROTO);
	history_close(&fixture->history);
	run_sql(fixture, "PRAGMA user_version = 1");
	assert_int_equal(fixture_select(fixture, ALL_TIME, 0)->steps->len, 5);
}

static void only_its_owner_reads_it_and_only_one_exporter_writes_it(void **state)
{
	static const char *const names[] = { ".", HISTORY_FILE, HISTORY_FILE "-wal",
					     HISTORY_FILE "-shm" };
	struct history_fixture *fixture = *state;
	struct history_store first;
	struct stat status;

	umask(0);
	history_store_init(&first, fixture->dir.text, LEAST_HISTORY_BYTES);
	assert_int_equal(history_store_add(&first, "", 0).result, 0);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		assert_int_equal(stat(path_of("%s/%s", fixture->dir.text, names[i]).text, &status),
				 0);
		assert_int_equal(status.st_mode & 077, 0);
	}
	assert_dropped(fixture, "history-in-use", fixture->dir.text);
	history_store_free(&first);
	chmod(fixture->dir.text, 0777);
	assert_dropped(fixture, "unsafe-permissions", fixture->dir.text);
}

static void a_file_that_is_deleted_meanwhile_is_made_again(void **state)
{
	struct history_fixture *fixture = *state;

	fixture_start(fixture, 1, LEAST_HISTORY_BYTES);
	fixture_run_calmly(fixture, 3);
	fixture_flush(fixture);
	unlink(file_of(fixture).text);
	fixture_run_calmly(fixture, 2);
	fixture_stop(fixture);
	assert_holds_up_to(fixture, AT_SECOND(3), AT_SECOND(5));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		HISTORY_TEST(
			older_steps_are_merged_with_every_count_and_an_incident_keeps_its_seconds),
		HISTORY_TEST(a_lower_size_shrinks_the_file_and_keeps_the_time),
		HISTORY_TEST(
			a_writer_that_is_killed_at_any_moment_loses_nothing_that_it_had_stored),
		HISTORY_TEST(a_damaged_file_is_set_aside_as_it_is_and_a_new_one_begins),
		HISTORY_TEST(a_damaged_step_is_a_gap_and_the_others_are_read),
		HISTORY_TEST(a_later_releases_file_is_neither_read_nor_changed),
		HISTORY_TEST(a_file_that_is_deleted_meanwhile_is_made_again),
		HISTORY_TEST(only_its_owner_reads_it_and_only_one_exporter_writes_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
