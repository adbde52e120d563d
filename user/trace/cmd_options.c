// SPDX-License-Identifier: MIT
#include "trace/cmd_options.h"

#include <errno.h>
#include <string.h>

#include "util/parse.h"

const char trace_help[] =
	"Usage: nvmescope trace [OPTION]... [-- COMMAND...]\n"
	"\n"
	"Latency of blk-mq disks and md arrays, and any stuck I/O, every second until\n"
	"Ctrl-C, then a summary. With a command: one summary, and its exit status.\n"
	"\n"
	"  -d, --device DEVICE     a name, /dev path, by-id link, partition, mount point,\n"
	"                          NVMe controller, or array with its members; repeatable\n"
	"  --by LIST               device, op, queue, size, cgroup, initiator\n"
	"                          (default: device,op)\n"
	"  --stages LIST           target, array, queue, submit, device, complete, or all\n"
	"                          (default: device,array)\n"
	"  --with LIST             collectors: mirror, background, errors, cpu, or all\n"
	"  --lean                  the cheapest: one probe, and only the device stage\n"
	"  -i, --interval SECONDS  time between reports: 5, 0.25, 100ms\n"
	"  --duration SECONDS      stop after this long: 30, 5m\n"
	"  --hist                  draw each row's histogram\n"
	"  --rows N|all            rows per table (default: what fits the screen)\n"
	"  --json                  one JSON object per interval, with every row\n"
	"  -o, --output FILE       write the results to FILE\n"
	"  -v, --verbose           show libbpf's and the verifier's logs\n"
	"\n"
	"Examples:\n"
	"  nvmescope trace -d /data                the array under /data, and its drives\n"
	"  nvmescope trace -d nvme3n1 --by queue   one drive, per hardware queue\n"
	"  nvmescope trace --with mirror           which member holds up the writes\n"
	"  nvmescope trace --with cpu -- sleep 10  the driver's share of busy CPU\n"
	"  nvmescope trace --stages all --hist -- fio job.fio\n"
	"  nvmescope trace --json --duration 10m -o incident.jsonl\n";

enum {
	OPTION_BY = FIRST_OWN_OPTION,
	OPTION_STAGES,
	OPTION_WITH,
	OPTION_LEAN,
	OPTION_HIST,
	OPTION_ROWS,
};

static const struct option long_options[] = {
	SESSION_LONG_OPTIONS,
	{ "by", required_argument, NULL, OPTION_BY },
	{ "stages", required_argument, NULL, OPTION_STAGES },
	{ "with", required_argument, NULL, OPTION_WITH },
	{ "lean", no_argument, NULL, OPTION_LEAN },
	{ "interval", required_argument, NULL, 'i' },
	{ "hist", no_argument, NULL, OPTION_HIST },
	{ "rows", required_argument, NULL, OPTION_ROWS },
	{ 0 },
};

static int take_rows(size_t *rows, struct error *error)
{
	uint64_t number = SIZE_MAX;

	if (strcmp(optarg, "all") != 0 && (parse_u64(optarg, &number) || number < 2))
		return error_set(error, -EINVAL, "bad-value",
				 "--rows: '%.64s' is not 'all' or a whole number from 2", optarg);
	*rows = (size_t)number;
	return 0;
}

static int take_option(int option, void *own, struct error *error)
{
	struct trace_options *options = own;

	switch (option) {
	case OPTION_BY:
		return choice_add_groups(&options->choice, "--by", optarg, error);
	case OPTION_STAGES:
		return choice_add_stages(&options->choice, "--stages", optarg, error);
	case OPTION_WITH:
		return choice_add_collectors(&options->choice, "--with", optarg, error);
	case 'i':
		return take_time("-i", MIN_INTERVAL_NS, &options->interval_ns, error);
	case OPTION_ROWS:
		return take_rows(&options->table_rows, error);
	case OPTION_LEAN:
		choice_add_lean(&options->choice);
		return 0;
	default:
		options->with_bars = true;
		return 0;
	}
}

int trace_options_parse(int argc, char **argv, struct trace_options *options, struct error *error)
{
	static const struct option_table table = { SESSION_LETTERS "i:", long_options,
						   take_option };
	int result;

	*options = (struct trace_options){ 0 };
	result = session_options_parse(argc, argv, &table, options, &options->session, error);
	if (result || options->session.wants_help)
		return result;
	if (!options->interval_ns && !options->session.command)
		options->interval_ns = NS_PER_S;
	return choice_complete(&options->choice, error);
}
