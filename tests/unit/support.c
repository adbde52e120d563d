// SPDX-License-Identifier: MIT
#include "support.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* xorshift64*; the state must not be 0. */
uint64_t random_next(uint64_t *state)
{
	*state ^= *state >> 12;
	*state ^= *state << 25;
	*state ^= *state >> 27;
	return *state * 0x2545f4914f6cdd1dULL;
}

int tree_setup(void **root)
{
	*root = strdup("/tmp/nvmescope-test-XXXXXX");
	return *root && mkdtemp(*root) ? 0 : -1;
}

int tree_teardown(void **root)
{
	tree_remove(*root, "");
	free(*root);
	return 0;
}

static void make_parents(char *full, const char *root, const char *path)
{
	snprintf(full, PATH_MAX, "%s/%s", root, path);
	for (char *slash = strchr(full + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(full, 0755);
		*slash = '/';
	}
}

void tree_write(const char *root, const char *path, const char *text)
{
	char full[PATH_MAX];
	FILE *file;

	make_parents(full, root, path);
	file = fopen(full, "we");
	assert_non_null(file);
	fputs(text, file);
	assert_int_equal(fclose(file), 0);
}

void tree_link(const char *root, const char *path, const char *target)
{
	char full[PATH_MAX];

	make_parents(full, root, path);
	assert_int_equal(symlink(target, full), 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status;
	(void)type;
	(void)walk;
	return remove(path);
}

void tree_remove(const char *root, const char *path)
{
	char full[PATH_MAX];

	snprintf(full, sizeof(full), "%s/%s", root, path);
	assert_int_equal(nftw(full, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
}
