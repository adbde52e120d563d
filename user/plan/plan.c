// SPDX-License-Identifier: MIT
#include "plan/plan.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "util/file.h"
#include "util/safe_path.h"
#include "util/vector.h"

#define WANTED_UNITS "/etc/systemd/system/multi-user.target.wants"

int plan_check(struct plan *plan, int result, const struct error *why)
{
	if (result && !plan->result) {
		plan->result = why ? result : error_no_memory(&plan->error);
		if (why)
			plan->error = *why;
	}
	return plan->result;
}

void plan_refuse(struct plan *plan, int code, const char *id, const char *format, ...)
{
	struct error raw, why;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(raw.text, sizeof(raw.text), format, arguments);
	va_end(arguments);
	plan_check(plan, error_set(&why, code, id, "%s", raw.text), &why);
}

const char *plan_copy(struct plan *plan, const char *text)
{
	if (!text)
		return NULL;
	if (!strings_add(&plan->texts, text))
		return plan->texts.items[plan->texts.count - 1];
	plan_check(plan, -ENOMEM, NULL);
	return "";
}

const char *plan_text(struct plan *plan, const char *format, ...)
{
	va_list arguments;
	const char *kept;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	plan_check(plan, text ? 0 : -ENOMEM, NULL);
	kept = text ? plan_copy(plan, text) : "";
	free(text);
	return kept;
}

void plan_set_value(struct plan *plan, struct step *step, const char *value)
{
	for (size_t i = 0; i < plan->texts.count; i++) {
		char *copy;

		if (plan->texts.items[i] != step->value)
			continue;
		copy = strdup(value);
		plan_check(plan, copy ? 0 : -ENOMEM, NULL);
		if (copy) {
			free(plan->texts.items[i]);
			step->value = plan->texts.items[i] = copy;
		}
		return;
	}
}

static struct strings copy_list(struct plan *plan, const struct strings *list)
{
	struct strings copy = { 0 };

	for (size_t i = 0; i < list->count; i++)
		plan_check(plan, strings_add(&copy, list->items[i]), NULL);
	return copy;
}

struct step *plan_append(struct plan *plan, const struct step *step)
{
	struct step *added = vector_grow(plan->steps, plan->count, sizeof(*added));

	if (!added) {
		plan_check(plan, -ENOMEM, NULL);
		return NULL;
	}
	plan->steps = added;
	added += plan->count++;
	*added = *step;
	const char **texts[] = { &added->id,
				 &added->subject,
				 &added->failure,
				 &added->path,
				 &added->old,
				 &added->value,
				 &added->identity_check_path,
				 &added->identity_check };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		*texts[i] = plan_copy(plan, *texts[i]);
	added->collateral = copy_list(plan, &step->collateral);
	added->command = copy_list(plan, &step->command);
	added->undo_command = copy_list(plan, &step->undo_command);
	return added;
}

struct step *plan_add(struct plan *plan, const struct step *step)
{
	struct step *added = plan_append(plan, step);
	struct error why;
	char *state;

	if (!added)
		return NULL;
	plan_check(plan, step_read(added, &state, &why), &why);
	added->old = plan_copy(plan, state);
	added->outcome =
		step_states_match(added, state, added->value) ? OUTCOME_UNCHANGED : OUTCOME_PLANNED;
	free(state);
	return added;
}

void plan_add_words(struct plan *plan, const char *const *command, const char *const *undo)
{
	if (plan->result)
		return;
	for (; command && *command; command++)
		plan_check(plan, strings_add(&plan->steps[plan->count - 1].command, *command),
			   NULL);
	for (; undo && *undo; undo++)
		plan_check(plan, strings_add(&plan->steps[plan->count - 1].undo_command, *undo),
			   NULL);
}

void plan_add_run(struct plan *plan, const struct step *step, const char *const *command,
		  const char *const *undo)
{
	struct step *added = plan_append(plan, step);

	if (added)
		added->kind = STEP_RUN;
	plan_add_words(plan, command, undo);
}

static bool makes_dir(const struct plan *plan, const char *path)
{
	for (size_t i = 0; i < plan->count; i++)
		if (plan->steps[i].kind == STEP_DIR && !strcmp(plan->steps[i].path, path))
			return true;
	return false;
}

