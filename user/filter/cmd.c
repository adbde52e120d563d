// SPDX-License-Identifier: MIT
#include <signal.h>

#include "commands.h"
#include "filter/cmd_options.h"
#include "filter/print_status.h"

static int change(struct invocation *invocation, struct filter_options *options,
		  enum change_kind kind)
{
	const struct change_request *request = &options->request;
	struct change_outcome outcome = { 0 };
	struct error *error = &invocation->error;
	sigset_t hang_up, usual;
	int result = filter_options_load(options, error);

	if (result)
		return result;
	result = command_open_output(invocation, NULL);
	if (result)
		return result;
	options->request.kind = kind;
	/* If the link resets, the operator's SSH session may drop. The change must still finish. */
	sigemptyset(&hang_up);
	sigaddset(&hang_up, SIGHUP);
	sigprocmask(SIG_BLOCK, &hang_up, &usual);
	result = kind == CHANGE_DETACH ? filter_detach(request, &outcome, error)
				       : filter_change(request, &outcome, error);
	sigprocmask(SIG_SETMASK, &usual, NULL);
	if (!result) {
		filter_outcome_print(invocation->output.stream, request, &outcome,
				     invocation->as_json);
		result = command_flush(invocation);
	}
	change_outcome_free(&outcome);
	return result;
}

static int run_attach(struct invocation *invocation, void *options)
{
	return change(invocation, options, CHANGE_ATTACH);
}

static int run_reload(struct invocation *invocation, void *options)
{
	return change(invocation, options, CHANGE_RELOAD);
}

static int change_entries(struct invocation *invocation, struct filter_options *options,
			  enum entry_action action)
{
	options->request.entries.action = action;
	return change(invocation, options, CHANGE_ENTRIES);
}

static int run_allow(struct invocation *invocation, void *options)
{
	return change_entries(invocation, options, ENTRY_ALLOW);
}

static int run_remove(struct invocation *invocation, void *options)
{
	return change_entries(invocation, options, ENTRY_REMOVE);
}

static int run_deny(struct invocation *invocation, void *options)
{
	const struct filter_options *own = options;

	return change_entries(invocation, options, own->lifts ? ENTRY_LIFT : ENTRY_DENY);
}

static int run_confirm(struct invocation *invocation, void *options)
{
	return change(invocation, options, CHANGE_CONFIRM);
}

static int run_restore(struct invocation *invocation, void *options)
{
	return change(invocation, options, CHANGE_RESTORE);
}

static int run_detach(struct invocation *invocation, void *options)
{
	return change(invocation, options, CHANGE_DETACH);
}

#define FILTER_OPTIONS                                                                      \
	.size = sizeof(struct filter_options), .set_defaults = filter_options_set_defaults, \
	.check = filter_options_check, .free = filter_options_free

static const struct command attach_verb = {
	.name = "attach",
	.summary = "start filtering on interfaces",
	.description =
		"Attaches the filter to the interfaces, now and at every boot. It only counts\n"
		"refused frames until --enforce is given.\n",
	.examples = "  nvmescope filter attach bond0 --policy policy.ini\n",
	.options = filter_attach_rows,
	.operands = "IFACE...",
	.least = 1,
	.most = SIZE_MAX,
	.operands_are_names = true,
	FILTER_OPTIONS,
	.run = run_attach,
};

static const struct command reload_verb = {
	.name = "reload",
	.summary = "change the policy or the mode",
	.description =
		"Replaces the policy or the mode on all interfaces at once. No frame passes\n"
		"unchecked meanwhile. Settings that you do not give keep their values.\n",
	.examples = "  nvmescope filter reload --enforce --rollback-after 60\n",
	.options = filter_reload_rows,
	FILTER_OPTIONS,
	.run = run_reload,
};

#define ENTRY_OPTIONS                                                                       \
	.operands = "CIDR...", .least = 1, .most = SIZE_MAX, .operands_are_names = true,    \
	.size = sizeof(struct filter_options), .set_defaults = filter_options_set_defaults, \
	.check = filter_options_check_entries, .free = filter_options_free

static const struct command allow_verb = {
	.name = "allow",
	.summary = "add addresses to the allowlist",
	.description =
		"Adds these entries to the running policy, and lifts a denial of the same prefix.\n",
	.examples = "  nvmescope filter allow 192.0.2.7 2001:db8::7 --comment db-07\n",
	.options = filter_allow_rows,
	ENTRY_OPTIONS,
	.run = run_allow,
};

static const struct command remove_verb = {
	.name = "remove",
	.summary = "take addresses off the allowlist",
	.description = "Removes these entries from the running policy's allowlist.\n",
	.options = filter_remove_rows,
	ENTRY_OPTIONS,
	.run = run_remove,
};

