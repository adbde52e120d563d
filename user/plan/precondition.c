// SPDX-License-Identifier: MIT
/* script_checks.sh makes the same three checks. */
#include <dirent.h>
#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>

#include "plan/plan.h"
#include "util/file.h"

static int check_empty(const char *path, struct error *error)
{
	DIR *dir = opendir(path);
	struct stat own, parent;
	size_t entries = 0;

	if (!dir)
		return errno == ENOENT ? 0
				       : error_set(error, -errno, "bad-mount-point",
						   "cannot mount on %s: %s", path, strerror(errno));
	while (entries <= 2 && readdir(dir))
		entries++;
	closedir(dir);
	if (entries > 2 || stat(path, &own) || stat(path_of("%s/..", path).text, &parent) ||
	    own.st_dev != parent.st_dev)
		return error_set(
			error, -ENOTEMPTY, "bad-mount-point",
			"%s is not empty or is already a mount point, so a mount would hide its contents",
			path);
	return 0;
}

static int check_unlisted(const char *path, const char *word, struct error *error)
{
	g_autofree char *text = NULL;
	int result = file_read_text(path, &text, error);
	char *lines = text, *line, *other;

	if (result)
		return result == -ENOENT ? 0 : result;
	while ((line = strsep(&lines, "\n")))
		while ((other = strsep(&line, " \t")) && other[0] != '#')
			if (!strcmp(other, word))
				return error_set(error, -EEXIST, "bad-mount-point",
						 "%s already has a line for %s", path, word);
	return 0;
}

int precondition_check(const struct precondition *precondition, struct error *error)
{
	struct stat status;

	if (precondition->kind == PRECONDITION_EMPTY)
		return check_empty(precondition->path, error);
	if (precondition->kind == PRECONDITION_UNLISTED)
		return check_unlisted(precondition->path, precondition->word, error);
	if (lstat(precondition->path, &status))
		return 0;
	return error_set(error, -EEXIST, "name-in-use",
			 "%s already exists: choose another name, or remove it if it is stale",
			 precondition->path);
}
