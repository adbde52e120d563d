// SPDX-License-Identifier: MIT
#include <errno.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "fabric/cmd.h"
#include "fabric/connection.h"
#include "fabric/export.h"
#include "fabric/print.h"
#include "tune/profile.h"
#include "util/parse.h"

#define MAX_PATHS 64
#define MAX_LOSS_TIMEOUT_S 31536000 /* a year */
#define SCAN_POLLS 50
#define SCAN_POLL_US 100000

struct request {
	struct connect_request connect;
	struct endpoint targets[MAX_PATHS];
	struct profile profile; /* for its path policy */
};

static int parse_loss_timeout(const struct option_value *value, struct error *error)
{
	struct connect_request *connect = value->field;
	uint64_t seconds;

	connect->is_loss_timeout_given = true;
	if (!strcmp(value->text, "-1")) {
		connect->loss_timeout_s = NEVER_GIVE_UP;
		return 0;
	}
	if (parse_u64(value->text, &seconds) || seconds > MAX_LOSS_TIMEOUT_S)
		return error_set(
			error, -EINVAL, "bad-value",
			"'%.64s' is not a whole number of seconds up to %d, or -1 for no limit",
			value->text, MAX_LOSS_TIMEOUT_S);
	connect->loss_timeout_s = (int32_t)seconds;
	return 0;
}

static int parse_policy(const struct option_value *value, struct error *error)
{
	int result = profile_check(TUNE_MULTIPATH_POLICY, value->text, error);

	if (result)
		return result;
	return profile_set(value->field, TUNE_MULTIPATH_POLICY, value->text, error);
}

static int take_operands(struct invocation *invocation, struct request *request)
{
	const struct goal *policy = &request->profile.goals[TUNE_MULTIPATH_POLICY];
	const struct strings *operands = &invocation->operands;
	struct connect_request *connect = &request->connect;

	connect->nqn = operands->items[0];
	connect->targets = request->targets;
	connect->policy = policy->is_set ? policy->word : NULL;
	connect->more_options = invocation->tail;
	/* The kernel separates connection options with commas. */
	if (!nqn_is_valid(connect->nqn) || strchr(connect->nqn, ',') ||
	    (connect->host_nqn && strchr(connect->host_nqn, ',')) ||
	    !fabric_address_parse(connect->nqn, &(struct endpoint){ 0 }, &invocation->error))
		return command_refuse_usage(
			invocation, "bad-value",
			"connect needs an NQN, with no comma, before the addresses");
	for (size_t i = 1; i < operands->count; i++) {
		struct endpoint *target = &request->targets[connect->target_count++];

		if (fabric_address_parse(operands->items[i], target, &invocation->error))
			return command_refuse_usage(invocation, invocation->error.id, "%s",
						    invocation->error.text);
		if (!endpoint_has_address(target))
			return command_refuse_usage(invocation, "bad-address",
						    "%s is not one host's address",
						    operands->items[i]);
		for (const struct endpoint *other = request->targets; other < target; other++)
			if (endpoint_equals(other, target))
				return command_refuse_usage(invocation, "given-twice",
							    "%s is given twice",
							    operands->items[i]);
	}
	return 0;
}

/* The kernel scans for namespaces after the connection is made. */
static int read_own_paths(const char *nqn, struct fabric_paths *paths, struct error *error)
{
	for (int poll = 0; poll < SCAN_POLLS; poll++) {
		size_t kept = 0;
		int result;

		g_free(paths->items);
		result = fabric_paths_read(paths, error);
		for (size_t i = 0; i < paths->count; i++)
			if (!strcmp(paths->items[i].nqn, nqn))
				paths->items[kept++] = paths->items[i];
		paths->count = kept;
		if (result || !kept || paths->items[0].devices[0])
			return result;
		usleep(SCAN_POLL_US);
	}
	return 0;
}

static void print_paths(FILE *stream, const void *paths)
{
	paths_print(stream, paths);
}

