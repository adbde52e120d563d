// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>

#include "sys/access.h"
#include "trace/cmd_session.h"
#include "trace/inspector.h"
#include "trace/kernel.h"
#include "trace/print_feature_probe.h"
#include "util/command.h"
#include "util/output.h"

static void ignore_coverage_warning(const char *gap)
{
	(void)gap;
}

/* As the command itself starts. */
static void try_slow(struct host *host, struct support *support)
{
	const struct selection everything = { 0 };
	const struct tracer_options options = { .host = host,
						.selection = &everything,
						.features = SLOW_FEATURES,
						.required = BIT(FEATURE_SLOW),
						.slow = { .over_ns = NEVER },
						.report_coverage_warning =
							ignore_coverage_warning };
	struct tracer *tracer;
	struct error why;

	support->available = !tracer_open(&tracer, &options, &support->detail);
	tracer_close(tracer);
	if (support->available && kernel_check_modules(&why))
		error_set_text(&support->detail, "without NVMe's own status codes: %s", why.text);
	else if (support->available)
		error_set_text(&support->detail, "the command 'slow'");
}

static void try_in_flight(struct support *support)
{
	struct inspector *inspector = NULL;

	support->available = !inspector_open(&inspector, &support->detail);
	inspector_close(inspector);
	if (support->available)
		error_set_text(&support->detail,
			       "stuck I/O, --lean, and the check for a hung drive before a change");
}

static int print(const struct check_report *found, const char *path, bool as_json,
		 struct error *error)
{
	struct output output = { 0 };
	int result = output_open_report(&output, path, error);

	if (!result)
		result = output_flush(&output,
				      as_json ? feature_probe_print_json(output.stream, found)
					      : feature_probe_print_text(output.stream, found),
				      error);
	return output_close(&output, result, error);
}

static int try_all(struct check_report *found, struct error *error)
{
	int result = host_open(&found->host, "/", error);

	if (!result)
		result = feature_probe_run(&found->host, &found->probe, error);
	if (result)
		return result;
	try_slow(&found->host, &found->extras[EXTRA_SLOW]);
	try_in_flight(&found->extras[EXTRA_IN_FLIGHT]);
	program_probe_xdp(found->xdp);
	return 0;
}

static int report(const char *path, bool as_json)
{
	struct check_report found = { 0 };
	const struct support *device = &found.probe.features[STAGE_DEVICE];
	struct error error;
	int result = try_all(&found, &error);

	if (!result)
		result = print(&found, path, as_json, &error);
	if (!result && !device->available)
		result = error_set(&error, -EOPNOTSUPP, "stage-unavailable", "stage device: %s",
				   device->detail.text);
	host_close(&found.host);
	return result ? fail(&error) : STATUS_OK;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "output", required_argument, NULL, 'o' },
		{ "verbose", no_argument, NULL, 'v' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	const char *path = NULL;
	bool as_json = false;
	struct error error;
	int option;

	while ((option = next_option(argc, argv, "+:o:vh", options, &error)) != OPTION_END) {
		switch (option) {
		case OPTION_JSON:
			as_json = true;
			break;
		case 'o':
			path = optarg;
			break;
		case 'v':
			be_verbose();
			break;
		case 'h':
			return print_help(&check_command);
		default:
			return fail_usage(&check_command, &error);
		}
	}
	if (optind == argc)
		return report(path, as_json);
	error_set(&error, -EINVAL, "unexpected-argument", "unexpected argument '%s'", argv[optind]);
	return fail_usage(&check_command, &error);
}

const struct command check_command = {
	.name = "check",
	.summary = "list the stages and XDP modes that load on this kernel, or why not",
	.help = "Usage: nvmescope check [--json] [-o FILE] [--verbose]\n"
		"\n"
		"Attaches each stage and collector for a moment and says whether that worked.\n"
		"Loads the filter in each XDP mode, without attaching it.\n"
		"Exits with 1 if not even the device stage loads.\n"
		"\n"
		"  --json             one JSON object\n"
		"  -o, --output FILE  write the result to FILE\n"
		"  -v, --verbose      show libbpf's and the verifier's logs\n"
		"\n"
		"Example:\n"
		"  sudo nvmescope check --json | jq '.stages[] | select(.available | not)'\n",
	.run = run,
};
