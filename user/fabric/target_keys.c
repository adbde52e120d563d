// SPDX-License-Identifier: MIT
#include "fabric/target_keys.h"

#include <errno.h>
#include <string.h>

#include "fabric/old_keys.h"
#include "fabric/psk.h"
#include "sys/process.h"
#include "sys/target_tls.h"

static const char *const dhchap_files[] = {
	[KEY_DHCHAP] = "dhchap_key", [KEY_DHCHAP_CTRL] = "dhchap_ctrl_key"
};

/* The two derivations have different identities, unless the key is used as it is. */
static void add_tls_keys(struct part *subsystem, const char *host, const char *configured)
{
	const struct path standard = psk_derive(configured, host, subsystem->name, PSK_STANDARD);
	const struct path older = psk_derive(configured, host, subsystem->name, PSK_UNPREFIXED);

	tls_keys_forget_host(subsystem, host);
	strings_add(&subsystem->tls_keys, standard.text);
	if (strcmp(tls_key_identity(standard.text), tls_key_identity(older.text)) != 0)
		strings_add(&subsystem->tls_keys, older.text);
}

static void add_keys(const char *path, enum key_kind kind, const struct strings *hosts,
		     struct part *subsystem, struct target *wanted, struct plan *plan)
{
	struct key_file file;
	struct error why;

	plan_check(plan, key_file_read(path, kind, &file, &why), &why);
	for (size_t i = 0; i < hosts->count && !plan->result; i++) {
		const char *key = key_file_find(&file, hosts->items[i], hosts->count == 1, &why);
		struct part *host = target_add(wanted, PART_HOST, "", hosts->items[i]);

		host->may_change = true;
		if (!key)
			plan_check(plan, -ENOKEY, &why);
		else if (kind == KEY_TLS && !key[0])
			plan_refuse(
				plan, -ENOKEY, "key-missing",
				"%s has no key for %s, and a TLS port admits no host without one",
				path, host->name);
		else if (kind == KEY_TLS)
			add_tls_keys(subsystem, host->name, key);
		else if (key[0])
			part_set(host, dhchap_files[kind], key);
	}
	key_file_review(path, plan);
	key_file_free(&file);
}

static void check_pair(const struct part *host, struct plan *plan)
{
	const char *own = part_get(host, "dhchap_key"), *target = part_get(host, "dhchap_ctrl_key");

	if (target[0] && !own[0])
		plan_refuse(plan, -ENOKEY, "key-missing",
			    "%s has no --dhchap-key, and the kernel would then use neither key",
			    host->name);
	if (target[0] && !strcmp(own, target))
		plan_refuse(plan, -EINVAL, "bad-key",
			    "%s has the same key for itself and for the target: make a second key",
			    host->name);
}

void keys_describe(const struct export_request *request, struct target *wanted, struct plan *plan)
{
	struct part *subsystem = target_find(wanted, PART_SUBSYSTEM, "", request->nqn);
	const struct strings *hosts = request->hosts.count ? &request->hosts : &subsystem->links;

	for (enum key_kind kind = 0; kind < KEY_KINDS; kind++) {
		if (!request->key_paths[kind])
			continue;
		if (part_is_on(subsystem, "attr_allow_any_host"))
			plan_refuse(plan, -EINVAL, "any-host-admitted",
				    "%s admits any host, and keys are for named ones: give --host",
				    subsystem->name);
		add_keys(request->key_paths[kind], kind, hosts, subsystem, wanted, plan);
	}
	FOR_EACH_PART(host, wanted, PART_HOST)
		if (host->may_change)
			check_pair(host, plan);
}

/* The kernel checks a key only when a host connects, so a wrong one would show much later. */
static void guard_host(struct remover *remover, const char *nqn, const char *host, bool may_rekey,
		       struct old_keys *old, struct key_cuts *cuts)
{
	struct plan *plan = remover->plan;
	struct error why;

