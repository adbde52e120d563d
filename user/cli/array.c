// SPDX-License-Identifier: MIT
#include "cli/array.h"

#include <errno.h>
#include <string.h>

#include "cli/command.h"

static int run(int argc, char **argv)
{
	const char *verb = argc > 1 ? argv[1] : "";
	struct error error;

	if (!strcmp(verb, "status"))
		return array_run_status(argc - 1, argv + 1);
	if (!strcmp(verb, "estimate"))
		return array_run_estimate(argc - 1, argv + 1);
	if (!strcmp(verb, "--help") || !strcmp(verb, "-h") || !strcmp(verb, "help"))
		return print_help(&array_command);
	if (argc > 1)
		error_set(&error, -EINVAL, "'%.64s' is not one of status, estimate", verb);
	else
		error_set(&error, -EINVAL, "array needs one of status, estimate");
	return fail_usage(&array_command, &error);
}

const struct command array_command = {
	.name = "array",
	.summary = "the state of md arrays and the drive to pull; a fleet's capacity and risk",
	.help = "Usage: nvmescope array status [OPTION]...\n"
		"       nvmescope array estimate --drives N --size SIZE --afr PERCENT [OPTION]...\n"
		"\n"
		"status: each array's members, rebuild, what it cannot lose, and what to pull.\n"
		"Exits with 3 if any array needs attention. As root, it remembers each drive's\n"
		"serial and bay, for when that has vanished.\n"
		"  --root DIR            read a copy: DIR/sys, or DIR/proc/mdstat alone\n"
		"  --forget              forget the drives that have left\n"
		"  --state-dir DIR       where it remembers (default: /var/lib/nvmescope)\n"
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
		"For both: --json, -o FILE\n"
		"\n"
		"Examples:\n"
		"  nvmescope array status\n"
		"  nvmescope array estimate --drives 3381 --size 3.84TB --afr 0.44% --price 400\n",
	.run = run,
};
