// SPDX-License-Identifier: MIT
#include "array/cmd.h"

#include "util/command.h"

static int run(int argc, char **argv)
{
	static const struct named_verb verbs[] = {
		{ "status", array_run_status },
		{ "plan", array_run_plan },
		{ "create", array_run_create },
		{ "replace", array_run_replace },
		{ "rebuild", array_run_rebuild },
		{ "estimate", array_run_estimate },
		{ 0 },
	};

	return verb_dispatch(&array_command, verbs, argc, argv);
}

const struct command array_command = {
	.name = "array",
	.summary = "build md arrays, see their state, replace a drive, pace a rebuild",
	.help = "Usage: nvmescope array status [OPTION]...\n"
		"       nvmescope array plan|create DEVICE... [OPTION]...\n"
		"       nvmescope array replace OLD NEW [OPTION]...\n"
		"       nvmescope array rebuild [ARRAY] --p99 TIME [OPTION]...\n"
		"       nvmescope array estimate --drives N --size SIZE --afr PERCENT [OPTION]...\n"
		"\n"
		"status: each array's members, rebuild, what it cannot lose, and what to pull.\n"
		"Exits with 3 if any array needs attention. As root, it remembers each drive's\n"
		"serial and bay, for when that has vanished.\n"
		"  --root DIR            read a copy: DIR/sys, or DIR/proc/mdstat alone\n"
		"  --forget              forget the drives that have left\n"
		"\n"
		"plan: check the drives and show the RAID-10 sets, with a token. create: build them.\n"
		"  --token TOKEN         from the plan; at a terminal, create asks for it\n"
		"  --script FILE         plan only: write it as a shell script with the same checks\n"
		"  --name NAME           the sets are NAME0, NAME1... (default: data)\n"
		"  --set-size N          the most drives in a set (default: 12)\n"
		"  --spares N            shared by the sets (default: one a set, and any odd drive)\n"
		"  --copies 2|3, --chunk SIZE, --bitmap internal|none   (2, 512K, internal)\n"
		"  --assume-clean        no first resync; a later check will count mismatches\n"
		"  --domain NAME=DEVICE,...   drives that can fail together (default: by PCIe port)\n"
		"  --wipe DEVICE,...     give up what these drives hold; never one that is in use\n"
		"  --no-fs               no XFS, as for an export\n"
		"  --mount-dir DIR       mount on DIR/NAME0... (default: /srv)\n"
		"  --label KEY=VALUE, --inventory FILE, --file-sd FILE, --scrape-target HOST:PORT,\n"
		"  --hook PROGRAM        register the node; the hook gets the inventory's path\n"
		"\n"
		"replace: copy OLD, a member's name or serial, to NEW; or let NEW restore the spare.\n"
		"  --dry-run             show the plan and its token\n"
		"  --token TOKEN         as for create\n"
		"  --wipe                give up what NEW holds\n"
		"  --no-wait             leave the copy running; run it again to remove OLD\n"
		"\n"
		"rebuild: steer md's sync limits so that the array's own p99 stays under TIME.\n"
		"  --floor KIB_PER_S     the least speed, whatever the latency (default: 20000)\n"
		"  --ceiling KIB_PER_S   (default: 5000000)\n"
		"  --wait                wait for a rebuild to begin\n"
		"  --interval SECONDS    between progress lines (default: 10)\n"
		"  --restore             only restore the limits that a killed run has left\n"
		"\n"
		"estimate: capacity, failures, spares and chance of loss for two-way mirrors.\n"
		"  --drives N            all of them\n"
		"  --size SIZE           of one: 3.84TB, 960GB, 2TiB\n"
		"  --afr PERCENT         annual failure rate: 0.44%\n"
		"  --price NUMBER        of one\n"
		"  --hot-spares N        how many of the drives (default: 0)\n"
		"  --speed KIB_PER_S     of a rebuild, or as 500MB/s (default: 200000)\n"
		"  --response TIME       until a rebuild starts: 10min, 4h, 2d (default: 0s)\n"
		"  --restock TIME        until new drives arrive (default: 30d)\n"
		"  --bit-errors RATE     unreadable sectors per bit read (default: 1e-17)\n"
		"\n"
		"For all: --json, -o FILE; but for estimate, --state-dir DIR (/var/lib/nvmescope)\n"
		"\n"
		"Examples:\n"
		"  nvmescope array status\n"
		"  nvmescope array plan /dev/nvme{0..23}n1\n"
		"  nvmescope array rebuild --p99 2ms\n"
		"  nvmescope array estimate --drives 3381 --size 3.84TB --afr 0.44% --price 400\n",
	.run = run,
};
