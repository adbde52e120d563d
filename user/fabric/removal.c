// SPDX-License-Identifier: MIT
#include "fabric/removal.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

#include "sys/nvmet.h"
#include "sys/target_tls.h"

#define MAX_CLOSING_PASSES 8

void remover_open(struct remover *remover, struct targets *targets, bool may_cut, struct plan *plan)
{
	struct error why;

	*remover = (struct remover){ targets, .may_cut = may_cut, .plan = plan };
	plan_check(plan, connected_hosts_read(&targets->live, &remover->hosts, &why), &why);
}

void remover_close(struct remover *remover)
{
	struct target *saved = &remover->targets->saved;

	g_clear_pointer(&remover->hosts.sockets.items, g_free);
	for (size_t i = 0; i < saved->count;) {
		struct part *part = saved->parts[i];
		const bool is_unused = (part->kind == PART_PORT || part->kind == PART_HOST) &&
				       part_is_unused(saved, part);

		if (is_unused)
			target_remove(saved, part);
		i = is_unused ? 0 : i + 1;
	}
}

int remover_check_unused(const struct remover *remover, const char *nqn, const char *host,
			 const struct part *port, struct error *why)
{
	const struct target_sockets *sockets = &remover->hosts.sockets;
	struct endpoint endpoint;
	const bool is_tcp = port && port_endpoint(port, &endpoint);

	for (size_t i = 0; i < sockets->count; i++) {
		const struct target_socket *socket = &sockets->items[i];

		if (!strcmp(socket->subsystem, nqn) && (!host || !strcmp(socket->host, host)) &&
		    (!port || (is_tcp && endpoint_covers(&endpoint, &socket->ends.local))))
			return error_set(
				why, -EBUSY, "host-connected", "%s is connected to %s as %s",
				address_format(&socket->ends.peer.address).text, nqn, socket->host);
	}
	FOR_EACH_PART(each, &remover->targets->live, PART_PORT)
		if ((!port || each == port) && strings_contain(&each->links, nqn) &&
		    port_may_hide_hosts(&remover->hosts, each, nqn, why))
			return -EBUSY;
	return 0;
}

void remover_guard(struct remover *remover, const char *nqn, const char *host,
		   const struct part *port)
{
	struct error why;

	if (remover->may_cut || !remover_check_unused(remover, nqn, host, port, &why))
		return;
	plan_refuse(remover->plan, -EBUSY, why.id,
		    "%.380s: disconnect on that host first, or give --cut%s", why.text,
		    host && !connected_hosts_find(&remover->hosts, nqn, host)
			    ? ", which makes the subsystem's other hosts on that port reconnect"
			    : "");
}

static void add_removal(struct plan *plan, const struct part *part, const char *link)
{
	struct step step = part_step(plan, part, link, false);

	step.is_extra = step.is_final = true;
	plan_add(plan, &step);
}

void plan_unlink(struct plan *plan, struct part *part, const char *link)
{
	add_removal(plan, part, link);
	strings_remove(&part->links, plan_copy(plan, link));
}

void plan_remove_part(struct plan *plan, struct target *live, struct part *part)
{
	while (part->links.count)
		plan_unlink(plan, part, part->links.items[0]);
	for (size_t i = 0; i < live->count; i++)
		if (part_is_child(live->parts[i], part) && !part_is_built_in(live->parts[i]))
			add_removal(plan, live->parts[i], NULL);
	add_removal(plan, part, NULL);
	target_remove(live, part);
}

void remove_from_port(struct remover *remover, struct part *port, const char *nqn,
		      bool removes_port)
{
	struct targets *targets = remover->targets;

	remover_guard(remover, nqn, NULL, port);
	plan_unlink(remover->plan, port, nqn);
	if (!port->links.count && (removes_port || target_match(&targets->saved, port)))
		plan_remove_part(remover->plan, &targets->live, port);
}

static int unload_key(const struct step *step, struct error *error)
{
	return tls_keyring_remove(step->argument, error);
}

static bool is_dropped(const char *key, const char *nqn, const char *host,
		       const struct strings *kept)
{
	return tls_key_is_for(key, host, nqn) && !(kept && strings_contain(kept, key));
}

