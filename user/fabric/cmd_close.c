// SPDX-License-Identifier: MIT
#include "fabric/cmd.h"
#include "fabric/unexport.h"

/* It takes no lock: it writes no file, and a shutdown must not find it refused. */
static int run(struct invocation *invocation, void *own)
{
	struct targets targets;
	struct plan plan = { 0 };
	int result = targets_read(&targets, invocation->state_dir.text, &invocation->error);

	(void)own;
	if (!result) {
		close_plan(&targets, &plan);
		result = invocation->is_dry_run
				 ? verb_show(invocation, &plan, SHOW_PLANNED, NULL)
				 : verb_show_applied(invocation, &plan, NULL,
						     verb_apply(invocation, &plan, NULL));
	}
	plan_free(&plan);
	targets_free(&targets);
	return result;
}

int fabric_run_close(int argc, char **argv)
{
	static const struct option options[] = { VERB_OPTIONS, VERB_DRY_RUN_OPTION, { 0 } };

	return verb_run(argc, argv, &(struct verb_form){ &fabric_command, .options = options },
			NULL, run);
}
