// SPDX-License-Identifier: MIT
#include "bench/cmd.h"

#include <stdint.h>
#include <stdlib.h>

#include "bench/print.h"

static int list(struct invocation *invocation, void *options)
{
	workload_list workloads = { 0 };
	int result = bench_choose_workloads(invocation, options, false, &workloads);
	size_t columns;

	if (!result)
		result = verb_open_output(invocation, &columns);
	if (!result)
		result = output_flush(&invocation->output,
				      workloads_print(invocation->output.stream, &workloads,
						      invocation->as_json, columns),
				      &invocation->error);
	free(workloads.items);
	return result;
}

static int run_with(int argc, char **argv, enum bench_plan_kind kind, struct verb_form form,
		    int (*run)(struct invocation *invocation, void *options))
{
	struct bench_options options = bench_default_options(kind);
	int status;

	form.command = &bench_command;
	form.take = bench_take_option;
	status = verb_run(argc, argv, &form, &options, run);
	bench_options_free(&options);
	return status;
}

static int run_list(int argc, char **argv)
{
	return run_with(argc, argv, BENCH_PLAN_RUN, (struct verb_form){ .options = list_options },
			list);
}

static int run_run(int argc, char **argv)
{
	return run_with(argc, argv, BENCH_PLAN_RUN,
			(struct verb_form){ .options = run_options,
					    .least = 1,
					    .most = 1,
					    .operands = "a folder or a device" },
			bench_measure);
}

static int run_accept(int argc, char **argv)
{
	return run_with(argc, argv, BENCH_PLAN_ACCEPT,
			(struct verb_form){ .options = accept_options, .most = SIZE_MAX },
			bench_measure);
}

static int run_ladder(int argc, char **argv)
{
	return run_with(argc, argv, BENCH_PLAN_LADDER,
			(struct verb_form){ .options = ladder_options,
					    .least = 1,
					    .most = 1,
					    .operands = "a folder or an array" },
			bench_measure);
}

static int run(int argc, char **argv)
{
	static const struct named_verb verbs[] = {
		{ "list", run_list },
		{ "run", run_run },
		{ "accept", run_accept },
		{ "ladder", run_ladder },
		{ "compare", bench_run_compare },
		{ 0 },
	};

	return verb_dispatch(&bench_command, verbs, argc, argv);
}

const struct command bench_command = {
	.name = "bench",
	.summary = "drive fio, check that its results can be believed, and find the limit",
	.help = "Usage: nvmescope bench list [OPTION]...\n"
		"       nvmescope bench run DIR|DEVICE [OPTION]...\n"
		"       nvmescope bench accept [DEVICE]... [OPTION]...\n"
		"       nvmescope bench ladder DIR|ARRAY [OPTION]...\n"
		"       nvmescope bench compare BEFORE AFTER [OPTION]...\n"
		"\n"
		"run measures workloads on a file of its own, or on a device, which it only reads\n"
		"without its token. accept reads each NVMe drive, and names the slow and the\n"
		"down-trained. ladder reads one drive, the array and the file system, and names\n"
		"the limit. They load the drives fully. After an interruption, the same command\n"
		"resumes. The status is 3 for an invalid result, a bad drive or a regression.\n"
		"\n"
		"  --workload NAME,...    by name or shell pattern (default for run: all 53)\n"
		"  --category NAME,...    list and run: general, ai, database, htap, vdi, mix\n"
		"  --workload-file FILE   your own workloads; see nvmescope-bench(8)\n"
		"  --dry-run              only show the time and the bytes to be written\n"
		"  --quick                a few minutes: short runs, once each, on 1 GiB\n"
		"  --runtime TIME         of each repeat (default: 30s; accept and ladder: 5s)\n"
		"  --ramp TIME            before the first (default: 10s; accept and ladder: 2s)\n"
		"  --settle TIME          the most that a ramp goes on until it is steady\n"
		"  --repeats N            (default: 3)\n"
		"  --jobs N               instead of the workload's; for ladder, a list\n"
		"  --size SIZE            of the file: 64G, or 100% of the free space\n"
		"  --engine NAME          io_uring (default), libaio or psync\n"
		"  --poll, --huge-pages   each is refused where it would not take effect\n"
		"  --stages LIST|all|none to trace meanwhile (default: array,device as root)\n"
		"  --results DIR          the folder for results and fio's own output\n"
		"  --html FILE, --csv, --json, -o FILE   as for report\n"
		"\n"
		"run:\n"
		"  --no-precondition      do not write the file twice before each category\n"
		"  --max-write SIZE       stop after writing this much\n"
		"  --token TOKEN          write to an unused device; without it, run shows it\n"
		"  --wipe                 give up what that device holds\n"
		"\n"
		"compare takes results or fio's JSON:\n"
		"  --threshold PERCENT          the loss of IOPS to tolerate (default: 5%)\n"
		"  --latency-threshold PERCENT  the rise of p99 to tolerate (default: 20%)\n"
		"\n"
		"Examples:\n"
		"  sudo nvmescope bench run /srv --quick --results before --html before.html\n"
		"  sudo nvmescope bench ladder /srv\n"
		"  nvmescope bench compare before after\n",
	.run = run,
};
