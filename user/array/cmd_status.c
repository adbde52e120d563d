// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "array/cmd.h"
#include "array/print_status.h"
#include "sys/capture.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/worker.h"

#define READ_LIMIT_NS (2 * NS_PER_S)

struct request {
	const char *root, *state_dir; /* each may be NULL */
	bool forgets;
};

static void warn(const struct error *failure)
{
	struct error line;

	error_set_text(
		&line,
		"warning: cannot keep the drive history, so a drive that vanishes cannot be identified: %s",
		failure->text);
	say(line.text);
}

/* The state directory may be on an array that hangs, so only a child process accesses it. */
struct state_dir {
	struct path path;
	bool may_write;
	struct drive_history drives;
};

static int read_in_child(const void *context, GString *reply, struct error *error)
{
	const struct state_dir *state = context;
	struct drive_history drives;
	int result = drive_history_read(state->path.text, &drives, error);

	if (!result)
		g_string_append_len(reply, (const char *)drives.items,
				    (gssize)(drives.count * sizeof(*drives.items)));
	drive_history_free(&drives);
	return result;
}

static int write_in_child(const void *context, GString *reply, struct error *error)
{
	const struct state_dir *state = context;

	(void)reply;
	return drive_history_write(state->path.text, &state->drives, error);
}

/* A file that cannot be read is not written either. Free `state->drives` whatever the result. */
static int load_history(const struct request *request, int root, const struct md_arrays *arrays,
			struct state_dir *state, struct error *error)
{
	const struct file_work work = { state->path.text, read_in_child, state, READ_LIMIT_NS };
	g_autoptr(GString) reply = g_string_new(NULL);
	int result;

	*state = (struct state_dir){
		.path = request->state_dir ? path_of("%s", request->state_dir)
					   : path_of("%s" DEFAULT_STATE_DIR,
						     request->root ? request->root : ""),
	};
	result = worker_run(&work, reply, error);
	if (result)
		return result;
	state->drives = (struct drive_history){ g_memdup2(reply->str, reply->len),
						reply->len / sizeof(struct remembered_drive) };
	drive_history_update(&state->drives, root, arrays, request->forgets);
	state->may_write = request->state_dir || (!request->root && !geteuid());
	if (request->forgets && !state->may_write)
		return error_set(
			error, -EPERM, "needs-root",
			"--forget needs root privileges, and with --root it also needs --state-dir");
	return 0;
}

static int save_history(const struct request *request, const struct state_dir *state,
			struct error *error)
{
	const struct file_work work = { state->path.text, write_in_child, state, WORKER_LIMIT_NS };

	return state->may_write && (state->drives.count || request->forgets)
		       ? worker_run(&work, NULL, error)
		       : 0;
}

/*
 * An error in the history is only a warning, except with --forget: the status is needed most when a
 * disk is full or broken.
 */
static int handle_history_error(const struct request *request, const struct md_arrays *arrays,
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
	    load_history(&request, root, &arrays, &state, &error) ||
	    save_history(&request, &state, &error))
		warn(&error);
	drive_history_free(&state.drives);
	md_arrays_free(&arrays);
	close(root);
}

static int print(struct invocation *invocation, const struct array_statuses *statuses)
{
	size_t columns;
	int result = command_open_output(invocation, &columns);
	FILE *stream = invocation->output.stream;

	if (result)
		goto out;
	if (invocation->as_json)
		array_statuses_print_json(stream, statuses);
	else
		array_statuses_print_text(stream, statuses);
	result = command_flush(invocation);
out:
	/* Close the output before the history is saved, which may wait for a hung drive. */
	return output_close(&invocation->output, result, &invocation->error);
}

static int report_arrays(struct invocation *invocation, const struct request *request, int root,
			 const struct md_arrays *arrays)
{
	struct array_statuses statuses = { 0 };
	struct error *error = &invocation->error;
	struct state_dir state;
	int result = handle_history_error(
		request, arrays, load_history(request, root, arrays, &state, error), error);

	if (result)
		goto out;
	array_statuses_make(root, arrays, &state.drives, &statuses);
	result = print(invocation, &statuses);
	if (result)
		goto out;
	result = handle_history_error(request, arrays, save_history(request, &state, error), error);
	invocation->has_problem = !result && array_statuses_have_problem(&statuses);
out:
	array_statuses_free(&statuses);
	drive_history_free(&state.drives);
	return result;
}

static int run(struct invocation *invocation, void *own)
{
	const struct request *request = own;
	const char *path = request->root ? request->root : "/";
	int root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC), result;
	struct md_arrays arrays = { 0 };

	if (root < 0)
		return error_set(&invocation->error, -errno, "cannot-read",
				 "cannot open %s: %s; --root takes a directory with sys or proc",
				 path, strerror(errno));
	result = capture_check_version(root, path, &invocation->error);
	if (result)
		goto out;
	result = md_arrays_read(root, path, &arrays, &invocation->error);
	if (result)
		goto out;
	result = report_arrays(invocation, request, root, &arrays);
out:
	md_arrays_free(&arrays);
	close(root);
	return result;
}

#define OPTIONS_TYPE struct request
static const struct option_row option_rows[] = {
	OPT_TEXT("root", root, "DIR", "read a captured node: DIR/sys, or only DIR/proc/mdstat",
		 .file = OPTION_CAPTURE_DIR),
	OPT_FLAG("forget", forgets, "forget the drives that are no longer in their arrays"),
	OPT_JSON_AND_OUTPUT,
	OPT_TEXT("state-dir", state_dir, "DIR",
		 "where the drives are remembered (default: " DEFAULT_STATE_DIR ")",
		 .file = OPTION_STATE_DIR),
	{ 0 },
};

const struct command array_status_verb = {
	.name = "status",
	.summary = "show each array's state, and which drive to pull",
	.description =
		"Shows each array's members, its rebuild, the drives that it cannot lose, and\n"
		"which failed drives may be pulled. Exits with 3 if an array needs attention. As\n"
		"root, it remembers each drive's serial and bay, to name a drive that vanishes.\n",
	.options = option_rows,
	.only_observes = true,
	.size = sizeof(struct request),
	.run = run,
};
