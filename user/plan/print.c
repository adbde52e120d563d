// SPDX-License-Identifier: MIT
#include "plan/print.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "model/print_findings.h"
#include "util/table.h"

void print_command(FILE *stream, const struct strings *command)
{
	char quoted[QUOTED_SIZE], safe[QUOTED_SIZE];

	for (size_t i = 0; i < command->count; i++) {
		text_quote(quoted, sizeof(quoted), command->items[i]);
		text_escape(safe, sizeof(safe), quoted, ESCAPE_CONTROL);
		fprintf(stream, "%s%s", i ? " " : "", safe);
	}
}

/* An attribute of a disk or an interrupt is named well enough by its subject and id. */
static void describe_attribute(FILE *stream, const struct step *step, const char *from,
			       const char *to)
{
	fputs(strstr(step->path, "/kernel/config/") ? strrchr(step->path, '/') + 1 : step->id,
	      stream);
	if (step->is_unshown)
		fputs(": not shown", stream);
	else
		fprintf(stream, ": %s%s%s", from ? from : "", from ? " -> " : "", to ? to : "");
}

static void describe(FILE *stream, const struct step *step, bool is_backwards)
{
	const char *from = is_backwards ? step->value : step->old;
	const char *to = is_backwards ? step->old : step->value;

	if (step->kind == STEP_RUN)
		print_command(stream, &step->command);
	else if (step->kind == STEP_SET)
		describe_attribute(stream, step, from, to);
	else if (!to)
		fprintf(stream, "remove %s", step->path);
	else if (step->kind == STEP_DIR || step->kind == STEP_LINK)
		fprintf(stream, "%s %s", step->kind == STEP_LINK ? "link" : "make", step->path);
	else if (step->is_unshown)
		fprintf(stream, "write %s", step->path);
	else
		fprintf(stream, "%s %s: %.*s", step->kind == STEP_LINE ? "add to" : "write",
			step->path, (int)strcspn(to, "\n"), to);
}

static void add_escaped(struct table *table, const char *text)
{
	size_t size = 4 * strlen(text) + 1;
	char *safe = malloc(size);

	table->out_of_memory |= !safe;
	if (safe)
		text_escape(safe, size, text, ESCAPE_CONTROL);
	table_cell(table, safe ? safe : "");
	free(safe);
}

static void add_row(struct table *table, const struct step *step, enum plan_showing showing)
{
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	if (stream) {
		describe(stream, step, showing == SHOW_REVERTED);
		fclose(stream);
	}
	table->out_of_memory |= !text;
	if (showing != SHOW_PLANNED)
		table_cell(table, step->failure ? "failed" : step_outcome_name(step->outcome));
	table_cell(table, step_effect_name(step->effect));
	add_escaped(table, step->subject);
	add_escaped(table, text ? text : "");
	free(text);
}

static void print_counts(FILE *stream, const struct plan *plan, enum plan_showing showing)
{
	static const char *const words[STEP_OUTCOMES] = {
		[OUTCOME_PLANNED] = "to do",
		[OUTCOME_UNCHANGED] = "already so",
		[OUTCOME_BEGUN] = "begun",
		[OUTCOME_DONE] = "done",
		[OUTCOME_MANAGED] = "not pinned, since the kernel manages them",
		[OUTCOME_FAILED] = "failed",
		[OUTCOME_UNDONE] = "undone",
		[OUTCOME_LEFT] = "left as they now are",
		[OUTCOME_GONE] = "gone with their device",
	};
	const char *before = "Steps: ";

	for (enum step_outcome outcome = 0; outcome < STEP_OUTCOMES; outcome++) {
		bool is_stuck = showing == SHOW_REVERTED && outcome == OUTCOME_DONE;

		if (!plan_count(plan, outcome))
			continue;
		fprintf(stream, "%s%zu %s", before, plan_count(plan, outcome),
			is_stuck ? "still in force" : words[outcome]);
		before = ", ";
	}
	fputs(plan->count ? ".\n" : "There is nothing to do.\n", stream);
}

int plan_print(FILE *stream, const struct plan *plan, enum plan_showing showing, size_t columns)
{
	struct table table = { 0 };
	int result = 0;

	if (plan_count(plan, OUTCOME_UNCHANGED) < plan->count) {
		if (showing != SHOW_PLANNED)
			table_left_column(&table, "OUTCOME");
		table_left_column(&table, "EFFECT");
		table_left_column(&table, "SUBJECT");
		table_left_column(&table, "CHANGE");
		for (size_t i = 0; i < plan->count; i++)
			if (plan->steps[i].outcome != OUTCOME_UNCHANGED)
				add_row(&table, &plan->steps[i], showing);
		result = table_finish(&table, stream, SIZE_MAX);
	}
	print_counts(stream, plan, showing);
	for (size_t i = 0; i < plan->count; i++)
		if (plan->steps[i].failure)
			fprintf(stream, "Failed: %s\n", plan->steps[i].failure);
	findings_print(stream, &plan->notes, columns);
	return result;
}

static void add_step(struct json object, const struct step *step)
{
	json_add_string(object, "id", step->id);
	json_add_string(object, "subject", step->subject);
	json_add_string(object, "kind", step_kind_name(step->kind));
	json_add_string(object, "effect", step_effect_name(step->effect));
	json_add_string(object, "outcome",
			step->failure ? "failed" : step_outcome_name(step->outcome));
	if (step->kind == STEP_RUN)
		json_add_strings(object, "command", &step->command);
	else
		json_add_string(object, "path", step->path);
	if (step->old && !step->is_unshown)
		json_add_string(object, "old", step->old);
	if (step->value && !step->is_unshown)
		json_add_string(object, "value", step->value);
	if (step->failure)
		json_add_string(object, "error", step->failure);
}

void plan_add_json(struct json document, const struct plan *plan)
{
	struct json list = json_add_array(document, "steps");

	for (size_t i = 0; i < plan->count; i++)
		add_step(json_add_object(list, NULL), &plan->steps[i]);
	findings_add_json(document, &plan->notes);
}
