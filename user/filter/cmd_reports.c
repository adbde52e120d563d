// SPDX-License-Identifier: MIT
/* The commands of `filter` that change nothing. */
#include <errno.h>

#include "filter/cmd_options.h"
#include "filter/learn.h"
#include "filter/print_policy.h"
#include "filter/print_status.h"
#include "util/worker.h"

int filter_run_status(struct invocation *invocation, void *own)
{
	struct filter_options *options = own;
	struct filter_status status;
	struct error *error = &invocation->error;
	int result = status_read(&options->request.places, &status, say, error);

	if (result)
		goto out;
	result = status_read_target(&status, error);
	if (result)
		goto out;
	result = output_open_report(&invocation->output, invocation->output_path, error);
	if (result)
		goto out;
	filter_status_print(invocation->output.stream, &status, options->top, invocation->as_json);
	result = command_flush(invocation);
out:
	status_free(&status);
	return result;
}

struct proposal {
	const struct invocation *invocation;
	const struct policy *policy;
};

static int check_overwrite(const void *context, GString *reply, struct error *error)
{
	const struct proposal *proposal = context;
	const struct invocation *invocation = proposal->invocation;

	(void)reply;
	return learn_check_overwrite(invocation->output_path, proposal->policy, invocation->as_json,
				     error);
}

static int write_proposal(struct invocation *invocation, const struct policy *policy,
			  const struct nvmet *nvmet, const struct learned *learned)
{
	const struct proposal proposal = { invocation, policy };
	/* A child reads the old file, so that it cannot hang this process or count as its input. */
	const struct file_work check = { invocation->output_path, check_overwrite, &proposal,
					 WORKER_LIMIT_NS };
	struct error *error = &invocation->error;
	int result;

	if (invocation->output_path) {
		result = worker_run(&check, NULL, error);
		if (result)
			return result;
	}
	result = output_open_whole(&invocation->output, invocation->output_path, 0666, error);
	if (result)
		return result;
	for (size_t i = 0; i < learned->left_out.count; i++) {
		struct error line;

		error_set_text(
			&line,
			"warning: %s is left out: it is connected, but has completed no Connect command",
			learned->left_out.items[i]);
		say(line.text);
	}
	if (!learned->connections)
		say("warning: no initiator is connected, so the allowlist is empty");
	filter_proposal_print(invocation->output.stream, policy, nvmet, learned,
			      invocation->as_json);
	return command_flush(invocation);
}

int filter_run_learn(struct invocation *invocation, void *own)
{
	struct filter_options *options = own;
	struct learned learned = { 0 };
	struct error *error = &invocation->error;
	struct nvmet nvmet;
	int result = nvmet_read(NVMET_CONFIG, &nvmet, error);

	if (result)
		goto out;
	policy_ensure_listener(&options->policy);
	result = learn_policy(&options->policy, &nvmet, &learned, error);
	if (result)
		goto out;
	result = write_proposal(invocation, &options->policy, &nvmet, &learned);
out:
	strings_free(&learned.left_out);
	nvmet_free(&nvmet);
	return result;
}

/* Sets options->policy to the given policy, or else the running policy. It may stay empty. */
static int choose_policy(struct filter_options *options, bool *enforce, struct error *error)
{
	const struct change_request *request = &options->request;
	int result = filter_options_load(options, error);
	struct running running;

	if (result)
		return result;
	*enforce = true;
	if (!request->policy) {
		result = running_open(&running, request->places.pin_dir, PINS_READ, error);
		options->policy = running.policy;
		running.policy = (struct policy){ 0 };
		*enforce = running.enforce || request->enforce == true;
		running_close(&running);
	}
	if (request->first_bytes != UNCHANGED)
		options->policy.first_bytes = (enum filter_first_bytes)request->first_bytes;
	return result;
}

static int parse_question(const struct strings *operands, struct explanation *explanation,
			  struct error *error)
{
	int result = address_parse(operands->items[0], &explanation->source, error);

	if (result)
		return result;
	result = endpoint_parse(operands->items[1], &explanation->target, error);
	if (result)
		return result;
	if (!endpoint_has_address(&explanation->target))
		return error_set(
			error, -EINVAL, "bad-address",
			"'%.64s' has no address: write 192.0.2.1:4420 or [2001:db8::1]:4420",
			operands->items[1]);
	if (address_is_ipv4(&explanation->source) != address_is_ipv4(&explanation->target.address))
		return error_set(error, -EINVAL, "bad-address",
				 "the source and the destination must both be IPv4 or both IPv6");
	return 0;
}

int filter_run_explain(struct invocation *invocation, void *own)
{
	struct filter_options *options = own;
	struct explanation explanation;
	struct error *error = &invocation->error;
	int result;

	invocation->is_usage_error = parse_question(&invocation->operands, &explanation, error);
	if (invocation->is_usage_error)
		return -EINVAL;
	result = choose_policy(options, &explanation.enforce, error);
	if (result)
		return result;
	if (!options->policy.listener_count)
		return error_set(
			error, -ENOENT, "filter-not-attached",
			"the filter is not attached: give a policy with --policy or --allow");
	result = output_open_report(&invocation->output, invocation->output_path, error);
	if (result)
		return result;
	explanation.match =
		policy_match(&options->policy, &explanation.source, &explanation.target);
	filter_explanation_print(invocation->output.stream, &explanation, invocation->as_json);
	return command_flush(invocation);
}

static int write_replay(struct invocation *invocation, const struct replay *replay, size_t top)
{
	struct error *error = &invocation->error;
	int result = output_open_report(&invocation->output, invocation->output_path, error);

	if (result)
		return result;
	filter_replay_print(invocation->output.stream, replay, top, invocation->as_json);
	result = command_flush(invocation);
	if (result || !replay->is_cut_short)
		return result;
	return error_set(error, -EBADMSG, "damaged-capture", "%s", replay->damage.text);
}

int filter_run_replay(struct invocation *invocation, void *own)
{
	struct filter_options *options = own;
	struct policy *policy = &options->policy;
	struct error *error = &invocation->error;
	struct replay replay;
	bool enforce, has_policy;
	int result = choose_policy(options, &enforce, error);

	if (result)
		return result;
	has_policy = policy->listener_count;
	if (!has_policy)
		policy_add_default_listener(policy);
	result = replay_file(invocation->operands.items[0], policy,
			     options->is_at_tc ? PROGRAM_TC : PROGRAM_XDP, &replay, error);
	if (result)
		goto out;
	if (!options->request.policy)
		say(has_policy
			    ? "no policy was given, so the running policy was used"
			    : "no policy was given and none is running, so the default ports and an empty allowlist were used");
	result = write_replay(invocation, &replay, options->top);
out:
	counts_free(&replay.counts);
	return result;
}
