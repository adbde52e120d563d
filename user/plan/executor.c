// SPDX-License-Identifier: MIT
#include "plan/executor.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>

#include "plan/attribute.h"
#include "sys/sysfs.h"
#include "trace/drain.h"
#include "util/child.h"

/* md resumes an array when the program that waits for its suspension is killed. */
#define SUSPEND_LIMIT_S 20

static int run(const struct strings *command, unsigned int limit_s, struct error *error)
{
	g_autofree char **argv = g_new0(char *, command->count + 1);

	memcpy(argv, command->items, command->count * sizeof(*argv));
	return child_run_within(argv, limit_s, NULL, error);
}

static bool is_same_device(const struct step *step)
{
	char identity_check[SYSFS_VALUE_SIZE];

	return !step->identity_check_path || !step->identity_check ||
	       (!sysfs_read(AT_FDCWD, step->identity_check_path, identity_check,
			    sizeof(identity_check)) &&
		!strcmp(identity_check, step->identity_check));
}

static bool holds_our_value(const struct step *step, const char *state)
{
	/* A write that was cut short may have gone part of the way, as with huge pages. */
	return step->outcome == OUTCOME_BEGUN || step_states_match(step, state, step->value);
}

static int restore_attribute(const char *path, const char *value, struct error *error)
{
	const struct step step = { .kind = STEP_SET, .path = path };
	g_autofree char *state = NULL;
	int result = step_read(&step, &state, error);

	if (result || !state || !strcmp(state, value))
		return result;
	return step_write(&step, value, error);
}

static int restore_collateral(const struct step *step, struct error *error)
{
	char *const *pairs = step->collateral.items;

	for (size_t i = 0; i + 1 < step->collateral.count; i += 2) {
		int result = restore_attribute(pairs[i], pairs[i + 1], error);

		if (result)
			return result;
	}
	return 0;
}

/* A restore that stops half-way is marked as begun, so that the next attempt finishes it. */
static int restore(struct step *step, const char *state, struct error *error)
{
	int result =
		step_states_match(step, state, step->old) ? 0 : step_write(step, step->old, error);

	if (!result || result == -EINPROGRESS)
		step->outcome = OUTCOME_BEGUN;
	if (result)
		return result;
	return restore_collateral(step, error);
}

static int undo_state(struct step *step, enum step_outcome *outcome, struct error *error)
{
	g_autofree char *state = NULL;
	int result;

	if (!is_same_device(step)) {
		*outcome = OUTCOME_GONE;
		return 0;
	}
	/*
	 * The kernel may still be blocked on our write, and show the old value until it finishes.
	 */
	if (step->outcome == OUTCOME_BEGUN && attribute_freezes_queue(step->path)) {
		result = drain_check(step->subject, error);
		if (result)
			return result;
	}
	result = step_read(step, &state, error);
	if (result)
		return result;
	if (step->kind == STEP_SET && !state)
		*outcome = OUTCOME_GONE;
	else if (holds_our_value(step, state))
		return restore(step, state, error);
	else if (!step_states_match(step, state, step->old))
		*outcome = OUTCOME_LEFT;
	return 0;
}

/* The step stays applied if this fails, or if it is a command with no undo. */
static int undo_step(struct step *step, struct error *error)
{
	enum step_outcome outcome = OUTCOME_UNDONE;
	int result = 0;

	if (step->write || step->is_final || (step->kind == STEP_RUN && !step->undo_command.count))
		return 0;
	if (step->kind == STEP_RUN)
		result = run(&step->undo_command, 0, error);
	else if (!step->needs_no_undo)
		result = undo_state(step, &outcome, error);
	if (result && result != -ENOTEMPTY)
		return result;
	step->outcome = result == -ENOTEMPTY ? OUTCOME_LEFT : outcome;
	return 0;
}

/* A change that nvmet blocks on may hold the lock of its whole configuration. */
static bool would_block(const struct plan *plan, const struct step *step)
{
	return plan->is_target_blocked && step->path && attribute_is_in_configfs(step->path);
}

static void note_if_blocked(struct plan *plan, const struct step *step, int result)
{
	plan->is_target_blocked |=
		result == -EINPROGRESS && step->path && attribute_is_in_configfs(step->path);
}

