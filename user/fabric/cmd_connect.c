// SPDX-License-Identifier: MIT
#include <errno.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "fabric/cmd.h"
#include "fabric/path_keys.h"
#include "fabric/print.h"
#include "fabric/saved_paths.h"
#include "sys/target_json.h"
#include "tune/profile.h"
#include "util/parse.h"

#define MAX_LOSS_TIMEOUT_S 31536000 /* a year */
/* The rows of option_rows before --saved. */
#define PATH_OPTIONS ((1U << 11) - 1)
#define SCAN_POLLS 50
#define SCAN_POLL_US 100000

struct request {
	struct path_request common; /* all but the address */
	const char *key_paths[KEY_KINDS];
	struct profile profile; /* for its path policy */
	bool persists, is_from_saved;
};

struct connecting {
	const struct request *request;
	struct path_requests wanted, saved;
	struct fabric_paths paths;
	struct plan plan;
};

static int parse_loss_timeout(const struct option_value *value, struct error *error)
{
	struct path_request *path = value->field;
	uint64_t seconds;

	path->is_loss_timeout_given = true;
	if (!strcmp(value->text, "-1")) {
		path->loss_timeout_s = NEVER_GIVE_UP;
		return 0;
	}
	if (parse_u64(value->text, &seconds) || seconds > MAX_LOSS_TIMEOUT_S)
		return error_set(
			error, -EINVAL, "bad-value",
			"'%.64s' is not a whole number of seconds up to %d, or -1 for no limit",
			value->text, MAX_LOSS_TIMEOUT_S);
	path->loss_timeout_s = (int)seconds;
	return 0;
}

static int parse_policy(const struct option_value *value, struct error *error)
{
	int result = profile_check(TUNE_MULTIPATH_POLICY, value->text, error);

	if (result)
		return result;
	return profile_set(value->field, TUNE_MULTIPATH_POLICY, value->text, error);
}

static int check_options(struct invocation *invocation, void *own)
{
	struct request *request = own;
	const struct goal *policy = &request->profile.goals[TUNE_MULTIPATH_POLICY];
	struct path_request *common = &request->common;
	struct error *error = &invocation->error;

	if (request->is_from_saved)
		return invocation->operands.count || invocation->tail ||
				       invocation->given & PATH_OPTIONS
			       ? error_set(
					 error, -EINVAL, "conflicting-options",
					 "--saved takes the paths and their options from its file")
			       : 0;
	if (invocation->operands.count < 2)
		return error_set(error, -EINVAL, "missing-argument",
				 "connect needs NQN ADDRESS[:PORT]..., or --saved");
	if (request->persists && strcmp(invocation->state_dir.text, DEFAULT_STATE_DIR) != 0)
		return error_set(
			error, -EINVAL, "conflicting-options",
			"--persist needs the default --state-dir, because the systemd unit reads that directory");
	text_copy(common->policy, sizeof(common->policy), policy->is_set ? policy->word : "");
	return invocation->tail ? path_request_take_options(common, invocation->tail, error) : 0;
}

static int read_key(const char *path, enum key_kind kind, struct path_request *common,
		    struct error *error)
{
	struct key_file file;
	int result = key_file_read(path, kind, &file, error);
	const char *key =
		result ? NULL : key_file_find(&file, path_request_host(common).text, true, error);

	text_copy(common->keys[kind], KEY_TEXT_SIZE, key ? key : "");
	key_file_free(&file);
	return result || key ? result : -ENOKEY;
}

static int describe(struct invocation *invocation, struct request *request,
		    struct connecting *connecting)
{
	struct path_request *common = &request->common;
	int result;

	if (common->keys[KEY_DHCHAP][0] || common->keys[KEY_DHCHAP_CTRL][0])
		plan_note(&connecting->plan, "key-readable", SEVERITY_WARNING, "node",
			  "Put it in a file for --dhchap-key.",
			  "A key is on the command line, which every user can read.");
	for (enum key_kind kind = 0; kind < KEY_KINDS; kind++) {
		if (!request->key_paths[kind])
			continue;
		result = read_key(request->key_paths[kind], kind, common, &invocation->error);
		if (result)
			return result;
		key_file_review(request->key_paths[kind], &connecting->plan);
	}
	if (common->keys[KEY_DHCHAP_CTRL][0] && !common->keys[KEY_DHCHAP][0])
		return command_refuse_usage(invocation, "missing-option",
					    "--dhchap-ctrl-key needs --dhchap-key");
	return fabric_take_paths(invocation, common, &connecting->wanted);
}

