// SPDX-License-Identifier: MIT
#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/safe_path.h"

static int explain(const struct output *output, int code, struct error *error)
{
	return error_set(error, -code, "cannot write to %s: %s", output->name, strerror(code));
}

int output_open(struct output *output, const char *path, struct error *error)
{
	struct stat status;
	int fd;

	*output = (struct output){ .name = path };
	if (!path || strcmp(path, "-") == 0) {
		*output = (struct output){ .stream = stdout, .name = "standard output" };
		/* Whole reports, not lines: a terminal then shows each at once. */
		setvbuf(stdout, NULL, _IOFBF, 0);
		return 0;
	}
	/* As root, -o typed for -d would overwrite the start of a drive. */
	if (stat(path, &status) == 0 && S_ISBLK(status.st_mode))
		return error_set(
			error, -EINVAL,
			"%s is a block device, and is left untouched: -o names a file, -d a device",
			path);
	fd = safe_path_open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666, error);
	if (fd < 0)
		return fd;
	output->stream = fdopen(fd, "w");
	if (output->stream)
		return 0;
	close(fd);
	return error_no_memory(error);
}

/* A pipe or a device has no earlier text to lose, and a rename would break a hard link. */
static bool is_replaceable(const struct safe_path *place)
{
	struct stat status;

	if (faccessat(place->folder, ".", W_OK, AT_EACCESS))
		return false;
	if (fstatat(place->folder, place->name, &status, AT_SYMLINK_NOFOLLOW))
		return true;
	if (!S_ISREG(status.st_mode))
		return false;
	if (geteuid())
		return status.st_nlink == 1 && status.st_uid == geteuid() &&
		       status.st_mode & S_IWUSR;
	return status.st_nlink == 1 || safe_path_is_planted(place, &status);
}

int output_open_whole(struct output *output, const char *path, mode_t mode, struct error *error)
{
	struct safe_path place;
	mode_t mask = umask(0);
	bool can_replace;

	umask(mask);
	if (!path || strcmp(path, "-") == 0 || safe_path_find(path, &place, error))
		return output_open(output, path, error);
	can_replace = is_replaceable(&place);
	close(place.folder);
	if (!can_replace)
		return output_open(output, path, error);
	*output = (struct output){ .name = path, .mode = mode & ~mask };
	output->stream = open_memstream(&output->text, &output->size);
	return output->stream ? 0 : error_no_memory(error);
}

int output_flush(struct output *output, int printed, struct error *error)
{
	/* After an earlier failure stdio may have nothing left to write, and errno is still its. */
	if (fflush(output->stream) || ferror(output->stream))
		return explain(output, errno ? errno : EIO, error);
	return printed ? error_no_memory(error) : 0;
}

int output_close(struct output *output, int result, struct error *error)
{
	if (result == -EPIPE)
		result = 0;
	if (output->stream && output->stream != stdout && fclose(output->stream) && !result)
		result = explain(output, errno, error);
	if (output->text && !result)
		result = file_put(output->name, output->text, output->mode, error);
	free(output->text);
	output->stream = NULL;
	output->text = NULL;
	return result;
}

void output_screen_size(const struct output *output, size_t *lines, size_t *columns)
{
	struct winsize size = { 0 };

	ioctl(fileno(output->stream), TIOCGWINSZ, &size);
	*lines = size.ws_row;
	*columns = size.ws_col ? size.ws_col : 80;
}
