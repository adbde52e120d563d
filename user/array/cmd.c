// SPDX-License-Identifier: MIT
#include "array/cmd.h"

#include "commands.h"

static const struct command *const verbs[] = {
	&array_status_verb,   &array_plan_verb,
	&array_create_verb,   &array_destroy_verb,
	&array_replace_verb,  &array_rebuild_verb,
	&array_scrub_verb,    &array_locate_verb,
	&array_estimate_verb, NULL,
};

const struct command array_command = {
	.name = "array",
	.summary = "build md arrays, show their state, replace a drive, pace a rebuild",
	.description = "Builds md RAID-10 arrays, shows their state, and repairs them.\n",
	.examples =
		"  nvmescope array status\n"
		"  nvmescope array plan /dev/nvme{0..23}n1\n"
		"  nvmescope array rebuild --p99 2ms\n"
		"  nvmescope array estimate --drives 3381 --size 3.84TB --afr 0.44% --price 400\n",
	.verbs = verbs,
	.has_json_errors = true,
};
