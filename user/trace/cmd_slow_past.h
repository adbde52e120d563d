/* SPDX-License-Identifier: MIT */
/* `slow --since`. */
#pragma once

#include "record/cmd_past.h"

struct slow_query {
	const struct strings *devices; /* by the names that they had; none means all */
	uint64_t over_ns;	       /* 0: all that were recorded */
	uint64_t per_second;
};

/* Returns as a command's `run` does. */
int slow_history(struct invocation *invocation, const struct past_options *past,
		 const struct slow_query *query);