/* The target does not compare a key's identity with the NQN that a host claims, so none may stay.
 */
bool remove_tls_keys(struct remover *remover, const char *nqn, const char *host,
		     const struct strings *kept)
{
	struct targets *targets = remover->targets;
	struct part *subsystems[] = { target_find(&targets->live, PART_SUBSYSTEM, "", nqn),
				      target_find(&targets->saved, PART_SUBSYSTEM, "", nqn) };
	struct strings *keyring = &targets->live.keyring;
	struct plan *plan = remover->plan;
	const size_t steps = plan->count;

	for (size_t i = keyring->count; i--;) {
		const struct step *step;

		if (!is_dropped(keyring->items[i], nqn, host, kept))
			continue;
		step = plan_append(
			plan,
			&(struct step){ .kind = STEP_ACTION,
					.id = "tls_key",
					.subject = nqn,
					.value = plan_text(plan, "remove the TLS key '%s'",
							   tls_key_identity(keyring->items[i])),
					.write = unload_key,
					.argument = keyring->items[i],
					.is_extra = true });
		strings_remove(keyring, step->argument);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(subsystems); i++)
		for (size_t j = subsystems[i] ? subsystems[i]->tls_keys.count : 0; j--;)
			if (is_dropped(subsystems[i]->tls_keys.items[j], nqn, host, kept))
				strings_remove(&subsystems[i]->tls_keys,
					       plan_copy(plan, subsystems[i]->tls_keys.items[j]));
	return plan->count > steps;
}

static struct part *find_port_of(const struct target *target, const char *nqn)
{
	FOR_EACH_PART(port, target, PART_PORT)
		if (strings_contain(&port->links, nqn))
			return port;
	return NULL;
}

bool remove_subsystem(struct remover *remover, const char *nqn)
{
	struct targets *targets = remover->targets;
	struct part *live = target_find(&targets->live, PART_SUBSYSTEM, "", nqn);
	struct part *saved = target_find(&targets->saved, PART_SUBSYSTEM, "", nqn);

	for (struct part *port; (port = find_port_of(&targets->live, nqn));)
		remove_from_port(remover, port, nqn, false);
	/* A run that was killed may have left a port with no subsystem. */
	FOR_EACH_PART(port, &targets->saved, PART_PORT) {
		struct part *left = target_match(&targets->live, port);

		if (strings_remove(&port->links, nqn) && !port->links.count && left &&
		    !left->links.count)
			plan_remove_part(remover->plan, &targets->live, left);
	}
	if (live || saved)
		remove_tls_keys(remover, nqn, NULL, NULL);
	if (live)
		plan_remove_part(remover->plan, &targets->live, live);
	if (saved)
		target_remove(&targets->saved, saved);
	return live || saved;
}

bool remove_namespace(struct remover *remover, const char *nqn, const char *nsid)
{
	struct targets *targets = remover->targets;
	struct part *live = target_find(&targets->live, PART_NAMESPACE, nqn, nsid);
	struct part *saved = target_find(&targets->saved, PART_NAMESPACE, nqn, nsid);

	if (live) {
		remover_guard(remover, nqn, NULL, NULL);
		plan_remove_part(remover->plan, &targets->live, live);
	}
	if (saved)
		target_remove(&targets->saved, saved);
	return live || saved;
}

bool remove_host(struct remover *remover, const char *nqn, const char *host)
{
	struct part *live = target_find(&remover->targets->live, PART_SUBSYSTEM, "", nqn);
	struct part *saved = target_find(&remover->targets->saved, PART_SUBSYSTEM, "", nqn);
	const struct target_socket *socket = connected_hosts_find(&remover->hosts, nqn, host);
	const bool is_live = live && strings_contain(&live->links, host);
	const bool is_saved = saved && strings_remove(&saved->links, host);
	struct plan *plan = remover->plan;
	struct error why;

	if (part_is_on(live, "attr_allow_any_host"))
		plan_refuse(plan, -EINVAL, "any-host-admitted",
			    "%s admits any host, so none can be removed from it", nqn);
	if (!is_live && !is_saved && !socket)
		return false;
	remover_guard(remover, nqn, host, NULL);
	if (is_live)
		plan_unlink(plan, live, host);
	remove_tls_keys(remover, nqn, host, NULL);
	if (live)
		tls_keys_forget_host(live, host);
	if (saved)
		tls_keys_forget_host(saved, host);
	/* It may also connect between our look and the removal. */
	if (is_live || socket)
		plan_cut(plan, nqn, host, remover->may_cut);
	if (!socket)
		return true;
	if (remover->may_cut)
		plan_check(plan, connections_check_closing(&why), &why);
	plan_note(plan, "cut", SEVERITY_INFO, host,
		  "On that host, run 'nvmescope fabric disconnect' for the subsystem.",
		  "%s is connected from %s: --cut closes its connections to %s.", host,
		  address_format(&socket->ends.peer.address).text, nqn);
	return true;
}

