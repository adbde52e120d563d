// SPDX-License-Identifier: MIT
#include "why/print.h"

#include "util/units.h"

static void print_missed(FILE *stream, const struct missed_operations *missed)
{
	const uint64_t count = missed->unlisted + missed->log->finished.unexamined +
			       missed->log->waiting.unexamined;

	if (count)
		fprintf(stream, "suppressed: %s in %s\n",
			counted(count, "more slow operation").text,
			format_ns((double)missed->span_ns).text);
}

static void print_summary(FILE *stream, const struct why_summary *summary)
{
	if (summary->log.finished.count || summary->log.waiting.count)
		fputc('\n', stream);
	operation_log_print(stream, &summary->log, summary->span_ns);
	for (size_t i = 0; i < summary->coverage_warnings.count; i++)
		fprintf(stream, "not measured: %s\n", summary->coverage_warnings.items[i]);
}

const struct why_view why_text_view = { operation_print, print_missed, print_summary };
