// SPDX-License-Identifier: MIT
/* Plans the files that restore a target: its JSON, and the filter's policy for its ports. */
#include <errno.h>
#include <glib.h>

#include "fabric/discovery.h"
#include "filter/policy_file.h"

static int add_listener(struct policy *policy, const struct part *port,
			const struct endpoint *endpoint, const struct strings *allowed,
			struct error *error)
{
	int result = policy_begin_listener(policy, path_of(LISTENER_PREFIX "%s", port->name).text,
					   error);

	if (result)
		return result;
	result = policy_add_port(policy, endpoint, error);
	if (result)
		return result;
	for (size_t i = 0; i < allowed->count; i++) {
		struct prefix prefix;

		result = prefix_parse(allowed->items[i], &prefix, error);
		if (result)
			return result;
		result = policy_add_prefix(policy, &prefix, error);
		if (result)
			return result;
	}
	return policy_end_listener(policy, error);
}

/* The filter sees only ports, so a subsystem without an --allow list would lose its hosts. */
static void guard_port(struct policy *policy, const struct target *saved, const struct part *port,
		       struct plan *plan)
{
	struct strings allowed = { 0 };
	struct endpoint endpoint;
	size_t without = port_allowed(saved, port, &allowed);
	struct error why;
	if (allowed.count && port_endpoint(port, &endpoint)) {
		if (without)
			plan_refuse(
				plan, -EINVAL, "export-conflict",
				"%s would have subsystems with and without --allow: give --allow for each of them, or use another port",
				endpoint_format(&endpoint).text);
		plan_check(plan, add_listener(policy, port, &endpoint, &allowed, &why), &why);
	}
	strings_free(&allowed);
}

void plan_state_file(struct plan *plan, const char *id, const char *path, const char *text)
{
	/* A file that is replaced keeps its mode. */
	if (path_is_public(path))
		plan_hide_file(plan, "node", path);
	plan_add(plan, &(struct step){ .kind = STEP_FILE,
				       .effect = EFFECT_NEXT_BOOT,
				       .id = id,
				       .subject = "node",
				       .path = path,
				       .value = text,
				       .mode = 0600,
				       .is_unshown = true });
}

void target_policy(const struct target *saved, struct policy *policy, struct plan *plan)
{
	struct target discovery;
	struct endpoint endpoint;
	struct error why;

	*policy = (struct policy){ 0 };
	FOR_EACH_PART(port, saved, PART_PORT)
		guard_port(policy, saved, port, plan);
	discovery_describe(saved, &discovery);
	FOR_EACH_PART(port, &discovery, PART_PORT)
		if (port->allowed.count && port_endpoint(port, &endpoint))
			plan_check(plan,
				   add_listener(policy, port, &endpoint, &port->allowed, &why),
				   &why);
	target_free(&discovery);
}

void target_plan_saving(const struct targets *targets, struct plan *plan)
{
	const struct path file = path_of("%s/" SAVED_FABRIC, targets->state_dir);
	g_autofree char *text = target_to_json(&targets->saved);
	g_autofree char *policy_text = NULL;
	struct policy policy;
	struct error why;

	/*
	 * A part that was set up by hand may have a name that makes a restore refuse the whole
	 * file.
	 */
	if (target_check_json(text, &why))
		plan_refuse(plan, -EINVAL, "cannot-save-target",
			    "the live target cannot be saved: %s", why.text);
	target_policy(&targets->saved, &policy, plan);
	if (!plan->result && policy.listener_count)
		policy_text = policy_to_text(&policy);
	plan_state_file(plan, "policy", path_of("%s/" FABRIC_POLICY, targets->state_dir).text,
			policy_text);
	plan_state_file(plan, "saved_target", file.text, targets->saved.count ? text : NULL);
	policy_free(&policy);
}
