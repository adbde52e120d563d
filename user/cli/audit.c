// SPDX-License-Identifier: MIT
#include "view/audit.h"

#include <errno.h>

#include "cli/command.h"
#include "cli/output.h"
#include "host/capture.h"

enum {
	OPTION_JSON = FIRST_LONG_OPTION,
	OPTION_ROOT,
	OPTION_CAPTURE,
	OPTION_QUEUES,
};

struct request {
	const char *root, *capture_folder, *output_path; /* each may be NULL */
	bool as_json, with_queues;
};

static int print(const struct request *request, const struct audit *audit, struct error *error)
{
	struct output output = { 0 };
	int result = output_open_report(&output, request->output_path, error);
	size_t lines, columns;

	if (!result) {
		output_screen_size(&output, &lines, &columns);
		result = output_flush(&output,
				      request->as_json
					      ? audit_print_json(output.stream, audit)
					      : audit_print_text(output.stream, audit,
								 request->with_queues, columns),
				      error);
	}
	return output_close(&output, result, error);
}

static int report(const struct request *request)
{
	struct inventory inventory;
	struct audit audit = { 0 };
	struct error error;
	int result = inventory_read(request->root, &inventory, &error);
	bool has_problem;

	if (!result && request->capture_folder)
		result = capture_write(&inventory, request->capture_folder, &error);
	if (!result && audit_run(&inventory, &audit))
		result = error_no_memory(&error);
	if (!result)
		result = print(request, &audit, &error);
	has_problem = findings_have_problem(&audit.findings);
	audit_free(&audit);
	inventory_free(&inventory);
	if (result)
		return fail(&error);
	return has_problem ? STATUS_PROBLEM : STATUS_OK;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "root", required_argument, NULL, OPTION_ROOT },
		{ "capture", required_argument, NULL, OPTION_CAPTURE },
		{ "queues", no_argument, NULL, OPTION_QUEUES },
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct request request = { 0 };
	struct error error;
	int option;

	while ((option = next_option(argc, argv, "+:o:h", options, &error)) != OPTION_END) {
		switch (option) {
		case OPTION_ROOT:
			request.root = optarg;
			break;
		case OPTION_CAPTURE:
			request.capture_folder = optarg;
			break;
		case OPTION_QUEUES:
			request.with_queues = true;
			break;
		case OPTION_JSON:
			request.as_json = true;
			break;
		case 'o':
			request.output_path = optarg;
			break;
		case 'h':
			return print_help(&audit_command);
		default:
			return fail_usage(&audit_command, &error);
		}
	}
	if (optind < argc)
		error_set(&error, -EINVAL, "unexpected argument '%.64s'", argv[optind]);
	else if (request.root && request.capture_folder)
		error_set(&error, -EINVAL, "--capture copies this machine: leave out --root");
	else
		return report(&request);
	return fail_usage(&audit_command, &error);
}

const struct command audit_command = {
	.name = "audit",
	.summary = "check how the node's drives, arrays and NICs are built and set up",
	.help = "Usage: nvmescope audit [OPTION]...\n"
		"\n"
		"Checks drives' wear and links, schedulers, queues, arrays, XFS, NICs and\n"
		"multipath, and changes nothing. Exits with 3 if it finds a problem. Only the\n"
		"drives' wear needs root.\n"
		"\n"
		"  --queues           also list each hardware queue's CPUs and interrupt\n"
		"  --capture DIR      also copy what it reads into this new folder\n"
		"  --root DIR         audit such a copy instead of this machine\n"
		"  --json             one JSON object, with everything that was read\n"
		"  -o, --output FILE  write the result to FILE\n"
		"\n"
		"Examples:\n"
		"  sudo nvmescope audit --capture node7\n"
		"  nvmescope audit --root node7 --queues\n",
	.run = run,
};
