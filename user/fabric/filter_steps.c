// SPDX-License-Identifier: MIT
#include "fabric/filter_steps.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sys/nic.h"

static void add_command(const char *id, const char *verb, const char *state_dir, struct plan *plan)
{
	struct path program = { "" };

	if (!realpath("/proc/self/exe", program.text))
		plan_refuse(plan, -errno, "cannot-read", "cannot find this program: %s",
			    strerror(errno));
	plan_add_run(plan, &(struct step){ .id = id, .subject = "node" },
		     WORDS(program.text, "filter", verb, "--state-dir", state_dir, "--policy",
			   plan_text(plan, "%s/" FABRIC_POLICY, state_dir)),
		     NULL);
}

void plan_filter_reload(const char *state_dir, const struct strings *cuts, size_t place,
			struct plan *plan)
{
	add_command("filter", "reload", state_dir, plan);
	for (size_t i = 0; i < cuts->count; i++)
		plan_add_words(plan, WORDS("--cut", cuts->items[i]), NULL);
	plan_move(plan, "filter", place);
	plan_move(plan, "policy", place);
}

static bool opens_port(const struct step *step)
{
	return step->kind == STEP_LINK && step->value && step->outcome != OUTCOME_UNCHANGED &&
	       !strcmp(step->id, part_types[PART_PORT].links);
}

static void check_interfaces(const struct strings *names, struct plan *plan)
{
	struct nics nics;
	struct error why;

	plan_check(plan, nics_read(&nics, &why), &why);
	for (size_t i = 0; i < names->count; i++)
		if (!nics_find(&nics, names->items[i]))
			plan_refuse(plan, -ENODEV, "no-such-interface",
				    "--filter-first: there is no interface '%.64s'",
				    names->items[i]);
	nics_free(&nics);
}

void plan_filter_first(const struct export_request *request, const struct targets *targets,
		       const struct target *wanted, struct plan *plan)
{
	size_t place = 0;

	if (!request->filter_interfaces.count)
		return;
	check_interfaces(&request->filter_interfaces, plan);
	FOR_EACH_PART(subsystem, wanted, PART_SUBSYSTEM) {
		const struct part *saved = target_match(&targets->saved, subsystem);

		if (!saved || !saved->allowed.count)
			plan_refuse(plan, -EINVAL, "empty-allowlist",
				    "the filter's policy would not guard %s: give --allow CIDR",
				    subsystem->name);
	}
	while (place < plan->count && !opens_port(&plan->steps[place]))
		place++;
	if (place == plan->count)
		return;
	add_command("filter_attach", "attach", targets->state_dir, plan);
	plan_add_words(plan, WORDS("--enforce"), NULL);
	for (size_t i = 0; i < request->filter_interfaces.count; i++)
		plan_add_words(plan, WORDS(request->filter_interfaces.items[i]), NULL);
	for (size_t i = 0; i < request->filter_options.count; i++)
		plan_add_words(plan, WORDS(request->filter_options.items[i]), NULL);
	plan_move(plan, "filter_attach", place);
	plan_move(plan, "policy", place);
}
