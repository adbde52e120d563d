// SPDX-License-Identifier: MIT
#include "fabric/cmd.h"
#include "fabric/disconnection.h"

struct request {
	struct path_request common;
	bool forces;
};

static int plan_and_act(struct invocation *invocation, const void *request)
{
	struct plan plan = { 0 };
	int result;

	disconnection_plan(request, invocation->state_dir.text, &plan);
	result = verb_finish(invocation, &plan, NULL);
	plan_free(&plan);
	return result;
}

static int run(struct invocation *invocation, void *own)
{
	struct request *request = own;
	struct path_requests addresses = { 0 };
	const struct disconnect_request disconnect = { &request->common, &addresses,
						       request->forces };
	int result = fabric_take_paths(invocation, &request->common, &addresses);

	if (!result)
		result = verb_run_locked(invocation, CONNECT_LOCK, plan_and_act, &disconnect);
	path_requests_free(&addresses);
	return result;
}

#define OPTIONS_TYPE struct request
static const struct option_row option_rows[] = {
	OPT_CUSTOM("host-nqn", common.host_nqn, "NQN", fabric_parse_host_nqn,
		   "only the paths that have this host NQN"),
	OPT_CUSTOM("host-traddr", common.source, "ADDRESS", fabric_parse_source,
		   "only the paths from this address"),
	OPT_CUSTOM("host-iface", common.interface, "IFACE", fabric_parse_interface,
		   "only the paths that are bound to this interface"),
	OPT_FLAG("force", forces,
		 "even the last path of a disk that is in use; its I/O then fails"),
	FABRIC_DRY_RUN,
	OPT_LOCK_TIMEOUT,
	OPT_JSON_AND_OUTPUT,
	OPT_STATE_DIR,
	{ 0 },
};

const struct command fabric_disconnect_verb = {
	.name = "disconnect",
	.summary = "remove this host's paths to an export, also for the next boot",
	.description =
		"Removes the paths to the subsystem NQN, or only those to the given addresses.\n"
		"It refuses to take the last usable path from a disk that is in use.\n",
	.options = option_rows,
	.operands = "NQN [ADDRESS[:PORT]]...",
	.least = 1,
	.most = MAX_PATHS + 1,
	.size = sizeof(struct request),
	.run = run,
};
