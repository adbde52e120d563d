// SPDX-License-Identifier: MIT
/* The file is a few keys of its own, a line "[filter]", and then a policy file. */
#include "filter/saved.h"

#include <errno.h>
#include <glib.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "filter/names.h"
#include "filter/policy_file.h"
#include "util/array_size.h"
#include "util/file.h"
#include "util/safe_path.h"

#define SAVED_NAME "filter.state"
#define POLICY_HEADING "\n[filter]\n"

struct reader {
	struct saved *saved;
	bool has_version, has_mode;
};

struct saved_path {
	char text[PATH_MAX];
};

static struct saved_path path_in(const char *dir)
{
	struct saved_path path = { "" };

	text_append(path.text, sizeof(path.text), "%s/" SAVED_NAME, dir);
	return path;
}

static int take_line(void *context, struct ini_line *line, struct error *error)
{
	struct reader *reader = context;
	const char *key = line->key ? line->key : "", *word;
	enum filter_hook hook = 0;
	size_t mode;
	int result;

	if (strcmp(key, "state_version") == 0) {
		reader->has_version = true;
		return ini_take_version(line, SAVED_VERSION, error);
	}
	if (strcmp(key, "mode") == 0) {
		result = ini_take_choice(line, mode_names, ARRAY_SIZE(mode_names), &mode, error);
		reader->saved->enforce = mode;
		reader->has_mode = true;
		return result;
	}
	while (hook < FILTER_HOOKS && strcmp(key, hook_names[hook]) != 0)
		hook++;
	if (hook == FILTER_HOOKS)
		return error_set(error, -EINVAL, "bad-line",
				 "this line is not valid in the saved state");
	while ((word = ini_next_word(&line->value)))
		strings_add_unique(&reader->saved->interfaces[hook], word);
	return 0;
}

static int parse(char *text, const char *path, struct saved *saved, struct error *error)
{
	char *policy = strstr(text, POLICY_HEADING);
	g_autofree char *keys = policy ? g_strndup(text, (size_t)(policy - text)) : g_strdup(text);
	struct reader reader = { .saved = saved };
	int result = ini_read(keys, path, take_line, &reader, error);

	if (result)
		return result;
	if (!policy || !reader.has_version || !reader.has_mode)
		return error_set(error, -EINVAL, "cut-off", "%s is incomplete", path);
	/* Blanked rather than skipped, to keep the line numbers. */
	for (char *at = text; at < policy; at++)
		*at = *at == '\n' ? '\n' : ' ';
	return policy_read_text(text, path, &saved->policy, error);
}

/* A missing file is no error: nothing is saved. */
static int read_file(const char *path, struct saved *saved, struct error *error)
{
	g_autofree char *text = NULL;
	int result = safe_path_check_private(path, error);

	if (result)
		return result == -ENOENT ? 0 : result;
	result = file_read_text(path, &text, error);
	if (result)
		return result == -ENOENT ? 0 : result;
	return parse(text, path, saved, error);
}

int saved_read(const char *dir, struct saved *saved, struct error *error)
{
	int result;

	*saved = (struct saved){ 0 };
	result = read_file(path_in(dir).text, saved, error);
	if (result == -EINVAL)
		error_set(
			error, result, "damaged-state",
			"%s; remove the damaged file, and attach or reload to save the filter again",
			error->text);
	return result;
}

void saved_free(struct saved *saved)
{
	for (enum filter_hook hook = 0; hook < FILTER_HOOKS; hook++)
		strings_free(&saved->interfaces[hook]);
	policy_free(&saved->policy);
}

bool saved_has_interfaces(const struct saved *saved)
{
	for (enum filter_hook hook = 0; hook < FILTER_HOOKS; hook++)
		if (saved->interfaces[hook].count)
			return true;
	return false;
}

bool saved_has(const struct saved *saved, const char *interface)
{
	for (enum filter_hook hook = 0; hook < FILTER_HOOKS; hook++)
		if (strings_contain(&saved->interfaces[hook], interface))
			return true;
	return false;
}

bool saved_remove_interface(struct saved *saved, const char *interface)
{
	bool was_there = false;

	for (enum filter_hook hook = 0; hook < FILTER_HOOKS; hook++)
		was_there |= strings_remove(&saved->interfaces[hook], interface);
	return was_there;
}

static char *to_text(const struct saved *saved, const struct policy *policy)
{
	g_autofree char *policy_text = policy_to_text(policy);
	GString *text = g_string_new(NULL);

	g_string_append_printf(
		text,
		"# Written by nvmescope filter, and read by 'nvmescope filter restore'.\n"
		"state_version = %d\nmode = %s\n",
		SAVED_VERSION, mode_names[saved->enforce]);
	for (enum filter_hook hook = 0; hook < FILTER_HOOKS; hook++)
		for (size_t i = 0; i < saved->interfaces[hook].count; i++)
			g_string_append_printf(text, "%s = %s\n", hook_names[hook],
					       saved->interfaces[hook].items[i]);
	g_string_append_printf(text, POLICY_HEADING "%s", policy_text);
	return g_string_free(text, false);
}

bool saved_differs(const char *dir, const struct saved *saved, const struct policy *policy)
{
	g_autofree char *text = saved_has_interfaces(saved) ? to_text(saved, policy) : NULL;
	g_autofree char *old = NULL;
	struct error ignored;

	file_read_text(path_in(dir).text, &old, &ignored);
	return g_strcmp0(old, text) != 0;
}

int saved_write(const char *dir, const struct saved *saved, const struct policy *policy,
		struct error *error)
{
	struct saved_path path = path_in(dir);
	g_autofree char *text = NULL;

	if (!saved_has_interfaces(saved)) {
		if (unlink(path.text) && errno != ENOENT)
			return error_set(error, -errno, "cannot-write", "cannot remove %s: %s",
					 path.text, strerror(errno));
		return 0;
	}
	if (!saved_differs(dir, saved, policy))
		return 0;
	text = to_text(saved, policy);
	return file_replace(dir, SAVED_NAME, text, error);
}
