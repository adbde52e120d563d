// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/array.h"
#include "cli/command.h"
#include "cli/output.h"
#include "filter/saved.h"
#include "host/capture.h"
#include "view/array_status.h"

enum {
	OPTION_JSON = FIRST_LONG_OPTION,
	OPTION_ROOT,
	OPTION_FORGET,
	OPTION_STATE_DIR,
};

struct request {
	const char *root, *state_folder, *output_path; /* each may be NULL */
	bool as_json, forgets;
};

static void warn(const struct error *failure)
{
	struct error line;

	error_set(&line, 0, "warning: drives that vanish cannot be named: %s", failure->text);
	say(line.text);
}

/* Only --forget fails with it: a full or broken disk is when the status is needed. */
static int recall_drives(const struct request *request, int root, const struct md_arrays *arrays,
			 struct drive_register *known, struct error *error)
{
	bool may_write = request->state_folder || (!request->root && !geteuid());
	char folder[PATH_MAX] = "";
	int result;

	text_append(folder, sizeof(folder), "%s%s",
		    request->root && !request->state_folder ? request->root : "",
		    request->state_folder ? request->state_folder : DEFAULT_STATE_FOLDER);
	result = register_read(folder, known, error);
	if (result)
		register_free(known);
	else if (register_update(known, root, arrays, request->forgets))
		result = error_no_memory(error);
	else if (request->forgets && !may_write)
		result = error_set(error, -EPERM,
				   "--forget needs root, and with --root a --state-dir");
	else if (may_write && (known->count || request->forgets))
		result = register_write(folder, known, error);
	if (result && !request->forgets && arrays->count)
		warn(error);
	return request->forgets ? result : 0;
}

void array_remember_drives(const char *state_folder)
{
	int root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct drive_register known = { 0 };
	struct md_arrays arrays;
	struct error error;

	if (md_arrays_read(root, "/", &arrays, &error))
		warn(&error);
	else
		recall_drives(&(struct request){ .state_folder = state_folder }, root, &arrays,
			      &known, &error);
	register_free(&known);
	md_arrays_free(&arrays);
	close(root);
}

static int print(const struct request *request, const struct md_arrays *arrays,
		 const struct array_status *statuses, struct error *error)
{
	struct output output = { 0 };
	int result = output_open(&output, request->output_path, error);

	if (!result)
		result = output_flush(
			&output,
			request->as_json
				? array_statuses_print_json(output.stream, statuses, arrays->count,
							    arrays->is_from_mdstat)
				: array_statuses_print_text(output.stream, statuses, arrays->count),
			error);
	return output_close(&output, result, error);
}

static int report_arrays(const struct request *request, int root, const struct md_arrays *arrays)
{
	struct array_status *statuses = calloc(arrays->count + 1, sizeof(*statuses));
	struct drive_register known = { 0 };
	bool has_problem = false;
	struct error error;
	int result = statuses ? recall_drives(request, root, arrays, &known, &error)
			      : error_no_memory(&error);

	for (size_t i = 0; statuses && i < arrays->count && !result; i++) {
		if (array_status_make(root, &arrays->items[i], &known, &statuses[i]))
			result = error_no_memory(&error);
		else
			has_problem |= array_status_is_problem(&statuses[i]);
	}
	if (!result)
		result = print(request, arrays, statuses, &error);
	for (size_t i = 0; statuses && i < arrays->count; i++)
		free(statuses[i].drives);
	free(statuses);
	register_free(&known);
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
		error_set(&error, -errno,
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
			request.state_folder = optarg;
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
	error_set(&error, -EINVAL, "unexpected argument '%.64s'", argv[optind]);
	return fail_usage(&array_command, &error);
}
