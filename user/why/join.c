// SPDX-License-Identifier: MIT
/* The files of an initiator and of its target, as one. */
#include "why/saved.h"

static void sum_again(struct saved_operations *saved, uint64_t listed_before)
{
	struct operation_log *log = &saved->summary.log;
	struct operation_totals *const both[] = { &log->finished, &log->waiting };

	if (log->finished.count + log->waiting.count > listed_before)
		strings_add_unique(
			&saved->summary.coverage_warnings,
			"slow operations that the files sum up but do not list; a higher --rate lists more, and each file alone shows its own summary");
	for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
		const struct operation_totals before = *both[i];

		operation_totals_free(both[i]);
		both[i]->unexamined = before.unexamined;
		both[i]->unexamined_ns = before.unexamined_ns;
	}
	for (guint i = 0; i < saved->operations->len; i++) {
		const struct operation *each =
			&g_array_index(saved->operations, struct operation, i);

		operation_totals_add(each->is_finished ? &log->finished : &log->waiting, each);
	}
}

void saved_operations_join(struct saved_operations *saved)
{
	struct join_counts *counts = &saved->summary.commands;
	uint64_t listed;

	if (!saved->hosts || saved->hosts->len < 2)
		return;
	listed = saved->operations->len;
	*counts = commands_join(saved->operations, saved->unchosen_commands, saved->hosts);
	if (!counts->matched && !counts->fast_in_target)
		return;
	sum_again(saved, listed);
	/* The hosts watched side by side. */
	saved->summary.span_ns = saved->longest_span_ns;
}