	if (!remover_check_unused(remover, nqn, host, NULL, &why))
		return;
	if (remover->may_cut) {
		strings_add_unique(&old->hosts, host);
		strings_add_unique(&cuts->subsystems, nqn);
		if (!connected_hosts_find(&remover->hosts, nqn, host))
			return;
		plan_check(plan, connections_check_closing(&why), &why);
		strings_add_unique(&cuts->hosts, host);
	} else if (may_rekey) {
		old_keys_add_connections(old, &remover->hosts, nqn, host);
		plan_note(
			plan, "key-changed", SEVERITY_WARNING, host,
			"On that host, disconnect each address in turn, and connect it with the new key.",
			"%s keeps its connections to %s, but cannot make them again with its old key.",
			host, nqn);
	} else {
		plan_refuse(
			plan, -EBUSY, "would-lock-out-host",
			"a key of %.100s would change, and %.250s: give --rekey to leave it connected, or --cut",
			host, why.text);
	}
}

static bool changes_dhchap(const struct part *wanted, const struct part *live)
{
	for (enum key_kind kind = 0; kind < KEY_TLS; kind++) {
		const char *key = part_get(wanted, dhchap_files[kind]);

		if (key[0] && strcmp(key, part_get(live, dhchap_files[kind])) != 0)
			return true;
	}
	return false;
}

static void plan_host(struct remover *remover, const struct target *wanted, const struct part *host,
		      bool may_rekey, struct old_keys *old, struct key_cuts *cuts)
{
	const struct target *live = &remover->targets->live;
	/* A host has the same DH-HMAC-CHAP keys in every subsystem. */
	const bool is_everywhere =
		changes_dhchap(host, target_match(live, host)) ||
		(remover->may_cut && old_keys_have_host(old, &remover->hosts, host->name));

	FOR_EACH_PART(subsystem, live, PART_SUBSYSTEM)
		if (is_everywhere && strings_contain(&subsystem->links, host->name))
			guard_host(remover, subsystem->name, host->name, may_rekey, old, cuts);
	FOR_EACH_PART(subsystem, wanted, PART_SUBSYSTEM)
		if (tls_keys_have_host(subsystem, host->name) &&
		    remove_tls_keys(remover, subsystem->name, host->name, &subsystem->tls_keys))
			guard_host(remover, subsystem->name, host->name, may_rekey, old, cuts);
}

void keys_plan_changes(struct remover *remover, const struct target *wanted, bool may_rekey,
		       struct key_cuts *cuts)
{
	const char *state_dir = remover->targets->state_dir;
	struct plan *plan = remover->plan;
	const size_t first = plan->count;
	struct old_keys old;
	struct error why;

	plan_check(plan, old_keys_read(state_dir, &old, &why), &why);
	FOR_EACH_PART(host, wanted, PART_HOST)
		if (host->may_change)
			plan_host(remover, wanted, host, may_rekey, &old, cuts);
	if (old.hosts.count || old.connections.count) {
		old_keys_plan_write(state_dir, &old, plan);
		plan_move(plan, "old_keys", first);
	}
	if (!remover->may_cut)
		old_keys_review(state_dir, &remover->hosts, plan);
	old_keys_free(&old);
}

void keys_plan_cuts(struct targets *targets, struct key_cuts *cuts, struct plan *plan)
{
	struct remover remover = { 0 };

	if (cuts->subsystems.count)
		remover_open(&remover, targets, true, plan);
	for (size_t i = 0; i < cuts->subsystems.count; i++)
		remover_reset_hidden(&remover, cuts->subsystems.items[i]);
	for (size_t i = 0; i < cuts->hosts.count; i++)
		plan_cut(plan, NULL, cuts->hosts.items[i], true);
	/* remover_close() would change the saved target, whose step is already planned. */
	g_free(remover.hosts.sockets.items);
	strings_free(&cuts->subsystems);
	strings_free(&cuts->hosts);
}

