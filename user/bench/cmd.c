// SPDX-License-Identifier: MIT
#include "bench/cmd.h"

#include <glib.h>
#include <stdint.h>

#include "bench/print.h"
#include "commands.h"

static int print_list(struct invocation *invocation, const workload_list *workloads)
{
	size_t columns;
	int result = command_open_output(invocation, &columns);

	if (result)
		return result;
	workloads_print(invocation->output.stream, workloads, invocation->as_json, columns);
	return command_flush(invocation);
}

static int list(struct invocation *invocation, void *options)
{
	const struct strings *notes = &((struct bench_options *)options)->notes;
	workload_list workloads = { 0 };
	int result = bench_choose_workloads(invocation, options, false, &workloads);

	if (result)
		return result;
	for (size_t i = 0; i < notes->count; i++)
		say(notes->items[i]);
	result = print_list(invocation, &workloads);
	g_free(workloads.items);
	return result;
}

static void set_run_defaults(void *options)
{
	*(struct bench_options *)options = bench_default_options(BENCH_PLAN_RUN);
}

static void set_accept_defaults(void *options)
{
	*(struct bench_options *)options = bench_default_options(BENCH_PLAN_ACCEPT);
}

static void set_ladder_defaults(void *options)
{
	*(struct bench_options *)options = bench_default_options(BENCH_PLAN_LADDER);
}

static const struct command list_verb = {
	.name = "list",
	.summary = "list the workloads",
	.description = "Lists the built-in workloads, and those of --workload-file.\n",
	.options = bench_list_rows,
	.size = sizeof(struct bench_options),
	.set_defaults = set_run_defaults,
	.free = bench_options_free,
	.run = list,
};

static const struct command run_verb = {
	.name = "run",
	.summary = "measure workloads in a directory or on a device",
	.description =
		"Measures workloads on a temporary file in DIR, or on a device. Without --token,\n"
		"a device is only read. With --clients, other hosts load it through their fio\n"
		"servers. Exits with 3 if a result is invalid.\n",
	.examples =
		"  sudo nvmescope bench run /srv --quick --results before --html before.html\n"
		"  sudo nvmescope bench run /srv --workload-file database.fio\n"
		"  sudo nvmescope bench run /dev/md0 --clients host1,host2 --category database\n",
	.options = bench_run_rows,
	.operands = "DIR|DEVICE",
	.least = 1,
	.most = 1,
	.size = sizeof(struct bench_options),
	.set_defaults = set_run_defaults,
	.free = bench_options_free,
	.run = bench_measure,
};

static const struct command accept_verb = {
	.name = "accept",
	.summary = "read each drive, and name the slow ones",
	.description =
		"Reads each NVMe drive, or those named. Exits with 3, and names the drive, if one\n"
		"is slower than the others or its PCIe link is below its rating.\n",
	.options = bench_accept_rows,
	.operands = "[DEVICE]...",
	.most = SIZE_MAX,
	.size = sizeof(struct bench_options),
	.set_defaults = set_accept_defaults,
	.free = bench_options_free,
	.run = bench_measure,
};

static const struct command ladder_verb = {
	.name = "ladder",
	.summary = "find the layer that limits an array",
	.description =
		"Reads one drive, then the array, then its file system, with more and more jobs,\n"
		"and names the layer that limits the throughput.\n",
	.examples = "  sudo nvmescope bench ladder /srv\n",
	.options = bench_ladder_rows,
	.operands = "DIR|ARRAY",
	.least = 1,
	.most = 1,
	.size = sizeof(struct bench_options),
	.set_defaults = set_ladder_defaults,
	.free = bench_options_free,
	.run = bench_measure,
};

static const struct command *const verbs[] = { &list_verb,   &run_verb,		  &accept_verb,
					       &ladder_verb, &bench_compare_verb, &bench_serve_verb,
					       NULL };

const struct command bench_command = {
	.name = "bench",
	.summary = "run fio, check that its results are valid, and find the bottleneck",
	.description =
		"Runs fio and checks that its results are valid. run, accept and ladder load the\n"
		"drives fully. After an interruption, the same command resumes.\n",
	.examples = "  sudo nvmescope bench run /srv --quick --results before --html before.html\n"
		    "  sudo nvmescope bench ladder /srv\n"
		    "  nvmescope bench compare before after\n",
	.verbs = verbs,
};
