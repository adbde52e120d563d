// SPDX-License-Identifier: MIT
#include "fabric/cmd.h"

#include <errno.h>
#include <uuid.h>

#include "sys/target_json.h"

int fabric_check_nqn(const char *option, const char *text, struct error *error)
{
	if (nqn_is_valid(text) && text_starts_with(text, "nqn."))
		return 0;
	return error_set(
		error, -EINVAL, "bad-value",
		"%s: '%.230s' is not an NQN: write up to 223 characters like nqn.2026-01.com.example:data0",
		option, text);
}

int fabric_take_uuid(const char *option, char uuid[40], struct error *error)
{
	uuid_t parsed;

	if (uuid_parse(optarg, parsed) || uuid_is_null(parsed))
		return error_set(error, -EINVAL, "bad-value", "%s: '%.64s' is not a UUID", option,
				 optarg);
	uuid_unparse_lower(parsed, uuid);
	return 0;
}

static int run(int argc, char **argv)
{
	static const struct named_verb verbs[] = {
		{ "export", fabric_run_export },   { "unexport", fabric_run_unexport },
		{ "restore", fabric_run_restore }, { "close", fabric_run_close },
		{ "save", fabric_run_save },	   { "connect", fabric_run_connect },
		{ "status", fabric_run_status },   { 0 },
	};

	return verb_dispatch(&fabric_command, verbs, argc, argv);
}

const struct command fabric_command = {
	.name = "fabric",
	.summary = "export arrays over NVMe/TCP, and connect to them over several paths",
	.help = "Usage: nvmescope fabric COMMAND [OPTION]...\n"
		"\n"
		"export DEVICE|FILE... --nqn NQN    add to the target, now and at every boot\n"
		"  --listen ADDRESS[:PORT]   repeatable (default port: 4420)\n"
		"  --host NQN                admit this host; repeatable. Or: --allow-any-host\n"
		"  --allow CIDR              for the filter's policy; repeatable. Or: --no-filter\n"
		"  --uuid UUID               of the namespace (default: a new one, which is kept)\n"
		"  --buffered-io             through the page cache, as a file on tmpfs needs\n"
		"export --config FILE               the same, from nvmetcli's JSON\n"
		"unexport NQN [--cut]               remove a subsystem; --cut if hosts are connected\n"
		"  --nsid N, --host NQN, --allow CIDR   remove only these from it; --cut closes\n"
		"                                   a removed host's connections\n"
		"restore [--timeout SECONDS] [--ignore-filter]\n"
		"                                   bring the exports back, as at boot; it waits 60 s\n"
		"                                   for the filter, the devices and the addresses\n"
		"close                              close the exports' ports, as at shutdown; hosts wait\n"
		"save                               print the live target as nvmetcli's JSON\n"
		"\n"
		"connect NQN ADDRESS[:PORT]... [-- OPTIONS OF 'nvme connect']\n"
		"  --queue-size N            (default: 1024)\n"
		"  --ctrl-loss-tmo SECONDS   retry a lost path this long; -1: no limit (default: 3600)\n"
		"  --multipath-policy auto|round-robin|queue-depth|numa\n"
		"                       auto, the default, sets round-robin in place of numa\n"
		"  --host-nqn NQN, --host-id UUID          (default: those in /etc/nvme)\n"
		"\n"
		"status                             exports, connections, and what is amiss\n"
		"  --config FILE             check nvmetcli's JSON instead\n"
		"  --check                   exit with 3 on a warning\n"
		"\n"
		"For export, unexport, close and connect: --dry-run\n"
		"For all: --json, -o FILE, --state-dir DIR\n"
		"\n"
		"Example:\n"
		"  nvmescope fabric export /dev/md/data0 --nqn nqn.2026-01.com.example:data0 \\\n"
		"      --listen 192.0.2.1 --host nqn.2026-01.com.example:db1 --allow 192.0.2.0/24\n"
		"  nvmescope filter attach eth2 --policy /var/lib/nvmescope/fabric-policy.ini\n",
	.run = run,
};
