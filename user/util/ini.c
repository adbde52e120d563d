// SPDX-License-Identifier: MIT
#include "util/ini.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "util/array_size.h"
#include "util/parse.h"
#include "util/text.h"

#define SPACE " \t\f\v\r\n"
#define SEPARATORS SPACE ",;\"'\\"

/* "a; b" and "a;b" are lists, as spreadsheets write them. */
static void cut_comment(char *line)
{
	for (char *at = line; *at; at++) {
		if (*at == '#' || (*at == ';' && (at == line || strchr(SPACE, at[-1])))) {
			*at = '\0';
			return;
		}
	}
}

static char *trim(char *text)
{
	size_t length = strlen(text);

	while (length && strchr(SPACE, text[length - 1]))
		text[--length] = '\0';
	return text + strspn(text, SPACE);
}

static int split(char *text, struct ini_line *line, struct error *error)
{
	char *last = text + strlen(text) - 1, *equals = strchr(text, '=');

	line->value = text;
	/* [2001:db8::1] is an address. */
	if (text[0] == '[' && !strchr(text, ':')) {
		if (*last != ']')
			return error_set(error, -EINVAL, "bad-line", "'%.64s' must end with ]",
					 text);
		*last = '\0';
		line->section = text + 1;
		line->value = last;
	} else if (equals) {
		*equals = '\0';
		for (char *at = text; *at; at++)
			*at = (char)(*at == '-' ? '_' : tolower((unsigned char)*at));
		line->key = trim(text);
		line->value = equals + 1;
	}
	return 0;
}

static int read_line(char *text, size_t number,
		     int (*take)(void *context, struct ini_line *line, struct error *error),
		     void *context, struct error *error)
{
	struct ini_line line = { .number = number };
	int result;

	text_blank_invisibles(text);
	cut_comment(text);
	text = trim(text);
	if (!*text)
		return 0;
	result = split(text, &line, error);
	if (result)
		return result;
	return take(context, &line, error);
}

int ini_read(char *text, const char *name,
	     int (*take)(void *context, struct ini_line *line, struct error *error), void *context,
	     struct error *error)
{
	for (size_t number = 1; *text; number++) {
		char *start = text, *end = text + strcspn(text, "\r\n");
		int result;

		text = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
		*end = '\0';
		result = read_line(start, number, take, context, error);
		if (result)
			return error_set(error, result, error->id, "%s:%zu: %s", name, number,
					 error->text);
	}
	return 0;
}

char *ini_next_word(char **rest)
{
	char *word = *rest + strspn(*rest, SEPARATORS), *end = word + strcspn(word, SEPARATORS);

	*rest = end + (*end != '\0');
	*end = '\0';
	return *word ? word : NULL;
}

char *ini_whole_value(struct ini_line *line)
{
	char *value = trim(line->value);
	size_t length = strlen(value);

	if (length < 2 || !strchr("\"'", value[0]) || value[length - 1] != value[0])
		return value;
	value[length - 1] = '\0';
	return value + 1;
}

bool ini_is_word(const char *text)
{
	for (const char *at = text; *at; at++)
		if (!isgraph((unsigned char)*at) || strchr(SEPARATORS "#", *at))
			return false;
	return text[0] != '\0';
}

static int take_one_word(struct ini_line *line, const char **word, struct error *error)
{
	*word = ini_next_word(&line->value);
	if (*word && !ini_next_word(&line->value))
		return 0;
	error_set(error, -EINVAL, "bad-line", "%s takes one value", line->key);
	return -EINVAL;
}

int ini_take_choice(struct ini_line *line, const char *const *names, size_t name_count,
		    size_t *choice, struct error *error)
{
	const char *word;
	uint32_t bits = 0;
	int result = take_one_word(line, &word, error);

	*choice = 0;
	if (result)
		return result;
	result = parse_name_list(word, names, name_count, &bits, error);
	if (result)
		return result;
	*choice = (size_t)__builtin_ctz(bits);
	return 0;
}

int ini_take_version(struct ini_line *line, unsigned int known, struct error *error)
{
	const char *word;
	uint64_t version;
	int result = take_one_word(line, &word, error);

	if (result)
		return result;
	if (parse_u64(word, &version) || version != known)
		return error_set(
			error, -EPROTO, "unknown-version",
			"version %.32s is unknown to this release, which reads version %u: use the release that wrote it",
			word, known);
	return 0;
}

int ini_take_switch(struct ini_line *line, bool *is_on, struct error *error)
{
	static const char *const names[] = { "off", "on", "no", "yes", "false", "true", "0", "1" };
	size_t choice;
	int result = ini_take_choice(line, names, ARRAY_SIZE(names), &choice, error);

	*is_on = choice % 2;
	return result;
}
