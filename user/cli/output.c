// SPDX-License-Identifier: MIT
#include "cli/output.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

static int explain(const struct output *output, int code, struct error *error)
{
	return error_set(error, -code, "cannot write to %s: %s", output->name, strerror(code));
}

int output_open(struct output *output, const char *path, struct error *error)
{
	struct stat status;

	*output = (struct output){ .name = path };
	if (!path || strcmp(path, "-") == 0) {
		*output = (struct output){ stdout, "standard output" };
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
	output->stream = fopen(path, "we");
	return output->stream ? 0 : explain(output, errno, error);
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
	output->stream = NULL;
	return result;
}

void output_screen_size(const struct output *output, size_t *lines, size_t *columns)
{
	struct winsize size = { 0 };

	ioctl(fileno(output->stream), TIOCGWINSZ, &size);
	*lines = size.ws_row;
	*columns = size.ws_col ? size.ws_col : 80;
}
