// SPDX-License-Identifier: MIT
#include "tune/tuning.h"

#include <errno.h>
#include <glib.h>

const char *tuning_value_to_restore(const struct tuning *tuning, const struct step *step)
{
	const struct step *entry = journal_find(tuning->journal, step);
	struct error unused;
	g_autofree char *state = NULL;

	if (!entry || step_read(step, &state, &unused))
		return NULL;
	if (!step_states_match(step, state, entry->value))
		return NULL;
	return step_states_match(step, entry->old, entry->value) ? NULL : entry->old;
}

void tuning_restore(const struct tuning *tuning, struct step step)
{
	step.value = tuning_value_to_restore(tuning, &step);
	if (step.value)
		plan_add(tuning->plan, &step);
}

static void report_old_defaults(const struct tuning *tuning)
{
	for (enum tunable tunable = 0; tunable < TUNABLES; tunable++) {
		const struct goal *goal = &tuning->profile->goals[tunable];

		if (goal->old_default)
			plan_note(
				tuning->plan, "default-changed", SEVERITY_INFO,
				tunable_key(tunable),
				"If you chose that value, pass it to 'nvmescope tune apply' again.",
				"The saved profile has %s = %s, an earlier release's default that can slow a node. It is treated as %s.",
				tunable_key(tunable), goal->old_default, goal_text(goal));
	}
}

void tuning_plan(const struct tuning *tuning)
{
	const struct strings *unread = &tuning->node->facts.unread;

	tuning_plan_disks(tuning);
	tuning_plan_node(tuning);
	report_old_defaults(tuning);
	for (size_t i = 0; i < unread->count; i++)
		plan_note(tuning->plan, "not-read", SEVERITY_INFO, "node",
			  "Settings that depend on it are left alone.", "Not read: %s.",
			  unread->items[i]);
}

void tuning_plan_keeping(const struct tuning *tuning, bool persists)
{
	struct plan *plan = tuning->plan;
	const struct profile_text text = profile_to_text(tuning->profile);
	size_t first = plan->count;

	plan_add(plan, &(struct step){
			       .kind = STEP_FILE,
			       .id = "profile",
			       .subject = "node",
			       .path = plan_text(plan, "%s/" SAVED_PROFILE, tuning->journal->dir),
			       .value = text.text,
			       .mode = 0600,
			       .is_unshown = true,
		       });
	if (persists && !plan_enable_unit(plan, TUNE_UNIT))
		plan_refuse(plan, -ENOENT, "unit-missing",
			    "--persist needs the unit " TUNE_UNIT ": run 'make install' first");
	plan_make_extra(plan, first);
}