static bool is_wanted_subsystem(const struct connecting *connecting, const struct fabric_path *path)
{
	for (size_t i = 0; i < connecting->wanted.count; i++)
		if (!strcmp(connecting->wanted.items[i].nqn, path->nqn))
			return true;
	return false;
}

/* The kernel scans for namespaces after the connection is made. */
static int read_own_paths(struct connecting *connecting, int polls, struct error *error)
{
	struct fabric_paths *paths = &connecting->paths;

	for (;; usleep(SCAN_POLL_US)) {
		bool has_disks = true;
		size_t kept = 0;
		int result;

		g_free(paths->items);
		result = fabric_paths_read(paths, error);
		for (size_t i = 0; i < paths->count; i++) {
			if (!is_wanted_subsystem(connecting, &paths->items[i]))
				continue;
			has_disks &= paths->items[i].devices[0] != '\0';
			paths->items[kept++] = paths->items[i];
		}
		paths->count = kept;
		if (result || has_disks || !polls--)
			return result;
	}
}

static void print_paths(FILE *stream, const void *paths)
{
	paths_print(stream, paths);
}

static void add_paths(struct json document, const void *paths)
{
	paths_add_json(document, paths);
}

/* A path that did not connect may have a wrong key or address, so it is not saved. */
static bool may_save(const struct path_request *wanted, bool is_dry_run,
		     const struct connecting *connecting)
{
	const struct fabric_path *path = path_request_find(wanted, &connecting->paths);

	return path ? path_keys_compare(wanted, path).match != KEYS_UNKNOWN : is_dry_run;
}

static void plan_saving(const struct invocation *invocation, struct connecting *connecting)
{
	const bool persists = connecting->request->persists;
	struct plan *plan = &connecting->plan;

	if (connecting->request->is_from_saved || (!persists && !connecting->saved.count))
		return;
	for (size_t i = 0; i < connecting->wanted.count; i++)
		if (may_save(&connecting->wanted.items[i], invocation->is_dry_run, connecting))
			saved_paths_put(&connecting->saved, &connecting->wanted.items[i], persists);
	saved_paths_plan(invocation->state_dir.text, &connecting->saved, plan);
	if (persists && connecting->saved.count)
		plan_enable_unit(plan, CONNECT_UNIT);
}

/* The paths that did connect still get their settings, but the first error is reported. */
static int connect_paths(struct invocation *invocation, struct connecting *connecting)
{
	struct plan *plan = &connecting->plan;
	const int first = verb_apply(invocation, plan, NULL);
	const struct error failure = invocation->error;
	int result;

	if (first && (plan->result || plan_count(plan, OUTCOME_PLANNED)))
		return first;
	result = read_own_paths(connecting, plan_has(plan, "connect") ? SCAN_POLLS : 0,
				&invocation->error);
	connection_plan_settings(&connecting->wanted, &connecting->paths, plan);
	plan_saving(invocation, connecting);
	if (!result)
		result = verb_apply(invocation, plan, NULL);
	if (!result)
		result = read_own_paths(connecting, 0, &invocation->error);
	if (first)
		invocation->error = failure;
	return first ? first : result;
}

/*
 * The kernel would take another DH-HMAC-CHAP key without trying it first, and remove the path once
 * the target rejects it. So the keys are only compared. At boot, a refusal would keep the other
 * paths from connecting.
 */
static void check_keys(const struct request *request, const struct path_request *wanted,
		       const struct fabric_path *path, struct plan *plan)
{
	const struct keys_comparison keys = path_keys_compare(wanted, path);
	const bool names_key = wanted->keys[KEY_DHCHAP][0] || wanted->keys[KEY_TLS][0];

	if (keys.match == KEYS_SAME)
		return;
	if (request->is_from_saved)
		saved_paths_note_keys(path, keys, plan);
	else if (keys.match == KEYS_DIFFER)
		plan_refuse(
			plan, -EEXIST, "path-differs",
			"%s is connected %s, and cannot change that: run 'fabric disconnect' for its address first",
			path->controller, keys.how);
	else if (keys.match == KEYS_EXTRA)
		plan_refuse(
			plan, -EEXIST, "path-differs",
			"%s is connected %s that is not given: give it, or run 'fabric disconnect' for its address first",
			path->controller, keys.how);
	else if (request->persists || names_key)
		plan_refuse(plan, -EAGAIN, "cannot-read",
			    "%s is connected %s, so its keys cannot be compared", path->controller,
			    keys.how);
	else
		plan_note(plan, "not-read", SEVERITY_WARNING, path->controller,
			  "Run this again as root, once the path is live.",
			  "%s is connected %s, so it may have a key that is not given.",
			  path->controller, keys.how);
}

