// SPDX-License-Identifier: MIT
#include "fabric/unexport.h"

#include <errno.h>

#include "fabric/discovery.h"
#include "fabric/filter_steps.h"

/* A line for each thing that was ever removed. Lines are only looked for, never parsed. */
#define REMOVED_FILE "fabric-removed"

/*
 * Removing what is not there is an error, since a mistyped name would leave a host its access. So a
 * repeated command is known by the line that its first run has left, before its first removal.
 */
static void record(struct remover *remover, bool was_there, const char *nqn, const char *what)
{
	struct plan *plan = remover->plan;
	struct step step = { .kind = STEP_LINE,
			     .id = "removed",
			     .subject = nqn,
			     .path = plan_text(plan, "%s/" REMOVED_FILE,
					       remover->targets->state_dir),
			     .value = plan_text(plan, "%s: %s", nqn, what),
			     .mode = 0600 };
	const bool is_repeated = plan_add(plan, &step)->outcome == OUTCOME_UNCHANGED;

	if (!was_there && !is_repeated)
		plan_refuse(plan, -ENOENT, "not-exported",
			    "'%.223s' has no %s: see 'fabric status'", nqn, what);
	for (size_t place = 0; place < plan->count; place++)
		plan_move(plan, "removed", place);
}

/* Returns whether the filter must be reloaded. */
static bool remove_parts(const struct export_request *request, struct remover *remover)
{
	const struct part *saved =
		target_find(&remover->targets->saved, PART_SUBSYSTEM, "", request->nqn);
	const bool is_filter_ours = request->allowed.count && filter_is_ours(remover->targets);
	struct plan *plan = remover->plan;
	const char *nqn = request->nqn;
	struct strings allowed = { 0 };
	bool has_hosts = false, needs_reload;

	if (request->nsid)
		record(remover,
		       remove_namespace(remover, nqn, plan_text(plan, "%u", request->nsid)), nqn,
		       plan_text(plan, "namespace %u", request->nsid));
	for (size_t i = 0; i < request->hosts.count; i++) {
		const bool was_there = remove_host(remover, nqn, request->hosts.items[i]);

		record(remover, was_there, nqn,
		       plan_text(plan, "host %s", request->hosts.items[i]));
		has_hosts |= was_there;
	}
	if (request->may_cut && has_hosts)
		remover_reset_hidden(remover, nqn);
	for (size_t i = 0; i < request->allowed.count; i++) {
		const char *prefix = request->allowed.items[i];
		const bool is_there = saved && strings_contain(&saved->allowed, prefix);

		record(remover, is_there, nqn, plan_text(plan, "--allow %s", prefix));
		if (is_there)
			strings_add(&allowed, prefix);
	}
	needs_reload = remove_prefixes(remover, nqn, &allowed, &request->hosts, is_filter_ours);
	strings_free(&allowed);
	return needs_reload;
}

void unexport_plan(const struct export_request *request, struct targets *targets, struct plan *plan)
{
	const struct strings no_cuts = { 0 };
	struct remover remover;
	bool needs_reload = false;
	size_t removals;

	remover_open(&remover, targets, request->may_cut, plan);
	if (request->nsid || request->hosts.count || request->allowed.count)
		needs_reload = remove_parts(request, &remover);
	else
		record(&remover, remove_subsystem(&remover, request->nqn), request->nqn, "export");
	remover_close(&remover);
	removals = plan->count;
	target_plan_saving(targets, plan);
	if (needs_reload)
		plan_filter_reload(targets->state_dir,
				   request->may_cut ? &request->allowed : &no_cuts, removals, plan);
	discovery_plan(targets, NULL, plan);
	plan_make_extra(plan, 0);
}

static bool serves_saved(const struct part *port, const struct target *saved)
{
	for (size_t i = 0; i < port->links.count; i++)
		if (target_find(saved, PART_SUBSYSTEM, "", port->links.items[i]))
			return true;
	return false;
}

/* Closes whole ports, since a host gives up permanently on an open port without its subsystem. */
void close_plan(struct targets *targets, struct plan *plan)
{
	FOR_EACH_PART(port, &targets->live, PART_PORT) {
		if (!serves_saved(port, &targets->saved))
			continue;
		while (port->links.count) {
			const char *nqn = port->links.items[0];

			if (!target_find(&targets->saved, PART_SUBSYSTEM, "", nqn))
				plan_note(
					plan, "not-saved", SEVERITY_WARNING, nqn,
					"Link it to the port again after 'fabric restore'.",
					"%s shares port %s, and is not among the exports that 'fabric restore' brings back.",
					nqn, port->name);
			plan_unlink(plan, port, nqn);
		}
	}
	discovery_plan(targets, NULL, plan);
}