/* Unlinking ends the subsystem's connections on a port. The hosts that are admitted come back. */
void remover_reset_hidden(struct remover *remover, const char *nqn)
{
	struct plan *plan = remover->plan;
	struct error why;

	FOR_EACH_PART(port, &remover->targets->live, PART_PORT) {
		struct step link;

		if (!strings_contain(&port->links, nqn) ||
		    !port_may_hide_hosts(&remover->hosts, port, nqn, &why))
			continue;
		add_removal(plan, port, nqn);
		link = part_step(plan, port, nqn, true);
		link.is_extra = link.is_final = true;
		plan_append(plan, &link);
		plan_note(
			plan, "cut", SEVERITY_INFO, port->name,
			"No action is needed: hosts that are still admitted reconnect by themselves.",
			"--cut ends every connection to %s on port %s: %s.", nqn, port->name,
			why.text);
	}
}

/* The step's context is the subsystem's NQN or NULL, and its argument the host's. */
static int find_connections(const struct step *step, struct connections *found, struct error *error)
{
	const char *nqn = step->context;
	struct connected_hosts hosts = { 0 };
	struct target live;
	int result = target_read_live(NVMET_CONFIG, &live, error);
	const struct part *subsystem = nqn ? target_find(&live, PART_SUBSYSTEM, "", nqn) : NULL;

	if (!result && !(subsystem && strings_contain(&subsystem->links, step->argument)))
		result = connected_hosts_read(&live, &hosts, error);
	*found = (struct connections){ 0 };
	found->items = g_malloc0_n(hosts.sockets.count, sizeof(*found->items));
	for (size_t i = 0; i < hosts.sockets.count; i++) {
		const struct target_socket *socket = &hosts.sockets.items[i];

		if ((!nqn || !strcmp(socket->subsystem, nqn)) &&
		    !strcmp(socket->host, step->argument))
			found->items[found->count++] = socket->ends;
	}
	g_free(hosts.sockets.items);
	target_free(&live);
	return result;
}

/* While a controller has one queue left, its host can add others, so look again after each pass. */
static int close_in_passes(const struct step *step, int passes, struct error *error)
{
	for (;; passes--) {
		struct connections found;
		int result = find_connections(step, &found, error);
		const size_t count = found.count;

		if (!result && count && passes)
			result = connections_close(&found, error);
		else if (!result && count)
			result = error_set(
				error, -EBUSY, "host-connected",
				"%s is connected from %s and can still write: run this again with --cut",
				step->subject, address_format(&found.items[0].peer.address).text);
		connections_free(&found);
		if (result || !count)
			return result;
	}
}

static int close_connections(const struct step *step, struct error *error)
{
	return close_in_passes(step, MAX_CLOSING_PASSES, error);
}

static int check_closed(const struct step *step, struct error *error)
{
	return close_in_passes(step, 0, error);
}

void plan_cut(struct plan *plan, const char *nqn, const char *host, bool may_close)
{
	char subject[4 * NQN_SIZE];

	text_copy_printable(subject, sizeof(subject), host);
	plan_append(plan, &(struct step){ .kind = STEP_ACTION,
					  .id = "cut",
					  .subject = subject,
					  .value = may_close ? "close its connections"
							     : "check that it is not connected",
					  .write = may_close ? close_connections : check_closed,
					  .context = (void *)plan_copy(plan, nqn),
					  .argument = host,
					  .is_extra = true });
}
