// SPDX-License-Identifier: MIT
/* `export --exact`: finds what is live or saved, but not wanted. It never drops a key or TLS. */
#include <errno.h>
#include <string.h>

#include "fabric/filter_steps.h"
#include "fabric/target_keys.h"
#include "fabric/unexport.h"
#include "sys/target_tls.h"

struct pruning {
	struct remover remover;
	struct target *wanted;
	struct target *both[2];	 /* the live and the saved target */
	struct strings prefixes; /* that were removed */
	bool is_whole, is_filter_ours;
};

#define FOR_BOTH(target, pruning)                                   \
	for (struct target * (target), **at_both = (pruning)->both; \
	     at_both < (pruning)->both + 2 && ((target) = *at_both); at_both++)

/* Adds the names of the live and the saved parts of that kind. */
static void list_names(struct pruning *pruning, enum part_kind kind, const char *parent,
		       struct strings *names)
{
	FOR_BOTH(target, pruning)
		FOR_EACH_PART(part, target, kind)
			if (!strcmp(part->parent, parent))
				strings_add_unique(names, part->name);
}

static void check_keys_kept(const struct part *wanted, const struct part *present,
			    struct plan *plan)
{
	for (const char *const *file = WORDS("dhchap_key", "dhchap_ctrl_key"); *file; file++)
		if (part_get(present, *file)[0] && !part_get(wanted, *file)[0])
			plan_refuse(
				plan, -EEXIST, "would-drop-protection",
				"%s has a %s that is not given: give it, or remove the host first and then admit it without one",
				present->name, *file);
}

static void check_protection_kept(struct pruning *pruning, const struct part *wanted)
{
	struct plan *plan = pruning->remover.plan;

	FOR_BOTH(target, pruning) {
		const struct part *present = target_match(target, wanted);

		if (present && subsystem_requires_tls(target, wanted->name) &&
		    !subsystem_requires_tls(pruning->wanted, wanted->name))
			plan_refuse(
				plan, -EEXIST, "would-drop-protection",
				"%s requires TLS, which is not given: give --tls-key, or run 'fabric unexport' first",
				wanted->name);
		FOR_EACH_PART(host, target, PART_HOST)
			if (strings_contain(&wanted->links, host->name)
				    ? target_admits(target, host->name)
				    : present && strings_contain(&present->links, host->name) &&
					      part_is_on(wanted, "attr_allow_any_host"))
				check_keys_kept(target_match(pruning->wanted, host), host, plan);
	}
}

static bool has_other_device(const struct part *present, const struct part *wanted)
{
	const char *path = part_get(wanted, "device_path"), *now = part_get(present, "device_path");
	struct error ignored;
	struct drive drive;

	if (present && present->wwid[0])
		return drive_find(path, &drive, &ignored) || strcmp(drive.wwid, present->wwid) != 0;
	return now[0] && !paths_are_same_file(now, path);
}

static void prune_namespaces(struct pruning *pruning, const char *nqn)
{
	struct strings nsids = { 0 };

	list_names(pruning, PART_NAMESPACE, nqn, &nsids);
	for (size_t i = 0; i < nsids.count; i++) {
		const struct part *wanted =
			target_find(pruning->wanted, PART_NAMESPACE, nqn, nsids.items[i]);
		const struct part *saved = wanted ? target_match(pruning->both[1], wanted) : NULL;

		/* The saved one has the WWID, and the path of the live one may lead elsewhere now.
		 */
		if (!wanted ||
		    has_other_device(saved ? saved : target_match(pruning->both[0], wanted),
				     wanted))
			remove_namespace(&pruning->remover, nqn, nsids.items[i]);
	}
	strings_free(&nsids);
}

/* An open port cannot change its address or its security. */
static bool is_wanted_port(const struct part *port, const struct target *wanted)
{
	const struct part *own = target_match(wanted, port);

	for (size_t i = 0; own && i + 1 < own->settings.count; i += 2) {
		const char *file = own->settings.items[i], *now = part_get(port, file);

		if (g_str_has_prefix(file, "addr_") && now[0] &&
		    strcmp(now, own->settings.items[i + 1]) != 0)
			return false;
	}
	return own;
}

static bool stays_on_port(const struct part *port, const char *nqn, const struct target *wanted)
{
	return is_wanted_port(port, wanted) &&
	       strings_contain(&target_match(wanted, port)->links, nqn);
}