void keys_plan_after_cuts(const char *state_dir, const struct target *wanted, struct plan *plan)
{
	struct old_keys old;
	struct error why;

	plan_check(plan, old_keys_read(state_dir, &old, &why), &why);
	FOR_EACH_PART(host, wanted, PART_HOST)
		if (host->may_change)
			old_keys_forget(&old, host->name);
	old_keys_plan_write(state_dir, &old, plan);
	old_keys_free(&old);
}

static int load_key(const struct step *step, struct error *error)
{
	return tls_keyring_add(step->argument, error);
}

static bool is_loaded(const struct strings *keyring, const char *key,
		      enum tls_key_conflict conflict)
{
	for (size_t i = 0; i < keyring->count && conflict == TLS_KEYS_KEEP; i++)
		if (!strcmp(tls_key_identity(keyring->items[i]), tls_key_identity(key)))
			return true;
	return strings_contain(keyring, key);
}

void keys_plan_loading(const struct target *wanted, const struct target *from,
		       const struct target *live, enum tls_key_conflict conflict, struct plan *plan)
{
	FOR_EACH_PART(subsystem, from, PART_SUBSYSTEM) {
		if (!target_serves_over_tls(wanted, subsystem->name))
			continue;
		for (size_t i = 0; i < subsystem->tls_keys.count; i++) {
			const char *key = subsystem->tls_keys.items[i];

			plan_append(
				plan,
				&(struct step){ .kind = STEP_ACTION,
						.id = "tls_key",
						.subject = subsystem->name,
						.outcome = is_loaded(&live->keyring, key, conflict)
								   ? OUTCOME_UNCHANGED
								   : OUTCOME_PLANNED,
						.value = plan_text(plan, "load the TLS key '%s'",
								   tls_key_identity(key)),
						.write = load_key,
						.argument = key });
		}
	}
}

enum authentication host_authentication(const struct target *target, const struct part *subsystem,
					const char *host)
{
	const struct part *keys = target_find(target, PART_HOST, "", host);

	if (subsystem_requires_tls(target, subsystem->name))
		return AUTHENTICATION_TLS;
	if (part_get(keys, "dhchap_key")[0])
		return part_get(keys, "dhchap_ctrl_key")[0] ? AUTHENTICATION_MUTUAL
							    : AUTHENTICATION_DHCHAP;
	return target->has_unread_settings && !part_has(keys, "dhchap_key") ? AUTHENTICATION_UNKNOWN
									    : AUTHENTICATION_NONE;
}

const char *authentication_name(enum authentication authentication)
{
	static const char *const names[] = { "none", "unknown", "dhchap", "dhchap-mutual", "tls" };

	return names[authentication];
}

static void review_subsystem(const struct target *target, const struct part *subsystem,
			     struct plan *plan)
{
	struct strings open = { 0 };
	bool has_keys = false;

	for (size_t i = 0; i < subsystem->links.count; i++) {
		const char *host = subsystem->links.items[i];

		if (host_authentication(target, subsystem, host) == AUTHENTICATION_NONE)
			strings_add(&open, host);
		has_keys |= part_get(target_find(target, PART_HOST, "", host), "dhchap_key")[0];
	}
	for (size_t i = 0; i < open.count && has_keys; i++)
		plan_note(
			plan, "unauthenticated", SEVERITY_WARNING, open.items[i],
			"Give it a key too, with 'nvmescope fabric export --dhchap-key'.",
			"%s has no key, so whoever claims that NQN gets past the keys of the other hosts of %s.",
			open.items[i], subsystem->name);
	strings_free(&open);
}

void keys_review(const struct target *target, struct plan *plan)
{
	FOR_EACH_PART(subsystem, target, PART_SUBSYSTEM)
		review_subsystem(target, subsystem, plan);
}

void keys_review_tlshd(struct plan *plan)
{
	if (!process_is_running("tlshd", NULL))
		plan_note(plan, "no-tlshd", SEVERITY_WARNING, "node",
			  "Install ktls-utils, and run 'systemctl enable --now tlshd'.",
			  "tlshd is not running, so no TLS connection can be made.");
}
