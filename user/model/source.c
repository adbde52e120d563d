// SPDX-License-Identifier: MIT
#include "model/source.h"

#include <errno.h>

int source_sum(struct source *source, const struct source_visitor *visitor, struct window *sum,
	       struct error *error)
{
	*sum = (struct window){ 0 };
	for (;;) {
		struct window *window;
		int result = source->next(source, &window, error);

		if (result || !window)
			return result;
		if (visitor)
			visitor->visit(visitor->context, window);
		window_add(sum, window);
		if (source->kept_owner_rows)
			snapshot_limit_owners(&sum->snapshot, source->kept_owner_rows);
		if (sum->snapshot.row_count > SOURCE_MAX_ROWS)
			return error_set(error, -EFBIG, "file-too-large",
					 "%s is over the limit of %d different rows: split it",
					 source->name, SOURCE_MAX_ROWS);
	}
}
