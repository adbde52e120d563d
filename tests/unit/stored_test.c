// SPDX-License-Identifier: MIT
/* What earlier releases stored still opens, and what the fuzzers found does no harm. */
#include <fcntl.h>
#include <glob.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "readers.h"
#include "support.h"

#define MAX_BYTES (4 << 20)

static bool feed(const struct reader *reader, const char *folder, const char *path)
{
	static uint8_t bytes[MAX_BYTES];
	gzFile file = gzopen(path, "rb");
	int size = gzread(file, bytes, sizeof(bytes));

	gzclose(file);
	assert_in_range(size, 0, MAX_BYTES - 1);
	return reader_feed(reader, folder, bytes, (size_t)size);
}

static void every_stored_file_opens(void **folder)
{
	for (const struct reader *reader = readers; reader->name; reader++) {
		glob_t found;

		if (glob(path_of("tests/stored/%s/*", reader->name).text, 0, NULL, &found))
			fail_msg("tests/stored/%s has no file", reader->name);
		for (size_t i = 0; i < found.gl_pathc; i++)
			if (!feed(reader, *folder, found.gl_pathv[i]))
				fail_msg("%s no longer opens", found.gl_pathv[i]);
		globfree(&found);
	}
}

/* The sanitizers are the judge. */
static void every_find_is_survived(void **folder)
{
	size_t count = 0;

	for (const struct reader *reader = readers; reader->name; reader++) {
		glob_t found = { 0 };

		glob(path_of("tests/fuzz/finds/%s/*", reader->name).text, 0, NULL, &found);
		for (size_t i = 0; i < found.gl_pathc; i++, count++)
			feed(reader, *folder, found.gl_pathv[i]);
		globfree(&found);
	}
	assert_true(count > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(every_stored_file_opens, tree_setup, tree_teardown),
		cmocka_unit_test_setup_teardown(every_find_is_survived, tree_setup, tree_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
