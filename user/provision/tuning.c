// SPDX-License-Identifier: MIT
#include "provision/tuning.h"

#include <errno.h>

void tuning_plan(const struct tuning *tuning)
{
	const struct strings *gaps = &tuning->inventory->gaps;

	tuning_plan_disks(tuning);
	tuning_plan_node(tuning);
	for (size_t i = 0; i < gaps->count; i++)
		plan_note(tuning->plan, "not-read", SEVERITY_INFO, "node",
			  "Settings that depend on it are left alone.", "Not read: %s.",
			  gaps->items[i]);
}

void tuning_plan_keeping(const struct tuning *tuning, bool persists)
{
	struct plan *plan = tuning->plan;
	const struct profile_text text = profile_to_text(tuning->profile);
	size_t first = plan->count;

	plan_add(plan,
		 &(struct step){
			 .kind = STEP_FILE,
			 .id = "profile",
			 .subject = "node",
			 .path = plan_text(plan, "%s/" SAVED_PROFILE, tuning->journal->folder),
			 .value = text.text,
			 .mode = 0600,
			 .is_unshown = true,
		 });
	if (persists && !plan_enable_unit(plan, TUNE_UNIT))
		plan_refuse(plan, -ENOENT,
			    "--persist needs the unit " TUNE_UNIT ": run 'make install' first");
	for (size_t i = first; i < plan->count; i++)
		plan->steps[i].is_extra = true;
}
