// SPDX-License-Identifier: MIT
/* script_checks.sh makes the same three checks. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "provision/plan.h"

static int check_empty(const char *path, struct error *error)
{
	DIR *folder = opendir(path);
	struct stat own, parent;
	size_t entries = 0;

	if (!folder)
		return errno == ENOENT ? 0
				       : error_set(error, -errno, "bad-mount-point",
						   "cannot mount on %s: %s", path, strerror(errno));
	while (entries <= 2 && readdir(folder))
		entries++;
	closedir(folder);
	if (entries > 2 || stat(path, &own) || stat(path_of("%s/..", path).text, &parent) ||
	    own.st_dev != parent.st_dev)
		return error_set(error, -ENOTEMPTY, "bad-mount-point",
				 "%s is in use, and a mount would hide what is there", path);
	return 0;
}

static int check_unlisted(const char *path, const char *word, struct error *error)
{
	char *text, *lines, *line, *other;
	int result = file_read_text(path, &text, error);

	for (lines = text; !result && (line = strsep(&lines, "\n"));)
		while (!result && (other = strsep(&line, " \t")) && other[0] != '#')
			if (!strcmp(other, word))
				result = error_set(error, -EEXIST, "bad-mount-point",
						   "%s already has a line for %s", path, word);
	free(text);
	return result == -ENOENT ? 0 : result;
}

int premise_check(const struct premise *premise, struct error *error)
{
	struct stat status;

	if (premise->kind == PREMISE_EMPTY)
		return check_empty(premise->path, error);
	if (premise->kind == PREMISE_UNLISTED)
		return check_unlisted(premise->path, premise->word, error);
	return lstat(premise->path, &status)
		       ? 0
		       : error_set(
				 error, -EEXIST, "name-in-use",
				 "%s exists already: choose another name, or remove it if it is stale",
				 premise->path);
}
