// SPDX-License-Identifier: MIT
#include "checks/cmd_diagnose_past.h"

#include "checks/past_diagnosis.h"
#include "checks/print_diagnosis.h"
#include "record/print_history.h"

static int print(struct invocation *invocation, const struct history_contents *contents,
		 const struct diagnosis *diagnosis, const struct strings *coverage_warnings)
{
	const struct history *history = contents->history;
	size_t columns;
	int result = command_open_output(invocation, &columns);
	FILE *stream = invocation->output.stream;

	if (result)
		return result;
	if (invocation->as_json) {
		const struct json document = json_begin();

		diagnosis_add_json(document, diagnosis, coverage_warnings);
		history_add_contents_json(document, contents);
		json_finish(document, stream);
	} else {
		const guint steps = history->steps->len;

		fprintf(stream, "%s, %s\n", contents->hostname,
			time_range_phrase(steps ? history_range_of(history, 0, steps)
						: history->range)
				.text);
		diagnosis_print_text(stream, diagnosis, columns);
		history_print_contents(stream, contents, true, columns);
	}
	invocation->has_problem = diagnosis->outcome == OUTCOME_PROBLEM;
	return command_flush(invocation);
}

int diagnose_history(struct invocation *invocation, const struct past_options *past)
{
	struct error *error = &invocation->error;
	struct past_context context = { 0 };
	struct diagnosis diagnosis = { 0 };
	struct strings warnings = { 0 };
	struct history history;
	int result = past_open_with_incidents(&history, past, COARSEST_LEVEL, error);

	if (!result)
		result = past_context_read(&context, &history, error);
	if (!result)
		result = diagnose_past(&history, &context, &diagnosis, &warnings, error);
	if (result)
		goto out;
	history_list_notes(&history, false, &warnings);
	for (size_t i = 0; i < warnings.count; i++)
		say(warnings.items[i]);
	past_context_note_renamings(&context);
	result = print(invocation,
		       &(struct history_contents){ &history, context.latest.hostname,
						   context.incidents, context.events },
		       &diagnosis, &warnings);
out:
	strings_free(&warnings);
	diagnosis_free(&diagnosis);
	past_context_free(&context);
	history_close(&history);
	return result;
}
