// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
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

enum {
	OPTION_QUEUE_SIZE = FIRST_VERB_OPTION,
	OPTION_POLICY,
	OPTION_HOST_NQN,
	OPTION_HOST_ID,
	OPTION_LOSS_TIMEOUT,
};

struct request {
	struct connect_request connect;
	struct endpoint targets[MAX_PATHS];
	struct profile profile; /* for its path policy */
};

static int take_loss_timeout(struct connect_request *connect, struct error *error)
{
	uint64_t seconds;

	connect->is_loss_timeout_given = true;
	if (!strcmp(optarg, "-1")) {
		connect->loss_timeout_s = NEVER_GIVE_UP;
		return 0;
	}
	if (parse_u64(optarg, &seconds) || seconds > MAX_LOSS_TIMEOUT_S)
		return error_set(
			error, -EINVAL, "bad-value",
			"--ctrl-loss-tmo: '%.64s' is not whole seconds up to %d, or -1 for no limit",
			optarg, MAX_LOSS_TIMEOUT_S);
	connect->loss_timeout_s = (int32_t)seconds;
	return 0;
}

static int take(int option, void *own, struct error *error)
{
	struct request *request = own;

	switch (option) {
	case OPTION_QUEUE_SIZE:
		return take_count("--queue-size", 16, 1024, &request->connect.queue_size, error);
	case OPTION_LOSS_TIMEOUT:
		return take_loss_timeout(&request->connect, error);
	case OPTION_POLICY:
		return profile_set(&request->profile, TUNE_MULTIPATH_POLICY, optarg, error);
	case OPTION_HOST_NQN:
		request->connect.host_nqn = optarg;
		return fabric_check_nqn("--host-nqn", optarg, error);
	default:
		return fabric_take_uuid("--host-id", request->connect.host_id, error);
	}
}

static int take_operands(struct invocation *invocation, struct request *request)
{
	const struct goal *policy = &request->profile.goals[TUNE_MULTIPATH_POLICY];
	const struct strings *operands = &invocation->operands;
	struct connect_request *connect = &request->connect;

	connect->nqn = operands->items[0];
	connect->targets = request->targets;
	connect->policy = policy->is_set ? policy->word : NULL;
	connect->more_options = invocation->passed_on;
	/* The kernel takes its options between commas. */
	if (!nqn_is_valid(connect->nqn) || strchr(connect->nqn, ',') ||
	    (connect->host_nqn && strchr(connect->host_nqn, ',')) ||
	    !fabric_address_parse(connect->nqn, &(struct endpoint){ 0 }, &invocation->error))
		return verb_refuse_usage(
			invocation, "bad-value",
			"connect needs an NQN, with no comma, before the addresses");
	for (size_t i = 1; i < operands->count; i++) {
		struct endpoint *target = &request->targets[connect->target_count++];

		if (fabric_address_parse(operands->items[i], target, &invocation->error))
			return verb_refuse_usage(invocation, invocation->error.id, "%s",
						 invocation->error.text);
		if (!endpoint_has_address(target))
			return verb_refuse_usage(invocation, "bad-address",
						 "%s is not one host's address",
						 operands->items[i]);
		for (const struct endpoint *other = request->targets; other < target; other++)
			if (endpoint_equals(other, target))
				return verb_refuse_usage(invocation, "given-twice",
							 "%s is given twice", operands->items[i]);
	}
	return 0;
}

/* The kernel scans for namespaces after the connection is made. */
static int read_own_paths(const char *nqn, struct fabric_paths *paths, struct error *error)
{
	int result = 0;

	for (int poll = 0; poll < SCAN_POLLS && !result; poll++) {
		size_t kept = 0;

		free(paths->items);
		result = fabric_paths_read(paths, error);
		for (size_t i = 0; i < paths->count; i++)
			if (!strcmp(paths->items[i].nqn, nqn))
				paths->items[kept++] = paths->items[i];
		paths->count = kept;
		if (!kept || paths->items[0].devices[0])
			break;
		usleep(SCAN_POLL_US);
	}
	return result;
}

static int print_paths(FILE *stream, const void *paths)
{
	return paths_print(stream, paths);
}

static void add_paths(struct json document, const void *paths)
{
	paths_add_json(document, paths);
}

static int connect_paths(struct invocation *invocation, const struct connect_request *request,
			 struct fabric_paths *paths, struct plan *plan)
{
	int first = verb_apply(invocation, plan, NULL), result;
	const struct error failure = invocation->error;

	if (first && plan_count(plan, OUTCOME_PLANNED))
		return first;
	result = read_own_paths(request->nqn, paths, &invocation->error);
	connection_plan_policy(request, paths, plan);
	if (!result)
		result = verb_apply(invocation, plan, NULL);
	if (!result)
		result = read_own_paths(request->nqn, paths, &invocation->error);
	if (first)
		invocation->error = failure;
	return first ? first : result;
}

static int run(struct invocation *invocation, void *own)
{
	struct request *request = own;
	struct fabric_paths paths = { 0 };
	const struct plan_heading heading = { NULL, &paths, print_paths, add_paths };
	struct plan plan = { 0 };
	int result = take_operands(invocation, request);

	if (!result)
		result = read_own_paths(request->connect.nqn, &paths, &invocation->error);
	if (!result)
		connection_plan(&request->connect, &paths, &plan);
	if (!result && invocation->is_dry_run) {
		connection_plan_policy(&request->connect, &paths, &plan);
		result = verb_show(invocation, &plan, SHOW_PLANNED, &heading);
	} else if (!result) {
		result = verb_show_applied(
			invocation, &plan, &heading,
			connect_paths(invocation, &request->connect, &paths, &plan));
	}
	free(paths.items);
	plan_free(&plan);
	return result;
}

int fabric_run_connect(int argc, char **argv)
{
	static const struct option options[] = {
		VERB_OPTIONS,
		VERB_DRY_RUN_OPTION,
		{ "queue-size", required_argument, NULL, OPTION_QUEUE_SIZE },
		{ "multipath-policy", required_argument, NULL, OPTION_POLICY },
		{ "ctrl-loss-tmo", required_argument, NULL, OPTION_LOSS_TIMEOUT },
		{ "host-nqn", required_argument, NULL, OPTION_HOST_NQN },
		{ "host-id", required_argument, NULL, OPTION_HOST_ID },
		{ 0 },
	};
	static const struct verb_form form = {
		&fabric_command,  options,	     take, 2, MAX_PATHS + 1,
		"NQN ADDRESS...", .passes_on = true,
	};
	struct request request = { .connect.queue_size = 1024,
				   .connect.loss_timeout_s = DEFAULT_LOSS_TIMEOUT_S,
				   .profile = profile_default() };

	return verb_run(argc, argv, &form, &request, run);
}
