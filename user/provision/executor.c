// SPDX-License-Identifier: MIT
#include "provision/executor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/child.h"
#include "host/sysfs.h"

static int run(const struct strings *command, struct error *error)
{
	char **argv = calloc(command->count + 1, sizeof(*argv));
	int result;

	if (!argv)
		return error_no_memory(error);
	memcpy(argv, command->items, command->count * sizeof(*argv));
	result = child_run(argv, NULL, error);
	free(argv);
	return result;
}

static bool has_same_owner(const struct step *step)
{
	char witness[SYSFS_VALUE_SIZE];

	return !step->witness_path || !step->witness ||
	       (!sysfs_read(AT_FDCWD, step->witness_path, witness, sizeof(witness)) &&
		!strcmp(witness, step->witness));
}

static bool is_ours(const struct step *step, const char *state)
{
	/* A write that was cut short may have gone part of the way, as with huge pages. */
	return step->outcome == OUTCOME_BEGUN || step_states_match(step, state, step->value);
}

static int restore(const struct step *step, struct error *error)
{
	int result = step_write(step, step->old, error);

	for (size_t i = 0; i + 1 < step->collateral.count && !result; i += 2) {
		const struct step reset = { .kind = STEP_SET, .path = step->collateral.items[i] };
		char *state;

		result = step_read(&reset, &state, error);
		if (!result && state && strcmp(state, step->collateral.items[i + 1]) != 0)
			result = step_write(&reset, step->collateral.items[i + 1], error);
		free(state);
	}
	return result;
}

/* Leaves the outcome alone if it fails, or if there is no way back. */
static int undo_step(struct step *step, struct error *error)
{
	enum step_outcome outcome = OUTCOME_UNDONE;
	char *state = NULL;
	int result = 0;

	if (step->kind == STEP_RUN && !step->undo_command.count)
		return 0;
	if (step->kind == STEP_RUN)
		result = run(&step->undo_command, error);
	else if (step->effect == EFFECT_FREEZES_QUEUE && has_same_owner(step))
		result = drive_check_responsive(step->subject, error);
	if (!result && step->kind != STEP_RUN && !step->needs_no_undo)
		result = step_read(step, &state, error);
	if (!result && step->kind != STEP_RUN && !step->needs_no_undo) {
		if (!has_same_owner(step) || (step->kind == STEP_SET && !state))
			outcome = OUTCOME_GONE;
		else if (!step_states_match(step, state, step->old) && !is_ours(step, state))
			outcome = OUTCOME_LEFT;
		else if (!step_states_match(step, state, step->old))
			result = restore(step, error);
	}
	free(state);
	if (result == -ENOTEMPTY) {
		outcome = OUTCOME_LEFT;
		result = 0;
	}
	if (!result)
		step->outcome = outcome;
	return result;
}

static int undo_steps(struct plan *plan, struct error *error)
{
	int first = 0;

	for (size_t i = plan->count; i--;) {
		struct step *step = &plan->steps[i];
		struct error why;
		int result = 0;

		if (step->outcome == OUTCOME_DONE || step->outcome == OUTCOME_BEGUN)
			result = undo_step(step, &why);
		else if (step->outcome == OUTCOME_MANAGED)
			step->outcome = OUTCOME_UNCHANGED;
		if (result)
			step->failure = plan_copy(plan, why.text);
		if (result && !first) {
			first = result;
			*error = why;
		}
	}
	return first;
}

int journal_revert(struct journal *journal, struct error *error)
{
	struct error why;
	int result = undo_steps(&journal->entries, error);
	int saved = journal_save(journal, result ? &why : error);

	return result ? result : saved;
}

/* An entry keeps the value from before our first change, unless somebody has made one since. */
static int record(struct journal *journal, const struct step *step, struct step **recorded,
		  struct error *error)
{
	struct step *entry = journal_find(journal, step);

	if (entry && is_ours(entry, step->old)) {
		plan_set_value(&journal->entries, entry, step->value);
	} else {
		if (entry)
			entry->outcome = OUTCOME_LEFT;
		entry = plan_append(&journal->entries, step);
	}
	*recorded = entry;
	if (!entry)
		return error_no_memory(error);
	entry->outcome = OUTCOME_BEGUN;
	return journal_save(journal, error);
}

/* Linux gives EIO, and EPERM from 6.12. */
static bool is_managed_irq(const struct step *step, int result)
{
	return (result == -EIO || result == -EPERM) && text_starts_with(step->path, "/proc/irq/");
}