static int undo_steps(struct plan *plan, struct error *error)
{
	int first = 0;

	for (size_t i = plan->count; i--;) {
		struct step *step = &plan->steps[i];
		struct error why;
		int result = 0;

		if (would_block(plan, step))
			continue;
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
		note_if_blocked(plan, step, result);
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

void journal_predict_revert(struct journal *journal)
{
	for (size_t i = 0; i < journal->entries.count; i++) {
		struct step *step = &journal->entries.steps[i];
		g_autofree char *state = NULL;
		struct error ignored;
		const bool is_unknown = step_read(step, &state, &ignored);

		if (step->outcome == OUTCOME_MANAGED)
			step->outcome = OUTCOME_UNCHANGED;
		else if (!is_same_device(step) || (step->kind == STEP_SET && !state && !is_unknown))
			step->outcome = OUTCOME_GONE;
		else if (is_unknown || holds_our_value(step, state) ||
			 step_states_match(step, state, step->old))
			step->outcome = OUTCOME_PLANNED;
		else
			step->outcome = OUTCOME_LEFT;
	}
}

/*
 * An entry keeps the value from before our first change, unless someone else has changed the value
 * since.
 */
static struct step *begin_entry(struct journal *journal, const struct step *step)
{
	struct step *entry = journal_find(journal, step);

	if (entry && holds_our_value(entry, step->old)) {
		plan_set_value(&journal->entries, entry, step->value);
	} else {
		if (entry)
			entry->outcome = OUTCOME_LEFT;
		entry = plan_append(&journal->entries, step);
	}
	entry->outcome = OUTCOME_BEGUN;
	return entry;
}

/* For an interrupt that it manages, Linux returns EIO, or EPERM from 6.12. */
static bool is_managed_irq(const struct step *step, int result)
{
	return (result == -EIO || result == -EPERM) && g_str_has_prefix(step->path, "/proc/irq/");
}

/* Creating a directory or a link is atomic, but other writes can fail after taking effect. */
static void read_after_failure(struct step *step, char **state)
{
	struct error unused;

	if (step->kind != STEP_DIR && step->kind != STEP_LINK && !step_read(step, state, &unused))
		step->has_written = !step_states_match(step, *state, step->old);
}

static int write_and_read_back(struct step *step, char **state, struct error *error)
{
	int result = step_write(step, step->value, error);

	if (is_managed_irq(step, result)) {
		step->outcome = OUTCOME_MANAGED;
		return 0;
	}
	step->has_written = !result || result == -EINPROGRESS;
	if (!step->has_written)
		read_after_failure(step, state);
	if (result)
		return result;
	result = step_read(step, state, error);
	if (result)
		return result;
	if (!step_states_match(step, *state, step->value))
		return error_set(error, -EDOM, "cannot-change-setting",
				 "%s reads back as '%.64s', not '%.64s'", step->path,
				 *state && !step->is_unshown ? *state : "...",
				 step->value && !step->is_unshown ? step->value : "...");
	step->outcome = OUTCOME_DONE;
	return 0;
}

/*
 * Records the present value, which a revert expects to find. If that value is unknown, the entry
 * stays marked as begun.
 */
static void finish_entry(struct journal *journal, struct step *entry, const struct step *step,
			 const char *state)
{
	const char *now = step->has_written ? state : step->old;

	journal->is_unsaved = true;
	if (step->has_written && !state)
		return;
	if (now)
		plan_set_value(&journal->entries, entry, now);
	if (step->outcome == OUTCOME_MANAGED)
		entry->outcome = OUTCOME_MANAGED;
	else if (step_states_match(entry, now, entry->old) &&
		 !(entry->collateral.count && step->has_written))
		entry->outcome = OUTCOME_UNCHANGED;
	else
		entry->outcome = OUTCOME_DONE;
}

static int change(struct step *step, struct journal *journal, struct error *error)
{
	g_autofree char *state = NULL;
	struct step *entry;
	int result;

	if (!journal)
		return write_and_read_back(step, &state, error);
	entry = begin_entry(journal, step);
	result = journal_save(journal, error);
	if (!result)
		result = write_and_read_back(step, &state, error);
	finish_entry(journal, entry, step, state);
	return result;
}

static int apply_state(struct plan *plan, struct step *step, struct journal *journal,
		       struct error *error)
{
	g_autofree char *state = NULL;
	int result = step_read(step, &state, error);

	if (result)
		return result;
	if (step_states_match(step, state, step->value) || (!state && step->may_be_missing)) {
		step->outcome = OUTCOME_UNCHANGED;
		return 0;
	}
	if (!is_same_device(step) ||
	    (step->kind == STEP_FILE && !step_states_match(step, state, step->old)))
		return error_set(error, -ESTALE, "changed-since-plan",
				 "%s has changed since the plan was made", step->path);
	step->old = plan_copy(plan, state);
	return change(step, journal, error);
}

static int check_suspension(const struct step *step, struct error *error)
{
	struct error why;
	int result = step->suspends_array ? drain_check(step->subject, &why) : 0;

	return result ? error_set(error, result, why.id,
				  "%s, and %s would pause all I/O of %s for as long as that lasts",
				  why.text, step->command.items[0], step->subject)
		      : 0;
}

static int apply_command(const struct plan *plan, struct step *step,
			 const struct executor *executor, struct error *error)
{
	int result;

	for (size_t i = 0; i < plan->drive_count; i++) {
		if (plan_first_use(plan, &plan->drives[i]) != step)
			continue;
		result = write_check_again(&plan->drives[i], error);
		if (result)
			return result;
	}
	result = check_suspension(step, error);
	if (result)
		return result;
	result = step->before ? step->before(step, error) : 0;
	if (result == STEP_NOT_NEEDED) {
		step->outcome = OUTCOME_UNCHANGED;
		return 0;
	}
	if (result)
		return result;
	if (executor->announce && !step->write)
		executor->announce(step);
	result = step->write
			 ? step->write(step, error)
			 : run(&step->command, step->suspends_array ? SUSPEND_LIMIT_S : 0, error);
	step->has_written = !step->write || !result || result == -EINPROGRESS;
	if (result)
		return result;
	step->outcome = OUTCOME_DONE;
	return step->after ? step->after(step, error) : 0;
}

int plan_check_ready(const struct plan *plan, struct error *error)
{
	int result = plan_finish(plan, error);

	if (result)
		return result;
	for (size_t i = 0; i < plan->count; i++) {
		const struct step *step = &plan->steps[i];

		if (step->kind == STEP_RUN && !child_is_installed(step->command.items[0]))
			return error_set(
				error, -ENOENT, "program-missing",
				"%s is not installed, or not on the PATH; nothing was changed",
				step->command.items[0]);
	}
	for (size_t i = 0; i < plan->count; i++) {
		if (plan->steps[i].outcome != OUTCOME_PLANNED)
			continue;
		result = check_suspension(&plan->steps[i], error);
		if (result)
			return result;
	}
	for (size_t i = 0; i < plan->precondition_count; i++) {
		result = precondition_check(&plan->preconditions[i], error);
		if (result)
			return result;
	}
	return 0;
}

static int check_before_first_step(const struct plan *plan, struct error *error)
{
	int result = plan_check_ready(plan, error);

	if (result)
		return result;
	for (size_t i = 0; i < plan->drive_count; i++) {
		result = write_check_again(&plan->drives[i], error);
		if (result)
			return result;
	}
	return 0;
}

/* A failed command is not undone: its undo command could affect something that we did not make. */
static int undo_failed_step(struct step *step, struct error *error)
{
	int result;

	if (!step->has_written || step->kind == STEP_RUN || step->write || step->is_final)
		return 0;
	step->outcome = OUTCOME_BEGUN;
	result = undo_step(step, error);
	step->is_undone = !result && step->outcome == OUTCOME_UNDONE;
	step->outcome = OUTCOME_FAILED;
	return result;
}

static const char *describe_failed_step(const struct step *step)
{
	if (!step->has_written || step->write || step->is_final)
		return "";
	return step->kind == STEP_RUN ? "; the command may have done part of its work"
				      : "; that write was undone";
}

static int roll_back(struct plan *plan, struct step *failed, int result, const struct error *why,
		     struct error *error)
{
	struct error own, earlier;
	int own_result = undo_failed_step(failed, &own),
	    earlier_result = undo_steps(plan, &earlier);
	bool has_written = plan_count(plan, OUTCOME_DONE);

	if (own_result || earlier_result)
		return error_set(error, result, why->id, "%.250s; the rollback also failed: %s",
				 why->text, own_result ? own.text : earlier.text);
	for (size_t i = 0; i < plan->count; i++)
		has_written |= plan->steps[i].has_written;
	return error_set(
		error, result, why->id, "%.420s%s%s", why->text, describe_failed_step(failed),
		plan_count(plan, OUTCOME_UNDONE) ? "; earlier steps were undone where possible"
		: has_written			 ? ""
						 : "; nothing was changed");
}

static int apply_step(struct plan *plan, struct step *step, const struct executor *executor,
		      struct error *error)
{
	int result;

	if (executor->should_stop && executor->should_stop())
		return error_set(error, -EINTR, "interrupted", "interrupted");
	result = step->kind == STEP_RUN || step->write
			 ? apply_command(plan, step, executor, error)
			 : apply_state(plan, step, executor->journal, error);
	note_if_blocked(plan, step, result);
	if (result) {
		step->outcome = OUTCOME_FAILED;
		step->failure = plan_copy(plan, error->text);
	}
	return result;
}

int plan_apply(struct plan *plan, const struct executor *executor, struct error *error)
{
	int first = check_before_first_step(plan, error), result = 0;
	struct error why;

	if (first)
		return first;
	for (size_t i = 0; i < plan->count && result != -EINTR; i++) {
		struct step *step = &plan->steps[i];

		if (step->outcome != OUTCOME_PLANNED || would_block(plan, step))
			continue;
		result = apply_step(plan, step, executor, &why);
		if (result && !step->is_extra && plan->is_target_blocked)
			return error_set(error, result, why.id, "%s; earlier steps were not undone",
					 why.text);
		if (result && !step->is_extra)
			return roll_back(plan, step, result, &why, error);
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
