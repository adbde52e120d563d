// SPDX-License-Identifier: MIT
#include "plan/print.h"

#include <glib.h>
#include <string.h>

#include "model/print_findings.h"
#include "util/table.h"

/* A user may pass a key through to nvme-cli. */
static char *without_key(const char *word)
{
	const char *key = strstr(word, "DHHC-1:");

	if (!key)
		key = strstr(word, "NVMeTLSkey-1:");
	return key ? g_strdup_printf("%.*s...", (int)(key - word), word) : g_strdup(word);
}

static void append_command(GString *text, const struct strings *command)
{
	char quoted[QUOTED_SIZE], safe[QUOTED_SIZE];

	for (size_t i = 0; i < command->count; i++) {
		g_autofree char *word = without_key(command->items[i]);

		text_quote(quoted, sizeof(quoted), word);
		text_escape(safe, sizeof(safe), quoted, ESCAPE_CONTROL);
		g_string_append_printf(text, "%s%s", i ? " " : "", safe);
	}
}

void print_command(FILE *stream, const struct strings *command)
{
	g_autoptr(GString) text = g_string_new(NULL);

	append_command(text, command);
	fputs(text->str, stream);
}

/* An attribute of a disk or an interrupt is named well enough by its subject and id. */
static void describe_attribute(GString *text, const struct step *step, const char *from,
			       const char *to)
{
	g_string_append(text, strstr(step->path, "/kernel/config/") ? strrchr(step->path, '/') + 1
								    : step->id);
	if (step->is_unshown)
		g_string_append(text, ": not shown");
	else
		g_string_append_printf(text, ": %s%s%s", from ? from : "", from ? " -> " : "",
				       to ? to : "");
}

static void describe(GString *text, const struct step *step, bool is_backwards)
{
	const char *from = is_backwards ? step->value : step->old;
	const char *to = is_backwards ? step->old : step->value;

	if (step->kind == STEP_RUN)
		append_command(text, &step->command);
	else if (step->kind == STEP_ACTION)
		g_string_append(text, step->value);
	else if (step->kind == STEP_SET)
		describe_attribute(text, step, from, to);
	else if (step->line)
		g_string_append_printf(text, "remove from %s: %s", step->path, step->line);
	else if (!to)
		g_string_append_printf(text, "remove %s", step->path);
	else if (step->kind == STEP_DIR || step->kind == STEP_LINK)
		g_string_append_printf(text, "%s %s", step->kind == STEP_LINK ? "link" : "make",
				       step->path);
	else if (step->is_unshown)
		g_string_append_printf(text, "write %s", step->path);
	else
		g_string_append_printf(text, "%s %s: %.*s",
				       step->kind == STEP_LINE ? "add to" : "write", step->path,
				       (int)strcspn(to, "\n"), to);
}

static void add_escaped(struct table *table, const char *text)
{
	size_t size = 4 * strlen(text) + 1;
	g_autofree char *safe = g_malloc(size);

	text_escape(safe, size, text, ESCAPE_CONTROL);
	table_cell(table, safe);
}

static void add_row(struct table *table, const struct step *step, enum plan_showing showing)
{
	g_autoptr(GString) change = g_string_new(NULL);

	describe(change, step, showing == SHOW_REVERTED);
	if (showing != SHOW_PLANNED)
		table_cell(table, step->failure ? "failed" : step_outcome_name(step->outcome));
	table_cell(table, step_effect_name(step->effect));
	add_escaped(table, step->subject);
	add_escaped(table, change->str);
}

static void print_counts(FILE *stream, const struct plan *plan, enum plan_showing showing)
{
	static const char *const words[STEP_OUTCOMES] = {
		[OUTCOME_PLANNED] = "to do",
		[OUTCOME_UNCHANGED] = "already in place",
		[OUTCOME_BEGUN] = "begun",
		[OUTCOME_DONE] = "done",
		[OUTCOME_MANAGED] = "not pinned because the kernel manages those interrupts",
		[OUTCOME_FAILED] = "failed",
		[OUTCOME_UNDONE] = "undone",
		[OUTCOME_LEFT] = "not undone because something else changed them",
		[OUTCOME_GONE] = "not undone because their device is gone",
	};
	const char *separator = "Steps: ";

	if (plan->count && plan_count(plan, OUTCOME_UNCHANGED) == plan->count) {
		if (plan->count == 1)
			fputs("Nothing to change: the only step is already in place.\n", stream);
		else
			fprintf(stream, "Nothing to change: all %zu steps are already in place.\n",
				plan->count);
		return;
	}
	for (enum step_outcome outcome = 0; outcome < STEP_OUTCOMES; outcome++) {
		bool is_still_applied = showing == SHOW_REVERTED && outcome == OUTCOME_DONE;

		if (!plan_count(plan, outcome))
			continue;
		fprintf(stream, "%s%zu %s", separator, plan_count(plan, outcome),
			is_still_applied ? "still applied" : words[outcome]);
		separator = ", ";
	}
	fputs(plan->count ? ".\n" : "There is nothing to do.\n", stream);
}

void plan_print(FILE *stream, const struct plan *plan, enum plan_showing showing, size_t columns)
{
	struct table table = { 0 };

	if (plan_count(plan, OUTCOME_UNCHANGED) < plan->count) {
		if (showing != SHOW_PLANNED)
			table_left_column(&table, "OUTCOME");
		table_left_column(&table, "EFFECT");
		table_left_column(&table, "SUBJECT");
		table_left_column(&table, "CHANGE");
		for (size_t i = 0; i < plan->count; i++)
			if (plan->steps[i].outcome != OUTCOME_UNCHANGED)
				add_row(&table, &plan->steps[i], showing);
		table_finish(&table, stream, SIZE_MAX);
	}
	print_counts(stream, plan, showing);
	for (size_t i = 0; i < plan->count; i++)
		if (plan->steps[i].failure)
			fprintf(stream, "Failed: %s\n", plan->steps[i].failure);
	findings_print(stream, &plan->notes, columns);
}

static void add_command(struct json list, const struct strings *command)
{
	for (size_t i = 0; i < command->count; i++) {
		g_autofree char *word = without_key(command->items[i]);

		json_add_string(list, NULL, word);
	}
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
		add_command(json_add_array(object, "command"), &step->command);
	else if (step->path)
		json_add_string(object, "path", step->path);
	if (step->old && !step->is_unshown)
		json_add_string(object, "old", step->old);
	if (step->value && !step->is_unshown)
		json_add_string(object, "value", step->value);
	if (step->failure)
		json_add_string(object, "error", step->failure);
}

static bool changes_node(const struct plan *plan, enum plan_showing showing)
{
	if (showing == SHOW_APPLIED)
		return plan_has_changed(plan);
	return plan_count(plan, OUTCOME_PLANNED) || plan_count(plan, OUTCOME_UNDONE);
}

void plan_add_json(struct json document, const struct plan *plan, enum plan_showing showing)
{
	struct json list;

	json_add_bool(document, "changed", changes_node(plan, showing));
	list = json_add_array(document, "steps");
	for (size_t i = 0; i < plan->count; i++)
		add_step(json_add_object(list, NULL), &plan->steps[i]);
	findings_add_json(document, &plan->notes);
}
