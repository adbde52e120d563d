// SPDX-License-Identifier: MIT
/* From a wanted target to the steps in configfs, and to the files that bring it back. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "filter/policy_file.h"
#include "host/connections.h"
#include "host/nvmet.h"
#include "provision/export.h"

static const char *subject_of(struct plan *plan, const struct part *part)
{
	const struct part_form *form = &part_forms[part->kind];

	return form->most_id ? plan_text(plan, "%s %s", form->id, part->name) : part->name;
}

/* As a run that was killed may have left it: there, but reachable by nobody. */
static bool is_inert(const struct target *live, const struct part *part)
{
	if (part->kind == PART_SUBSYSTEM)
		return !target_serves(live, part->name);
	if (part->kind == PART_ANA_GROUP)
		part = target_find(live, PART_PORT, "", part->parent);
	if (part && part->kind == PART_PORT)
		return !part->links.count;
	return part && part->kind != PART_HOST && !part_is_on(part, "enable");
}

/* Returns whether the setting has to be written. */
static bool judge_setting(struct plan *plan, const struct target *live, const struct part *part,
			  const char *file)
{
	const struct part *present = target_match(live, part);
	const char *now = part_get(present, file), *value = part_get(part, file);
	bool is_device = !strcmp(file, "device_path");
	bool is_secret = text_starts_with(file, "dhchap_");

	if (is_secret && !now[0] && target_admits(live, part->name))
		plan_refuse(
			plan, -EEXIST,
			"%s is admitted to the live target without a key, and a new one would lock it out",
			part->name);
	if (!present || !now[0])
		return true;
	if (!strcasecmp(now, value) || (is_device && paths_agree(now, value)))
		return false;
	if (is_device || !strcmp(file, "addr_traddr") || !is_inert(live, present))
		plan_refuse(
			plan, -EEXIST,
			"the live target has %s = %.100s in %s, not %.100s, and is left as it is: see 'fabric unexport'",
			file, is_secret ? "..." : now, subject_of(plan, part),
			is_secret ? "..." : value);
	return true;
}

static void add_setting(struct plan *plan, const struct target *live, const struct part *part,
			const char *file)
{
	const char *value = part_get(part, file);
	bool is_identity = !strcmp(file, "device_uuid") || !strcmp(file, "device_nguid");
	char lower[64];

	if (!value[0] || !judge_setting(plan, live, part, file))
		return;
	text_copy(lower, sizeof(lower), value);
	for (char *at = lower; *at; at++)
		*at = (char)(*at >= 'A' && *at <= 'F' ? *at - 'A' + 'a' : *at);
	plan_add(plan, &(struct step){
			       .kind = STEP_SET,
			       .id = part_forms[part->kind].list,
			       .subject = subject_of(plan, part),
			       .path = path_of("%s/%s", part_folder(part).text, file).text,
			       .value = is_identity ? lower : value,
			       .needs_no_undo = !part_get(target_match(live, part), file)[0],
			       /* A feature that this kernel lacks is off. */
			       .may_be_missing = !strcmp(value, "0"),
			       .is_unshown = text_starts_with(file, "dhchap_"),
		       });
}

struct step part_step(struct plan *plan, const struct part *part, const char *link, bool is_wanted)
{
	const struct part_form *form = &part_forms[part->kind];
	struct step step = { .kind = link ? STEP_LINK : STEP_FOLDER,
			     .id = link ? form->links : form->list,
			     .subject = subject_of(plan, part),
			     .path = plan_copy(plan, part_folder(part).text),
			     .value = is_wanted ? "" : NULL,
			     .mode = 0755 };

	if (link)
		step.path = plan_text(plan, "%s/%s/%s", step.path, form->links, link);
	if (link && is_wanted)
		step.value =
			plan_text(plan, NVMET_CONFIG "/%s/%s", part_forms[form->linked].list, link);
	return step;
}

static void add_links(struct plan *plan, const struct part *part)
{
	for (size_t i = 0; i < part->links.count; i++) {
		const struct step step = part_step(plan, part, part->links.items[i], true);

		plan_add(plan, &step);
	}
}

static void add_part(struct plan *plan, const struct target *live, const struct part *part)
{
	const struct step folder = part_step(plan, part, NULL, true);

	plan_add(plan, &folder);
	for (size_t i = 0; i < part->settings.count; i += 2)
		if (strcmp(part->settings.items[i], "enable") != 0)
			add_setting(plan, live, part, part->settings.items[i]);
	add_setting(plan, live, part, "enable");
	if (part->kind == PART_SUBSYSTEM)
		add_links(plan, part);
}

