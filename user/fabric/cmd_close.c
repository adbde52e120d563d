// SPDX-License-Identifier: MIT
#include "fabric/cmd.h"
#include "fabric/unexport.h"

/* This takes no lock, because it writes no file and must not be refused during a shutdown. */
static int run(struct invocation *invocation, void *own)
{
	struct targets targets;
	struct plan plan = { 0 };
	int result = targets_read(&targets, invocation->state_dir.text, &invocation->error);

	(void)own;
	if (!result) {
		close_plan(&targets, &plan);
		result = verb_finish(invocation, &plan, NULL);
	}
	plan_free(&plan);
	targets_free(&targets);
	return result;
}

static const struct option_row option_rows[] = {
	FABRIC_DRY_RUN,
	OPT_JSON_AND_OUTPUT,
	OPT_STATE_DIR,
	{ 0 },
};

const struct command fabric_close_verb = {
	.name = "close",
	.summary = "close the exports' ports, as at shutdown",
	.description =
		"Closes the ports of the saved exports, as at shutdown. Connected hosts wait\n"
		"until 'fabric restore' opens them again.\n",
	.options = option_rows,
	.run = run,
};
