// SPDX-License-Identifier: MIT
#include "util/file_options.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "util/array_size.h"
#include "util/file.h"
#include "util/file_uses.h"
#include "util/output_check.h"
#include "util/paths.h"
#include "util/worker.h"

#define INVENTORY_FILE "inventory.json"

#define MAX_MERGED_FILES 4

/* The last value of each option that names a file that a plan adds to. */
static struct {
	const char *option, *path;
} merged_files[MAX_MERGED_FILES];

static const char *const state_files[] = { "*.lock",	   "drives.json",	"fabric.json",
					   "filter.state", "fabric-policy.ini", "tune.conf",
					   "tuning.json",  INVENTORY_FILE };

static void note_state_dir(const char *dir)
{
	for (size_t i = 0; i < ARRAY_SIZE(state_files); i++)
		file_use_dir(FILE_STATE, dir, state_files[i]);
	file_use_dir(FILE_STATE, path_of("%s/wiped", dir).text, NULL);
}

static void note_capture(const char *dir)
{
	file_use_dir(FILE_INPUT, path_of("%s/sys", dir).text, NULL);
	file_use_dir(FILE_INPUT, path_of("%s/proc", dir).text, NULL);
	file_use_dir(FILE_INPUT, dir, "nvmescope-capture");
}

static void note_results(const char *dir)
{
	file_use_dir(FILE_STATE, dir, RESULTS_FILE);
	file_use_dir(FILE_STATE, path_of("%s/raw", dir).text, NULL);
}

void note_default_files(void)
{
	note_state_dir(DEFAULT_STATE_DIR);
	file_use_dir(FILE_STATE, DEFAULT_HISTORY_DIR, HISTORY_FILE "*");
	file_use_dir(FILE_STATE, LIMITS_DIR, "rebuild-*");
	file_use_dir(FILE_STATE, "/etc/nvmescope", "export.conf");
	file_use_descriptor(FILE_OUTPUT, STDERR_FILENO);
}

static void note_merged_file(const char *option, const char *path)
{
	size_t i = 0;

	while (i + 1 < MAX_MERGED_FILES && merged_files[i].option &&
	       strcmp(merged_files[i].option, option) != 0)
		i++;
	merged_files[i].option = option;
	merged_files[i].path = path;
	file_use_path(FILE_OUTPUT, option, path);
}

void note_file_option(enum option_file kind, const char *name, const char *value)
{
	switch (strcmp(value, "-") ? kind : OPTION_NO_FILE) {
	case OPTION_NO_FILE:
		break;
	case OPTION_INPUT_FILE:
		file_use_path(FILE_INPUT, NULL, value);
		break;
	case OPTION_OUTPUT_FILE:
		file_use_path(FILE_OUTPUT, name, value);
		break;
	case OPTION_MERGED_FILE:
		note_merged_file(name, value);
		break;
	case OPTION_DEVICE_OR_FILE:
		note_file_operand(value);
		break;
	case OPTION_STATE_DIR:
		note_state_dir(value);
		break;
	case OPTION_CAPTURE_DIR:
		note_capture(value);
		break;
	case OPTION_HISTORY_DIR:
		file_use_dir(FILE_STATE, value, HISTORY_FILE "*");
		break;
	case OPTION_RESULTS_DIR:
		note_results(value);
		break;
	}
}

/* In `trace -d md0 -o md0`, the first md0 is a device and does not conflict with the file. */
static bool is_device_name(const char *word)
{
	static const char *const dirs[] = { "/sys/class/block", "/sys/class/nvme", "/dev/md" };

	for (size_t i = 0; i < ARRAY_SIZE(dirs) && !strchr(word, '/'); i++)
		if (!access(path_of("%s/%s", dirs[i], word).text, F_OK))
			return true;
	return false;
}

void note_file_operand(const char *word)
{
	if (!strcmp(word, "-"))
		file_use_descriptor(FILE_INPUT, STDIN_FILENO);
	else if (!is_device_name(word))
		file_use_path(FILE_INPUT, NULL, word);
}

void note_command_word(const char *word)
{
	const char *value = strchr(word, '=');

	note_file_operand(word);
	/* As in fio's --filename=FILE, but not its --rw=read. */
	if (value && strpbrk(value, "./"))
		file_use_path(FILE_INPUT, NULL, value + 1);
}

void forget_noted_files(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(merged_files); i++)
		merged_files[i].path = NULL;
	file_uses_forget();
}

/* A bad path is no error here: the plan creates a missing directory, and reports other errors. */
static int check_merged_file(const void *path, GString *reply, struct error *error)
{
	struct safe_path place;
	struct stat status;
	int result;

	(void)reply;
	if (safe_path_find(path, &place, error))
		return 0;
	result = output_check_target(path, &place, &status, error);
	close(place.dir);
	return result == -EISDIR ? 0 : result;
}

int check_merged_files(struct error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(merged_files); i++) {
		const char *path = merged_files[i].path;
		const struct file_work work = { path, check_merged_file, path, WORKER_LIMIT_NS };
		int result;

		if (!path)
			continue;
		/* In the state directory, this is where the inventory goes by default. */
		if (!strcmp(merged_files[i].option, "inventory") &&
		    !strcmp(basename(path), INVENTORY_FILE))
			continue;
		result = worker_run(&work, NULL, error);
		if (result)
			return result;
	}
	return 0;
}
