// SPDX-License-Identifier: MIT
#include "filter/policy_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"
#include "base/vector.h"
#include "filter/names.h"

enum key {
	KEY_NONE,
	KEY_VERSION,
	KEY_FIRST_BYTES,
	KEY_ACCOUNTING,
	KEY_PORT,
	KEY_ALLOW,
	KEYS
};

static const char *const key_names[KEYS] = { "",	   "version", "first_bytes",
					     "accounting", "port",    "allow" };

struct reader {
	struct policy *policy;
	size_t listener_line; /* where the open listener began, or 0 */
	bool is_in_settings;
	enum key last_key;
	bool was_set[KEYS];
};

int policy_add_list(struct policy *policy, char *list, bool of_ports, struct error *error)
{
	int result = 0;

	for (const char *word; !result && (word = ini_next_word(&list));) {
		struct endpoint port;
		struct prefix prefix;

		if (of_ports)
			result = endpoint_parse(word, &port, error);
		else
			result = prefix_parse(word, &prefix, error);
		if (!result)
			result = of_ports ? policy_add_port(policy, &port, error)
					  : policy_add_prefix(policy, &prefix, error);
	}
	return result;
}

static int take_one_word(struct ini_line *line, const char **word, struct error *error)
{
	*word = ini_next_word(&line->value);
	if (*word && !ini_next_word(&line->value))
		return 0;
	error_set(error, -EINVAL, "%s takes one value", line->key);
	return -EINVAL;
}

int policy_take_choice(struct ini_line *line, const char *const *names, size_t name_count,
		       size_t *choice, struct error *error)
{
	const char *word;
	uint32_t bits = 0;
	int result = take_one_word(line, &word, error);

	if (!result)
		result = parse_name_list(word, names, name_count, &bits, error);
	*choice = result ? 0 : (size_t)__builtin_ctz(bits);
	return result;
}

int policy_take_version(struct ini_line *line, unsigned int known, struct error *error)
{
	const char *word;
	uint64_t version;
	int result = take_one_word(line, &word, error);

	if (!result && (parse_u64(word, &version) || version != known))
		return error_set(
			error, -EPROTO,
			"version %.32s is unknown to this release, which reads version %u: use the release that wrote it",
			word, known);
	return result;
}

static int take_setting(struct reader *reader, enum key key, struct ini_line *line,
			struct error *error)
{
	static const char *const switches[] = {
		"off", "on", "no", "yes", "false", "true", "0", "1"
	};
	size_t choice;
	int result;

	if (reader->was_set[key])
		return error_set(error, -EINVAL, "%s is set twice: keep one", line->key);
	reader->was_set[key] = true;
	if (key == KEY_VERSION)
		return policy_take_version(line, POLICY_VERSION, error);
	if (reader->listener_line)
		return error_set(
			error, -EINVAL,
			"%s holds for all listeners: move it to the top of the file, or under [filter]",
			line->key);
	if (key == KEY_ACCOUNTING) {
		result = policy_take_choice(line, switches, ARRAY_SIZE(switches), &choice, error);
		reader->policy->accounting = choice % 2;
		return result;
	}
	result = policy_take_choice(line, first_bytes_names, FIRST_BYTES_CHOICES, &choice, error);
	reader->policy->first_bytes = (enum filter_first_bytes)choice;
	return result;
}

static int close_listener(struct reader *reader, struct error *error)
{
	size_t line = reader->listener_line;
	int result = line ? policy_end_listener(reader->policy, error) : 0;

	reader->listener_line = 0;
	if (result)
		error_set(error, result, "the listener of line %zu gets the default ports, but %s",
			  line, error->text);
	return result;
}

static int take_heading(struct reader *reader, struct ini_line *line, struct error *error)
{
	const char *kind = ini_next_word(&line->section), *name = ini_next_word(&line->section);
	int result = close_listener(reader, error);

	reader->last_key = KEY_NONE;
	reader->is_in_settings = kind && !name && strcasecmp(kind, "filter") == 0;
	if (result || reader->is_in_settings)
		return result;
	if (!kind || strcasecmp(kind, "listener") != 0 || ini_next_word(&line->section))
		return error_set(
			error, -EINVAL,
			"unknown section: write [filter], or [listener NAME] with a name of one word");
	reader->listener_line = line->number;
	return policy_begin_listener(reader->policy, name ? name : DEFAULT_LISTENER_NAME, error);
}

