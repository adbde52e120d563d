/* SPDX-License-Identifier: MIT */
/*
 * Puts a target's record of a command into the initiator's operation. No clock is compared: both
 * hosts count the bytes of the same TCP stream, and a command's id is not used again until it has
 * been answered.
 */
#pragma once

#include <glib.h>

#include "model/operation.h"

/* One side's file. */
struct joined_host {
	char name[HOST_LABEL_SIZE];
	uint64_t over_ns; /* its threshold, or 0 if that is not known */
	/*
	 * Of struct command_key, without a command's own fields: the part of each queue's stream in
	 * which it listed every command over that threshold. It may be NULL.
	 */
	GArray *streams;
};

/* Of the commands in the initiators' operations. */
struct join_counts {
	uint64_t matched;
	uint64_t fast_in_target; /* they were under the target's threshold, so it has no record */
	uint64_t unmatched;
	uint64_t only_in_target; /* its records that no operation took */
	/* The target's clock less the initiator's, by the pair that bounds it most tightly. */
	int64_t clock_offset_ns;
	uint64_t clock_error_ns;
};

/*
 * Both arrays hold a struct operation whose `origin` is an index into `hosts`. `spare` has further
 * commands of targets. Those that are matched leave `operations`.
 */
struct join_counts commands_join(GArray *operations, const GArray *spare, const GArray *hosts);
