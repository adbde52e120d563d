// SPDX-License-Identifier: MIT
/* What earlier releases stored still opens, and what the fuzzers found does no harm. */
#include <glob.h>
#include <zlib.h>

#include "readers.h"
#include "support.h"
#include "util/file.h"

#define MAX_BYTES (4 << 20)
#define DAMAGE_ROUNDS 10

static uint8_t bytes[MAX_BYTES];

static size_t load(const char *path)
{
	gzFile file = gzopen(path, "rb");
	int size = gzread(file, bytes, sizeof(bytes));

	gzclose(file);
	assert_in_range(size, 1, MAX_BYTES - 1);
	return (size_t)size;
}

static void every_stored_file_opens(void **dir)
{
	for (const struct reader *reader = readers; reader->name; reader++) {
		glob_t found;

		if (glob(path_of("tests/stored/%s/*", reader->name).text, 0, NULL, &found))
			fail_msg("tests/stored/%s has no file", reader->name);
		for (size_t i = 0; i < found.gl_pathc; i++)
			if (!reader_feed(reader, *dir, bytes, load(found.gl_pathv[i])))
				fail_msg("%s no longer opens", found.gl_pathv[i]);
		globfree(&found);
	}
}

static size_t count_refusals(const struct reader *reader, const char *dir, const char *path,
			     uint64_t *seed)
{
	size_t refused = !reader_feed(reader, dir, bytes, load(path));

	for (int round = 0; round < DAMAGE_ROUNDS; round++) {
		size_t size = load(path), place = random_next(seed) % size;

		bytes[place] = (uint8_t)random_next(seed);
		refused += !reader_feed(reader, dir, bytes, round % 2 ? size : place);
	}
	return refused;
}

/* The sanitizers judge the rest. */
static void damaged_files_and_the_fuzzers_finds_do_no_harm(void **dir)
{
	uint64_t seed = 1;
	size_t refused = 0;

	for (const struct reader *reader = readers; reader->name; reader++) {
		glob_t found = { 0 };

		glob(path_of("tests/{stored,fuzz/finds}/%s/*", reader->name).text, GLOB_BRACE, NULL,
		     &found);
		for (size_t i = 0; i < found.gl_pathc; i++)
			refused += count_refusals(reader, *dir, found.gl_pathv[i], &seed);
		globfree(&found);
	}
	assert_true(refused > 50);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(every_stored_file_opens, tree_setup, tree_teardown),
		cmocka_unit_test_setup_teardown(damaged_files_and_the_fuzzers_finds_do_no_harm,
						tree_setup, tree_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