static void add_paths(struct json document, const void *paths)
{
	paths_add_json(document, paths);
}

static int apply_policy(struct invocation *invocation, const struct connect_request *request,
			struct fabric_paths *paths, struct plan *plan)
{
	int result = read_own_paths(request->nqn, paths, &invocation->error);

	connection_plan_policy(request, paths, plan);
	if (result)
		return result;
	result = verb_apply(invocation, plan, NULL);
	if (result)
		return result;
	return read_own_paths(request->nqn, paths, &invocation->error);
}

static int connect_paths(struct invocation *invocation, const struct connect_request *request,
			 struct fabric_paths *paths, struct plan *plan)
{
	const int result = verb_apply(invocation, plan, NULL);
	const struct error failure = invocation->error;

	if (!result)
		return apply_policy(invocation, request, paths, plan);
	if (plan_count(plan, OUTCOME_PLANNED))
		return result;
	/* The paths that did connect still get the policy, but the first error is reported. */
	apply_policy(invocation, request, paths, plan);
	invocation->error = failure;
	return result;
}

static int run(struct invocation *invocation, void *own)
{
	struct request *request = own;
	struct fabric_paths paths = { 0 };
	const struct plan_heading heading = { NULL, &paths, print_paths, add_paths };
	struct plan plan = { 0 };
	int result = take_operands(invocation, request);

	if (result)
		return result;
	result = read_own_paths(request->connect.nqn, &paths, &invocation->error);
	if (result)
		goto out;
	connection_plan(&request->connect, &paths, &plan);
	if (invocation->is_dry_run) {
		connection_plan_policy(&request->connect, &paths, &plan);
		result = verb_show(invocation, &plan, SHOW_PLANNED, &heading);
	} else {
		result = connect_paths(invocation, &request->connect, &paths, &plan);
		result = verb_show_applied(invocation, &plan, &heading, result);
	}
out:
	g_free(paths.items);
	plan_free(&plan);
	return result;
}

static void set_defaults(void *request)
{
	*(struct request *)request =
		(struct request){ .connect.queue_size = 1024,
				  .connect.loss_timeout_s = DEFAULT_LOSS_TIMEOUT_S,
				  .profile = profile_default() };
}

#define OPTIONS_TYPE struct request
static const struct option_row option_rows[] = {
	OPT_COUNT("queue-size", connect.queue_size, 16, 1024, "commands per queue (default: 1024)"),
	OPT_CUSTOM("ctrl-loss-tmo", connect, "SECONDS", parse_loss_timeout,
		   "retry a lost path for this long; -1 is no limit (default: 3600)"),
	OPT_CUSTOM(
		"multipath-policy", profile, "NAME", parse_policy,
		"round-robin, queue-depth, numa or auto (default: auto, which replaces numa with round-robin)"),
	OPT_CUSTOM("host-nqn", connect.host_nqn, "NQN", fabric_parse_nqn,
		   "this host's NQN (default: /etc/nvme/hostnqn)"),
	OPT_CUSTOM("host-id", connect.host_id, "UUID", fabric_parse_uuid,
		   "this host's id (default: /etc/nvme/hostid)"),
	FABRIC_DRY_RUN,
	OPT_JSON_AND_OUTPUT,
	OPT_STATE_DIR,
	{ 0 },
};

const struct command fabric_connect_verb = {
	.name = "connect",
	.summary = "connect this host to an export, over one or more paths",
	.description =
		"Connects to the subsystem NQN once for each address. Options after -- go to\n"
		"'nvme connect'.\n",
	.examples =
		"  nvmescope fabric connect nqn.2026-01.com.example:data0 192.0.2.1 198.51.100.1\n",
	.options = option_rows,
	.operands = "NQN ADDRESS[:PORT]...",
	.least = 2,
	.most = MAX_PATHS + 1,
	.tail = TAIL_OPTIONS,
	.size = sizeof(struct request),
	.set_defaults = set_defaults,
	.run = run,
};
