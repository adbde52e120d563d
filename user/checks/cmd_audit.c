// SPDX-License-Identifier: MIT
#include "checks/print_audit.h"

#include <errno.h>

#include "commands.h"
#include "sys/capture.h"
#include "util/worker.h"

struct audit_options {
	const char *root, *capture_dir; /* each may be NULL */
	bool with_queues;
};

static int print(struct invocation *invocation, const struct audit_options *options,
		 const struct audit *audit)
{
	size_t columns;
	int result = command_open_output(invocation, &columns);
	FILE *stream = invocation->output.stream;

	if (!result)
		result = command_flush(
			invocation,
			invocation->as_json
				? audit_print_json(stream, audit)
				: audit_print_text(stream, audit, options->with_queues, columns));
	return output_close(&invocation->output, result, &invocation->error);
}

struct job {
	struct invocation *invocation;
	const struct audit_options *options;
	struct inventory inventory;
	struct audit audit;
	bool is_printed;
	int printed;
};

static void print_once(const void *context)
{
	struct job *job = *(struct job *const *)context;

	if (!job->is_printed)
		job->printed = print(job->invocation, job->options, &job->audit);
	job->is_printed = true;
}

static int write_capture(const void *context, GString *reply, struct error *error)
{
	struct job *job = *(struct job *const *)context;
	struct guard *guard = &job->inventory.host.guard;
	int result;

	(void)reply;
	guard->helper = 0; /* that one is the parent's */
	result = capture_write(&job->inventory, job->options->capture_dir, error);
	guard_close(guard);
	return result;
}

/* The capture comes first, because -o may name a file in its directory, unless it keeps us waiting.
 */
static int capture_and_print(struct job *job)
{
	const struct file_work work = { job->options->capture_dir, write_capture, &job, 0 };
	struct error why;
	int result = work.path ? worker_run_meanwhile(&work, print_once, &why) : 0;

	if (result) {
		job->invocation->error = why;
		return result;
	}
	print_once(&job);
	return job->printed;
}

static int run(struct invocation *invocation, void *own)
{
	struct job job = { .invocation = invocation, .options = own };
	int result = inventory_read(job.options->root, &job.inventory, &invocation->error);

	if (!result && audit_run(&job.inventory, &job.audit))
		result = error_no_memory(&invocation->error);
	if (!result)
		result = capture_and_print(&job);
	invocation->has_problem = findings_have_problem(&job.audit.findings);
	audit_free(&job.audit);
	inventory_free(&job.inventory);
	return result;
}

static int check(struct invocation *invocation, void *own)
{
	const struct audit_options *options = own;

	if (options->root && options->capture_dir)
		return command_refuse_usage(invocation, "conflicting-options",
					    "--capture copies this machine: leave out --root");
	return 0;
}

#define OPTIONS_TYPE struct audit_options
static const struct option_row option_rows[] = {
	OPT_FLAG("queues", with_queues, "also list each hardware queue's CPUs and interrupt"),
	OPT_TEXT("capture", capture_dir, "DIR", "also copy what it reads into this new directory",
		 .file = OPTION_CAPTURE_DIR),
	OPT_TEXT("root", root, "DIR", "audit such a copy instead of this machine",
		 .file = OPTION_CAPTURE_DIR),
	OPT_JSON("print one JSON object, with everything that was read"),
	OPT_OUTPUT,
	{ 0 },
};

const struct command audit_command = {
	.name = "audit",
	.summary = "check how the node's drives, arrays and NICs are built and set up",
	.description =
		"Checks drives' wear and links, schedulers, queues, arrays, XFS, NICs and\n"
		"multipath, and changes nothing. Exits with 3 if it finds a problem. Only the\n"
		"drives' wear needs root.\n",
	.examples = "  sudo nvmescope audit --capture node7\n"
		    "  nvmescope audit --root node7 --queues\n",
	.options = option_rows,
	.only_observes = true,
	.size = sizeof(struct audit_options),
	.check = check,
	.run = run,
};