static int plan_and_act(struct invocation *invocation, const void *own)
{
	struct connecting *connecting = (struct connecting *)own;
	const struct plan_heading heading = { NULL, &connecting->paths, print_paths, add_paths };
	struct error *error = &invocation->error;
	struct plan *plan = &connecting->plan;
	int result = saved_paths_read(invocation->state_dir.text,
				      connecting->request->is_from_saved ? &connecting->wanted
									 : &connecting->saved,
				      error);

	/* Only root can read the file, and anyone may plan. */
	if (result && !(result == -EACCES && invocation->is_dry_run && connecting->wanted.count))
		return result;
	result = fabric_paths_read(&connecting->paths, error);
	if (result)
		return result;
	if (connecting->request->persists && !unit_is_installed(CONNECT_UNIT))
		plan_refuse(plan, -ENOENT, "unit-missing",
			    "--persist needs the unit " CONNECT_UNIT ": run 'make install' first");
	for (size_t i = 0; i < connecting->wanted.count; i++) {
		struct path_request *wanted = &connecting->wanted.items[i];
		const struct fabric_path *path = path_request_find(wanted, &connecting->paths);

		saved_paths_fill_keys(&connecting->saved, wanted);
		if (path)
			check_keys(connecting->request, wanted, path, plan);
	}
	connection_plan(&connecting->wanted, &connecting->paths, plan);
	if (!invocation->is_dry_run)
		return verb_show_applied(invocation, plan, &heading,
					 connect_paths(invocation, connecting));
	result = read_own_paths(connecting, 0, error);
	connection_plan_settings(&connecting->wanted, &connecting->paths, plan);
	plan_saving(invocation, connecting);
	return result ? result : verb_show(invocation, plan, SHOW_PLANNED, &heading);
}

static int run(struct invocation *invocation, void *own)
{
	struct request *request = own;
	struct connecting connecting = { .request = request };
	int result = request->is_from_saved ? 0 : describe(invocation, request, &connecting);

	if (!result)
		result = verb_run_locked(invocation, CONNECT_LOCK, plan_and_act, &connecting);
	path_requests_free(&connecting.wanted);
	path_requests_free(&connecting.saved);
	g_free(connecting.paths.items);
	plan_free(&connecting.plan);
	return result;
}

static void set_defaults(void *request)
{
	*(struct request *)request =
		(struct request){ .common.queue_size = 1024,
				  .common.loss_timeout_s = DEFAULT_LOSS_TIMEOUT_S,
				  .profile = profile_default() };
}

static void free_request(void *request)
{
	strings_free(&((struct request *)request)->common.options);
}

#define OPTIONS_TYPE struct request
static const struct option_row option_rows[] = {
	OPT_COUNT("queue-size", common.queue_size, 16, 1024, "commands per queue (default: 1024)"),
	OPT_CUSTOM("ctrl-loss-tmo", common, "SECONDS", parse_loss_timeout,
		   "retry a lost path for this long; -1 is no limit (default: 3600)"),
	OPT_CUSTOM(
		"multipath-policy", profile, "NAME", parse_policy,
		"round-robin, queue-depth, numa or auto (default: auto, which replaces numa with round-robin)"),
	OPT_CUSTOM("host-nqn", common.host_nqn, "NQN", fabric_parse_host_nqn,
		   "this host's NQN (default: /etc/nvme/hostnqn)"),
	OPT_CUSTOM("host-id", common.host_id, "UUID", fabric_parse_uuid,
		   "this host's id (default: /etc/nvme/hostid)"),
	OPT_CUSTOM("host-traddr", common.source, "ADDRESS", fabric_parse_source,
		   "connect from this address"),
	OPT_CUSTOM("host-iface", common.interface, "IFACE", fabric_parse_interface,
		   "connect through this interface"),
	OPT_KEY("dhchap-key", key_paths[KEY_DHCHAP], "authenticate with this DH-HMAC-CHAP key"),
	OPT_KEY("dhchap-ctrl-key", key_paths[KEY_DHCHAP_CTRL],
		"have the target prove that it has this key"),
	OPT_KEY("tls-key", key_paths[KEY_TLS], "use TLS, with this key"),
	OPT_FLAG("persist", persists, "connect again at every boot, until disconnect"),
	OPT_FLAG("saved", is_from_saved, "connect the paths that --persist has saved, as at boot"),
	FABRIC_DRY_RUN,
	OPT_LOCK_TIMEOUT,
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
	.most = MAX_PATHS + 1,
	.tail = TAIL_OPTIONS,
	.size = sizeof(struct request),
	.set_defaults = set_defaults,
	.check = check_options,
	.free = free_request,
	.run = run,
};
