// SPDX-License-Identifier: MIT
#include "why/print.h"

#include <inttypes.h>
#include <math.h>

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

struct line join_counts_text(const struct join_counts *counts)
{
	const uint64_t all = counts->matched + counts->fast_in_target + counts->unmatched;
	struct line line = { "" };

	if (!all)
		return line;
	WRITE(line.text,
	      "of %s over NVMe/TCP: %" PRIu64 " matched with the target's record, %" PRIu64
	      " under the target's threshold, %" PRIu64 " not matched",
	      counted(all, "command").text, counts->matched, counts->fast_in_target,
	      counts->unmatched);
	if (counts->only_in_target)
		WRITE(line.text, "; %" PRIu64 " more only in the target's file",
		      counts->only_in_target);
	if (counts->clock_error_ns)
		WRITE(line.text, "; the target's clock is %s %s, to within %s",
		      format_ns(fabs((double)counts->clock_offset_ns)).text,
		      counts->clock_offset_ns < 0 ? "behind" : "ahead",
		      format_ns((double)counts->clock_error_ns).text);
	return line;
}

static void print_summary(FILE *stream, const struct why_summary *summary)
{
	const struct line commands = join_counts_text(&summary->commands);

	if (summary->log.finished.count || summary->log.waiting.count)
		fputc('\n', stream);
	operation_log_print(stream, &summary->log, summary->span_ns);
	if (commands.text[0])
		fprintf(stream, "%s\n", commands.text);
	for (size_t i = 0; i < summary->coverage_warnings.count; i++)
		fprintf(stream, "not measured: %s\n", summary->coverage_warnings.items[i]);
}

const struct why_view why_text_view = { operation_print, print_missed, print_summary };