static void check_port(struct plan *plan, const struct target *live, const struct part *port)
{
	const struct part *present = target_match(live, port);
	struct endpoint endpoint;
	enum port_state state;

	if (!port->links.count || (present && present->links.count) ||
	    !port_endpoint(port, &endpoint))
		return;
	state = connections_probe(&endpoint);
	if (state != PORT_FREE)
		plan_refuse(plan, -EADDRNOTAVAIL, "cannot listen on %s: %s",
			    endpoint_format(&endpoint).text,
			    state == PORT_LISTENING ? "something else does"
						    : "this node lacks the address");
}

/* A port opens with its first link, so those come last: no host sees half a subsystem. */
void target_plan(const struct target *wanted, const struct target *live, struct plan *plan)
{
	plan_check(plan, wanted->out_of_memory, NULL);
	if (access(NVMET_CONFIG, F_OK))
		plan_add_run(plan, &(struct step){ .id = "module", .subject = "nvmet" },
			     WORDS("modprobe", "nvmet"), NULL);
	for (enum part_kind kind = 0; kind < PART_KINDS; kind++)
		FOR_EACH_PART(part, wanted, kind)
			add_part(plan, live, part);
	FOR_EACH_PART(port, wanted, PART_PORT) {
		check_port(plan, live, port);
		add_links(plan, port);
	}
}

static int add_listener(struct policy *policy, const struct part *port,
			const struct endpoint *endpoint, const struct strings *allowed,
			struct error *error)
{
	int result = policy_begin_listener(policy, path_of("port%s", port->name).text, error);
	struct prefix prefix;

	if (!result)
		result = policy_add_port(policy, endpoint, error);
	for (size_t i = 0; i < allowed->count && !result; i++) {
		result = prefix_parse(allowed->items[i], &prefix, error);
		if (!result)
			result = policy_add_prefix(policy, &prefix, error);
	}
	return result ? result : policy_end_listener(policy, error);
}

/* The filter sees ports and not subsystems, so one without a list would lose its hosts. */
static void guard_port(struct policy *policy, const struct target *saved, const struct part *port,
		       struct plan *plan)
{
	struct strings allowed = { 0 };
	struct endpoint endpoint;
	bool failed = false;
	size_t without = port_allowed(saved, port, &allowed, &failed);
	struct error why;

	plan_check(plan, failed, NULL);
	if (allowed.count && port_endpoint(port, &endpoint)) {
		if (without)
			plan_refuse(
				plan, -EINVAL,
				"%s would have subsystems with and without --allow: give each one, or use another port",
				endpoint_format(&endpoint).text);
		plan_check(plan, add_listener(policy, port, &endpoint, &allowed, &why), &why);
	}
	strings_free(&allowed);
}

/* Takes over `text`. */
static void add_file(struct plan *plan, const char *id, const char *path, char *text,
		     bool is_wanted)
{
	plan_check(plan, is_wanted && !text, NULL);
	plan_add(plan, &(struct step){ .kind = STEP_FILE,
				       .effect = EFFECT_NEXT_BOOT,
				       .id = id,
				       .subject = "node",
				       .path = path,
				       .value = is_wanted ? text : NULL,
				       .mode = 0600,
				       .is_unshown = true });
	free(text);
}

void target_plan_saving(const struct targets *targets, struct plan *plan)
{
	const char *folder = targets->state_folder;
	struct policy policy = { 0 };

	FOR_EACH_PART(port, &targets->saved, PART_PORT)
		guard_port(&policy, &targets->saved, port, plan);
	add_file(plan, "policy", path_of("%s/" FABRIC_POLICY, folder).text,
		 plan->result ? NULL : policy_to_text(&policy), policy.listener_count);
	add_file(plan, "saved_target", path_of("%s/" SAVED_FABRIC, folder).text,
		 target_to_json(&targets->saved), targets->saved.count);
	policy_free(&policy);
}

int target_confirm_listeners(const struct target *wanted, struct error *error)
{
	struct endpoint endpoint;

	FOR_EACH_PART(port, wanted, PART_PORT)
		if (port->links.count && port_endpoint(port, &endpoint) &&
		    connections_probe(&endpoint) == PORT_FREE &&
		    !strchr(part_get(port, "addr_traddr"), '%'))
			return error_set(
				error, -ENOTCONN,
				"the target is set up, but nothing listens on %s: is this the first network namespace?",
				endpoint_format(&endpoint).text);
	return 0;
}
