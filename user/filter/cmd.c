// SPDX-License-Identifier: MIT
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "filter/cmd_options.h"
#include "filter/print_status.h"
#include "util/command.h"
#include "util/vector.h"

#define TAKES_RULES (TAKES_POLICY | TAKES_PORT)
#define TAKES_RELOAD \
	(TAKES_RULES | TAKES_FIRST_BYTES | TAKES_MODE | TAKES_CHANGE | TAKES_CUT | TAKES_DRY_RUN)

static int run_change(struct filter_options *options);

static const struct verb {
	const char *name;
	int (*run)(struct filter_options *options);
	enum change_kind kind;
	unsigned int takes;
	size_t least, most; /* operands */
	const char *operands;
} verbs[] = {
	{ "attach", run_change, CHANGE_ATTACH, TAKES_RELOAD | TAKES_GENERIC, 1, SIZE_MAX,
	  "IFACE..." },
	{ "reload", run_change, CHANGE_RELOAD, TAKES_RELOAD, 0, 0, NULL },
	{ "confirm", run_change, CHANGE_CONFIRM, 0, 0, 0, NULL },
	{ "restore", run_change, CHANGE_RESTORE, TAKES_CUT | TAKES_DRY_RUN, 0, 0, NULL },
	{ "detach", run_change, CHANGE_DETACH, TAKES_DRY_RUN, 1, SIZE_MAX, "IFACE..." },
	{ "status", filter_run_status, 0, TAKES_TOP, 0, 0, NULL },
	{ "watch", filter_run_watch, 0, TAKES_WATCH, 0, 0, NULL },
	{ "learn", filter_run_learn, 0, TAKES_PORT, 0, 0, NULL },
	{ "explain", filter_run_explain, 0, TAKES_RULES | TAKES_MODE, 2, 2, "SOURCE DEST:PORT" },
	{ "replay", filter_run_replay, 0, TAKES_RULES | TAKES_FIRST_BYTES | TAKES_MODE | TAKES_TOP,
	  1, 1, "FILE" },
};

static int run_change(struct filter_options *options)
{
	const struct change_request *request = &options->request;
	struct change_outcome outcome = { 0 };
	struct output output = { 0 };
	struct error error;
	sigset_t hang_up, usual;
	int result = filter_options_load(options, &error);

	if (!result)
		result = output_open(&output, options->output_path, &error);
	/* A link that resets may take the operator's connection with it. */
	sigemptyset(&hang_up);
	sigaddset(&hang_up, SIGHUP);
	sigprocmask(SIG_BLOCK, &hang_up, &usual);
	if (!result)
		result = request->kind == CHANGE_DETACH ? filter_detach(request, &outcome, &error)
							: filter_change(request, &outcome, &error);
	sigprocmask(SIG_SETMASK, &usual, NULL);
	if (!result)
		result = output_flush(
			&output,
			filter_outcome_print(output.stream, request, &outcome, options->as_json),
			&error);
	change_outcome_free(&outcome);
	return filter_finish(&output, result, &error);
}

static int check_operands(const struct verb *verb, const struct strings *operands,
			  struct error *error)
{
	if (operands->count < verb->least)
		return error_set(error, -EINVAL, "missing-argument", "%s needs %s", verb->name,
				 verb->operands);
	if (operands->count > verb->most)
		return error_set(error, -EINVAL, "unexpected-argument",
				 "unexpected argument '%.64s': %s takes %s",
				 operands->items[verb->most], verb->name,
				 verb->operands ? verb->operands : "only options");
	return 0;
}

static int run_verb(const struct verb *verb, int argc, char **argv)
{
	struct filter_options options;
	struct error error;
	int status, result = filter_options_parse(argc, argv, verb->takes, &options, &error);

	options.request.kind = verb->kind;
	if (!result && options.wants_help)
		status = print_help(&filter_command);
	else if (result || check_operands(verb, &options.operands, &error))
		status = fail_usage(&filter_command, &error);
	else
		status = verb->run(&options);
	filter_options_free(&options);
	return status;
}

static int run(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : "";
	char names[128] = "";
	struct error error;

	if (!strcmp(name, "--help") || !strcmp(name, "-h") || !strcmp(name, "help"))
		return print_help(&filter_command);
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++) {
		if (strcmp(name, verbs[i].name) == 0)
			return run_verb(&verbs[i], argc - 1, argv + 1);
		text_append(names, sizeof(names), "%s%s", i ? ", " : "", verbs[i].name);
	}
	if (argc > 1)
		error_set(&error, -EINVAL, "unknown-command", "'%.64s' is not one of %s", name,
			  names);
	else
		error_set(&error, -EINVAL, "missing-argument", "filter needs one of %s", names);
	return fail_usage(&filter_command, &error);
}

const struct command filter_command = {
	.name = "filter",
	.summary = "let only known initiators reach the NVMe/TCP ports, with XDP",
	.help = "Usage: nvmescope filter COMMAND [OPTION]...\n"
		"\n"
		"  attach IFACE...           start filtering; it only observes until --enforce\n"
		"  reload                    swap the policy or the mode, with no frame missed\n"
		"  confirm                   keep a change made with --rollback-after\n"
		"  detach IFACE...           stop filtering there\n"
		"  restore                   attach what was last confirmed, as at boot\n"
		"  status [--top N]          mode, policy, counters and denied sources\n"
		"  watch [--rate N] [--duration SECONDS] [--pcap FILE]\n"
		"                            refused frames, at most N a second (default 100)\n"
		"  learn                     propose a policy from connections and nvmet's ports\n"
		"  explain SOURCE DEST:PORT  the verdict, and the rule behind it\n"
		"  replay FILE               run a pcap or pcapng through the program\n"
		"\n"
		"The policy, for attach, reload, explain and replay (default: the running one):\n"
		"  --policy FILE             the whole policy, as INI; or else:\n"
		"  --port [tcp/|udp/][ADDRESS:]PORT   repeatable (default: tcp/4420, tcp/8009)\n"
		"  --allow CIDR              repeatable; together they replace the allowlist\n"
		"  --allow-file FILE         the same, from a file\n"
		"  --first-bytes count|drop|off   if they are no ICReq or TLS (default: count)\n"
		"\n"
		"For attach and reload:\n"
		"  --enforce, --observe      drop, or only count (default: as it is)\n"
		"  --accounting, --no-accounting   count PDUs and commands per initiator\n"
		"  --rollback-after SECONDS  undo the change unless confirm follows\n"
		"  --cut CIDR                close refused peers' connections; repeatable\n"
		"  --dry-run                 only check, and list the differences\n"
		"  --generic                 attach in generic XDP: any driver, but slow\n"
		"\n"
		"For all: --json, -o FILE, --verbose, --pin-dir DIR, --state-dir DIR\n"
		"\n"
		"Example:\n"
		"  nvmescope filter learn -o policy.ini\n"
		"  nvmescope filter attach bond0 --policy policy.ini\n"
		"  nvmescope filter status\n"
		"  nvmescope filter reload --enforce --rollback-after 60\n"
		"  nvmescope filter confirm\n",
	.run = run,
};
