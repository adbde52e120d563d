// SPDX-License-Identifier: MIT
#include "plan/cmd_full_read.h"

#include <errno.h>
#include <glib.h>

#include "util/command.h"
#include "util/file.h"
#include "util/units.h"

#define ASSUMED_BYTES_PER_S 0x1p31
#define UNANNOUNCED_BYTES (4ULL << 30)

int read_in_full(const struct candidate *candidates, size_t count, uint64_t bytes,
		 struct error *error)
{
	uint64_t longest_read = 0;
	int result;

	for (size_t i = 0; i < count; i++)
		if (!candidates[i].may_hold_data && candidates[i].drive.size_bytes > longest_read)
			longest_read = candidates[i].drive.size_bytes;
	longest_read = MIN(longest_read, bytes);
	if (longest_read > UNANNOUNCED_BYTES)
		say(path_of("reading %sB%s to check for data, which takes %s at %sB/s; --wipe skips this check, and any data is then lost",
			    format_bytes((double)longest_read).text,
			    count > 1 ? " of each drive" : "",
			    format_wait((double)longest_read / ASSUMED_BYTES_PER_S).text,
			    format_bytes(ASSUMED_BYTES_PER_S).text)
			    .text);
	result = write_check_in_full(candidates, count, bytes, error);
	if (result == -ENOTEMPTY)
		WRITE(error->text, "; use --wipe to overwrite it and lose that data");
	return result;
}
