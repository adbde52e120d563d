// SPDX-License-Identifier: MIT
#include "checks/print_audit.h"

#include <errno.h>

#include "sys/capture.h"
#include "util/command.h"
#include "util/output.h"
#include "util/worker.h"

enum {
	OPTION_JSON = FIRST_LONG_OPTION,
	OPTION_ROOT,
	OPTION_CAPTURE,
	OPTION_QUEUES,
};

struct request {
	const char *root, *capture_dir, *output_path; /* each may be NULL */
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

struct job {
	const struct request *request;
	struct inventory inventory;
	struct audit audit;
	bool is_printed;
	int printed;
	struct error error;
};

static void print_once(const void *context)
{
	struct job *job = *(struct job *const *)context;

	if (!job->is_printed)
		job->printed = print(job->request, &job->audit, &job->error);
	job->is_printed = true;
}

static int write_capture(const void *context, struct buffer *reply, struct error *error)
{
	struct job *job = *(struct job *const *)context;
	struct guard *guard = &job->inventory.host.guard;
	int result;

	(void)reply;
	guard->helper = 0; /* that one is the parent's */
	result = capture_write(&job->inventory, job->request->capture_dir, error);
	guard_close(guard);
	return result;
}

/* The capture comes first, because -o may name a file in its folder, unless it keeps us waiting. */
static int capture_and_print(struct job *job, struct error *error)
{
	const struct file_work work = { job->request->capture_dir, write_capture, &job, 0 };
	int result = work.path ? worker_run_meanwhile(&work, print_once, error) : 0;

	if (result)
		return result;
	print_once(&job);
	*error = job->error;
	return job->printed;
}

static int report(const struct request *request)
{
	struct job job = { .request = request };
	struct error error;
	int result = inventory_read(request->root, &job.inventory, &error);
	bool has_problem;

	if (!result && audit_run(&job.inventory, &job.audit))
		result = error_no_memory(&error);
	if (!result)
		result = capture_and_print(&job, &error);
	has_problem = findings_have_problem(&job.audit.findings);
	audit_free(&job.audit);
	inventory_free(&job.inventory);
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
			request.capture_dir = optarg;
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
		error_set(&error, -EINVAL, "unexpected-argument", "unexpected argument '%.64s'",
			  argv[optind]);
	else if (request.root && request.capture_dir)
		error_set(&error, -EINVAL, "conflicting-options",
			  "--capture copies this machine: leave out --root");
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
