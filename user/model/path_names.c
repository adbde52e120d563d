// SPDX-License-Identifier: MIT
#include "model/path_names.h"

#include <string.h>

#include "util/text.h"

struct joined_path path_from_names(const struct path_names *names)
{
	struct joined_path path = { "" };

	for (size_t end = MIN(names->bytes, sizeof(names->text)); end;) {
		const char *previous = memrchr(names->text, '\0', end - 1);

		end = previous ? (size_t)(previous + 1 - names->text) : 0;
		WRITE(path.text, "/%s", names->text + end);
	}
	return path;
}