void plan_add_dirs(struct plan *plan, const struct step *step)
{
	const char *whole = step->path;
	struct error error;

	if (safe_path_check_links(whole, &error))
		plan_refuse(plan, -EPERM, error.id, "%s", error.text);
	for (size_t length = 1; whole[length - 1]; length++) {
		struct step dir = *step;
		struct path part;

		if ((whole[length] && whole[length] != '/') || whole[length - 1] == '/')
			continue;
		part = path_of("%.*s", (int)length, whole);
		dir.kind = STEP_DIR;
		dir.path = part.text;
		dir.value = "";
		dir.mode = whole[length] ? 0755 : step->mode;
		if (access(part.text, F_OK) && !makes_dir(plan, part.text))
			plan_add(plan, &dir);
	}
}

bool plan_enable_unit(struct plan *plan, const char *unit)
{
	static const char *const dirs[] = { "/etc", "/usr/local/lib", "/usr/lib", "/lib" };
	struct step step = { .effect = EFFECT_NEXT_BOOT,
			     .id = "unit",
			     .subject = unit,
			     .path = WANTED_UNITS,
			     .mode = 0755 };

	for (size_t i = 0; i < ARRAY_SIZE(dirs); i++) {
		const char *file = plan_text(plan, "%s/systemd/system/%s", dirs[i], unit);

		if (access(file, F_OK))
			continue;
		plan_add_dirs(plan, &step);
		step.kind = STEP_LINK;
		step.path = plan_text(plan, WANTED_UNITS "/%s", unit);
		step.value = file;
		plan_add(plan, &step);
		return true;
	}
	return false;
}

void plan_require(struct plan *plan, struct precondition precondition)
{
	struct precondition *preconditions =
		vector_grow(plan->preconditions, plan->precondition_count, sizeof(*preconditions));
	struct error why;

	plan_check(plan, preconditions ? 0 : -ENOMEM, NULL);
	if (!preconditions)
		return;
	plan->preconditions = preconditions;
	preconditions[plan->precondition_count++] =
		(struct precondition){ precondition.kind, plan_copy(plan, precondition.path),
				       plan_copy(plan, precondition.word) };
	plan_check(plan, precondition_check(&precondition, &why), &why);
}

void plan_note(struct plan *plan, const char *id, enum severity severity, const char *subject,
	       const char *remedy, const char *format, ...)
{
	struct finding note = { .id = id, .severity = severity };
	char raw[sizeof(note.evidence)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(raw, sizeof(raw), format, arguments);
	va_end(arguments);
	text_escape(note.evidence, sizeof(note.evidence), raw, ESCAPE_CONTROL);
	text_escape(note.subject, sizeof(note.subject), subject, ESCAPE_CONTROL);
	text_copy(note.remedy, sizeof(note.remedy), remedy);
	plan_check(plan, findings_add(&plan->notes, &note), NULL);
}

const char *word_find_node(const char *word, const struct candidate *drive)
{
	const char *equals = strchr(word, '='), *value = equals ? equals + 1 : word;

	return strcmp(value, drive->drive.node) ? NULL : value;
}

const struct step *plan_first_use(const struct plan *plan, const struct candidate *drive)
{
	for (size_t i = 0; i < plan->count; i++)
		for (size_t j = 0; j < plan->steps[i].command.count; j++)
			if (word_find_node(plan->steps[i].command.items[j], drive))
				return &plan->steps[i];
	return NULL;
}

size_t plan_count(const struct plan *plan, enum step_outcome outcome)
{
	size_t count = 0;

	for (size_t i = 0; i < plan->count; i++)
		count += plan->steps[i].outcome == outcome;
	return count;
}

int plan_finish(const struct plan *plan, struct error *error)
{
	if (plan->result)
		*error = plan->error;
	return plan->result;
}

void plan_free(struct plan *plan)
{
	for (size_t i = 0; i < plan->count; i++) {
		strings_free(&plan->steps[i].collateral);
		strings_free(&plan->steps[i].command);
		strings_free(&plan->steps[i].undo_command);
	}
	free(plan->steps);
	free(plan->preconditions);
	findings_free(&plan->notes);
	strings_free(&plan->texts);
	*plan = (struct plan){ 0 };
}
