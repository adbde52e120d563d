// SPDX-License-Identifier: MIT
#include "plan/plan.h"

#include <errno.h>
#include <glib.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "util/array_size.h"
#include "util/file.h"
#include "util/safe_path.h"

#define WANTED_UNITS "/etc/systemd/system/multi-user.target.wants"

int plan_check(struct plan *plan, int result, const struct error *why)
{
	if (result && !plan->result) {
		plan->result = result;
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
	strings_add(&plan->texts, text);
	return plan->texts.items[plan->texts.count - 1];
}

const char *plan_text(struct plan *plan, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return plan_copy(plan, text);
}

void plan_set_value(struct plan *plan, struct step *step, const char *value)
{
	for (size_t i = 0; i < plan->texts.count; i++) {
		char *old = plan->texts.items[i];

		if (old != step->value)
			continue;
		step->value = plan->texts.items[i] = g_strdup(value);
		g_free(old);
		return;
	}
}

static struct strings copy_list(const struct strings *list)
{
	struct strings copy = { 0 };

	for (size_t i = 0; i < list->count; i++)
		strings_add(&copy, list->items[i]);
	return copy;
}

struct step *plan_append(struct plan *plan, const struct step *step)
{
	struct step copy = *step;
	const char **texts[] = { &copy.id,
				 &copy.subject,
				 &copy.failure,
				 &copy.path,
				 &copy.old,
				 &copy.value,
				 &copy.line,
				 &copy.argument,
				 &copy.identity_check_path,
				 &copy.identity_check };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		*texts[i] = plan_copy(plan, *texts[i]);
	copy.collateral = copy_list(&step->collateral);
	copy.command = copy_list(&step->command);
	copy.undo_command = copy_list(&step->undo_command);
	plan->steps = g_renew(struct step, plan->steps, plan->count + 1);
	plan->steps[plan->count] = copy;
	return &plan->steps[plan->count++];
}

/* Whether an earlier step removes the path, or a directory above it. */
static bool is_removed(const struct plan *plan, const char *path)
{
	for (size_t i = 0; i < plan->count; i++) {
		const struct step *step = &plan->steps[i];

		if (step->is_final && !step->value && step->outcome == OUTCOME_PLANNED &&
		    g_str_has_prefix(path, step->path) && strchr("/", path[strlen(step->path)]))
			return true;
	}
	return false;
}

struct step *plan_add(struct plan *plan, const struct step *step)
{
	const bool is_gone = is_removed(plan, step->path);
	struct step *added = plan_append(plan, step);
	g_autofree char *state = NULL;
	struct error why;

	if (!is_gone)
		plan_check(plan, step_read(added, &state, &why), &why);
	added->old = plan_copy(plan, state);
	added->outcome =
		step_states_match(added, state, added->value) ? OUTCOME_UNCHANGED : OUTCOME_PLANNED;
	return added;
}

void plan_add_words(struct plan *plan, const char *const *command, const char *const *undo)
{
	struct step *last = &plan->steps[plan->count - 1];

	for (; command && *command; command++)
		strings_add(&last->command, *command);
	for (; undo && *undo; undo++)
		strings_add(&last->undo_command, *undo);
}

void plan_add_run(struct plan *plan, const struct step *step, const char *const *command,
		  const char *const *undo)
{
	plan_append(plan, step)->kind = STEP_RUN;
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

bool unit_is_installed(const char *unit)
{
	struct plan unused = { 0 };
	bool is_installed = plan_enable_unit(&unused, unit);

	plan_free(&unused);
	return is_installed;
}

void plan_require(struct plan *plan, struct precondition precondition)
{
	struct error why;

	precondition.path = plan_copy(plan, precondition.path);
	precondition.word = plan_copy(plan, precondition.word);
	plan->preconditions =
		g_renew(struct precondition, plan->preconditions, plan->precondition_count + 1);
	plan->preconditions[plan->precondition_count++] = precondition;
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
	findings_add(&plan->notes, &note);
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

bool plan_has_changed(const struct plan *plan)
{
	for (size_t i = 0; i < plan->count; i++) {
		const struct step *step = &plan->steps[i];

		if (step->outcome == OUTCOME_DONE || step->outcome == OUTCOME_LEFT ||
		    (step->has_written && step->outcome != OUTCOME_UNDONE && !step->is_undone) ||
		    (step->has_written && step->effect == EFFECT_DESTROYS_DATA))
			return true;
	}
	return false;
}

bool plan_has(const struct plan *plan, const char *id)
{
	for (size_t i = 0; i < plan->count; i++)
		if (plan->steps[i].outcome != OUTCOME_UNCHANGED && !strcmp(plan->steps[i].id, id))
			return true;
	return false;
}

void plan_move(struct plan *plan, const char *id, size_t place)
{
	for (size_t i = place; i < plan->count; i++) {
		const struct step step = plan->steps[i];

		if (strcmp(step.id, id) != 0)
			continue;
		memmove(plan->steps + place + 1, plan->steps + place, (i - place) * sizeof(step));
		plan->steps[place] = step;
		return;
	}
}

void plan_make_extra(struct plan *plan, size_t first)
{
	for (size_t i = first; i < plan->count; i++)
		plan->steps[i].is_extra = true;
}

int plan_finish(const struct plan *plan, struct error *error)
{
	if (plan->result)
		*error = plan->error;
	return plan->result;
}

void plan_free(struct plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		step_free(&plan->steps[i]);
	g_free(plan->steps);
	g_free(plan->preconditions);
	findings_free(&plan->notes);
	strings_free(&plan->texts);
	*plan = (struct plan){ 0 };
}