static void prune_ports(struct pruning *pruning, const char *nqn)
{
	struct targets *targets = pruning->remover.targets;
	struct strings ids = { 0 };

	list_names(pruning, PART_PORT, "", &ids);
	for (size_t i = 0; i < ids.count; i++) {
		struct part *live = target_find(&targets->live, PART_PORT, "", ids.items[i]);
		struct part *saved = target_find(&targets->saved, PART_PORT, "", ids.items[i]);

		if (live && strings_contain(&live->links, nqn) &&
		    !stays_on_port(live, nqn, pruning->wanted))
			remove_from_port(&pruning->remover, live, nqn, pruning->is_whole);
		if (saved && !stays_on_port(saved, nqn, pruning->wanted))
			strings_remove(&saved->links, nqn);
	}
	strings_free(&ids);
}

/* The kernel admits no host by name while it admits all. */
static void stop_admitting_all(struct pruning *pruning, const struct part *wanted)
{
	struct remover *remover = &pruning->remover;

	if (part_is_on(target_match(pruning->both[0], wanted), "attr_allow_any_host")) {
		remover_guard(remover, wanted->name, "", NULL);
		plan_add(remover->plan,
			 &(struct step){ .kind = STEP_SET,
					 .id = "subsystems",
					 .subject = wanted->name,
					 .path = plan_text(remover->plan, "%s/attr_allow_any_host",
							   part_dir(wanted).text),
					 .value = "0",
					 .is_final = true });
	}
	FOR_BOTH(target, pruning)
		if (target_match(target, wanted))
			part_set(target_match(target, wanted), "attr_allow_any_host", "0");
}

static void start_admitting_all(struct pruning *pruning, const struct part *wanted)
{
	struct part *live = target_match(pruning->both[0], wanted);
	struct part *saved = target_match(pruning->both[1], wanted);

	while (live && live->links.count)
		plan_unlink(pruning->remover.plan, live, live->links.items[0]);
	if (saved)
		strings_free(&saved->links);
}

/* Adds the hosts that it removes to `hosts`. */
static void prune_hosts(struct pruning *pruning, const struct part *wanted, struct strings *hosts)
{
	struct remover *remover = &pruning->remover;
	const bool was_open =
		part_is_on(target_match(pruning->both[0], wanted), "attr_allow_any_host");

	if (part_is_on(wanted, "attr_allow_any_host")) {
		start_admitting_all(pruning, wanted);
		return;
	}
	stop_admitting_all(pruning, wanted);
	FOR_BOTH(target, pruning) {
		const struct part *present = target_match(target, wanted);

		for (size_t i = 0; present && i < present->links.count; i++)
			strings_add_unique(hosts, present->links.items[i]);
	}
	for (size_t i = 0; i < remover->hosts.sockets.count; i++)
		if (!strcmp(remover->hosts.sockets.items[i].subsystem, wanted->name))
			strings_add_unique(hosts, remover->hosts.sockets.items[i].host);
	for (size_t i = 0; i < wanted->links.count; i++)
		strings_remove(hosts, wanted->links.items[i]);
	for (size_t i = 0; i < hosts->count; i++)
		remove_host(remover, wanted->name, hosts->items[i]);
	if (remover->may_cut && (hosts->count || was_open))
		remover_reset_hidden(remover, wanted->name);
}

static void prune_prefixes(struct pruning *pruning, const struct part *wanted,
			   const struct strings *hosts)
{
	struct part *saved = target_match(pruning->both[1], wanted);
	struct strings removed = { 0 };

	for (size_t i = 0; saved && i < wanted->allowed.count; i++)
		strings_add_unique(&saved->allowed, wanted->allowed.items[i]);
	for (size_t i = 0; saved && i < saved->allowed.count; i++) {
		if (strings_contain(&wanted->allowed, saved->allowed.items[i]))
			continue;
		strings_add(&removed, saved->allowed.items[i]);
		strings_add_unique(&pruning->prefixes, saved->allowed.items[i]);
	}
	remove_prefixes(&pruning->remover, wanted->name, &removed, hosts, pruning->is_filter_ours);
	strings_free(&removed);
}

/* Adds the hosts that it removes to `hosts`. */
static void prune_subsystem(struct pruning *pruning, const char *nqn, struct strings *hosts)
{
	const struct part *wanted = target_find(pruning->wanted, PART_SUBSYSTEM, "", nqn);
	struct strings removed = { 0 };

	if (!wanted) {
		remove_subsystem(&pruning->remover, nqn);
		return;
	}
	prune_namespaces(pruning, nqn);
	prune_hosts(pruning, wanted, &removed);
	prune_prefixes(pruning, wanted, &removed);
	prune_ports(pruning, nqn);
	for (size_t i = 0; i < removed.count; i++)
		strings_add_unique(hosts, removed.items[i]);
	strings_free(&removed);
}

