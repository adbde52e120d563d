// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "array/cmd.h"
#include "array/print_status.h"
#include "filter/saved.h"
#include "sys/capture.h"
#include "util/clock.h"
#include "util/command.h"
#include "util/file.h"
#include "util/output.h"
#include "util/worker.h"

#define READ_LIMIT_NS (2 * NS_PER_S)

enum {
	OPTION_JSON = FIRST_LONG_OPTION,
	OPTION_ROOT,
	OPTION_FORGET,
	OPTION_STATE_DIR,
};

struct request {
	const char *root, *state_dir, *output_path; /* each may be NULL */
	bool as_json, forgets;
};

static void warn(const struct error *failure)
{
	struct error line;

	error_set_text(&line, "warning: drives that vanish cannot be named: %s", failure->text);
	say(line.text);
}

/* The state folder may be on the very array that hangs, so a child process goes there. */
struct state_dir {
	struct path path;
	bool may_write;
	struct drive_history drives;
};

static int read_in_child(const void *context, struct buffer *reply, struct error *error)
{
	const struct state_dir *state = context;
	struct drive_history drives;
	int result = drive_history_read(state->path.text, &drives, error);

	if (!result)
		buffer_add(reply, drives.items, drives.count * sizeof(*drives.items));
	drive_history_free(&drives);
	return result;
}

static int write_in_child(const void *context, struct buffer *reply, struct error *error)
{
	const struct state_dir *state = context;

	(void)reply;
	return drive_history_write(state->path.text, &state->drives, error);
}

/* A file that cannot be read is not written either. Free `state->drives` whatever the result. */
static int recall_drives(const struct request *request, int root, const struct md_arrays *arrays,
			 struct state_dir *state, struct error *error)
{
	const struct file_work work = { state->path.text, read_in_child, state, READ_LIMIT_NS };
	struct buffer reply = { 0 };
	int result;

	*state = (struct state_dir){
		.path = request->state_dir ? path_of("%s", request->state_dir)
					   : path_of("%s" DEFAULT_STATE_DIR,
						     request->root ? request->root : ""),
	};
	result = worker_run(&work, &reply, error);
	if (result) {
		buffer_free(&reply);
		return result;
	}
	state->drives = (struct drive_history){ (void *)reply.bytes,
						reply.size / sizeof(struct remembered_drive) };
	if (drive_history_update(&state->drives, root, arrays, request->forgets))
		return error_no_memory(error);
	state->may_write = request->state_dir || (!request->root && !geteuid());
	if (request->forgets && !state->may_write)
		return error_set(error, -EPERM, "needs-root",
				 "--forget needs root, and with --root a --state-dir");
	return 0;
}

static int save_drives(const struct request *request, const struct state_dir *state,
		       struct error *error)
{
	const struct file_work work = { state->path.text, write_in_child, state, WORKER_LIMIT_NS };

	return state->may_write && (state->drives.count || request->forgets)
		       ? worker_run(&work, NULL, error)
		       : 0;
}

/* Only --forget fails with it: a full or broken disk is when the status is needed. */
static int unless_optional(const struct request *request, const struct md_arrays *arrays,
			   int result, const struct error *error)
{
	if (result && !request->forgets && arrays->count)
		warn(error);
	return request->forgets ? result : 0;
}

void array_remember_drives(const char *state_dir)
{
	const struct request request = { .state_dir = state_dir };
	int root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct state_dir state = { 0 };
	struct md_arrays arrays;
	struct error error;

	if (md_arrays_read(root, "/", &arrays, &error) ||
	    recall_drives(&request, root, &arrays, &state, &error) ||
	    save_drives(&request, &state, &error))
		warn(&error);
	drive_history_free(&state.drives);
	md_arrays_free(&arrays);
	close(root);
}

static int print(const struct request *request, const struct array_statuses *statuses,
		 struct error *error)
{
	struct output output = { 0 };
	int result = output_open_report(&output, request->output_path, error);

	if (!result)
		result = output_flush(&output,
				      request->as_json
					      ? array_statuses_print_json(output.stream, statuses)
					      : array_statuses_print_text(output.stream, statuses),
				      error);
	return output_close(&output, result, error);
}

static int report_arrays(const struct request *request, int root, const struct md_arrays *arrays)
{
	struct array_statuses statuses = { 0 };
	struct state_dir state;
	struct error error;
	int result = unless_optional(request, arrays,
				     recall_drives(request, root, arrays, &state, &error), &error);
	bool has_problem;

	if (!result && array_statuses_make(root, arrays, &state.drives, &statuses))
		result = error_no_memory(&error);
	if (!result)
		result = print(request, &statuses, &error);
	if (!result)
		result = unless_optional(request, arrays, save_drives(request, &state, &error),
					 &error);
	has_problem = !result && array_statuses_have_problem(&statuses);
	array_statuses_free(&statuses);
	drive_history_free(&state.drives);
	if (result)
		return fail(&error);
	return has_problem ? STATUS_PROBLEM : STATUS_OK;
}

static int report(const struct request *request)
{
	const char *path = request->root ? request->root : "/";
	int root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC), status;
	struct md_arrays arrays = { 0 };
	struct error error;

	if (root < 0) {
		error_set(&error, -errno, "cannot-read",
			  "cannot open %s: %s; --root takes a folder with sys or proc", path,
			  strerror(errno));
		return fail(&error);
	}
	status = capture_check_version(root, path, &error) ||
				 md_arrays_read(root, path, &arrays, &error)
			 ? fail(&error)
			 : report_arrays(request, root, &arrays);
	md_arrays_free(&arrays);
	close(root);
	return status;
}

int array_run_status(int argc, char **argv)
{
	static const struct option options[] = {
		{ "root", required_argument, NULL, OPTION_ROOT },
		{ "forget", no_argument, NULL, OPTION_FORGET },
		{ "state-dir", required_argument, NULL, OPTION_STATE_DIR },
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
		case OPTION_FORGET:
			request.forgets = true;
			break;
		case OPTION_STATE_DIR:
			request.state_dir = optarg;
			break;
		case OPTION_JSON:
			request.as_json = true;
			break;
		case 'o':
			request.output_path = optarg;
			break;
		case 'h':
			return print_help(&array_command);
		default:
			return fail_usage(&array_command, &error);
		}
	}
	if (optind == argc)
		return report(&request);
	error_set(&error, -EINVAL, "unexpected-argument", "unexpected argument '%.64s'",
		  argv[optind]);
	return fail_usage(&array_command, &error);
}
