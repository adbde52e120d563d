// SPDX-License-Identifier: MIT
#include "checks/print_audit.h"

#include "commands.h"
#include "sys/capture.h"
#include "sys/node.h"
#include "util/worker.h"

struct audit_options {
	const char *root, *capture_dir; /* each may be NULL */
	bool with_queues;
};

struct job {
	struct invocation *invocation;
	const struct audit_options *options;
	struct host host;
	struct node node;
	struct diagnosis diagnosis;
	bool is_printed;
	int printed;
};

static int print(const struct job *job)
{
	struct invocation *invocation = job->invocation;
	struct output *output = &invocation->output;
	size_t columns;
	int result = command_open_output(invocation, &columns);

	if (result)
		return output_close(output, result, &invocation->error);
	if (invocation->as_json)
		audit_print_json(output->stream, &job->node, &job->diagnosis);
	else
		audit_print_text(output->stream, &job->node, &job->diagnosis,
				 job->options->with_queues, columns);
	return output_close(output, command_flush(invocation), &invocation->error);
}

static void print_once(const void *context)
{
	struct job *job = *(struct job *const *)context;

	if (!job->is_printed)
		job->printed = print(job);
	job->is_printed = true;
}

static int write_capture(const void *context, GString *reply, struct error *error)
{
	struct job *job = *(struct job *const *)context;
	struct guard *guard = &job->host.guard;
	int result;

	(void)reply;
	guard->helper = 0; /* the running helper belongs to the parent process */
	result = capture_write(&job->host, &job->node, job->options->capture_dir, error);
	guard_close(guard);
	return result;
}

/*
 * The capture is written first, because -o may name a file in its directory. If writing it is slow,
 * the report is printed meanwhile.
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
	int result = node_read(&job.host, job.options->root, &job.node, &invocation->error);

	if (!result) {
		audit(&job.node, &job.diagnosis);
		invocation->has_problem = findings_have_problem(&job.diagnosis.findings);
		result = capture_and_print(&job);
	}
	diagnosis_free(&job.diagnosis);
	node_free(&job.node);
	host_close(&job.host);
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
	OPT_TEXT("root", root, "DIR", "audit a directory from --capture instead of this machine",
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
		"multipath, and changes nothing. Exits with 3 if it finds a problem. Root is\n"
		"needed only to read the drives' wear.\n",
	.examples = "  sudo nvmescope audit --capture node7\n"
		    "  nvmescope audit --root node7 --queues\n",
	.options = option_rows,
	.only_observes = true,
	.size = sizeof(struct audit_options),
	.check = check,
	.run = run,
};
