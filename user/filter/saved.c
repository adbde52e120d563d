// SPDX-License-Identifier: MIT
/* The file is a few keys of its own, a line "[filter]", and then a policy file. */
#include "filter/saved.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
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
	bool is_generic = strcmp(key, "generic") == 0;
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
	if (!is_generic && strcmp(key, "native") != 0)
		return error_set(error, -EINVAL, "bad-line", "this is no line of saved state");
	while ((word = ini_next_word(&line->value)))
		if (strings_add_unique(
			    is_generic ? &reader->saved->generic : &reader->saved->native, word))
			return error_no_memory(error);
	return 0;
}

static int parse(char *text, const char *path, struct saved *saved, struct error *error)
{
	char *policy = strstr(text, POLICY_HEADING), *keys;
	struct reader reader = { .saved = saved };
	int result;

	keys = policy ? strndup(text, (size_t)(policy - text)) : strdup(text);
	if (!keys)
		return error_no_memory(error);
	result = ini_read(keys, path, take_line, &reader, error);
	free(keys);
	if (result)
		return result;
	if (!policy || !reader.has_version || !reader.has_mode)
		return error_set(error, -EINVAL, "cut-off", "%s is incomplete", path);
	/* Blanked rather than skipped, to keep the line numbers. */
	for (char *at = text; at < policy; at++)
		*at = *at == '\n' ? '\n' : ' ';
	return policy_read_text(text, path, &saved->policy, error);
}

int saved_read(const char *dir, struct saved *saved, struct error *error)
{
	struct saved_path path = path_in(dir);
	char *text = NULL;
	int result;

	*saved = (struct saved){ 0 };
	result = safe_path_check_private(path.text, error);
	if (!result)
		result = file_read_text(path.text, &text, error);
	if (result == -ENOENT)
		return 0;
	if (!result)
		result = parse(text, path.text, saved, error);
	free(text);
	if (result == -EINVAL)
		error_set(error, result, "damaged-state",
			  "%s; remove the damaged file, and attach or reload to save anew",
			  error->text);
	return result;
}

void saved_free(struct saved *saved)
{
	strings_free(&saved->native);
	strings_free(&saved->generic);
	policy_free(&saved->policy);
}

bool saved_has(const struct saved *saved, const char *interface)
{
	return strings_contain(&saved->native, interface) ||
	       strings_contain(&saved->generic, interface);
}

bool saved_forget(struct saved *saved, const char *interface)
{
	bool was_native = strings_remove(&saved->native, interface);

	return strings_remove(&saved->generic, interface) || was_native;
}

static char *to_text(const struct saved *saved, const char *policy)
{
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);
	bool failed;

	if (!stream)
		return NULL;
	fprintf(stream,
		"# Written by nvmescope filter, and read by 'nvmescope filter restore'.\n"
		"state_version = %d\nmode = %s\n",
		SAVED_VERSION, mode_names[saved->enforce]);
	for (size_t i = 0; i < saved->native.count; i++)
		fprintf(stream, "native = %s\n", saved->native.items[i]);
	for (size_t i = 0; i < saved->generic.count; i++)
		fprintf(stream, "generic = %s\n", saved->generic.items[i]);
	fprintf(stream, POLICY_HEADING "%s", policy);
	failed = ferror(stream);
	if (fclose(stream) || failed) {
		free(text);
		return NULL;
	}
	return text;
}

int saved_write(const char *dir, const struct saved *saved, const struct policy *policy,
		struct error *error)
{
	struct saved_path path = path_in(dir);
	char *policy_text, *text, *old = NULL;
	int result = 0;

	if (!saved->native.count && !saved->generic.count) {
		if (unlink(path.text) && errno != ENOENT)
			return error_set(error, -errno, "cannot-write", "cannot remove %s: %s",
					 path.text, strerror(errno));
		return 0;
	}
	policy_text = policy_to_text(policy);
	text = policy_text ? to_text(saved, policy_text) : NULL;
	if (!text)
		result = error_no_memory(error);
	else if (file_read_text(path.text, &old, error) || strcmp(old, text) != 0)
		result = file_replace(dir, SAVED_NAME, text, error);
	free(old);
	free(text);
	free(policy_text);
	return result;
}
