// SPDX-License-Identifier: MIT
/* The real fio server of `bench serve`, without the checks of its device. */
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/fio_server.h"
#include "support.h"
#include "util/file.h"

#define POLL_US 10000

static int serve(const char *root, const char *name, struct error *error)
{
	int device = open("/dev/null", O_RDWR | O_CLOEXEC);
	int result = fio_serve(path_of("sock:%s/%s", root, name).text, device, "0123456789ab",
			       "uuid.1", error);

	close(device);
	return result;
}

static void only_its_user_can_reach_the_socket(void **root)
{
	const struct path path = path_of("%s/served", (char *)*root);
	g_autofree char *socket = NULL, *dir = NULL;
	pid_t pid = fork();
	struct stat status;
	struct error error;
	int ending;

	assert_true(pid >= 0);
	if (!pid)
		_exit(prctl(PR_SET_PDEATHSIG, SIGTERM) || serve(*root, "served", &error));
	while (stat(path.text, &status)) {
		assert_int_equal(waitpid(pid, NULL, WNOHANG), 0);
		usleep(POLL_US);
	}
	assert_true(S_ISSOCK(status.st_mode));
	socket = g_file_read_link(path.text, NULL);
	assert_non_null(socket);
	dir = g_path_get_dirname(socket);
	assert_int_equal(stat(dir, &status), 0);
	assert_int_equal(status.st_mode & ALLPERMS, S_IRWXU);

	kill(pid, SIGTERM);
	assert_int_equal(waitpid(pid, &ending, 0), pid);
	assert_int_equal(ending, 0);
	assert_int_equal(lstat(path.text, &status), -1);
	assert_int_equal(lstat(dir, &status), -1);
}

static void a_path_that_exists_is_left_alone(void **root)
{
	struct error error;

	tree_write(*root, "taken", "data");
	assert_true(serve(*root, "taken", &error) < 0);
	assert_error(error, "cannot-write", "taken");
	assert_true(g_file_test(path_of("%s/taken", (char *)*root).text, G_FILE_TEST_IS_REGULAR));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(only_its_user_can_reach_the_socket, tree_setup,
						tree_teardown),
		cmocka_unit_test_setup_teardown(a_path_that_exists_is_left_alone, tree_setup,
						tree_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