static const struct command deny_verb = {
	.name = "deny",
	.summary = "refuse addresses within an allowed prefix",
	.description = "Refuses these sources, whatever the allowlist says.\n",
	.examples = "  nvmescope filter deny 192.0.2.66 --for 2h --cut\n",
	.options = filter_deny_rows,
	ENTRY_OPTIONS,
	.run = run_deny,
};

static const struct command log_verb = {
	.name = "log",
	.summary = "list who changed the filter, when and how",
	.description = "Lists the filter's changes and rollbacks, or prints an earlier policy.\n",
	.examples = "  nvmescope filter log --show 12 -o earlier.ini\n"
		    "  nvmescope filter reload --policy earlier.ini\n",
	.options = filter_log_rows,
	FILTER_OPTIONS,
	.run = filter_run_log,
};

static const struct command confirm_verb = {
	.name = "confirm",
	.summary = "keep a change made with --rollback-after",
	.description =
		"Keeps a change that was made with --rollback-after, and saves it for boot.\n",
	.options = filter_confirm_rows,
	FILTER_OPTIONS,
	.run = run_confirm,
};

static const struct command detach_verb = {
	.name = "detach",
	.summary = "stop filtering on interfaces",
	.description = "Removes the filter from the interfaces, now and at later boots.\n",
	.options = filter_detach_rows,
	.operands = "IFACE...",
	.least = 1,
	.most = SIZE_MAX,
	.operands_are_names = true,
	FILTER_OPTIONS,
	.run = run_detach,
};

static const struct command restore_verb = {
	.name = "restore",
	.summary = "attach the saved filter, as at boot",
	.description = "Attaches the filter with the last confirmed policy, mode and interfaces.\n",
	.options = filter_restore_rows,
	FILTER_OPTIONS,
	.run = run_restore,
};

static const struct command status_verb = {
	.name = "status",
	.summary = "show the mode, the policy, counters and refused sources",
	.description =
		"Shows the mode, the policy, the counters and the sources that were refused.\n",
	.options = filter_status_rows,
	.only_observes = true,
	FILTER_OPTIONS,
	.run = filter_run_status,
};

static const struct command watch_verb = {
	.name = "watch",
	.summary = "show refused frames as they arrive",
	.description = "Shows refused frames as they arrive, until Ctrl-C.\n",
	.options = filter_watch_rows,
	FILTER_OPTIONS,
	.run = filter_run_watch,
};

static const struct command learn_verb = {
	.name = "learn",
	.summary = "propose a policy for the current connections",
	.description = "Proposes a policy from the established connections and nvmet's ports.\n",
	.examples = "  nvmescope filter learn -o policy.ini\n",
	.options = filter_learn_rows,
	FILTER_OPTIONS,
	.run = filter_run_learn,
};

static const struct command explain_verb = {
	.name = "explain",
	.summary = "say whether a source may reach a port, and why",
	.description = "Says whether SOURCE may reach DEST:PORT, and which rule decides that.\n",
	.examples = "  nvmescope filter explain 192.0.2.7 192.0.2.1:4420\n",
	.options = filter_explain_rows,
	.operands = "SOURCE DEST:PORT",
	.least = 2,
	.most = 2,
	.operands_are_names = true,
	FILTER_OPTIONS,
	.run = filter_run_explain,
};

static const struct command replay_verb = {
	.name = "replay",
	.summary = "run a packet capture through the filter",
	.description =
		"Runs a pcap or pcapng file through a private copy of the filter, and shows the\n"
		"counters. Live traffic is not affected.\n",
	.examples = "  nvmescope filter replay incident.pcap --policy policy.ini\n",
	.options = filter_replay_rows,
	.operands = "FILE",
	.least = 1,
	.most = 1,
	FILTER_OPTIONS,
	.run = filter_run_replay,
};

static const struct command *const verbs[] = {
	&attach_verb,  &reload_verb,  &allow_verb,   &remove_verb, &deny_verb,
	&confirm_verb, &restore_verb, &detach_verb,  &status_verb, &log_verb,
	&watch_verb,   &learn_verb,   &explain_verb, &replay_verb, NULL,
};

const struct command filter_command = {
	.name = "filter",
	.summary = "let only known initiators reach the NVMe/TCP ports",
	.description =
		"An XDP or tc program that lets only known initiators reach the NVMe/TCP ports.\n",
	.examples = "  nvmescope filter learn -o policy.ini\n"
		    "  nvmescope filter attach bond0 --policy policy.ini\n"
		    "  nvmescope filter status\n"
		    "  nvmescope filter reload --enforce --rollback-after 60\n"
		    "  nvmescope filter confirm\n",
	.verbs = verbs,
	.has_json_errors = true,
};
