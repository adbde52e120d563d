// SPDX-License-Identifier: MIT
#include "cli/trace_options.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/parse.h"
#include "base/vector.h"
#include "cli/command.h"
#include "trace/names.h"
#include "trace/snapshot.h"

#define MIN_TIME_NS (10 * NS_PER_MS)
#define MAX_TIME_NS (366ULL * 24 * 3600 * NS_PER_S)

const char trace_help[] =
	"Usage: nvmescope trace [OPTION]... [-- COMMAND...]\n"
	"\n"
	"Latency of blk-mq disks and md arrays, every second until Ctrl-C, then a summary.\n"
	"With a command: one summary of its whole run, and its exit status.\n"
	"\n"
	"  -d, --device DEVICE     a name, /dev path, by-id link, partition, mount point,\n"
	"                          NVMe controller, or array with its members; repeatable\n"
	"  --by LIST               device, op, queue (default: device,op)\n"
	"  --stages LIST           array, queue, submit, device, complete, or all\n"
	"                          (default: device,array)\n"
	"  -i, --interval SECONDS  time between reports: 5, 0.25, 100ms\n"
	"  --duration SECONDS      stop after this long: 30, 5m\n"
	"  --hist                  draw each row's histogram\n"
	"  --rows N|all            rows per table (default: what fits the screen)\n"
	"  --json                  one JSON object per interval, with every row\n"
	"  -o, --output FILE       write the results to FILE\n"
	"  -v, --verbose           show libbpf's and the verifier's logs\n"
	"\n"
	"Examples:\n"
	"  nvmescope trace -d /data                  the array under /data, and its drives\n"
	"  nvmescope trace -d nvme3n1 --by queue     one drive, per hardware queue\n"
	"  nvmescope trace --stages all --hist -- fio job.fio\n"
	"  nvmescope trace --json --duration 10m -o incident.jsonl\n";

enum {
	OPTION_BY = FIRST_LONG_OPTION,
	OPTION_STAGES,
	OPTION_DURATION,
	OPTION_HIST,
	OPTION_ROWS,
	OPTION_JSON,
};

static const struct option long_options[] = {
	{ "device", required_argument, NULL, 'd' },
	{ "by", required_argument, NULL, OPTION_BY },
	{ "stages", required_argument, NULL, OPTION_STAGES },
	{ "interval", required_argument, NULL, 'i' },
	{ "duration", required_argument, NULL, OPTION_DURATION },
	{ "hist", no_argument, NULL, OPTION_HIST },
	{ "rows", required_argument, NULL, OPTION_ROWS },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "output", required_argument, NULL, 'o' },
	{ "verbose", no_argument, NULL, 'v' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static int take_time(const char *option, const char *text, uint64_t *ns, struct error *error)
{
	int result = parse_duration(text, ns);

	if (result == -EINVAL)
		return error_set(error, result,
				 "%s: '%.64s' is not a time: write 5, 0.25, 100ms or 2m", option,
				 text);
	if (result || *ns < MIN_TIME_NS || *ns > MAX_TIME_NS)
		return error_set(error, -ERANGE, "%s: '%.64s' is out of range: use 10ms to a year",
				 option, text);
	return 0;
}

static int take_list(const char *option, const char *text, const char *const *names,
		     size_t name_count, uint32_t *bits, struct error *error)
{
	int result = parse_name_list(text, names, name_count, bits, error);

	return result ? error_set(error, result, "%s: %s", option, error->text) : 0;
}

static int take_stages(const char *text, struct trace_options *options, struct error *error)
{
	const char *names[STAGE_COUNT + 1] = { [STAGE_COUNT] = "all" };
	uint32_t bits = 0;
	int result;

	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		names[stage] = stage_terms[stage].name;
	result = take_list("--stages", text, names, ARRAY_SIZE(names), &bits, error);
	options->named_stages |= bits & ALL_STAGES;
	options->stages |= bits & STAGE_BIT(STAGE_COUNT) ? ALL_STAGES : bits;
	return result;
}

static int take_rows(const char *text, size_t *rows, struct error *error)
{
	uint64_t number = SIZE_MAX;

	if (strcmp(text, "all") != 0 && (parse_u64(text, &number) || number < 2))
		return error_set(error, -EINVAL,
				 "--rows: '%.64s' is not 'all' or a whole number from 2", text);
	*rows = (size_t)number;
	return 0;
}

static int take_option(int option, struct trace_options *options, struct error *error)
{
	static const char *const groups[] = { "device", "queue", "op" }; /* as in enum group */

	switch (option) {
	case 'd':
		return strings_add(&options->devices, optarg) ? error_no_memory(error) : 0;
	case OPTION_BY:
		return take_list("--by", optarg, groups, ARRAY_SIZE(groups), &options->by, error);
	case OPTION_STAGES:
		return take_stages(optarg, options, error);
	case 'i':
		return take_time("-i", optarg, &options->interval_ns, error);
	case OPTION_DURATION:
		return take_time("--duration", optarg, &options->duration_ns, error);
	case OPTION_ROWS:
		return take_rows(optarg, &options->table_rows, error);
	case OPTION_HIST:
		options->with_bars = true;
		return 0;
	case OPTION_JSON:
		options->as_json = true;
		return 0;
	case 'o':
		options->output_path = optarg;
		return 0;
	case 'v':
		options->is_verbose = true;
		return 0;
	case 'h':
		options->wants_help = true;
		return 0;
	default:
		return -EINVAL;
	}
}

static void fill_defaults(struct trace_options *options)
{
	/* `--by queue` refines the default; naming device or op replaces it. */
	if (!(options->by & (BY_DEVICE | BY_OP)))
		options->by |= BY_DEVICE | BY_OP;
	if (options->by & BY_QUEUE)
		options->by |= BY_DEVICE;
	if (!options->stages)
		options->stages = DEFAULT_STAGES;
	if (!options->interval_ns && !options->command)
		options->interval_ns = NS_PER_S;
}

int trace_options_parse(int argc, char **argv, struct trace_options *options, struct error *error)
{
	int option, consumed = optind;

	*options = (struct trace_options){ 0 };
	while ((option = next_option(argc, argv, "+:d:i:o:vh", long_options, error)) !=
	       OPTION_END) {
		int result = take_option(option, options, error);

		if (result || options->wants_help)
			return result;
		consumed = optind;
	}
	/* getopt steps over the "--" that ends the options. */
	if (optind > consumed && optind == argc)
		return error_set(error, -EINVAL, "no command after --");
	if (optind == consumed && optind < argc)
		return error_set(
			error, -EINVAL,
			"unexpected argument '%.64s': put -d before a device, or -- before a command",
			argv[optind]);
	if (optind < argc)
		options->command = &argv[optind];
	fill_defaults(options);
	return 0;
}
