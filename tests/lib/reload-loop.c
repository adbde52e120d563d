// SPDX-License-Identifier: MIT
/*
 * reload-loop COUNT FIRST SECOND: runs `nvmescope filter reload --policy` with each file in turn,
 * in one process. Under emulation, starting the program a thousand times would take minutes.
 */
#include <stdint.h>

#include "commands.h"
#include "util/array_size.h"
#include "util/parse.h"

int main(int argc, char **argv)
{
	char filter[] = "filter", reload[] = "reload", json[] = "--json", policy[] = "--policy";
	int status = STATUS_OK;
	uint64_t count;

	if (argc != 4 || parse_u64(argv[1], &count))
		return STATUS_USAGE;
	for (uint64_t i = 0; i < count && status == STATUS_OK; i++) {
		char *arguments[] = { filter, reload, json, policy, argv[2 + i % 2], NULL };

		status = command_run(&filter_command, ARRAY_SIZE(arguments) - 1, arguments);
	}
	return status;
}
