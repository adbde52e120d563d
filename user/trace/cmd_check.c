// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>

#include "commands.h"
#include "sys/access.h"
#include "trace/cmd_session.h"
#include "trace/inspector.h"
#include "trace/kernel.h"
#include "trace/print_feature_probe.h"

static void ignore_coverage_warning(const char *warning)
{
	(void)warning;
}

/* Starts a tracer with the same features as `nvmescope slow`. */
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
		error_set_text(&support->detail, "works, but cannot read NVMe status codes: %s",
			       why.text);
	else if (support->available)
		error_set_text(&support->detail, "used by 'nvmescope slow'");
}

static void try_in_flight(struct support *support)
{
	struct inspector *inspector = NULL;

	support->available = !inspector_open(&inspector, &support->detail);
	inspector_close(inspector);
	if (support->available)
		error_set_text(
			&support->detail,
			"used for stuck I/O, --lean, and the hung-drive check before a change");
}

static int try_all(struct check_report *found, struct error *error)
{
	int result = host_open(&found->host, "/", error);

	if (result)
		return result;
	result = feature_probe_run(&found->host, &found->probe, error);
	if (result)
		return result;
	try_slow(&found->host, &found->extras[EXTRA_SLOW]);
	try_in_flight(&found->extras[EXTRA_IN_FLIGHT]);
	program_probe_xdp(found->xdp);
	return 0;
}

static int print(struct invocation *invocation, const struct check_report *found)
{
	size_t columns;
	int result = command_open_output(invocation, &columns);
	FILE *stream = invocation->output.stream;

	if (result)
		return result;
	if (invocation->as_json)
		feature_probe_print_json(stream, found);
	else
		feature_probe_print_text(stream, found);
	result = command_flush(invocation);
	/* The report is kept even if the command then fails. */
	return output_close(&invocation->output, result, &invocation->error);
}

static int probe_and_print(struct invocation *invocation, struct check_report *found)
{
	const struct support *device = &found->probe.features[STAGE_DEVICE];
	int result = try_all(found, &invocation->error);

	if (result)
		return result;
	result = print(invocation, found);
	if (result || device->available)
		return result;
	return error_set(&invocation->error, -EOPNOTSUPP, "stage-unavailable", "stage device: %s",
			 device->detail.text);
}

static int report(struct invocation *invocation, void *options)
{
	struct check_report found = { 0 };
	int result = probe_and_print(invocation, &found);

	(void)options;
	host_close(&found.host);
	return result;
}

static const struct option_row option_rows[] = {
	OPT_JSON_AND_OUTPUT,
	OPT_VERBOSE,
	{ 0 },
};

const struct command check_command = {
	.name = "check",
	.summary = "test which stages, collectors and XDP modes load on this kernel",
	.description =
		"Attaches each stage and collector briefly, and gives the reason for any that\n"
		"fails. Loads the filter in each XDP mode, without attaching it. Exits with 1 if\n"
		"the device stage does not load.\n",
	.examples = "  sudo nvmescope check --json | jq '.stages[] | select(.available | not)'\n",
	.options = option_rows,
	.run = report,
};
