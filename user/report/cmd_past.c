// SPDX-License-Identifier: MIT
#include "report/cmd_past.h"

#include <errno.h>

#include "checks/past_diagnosis.h"
#include "record/print_history.h"

struct past_report {
	struct history history;
	struct past_context context;
	GArray *summaries, *ranges; /* of each part */
	struct strings names;
};

/* The longest steps of which a chart's column still has two. */
static unsigned int choose_level(struct time_range held)
{
	unsigned int level = COARSEST_LEVEL;

	while (level &&
	       2 * history_step_ns(level) * TIMELINE_COLUMNS > held.until_ns - held.since_ns)
		level--;
	return level;
}

static int add_part(struct past_report *report, size_t first, size_t end, struct error *error)
{
	const struct time_range range = history_range_of(&report->history, first, end);
	struct history_source steps = history_source(&report->history, first, end);
	struct recording_summary *summary;
	struct phrase name = { "the history from " };
	int result;

	WRITE(name.text, "%s", time_range_phrase(range).text);
	strings_add(&report->names, name.text);
	g_array_set_size(report->summaries, report->summaries->len + 1);
	summary = &g_array_index(report->summaries, struct recording_summary,
				 report->summaries->len - 1);
	result = recording_summary_read(&steps.source, report->names.items[report->names.count - 1],
					summary, error);
	if (result)
		return result;
	if (!summary->total.interval_count) {
		g_array_set_size(report->summaries, report->summaries->len - 1);
		return 0;
	}
	diagnosis_add_incidents(&summary->diagnosis, &summary->total, &report->context,
				&report->history, first, end);
	g_array_append_val(report->ranges, range);
	return 0;
}

static int read_parts(struct past_report *report, const struct past_options *past,
		      struct error *error)
{
	struct history *history = &report->history;
	int result = past_open(history, past, COARSEST_LEVEL, error);

	if (!result)
		result = history_select(
			history, past->range,
			choose_level(history_range_of(history, 0, history->steps->len)), error);
	if (!result)
		result = past_context_read(&report->context, history, error);
	for (size_t first = 0, end; !result && first < history->steps->len; first = end) {
		end = history_part_end(history, first);
		result = add_part(report, first, end, error);
	}
	if (result || report->summaries->len)
		return result;
	return error_set(error, -EBADMSG, "history-damaged", "all of that span is damaged in %s",
			 history->dir);
}

static void free_summary(void *summary)
{
	recording_summary_free(summary);
}

int report_history(struct invocation *invocation, const struct report_form *form,
		   const struct past_options *past)
{
	struct past_report report = {
		.summaries = g_array_new(false, true, sizeof(struct recording_summary)),
		.ranges = g_array_new(false, false, sizeof(struct time_range)),
	};
	const struct benchmarks none = { 0 };
	struct report_inputs inputs = { .benchmarks = &none };
	int result = report_check_targets(form, &invocation->operands, &invocation->error);

	g_array_set_clear_func(report.summaries, free_summary);
	if (!result)
		result = read_parts(&report, past, &invocation->error);
	if (result)
		goto out;
	inputs.summaries = (struct recording_summary *)report.summaries->data;
	inputs.summary_count = report.summaries->len;
	history_list_notes(&report.history, true, &inputs.summaries[0].notes);
	past_say_notes(&report.history, true);
	diagnosis_add_incidents_in_gaps(&inputs.summaries[0].diagnosis, &report.context,
					report.ranges);
	for (size_t i = 0; i < inputs.summary_count; i++) {
		diagnosis_note_gaps(&inputs.summaries[i].diagnosis, &report.history);
		invocation->has_problem |= inputs.summaries[i].diagnosis.outcome == OUTCOME_PROBLEM;
	}
	result = report_write(form, &inputs, &invocation->error);
out:
	g_array_unref(report.summaries);
	g_array_unref(report.ranges);
	strings_free(&report.names);
	past_context_free(&report.context);
	history_close(&report.history);
	return result;
}