static int write_and_read_back(struct step *step, char **state, struct error *error)
{
	int result = step_write(step, step->value, error);

	if (is_managed_irq(step, result)) {
		step->outcome = OUTCOME_MANAGED;
		return 0;
	}
	if (!result)
		result = step_read(step, state, error);
	if (!result && !step_states_match(step, *state, step->value))
		return error_set(error, -EDOM, "%s reads back as '%.64s', not '%.64s'", step->path,
				 *state && !step->is_unshown ? *state : "...",
				 step->value && !step->is_unshown ? step->value : "...");
	if (!result)
		step->outcome = OUTCOME_DONE;
	return result;
}

static int change(struct step *step, struct journal *journal, struct error *error)
{
	struct step *entry = NULL;
	char *state = NULL;
	int result = journal ? record(journal, step, &entry, error) : 0;

	if (!result)
		result = write_and_read_back(step, &state, error);
	if (journal && entry) {
		/* What it is now is what a revert must find. */
		const char *now = state ? state : step->old;

		plan_set_value(&journal->entries, entry, now ? now : step->value);
		entry->outcome = result ? OUTCOME_DONE : step->outcome;
		journal->is_unsaved = true;
	}
	free(state);
	return result;
}

static int apply_state(struct plan *plan, struct step *step, struct journal *journal,
		       struct error *error)
{
	char *state;
	int result = step_read(step, &state, error);

	if (result)
		return result;
	if (step_states_match(step, state, step->value) || (!state && step->may_be_missing)) {
		step->outcome = OUTCOME_UNCHANGED;
	} else if (!has_same_owner(step) ||
		   (step->kind == STEP_FILE && !step_states_match(step, state, step->old))) {
		result = error_set(error, -ESTALE, "%s has changed since the plan was made",
				   step->path);
	} else {
		step->old = plan_copy(plan, state);
		result = plan_finish(plan, error);
		if (!result)
			result = change(step, journal, error);
	}
	free(state);
	return result;
}

static int apply_command(const struct plan *plan, struct step *step,
			 const struct executor *executor, struct error *error)
{
	int result = 0;

	for (size_t i = 0; i < plan->drive_count && !result; i++)
		if (plan_first_use(plan, &plan->drives[i]) == step)
			result = vet_again(&plan->drives[i], error);
	if (!result && executor->announce)
		executor->announce(step);
	if (!result)
		result = run(&step->command, error);
	if (!result)
		step->outcome = OUTCOME_DONE;
	return result;
}

static int check_beforehand(const struct plan *plan, struct error *error)
{
	int result = plan_finish(plan, error);

	for (const struct step *step = plan->steps; step < plan->steps + plan->count; step++)
		if (!result && step->kind == STEP_RUN &&
		    !child_is_installed(step->command.items[0]))
			result = error_set(
				error, -ENOENT,
				"%s is not installed, or not on the PATH; nothing was changed",
				step->command.items[0]);
	for (size_t i = 0; i < plan->premise_count && !result; i++)
		result = premise_check(&plan->premises[i], error);
	for (size_t i = 0; i < plan->drive_count && !result; i++)
		result = vet_again(&plan->drives[i], error);
	return result;
}

static int give_up(struct plan *plan, int result, const struct error *why, struct error *error)
{
	size_t done = plan_count(plan, OUTCOME_DONE);
	struct error stuck;

	if (undo_steps(plan, &stuck))
		return error_set(error, result, "%.250s; and in undoing the rest, %s", why->text,
				 stuck.text);
	return error_set(error, result, "%s%s", why->text,
			 plan_count(plan, OUTCOME_UNDONE)
				 ? "; earlier steps were undone where they can be"
			 : done ? ""
				: "; nothing was changed");
}

int plan_apply(struct plan *plan, const struct executor *executor, struct error *error)
{
	int first = check_beforehand(plan, error), result = 0;
	struct error why;

	if (first)
		return first;
	for (size_t i = 0; i < plan->count && result != -EINTR; i++) {
		struct step *step = &plan->steps[i];

		if (step->outcome != OUTCOME_PLANNED)
			continue;
		if (executor->should_stop && executor->should_stop())
			result = error_set(&why, -EINTR, "interrupted");
		else if (step->kind == STEP_RUN)
			result = apply_command(plan, step, executor, &why);
		else
			result = apply_state(plan, step, executor->journal, &why);
		if (result && result != -EINTR) {
			step->outcome = OUTCOME_FAILED;
			step->failure = plan_copy(plan, why.text);
		}
		if (result && !step->is_extra)
			return give_up(plan, result, &why, error);
		if (result && !first) {
			first = result;
			*error = why;
		}
	}
	result = executor->journal && executor->journal->is_unsaved
			 ? journal_save(executor->journal, first ? &why : error)
			 : 0;
	return first ? first : result;
}
