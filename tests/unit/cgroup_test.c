// SPDX-License-Identifier: MIT
#include <libmount.h>

#include "support.h"
#include "sys/cgroup.h"

static int searches;

/* Replaces libmount's function, to stand for a container with no cgroup mount. */
struct libmnt_table *mnt_new_table_from_file(const char *filename)
{
	(void)filename;
	searches++;
	return mnt_new_table();
}

static void a_missing_hierarchy_is_not_searched_for_once_per_cgroup(void **root)
{
	struct error error;
	struct host host;

	tree_write(*root, "sys/block/other/diskseq", "1");
	assert_int_equal(host_open(&host, *root, &error), 0);
	for (uint64_t id = 1; id <= 100; id++)
		assert_int_equal(cgroup_presence(&host, id), PRESENCE_UNKNOWN);
	assert_int_equal(searches, 1);
	host_close(&host);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(
			a_missing_hierarchy_is_not_searched_for_once_per_cgroup, tree_setup,
			tree_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