static enum key find_key(const char *name)
{
	for (enum key key = KEY_VERSION; key < KEYS; key++)
		if (strcmp(name, key_names[key]) == 0)
			return key;
	return strcmp(name, "ports") == 0 ? KEY_PORT : KEY_NONE;
}

static int take_line(void *context, struct ini_line *line, struct error *error)
{
	struct reader *reader = context;
	enum key key = line->key ? find_key(line->key) : reader->last_key;

	if (line->section)
		return take_heading(reader, line, error);
	if (line->key && key == KEY_NONE)
		return error_set(
			error, -EINVAL,
			"unknown key '%.64s': use port, allow, first_bytes, accounting or version",
			line->key);
	/* A line without a key goes on with the list above it. */
	if (!line->key && key < KEY_PORT)
		return error_set(
			error, -EINVAL,
			"'%.64s' is not KEY = VALUE: put 'allow =' before addresses, and '#' before a comment",
			line->value);
	reader->last_key = key;
	if (key < KEY_PORT)
		return take_setting(reader, key, line, error);
	if (reader->is_in_settings)
		return error_set(error, -EINVAL, "%s belongs under [listener NAME]", line->key);
	if (!reader->listener_line) {
		int result = policy_begin_listener(reader->policy, DEFAULT_LISTENER_NAME, error);

		if (result)
			return result;
		reader->listener_line = line->number;
	}
	return policy_add_list(reader->policy, line->value, key == KEY_PORT, error);
}

int policy_read_text(char *text, const char *name, struct policy *policy, struct error *error)
{
	struct reader reader = { .policy = policy };
	int result = ini_read(text, name, take_line, &reader, error);

	if (result)
		return result;
	result = close_listener(&reader, error);
	if (result)
		return error_set(error, result, "%s: %s", name, error->text);
	if (!policy->listener_count)
		return error_set(error, -EINVAL,
				 "%s has no listener: it needs at least a line 'allow = CIDR'",
				 name);
	return 0;
}

int policy_read_file(const char *path, struct policy *policy, struct error *error)
{
	char *text;
	int result = file_read_text(path, &text, error);

	if (!result)
		result = policy_read_text(text, path, policy, error);
	free(text);
	return result;
}

static int take_allow_line(void *policy, struct ini_line *line, struct error *error)
{
	if (line->section || line->key)
		return error_set(
			error, -EINVAL,
			"an allow file holds only addresses: give a policy file with --policy");
	return policy_add_list(policy, line->value, false, error);
}

int policy_add_allow_file(struct policy *policy, const char *path, struct error *error)
{
	size_t before = policy_prefix_count(policy);
	char *text;
	int result = file_read_text(path, &text, error);

	if (!result)
		result = ini_read(text, path, take_allow_line, policy, error);
	if (!result && policy_prefix_count(policy) == before)
		result = error_set(error, -EINVAL, "%s holds no address: is it the right file?",
				   path);
	free(text);
	return result;
}

char *policy_to_text(const struct policy *policy)
{
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);
	bool failed;

	if (!stream)
		return NULL;
	fprintf(stream, "version = %d\nfirst_bytes = %s\naccounting = %s\n", POLICY_VERSION,
		first_bytes_names[policy->first_bytes], policy->accounting ? "on" : "off");
	for (size_t i = 0; i < policy->listener_count; i++) {
		const struct listener *listener = &policy->listeners[i];

		fprintf(stream, "\n[listener %s]\n", listener->name);
		for (size_t j = 0; j < listener->port_count; j++)
			fprintf(stream, "port = %s\n", endpoint_format(&listener->ports[j]).text);
		for (size_t j = 0; j < listener->allowed_count; j++)
			fprintf(stream, "allow = %s\n", prefix_format(&listener->allowed[j]).text);
	}
	failed = ferror(stream);
	if (fclose(stream) || failed) {
		free(text);
		return NULL;
	}
	return text;
}