/* A host that no subsystem admits takes its keys with it, unless all of them are given again. */
static bool is_stale_host(const struct pruning *pruning, const struct part *host,
			  const struct strings *removed)
{
	const struct part *wanted = target_match(pruning->wanted, host);
	struct plan unused = { 0 };

	if (target_admits(pruning->both[0], host->name) ||
	    target_admits(pruning->both[1], host->name))
		return false;
	if (!wanted)
		return pruning->is_whole || strings_contain(removed, host->name);
	check_keys_kept(wanted, host, &unused);
	return unused.result;
}

static bool is_left_over(const struct pruning *pruning, const struct part *part,
			 const struct strings *removed_hosts)
{
	const struct part *saved = target_match(pruning->both[1], part);

	if (part->kind == PART_HOST)
		return is_stale_host(pruning, part, removed_hosts);
	if (part->kind == PART_PORT)
		return !part->links.count && !is_wanted_port(part, pruning->wanted) &&
		       (pruning->is_whole || (saved && !saved->links.count));
	return pruning->is_whole && part_types[part->kind].parent == PART_PORT &&
	       !part_is_built_in(part) && !target_match(pruning->wanted, part);
}

static void prune_left_overs(struct pruning *pruning, const struct strings *removed_hosts)
{
	struct targets *targets = pruning->remover.targets;

	for (size_t i = 0; i < targets->live.count;) {
		struct part *part = targets->live.parts[i];
		const bool is_removed = is_left_over(pruning, part, removed_hosts);

		if (is_removed)
			plan_remove_part(pruning->remover.plan, &targets->live, part);
		i = is_removed ? 0 : i + 1;
	}
	for (size_t i = targets->saved.count; pruning->is_whole && i--;) {
		struct part *part = targets->saved.parts[i];

		if (part_types[part->kind].parent == PART_PORT &&
		    !target_match(pruning->wanted, part))
			target_remove(&targets->saved, part);
	}
}

static void prune(struct pruning *pruning, const char *nqn)
{
	struct strings nqns = { 0 }, hosts = { 0 };

	FOR_EACH_PART(subsystem, pruning->wanted, PART_SUBSYSTEM)
		check_protection_kept(pruning, subsystem);
	if (nqn)
		strings_add(&nqns, nqn);
	else
		list_names(pruning, PART_SUBSYSTEM, "", &nqns);
	for (size_t i = 0; i < nqns.count; i++)
		prune_subsystem(pruning, nqns.items[i], &hosts);
	prune_left_overs(pruning, &hosts);
	strings_free(&nqns);
	strings_free(&hosts);
}

/* What is not given gets its default, not what was saved. */
static void complete(const struct export_request *request, struct target *wanted)
{
	for (size_t i = 0; i < wanted->count; i++)
		wanted->parts[i]->may_change = wanted->parts[i]->kind != PART_PORT;
	FOR_EACH_PART(subsystem, wanted, PART_SUBSYSTEM) {
		if (!part_is_on(subsystem, "attr_allow_any_host"))
			part_set(subsystem, "attr_allow_any_host", "0");
		if (!subsystem->discovery)
			subsystem->discovery = DISCOVERY_ON;
		for (size_t i = 0; i < request->allowed.count; i++)
			strings_add_unique(&subsystem->allowed, request->allowed.items[i]);
	}
}

void exact_plan(const struct export_request *request, struct targets *targets,
		struct target *wanted, struct plan *plan)
{
	struct pruning pruning = { .wanted = wanted,
				   .both = { &targets->live, &targets->saved },
				   .is_whole = !request->nqn,
				   .is_filter_ours = filter_is_ours(targets) };
	struct key_cuts cuts = { 0 };
	size_t removals;

	complete(request, wanted);
	remover_open(&pruning.remover, targets, request->may_cut, plan);
	prune(&pruning, request->nqn);
	keys_plan_changes(&pruning.remover, wanted, request->may_rekey, &cuts);
	remover_close(&pruning.remover);
	removals = plan->count;
	export_plan(request, targets, wanted, plan);
	keys_plan_cuts(targets, &cuts, plan);
	if (!request->may_cut)
		strings_free(&pruning.prefixes);
	/* Before the additions, so that a new port is guarded when it opens. */
	if (pruning.is_filter_ours && filter_needs_reload(targets))
		plan_filter_reload(targets->state_dir, &pruning.prefixes, removals, plan);
	strings_free(&pruning.prefixes);
}
