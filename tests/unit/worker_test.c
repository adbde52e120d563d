// SPDX-License-Identifier: MIT
#include "util/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"
#include "util/file.h"

#define REPLY_SIZE (3 << 20)

static struct error error;

static int reply_at_length(const void *context, GString *reply, struct error *failure)
{
	memset(g_string_set_size(reply, REPLY_SIZE)->str, 'x', REPLY_SIZE);
	return error_set(failure, -ENOSPC, "no-space", "%s", (const char *)context);
}

static void the_result_the_error_and_a_long_reply_come_back(void **state)
{
	const struct file_work work = { "file", reply_at_length, "no room", 0 };
	g_autoptr(GString) reply = g_string_new(NULL);

	(void)state;
	assert_int_equal(worker_run(&work, reply, &error), -ENOSPC);
	assert_string_equal(error.text, "no room");
	assert_int_equal(reply->len, REPLY_SIZE);
	assert_int_equal(reply->str[REPLY_SIZE - 1], 'x');
}

static int sleep_for_ever(const void *context, GString *reply, struct error *failure)
{
	(void)reply, (void)failure;
	**(pid_t *const *)context = getpid();
	return pause();
}

static void work_that_hangs_is_left_once_and_holds_no_pipe(void **state)
{
	pid_t *pid =
		mmap(NULL, sizeof(*pid), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	const struct file_work work = { "hung", sleep_for_ever, &pid, 1 };
	siginfo_t ended;
	int ends[2];
	pid_t first;
	char byte;

	(void)state;
	assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
	assert_int_equal(worker_run(&work, NULL, &error), -ETIMEDOUT);
	assert_error(error, "filesystem-not-responding", "hung");
	first = *pid;
	assert_true(first > 0);
	close(ends[1]);
	assert_int_equal(read(ends[0], &byte, 1), 0);
	close(ends[0]);

	assert_int_equal(worker_run(&work, NULL, &error), -ETIMEDOUT);
	assert_int_equal(*pid, first);

	kill(first, SIGKILL);
	assert_int_equal(waitid(P_PID, (id_t)first, &ended, WEXITED | WNOWAIT), 0);
	assert_int_equal(
		worker_run(&(struct file_work){ "hung", reply_at_length, "", NS_PER_S * 60 }, NULL,
			   &error),
		-ENOSPC);
}

static int die(const void *context, GString *reply, struct error *failure)
{
	(void)context, (void)reply, (void)failure;
	return raise(SIGKILL);
}

static void a_child_that_is_killed_is_a_failure(void **state)
{
	(void)state;
	assert_int_equal(worker_run(&(struct file_work){ "file", die, NULL, 0 }, NULL, &error),
			 -EIO);
}

static void stat_gives_the_status_or_the_errno(void **state)
{
	struct stat status = { 0 };

	(void)state;
	assert_int_equal(worker_stat("/dev/null", &status, &error), 0);
	assert_true(S_ISCHR(status.st_mode));
	assert_int_equal(worker_stat("/dev/null/x", &status, &error), -ENOTDIR);
}

static void a_file_is_cached_only_if_reading_it_needs_no_io(void **root)
{
	const struct path path = path_of("%s/state", (char *)*root);

	assert_false(file_is_cached(path.text));
	tree_write(*root, "state", "just written, so a read would renew its access time");
	assert_false(file_is_cached(path.text));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_result_the_error_and_a_long_reply_come_back),
		cmocka_unit_test(work_that_hangs_is_left_once_and_holds_no_pipe),
		cmocka_unit_test_setup_teardown(a_file_is_cached_only_if_reading_it_needs_no_io,
						tree_setup, tree_teardown),
		cmocka_unit_test(a_child_that_is_killed_is_a_failure),
		cmocka_unit_test(stat_gives_the_status_or_the_errno),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
