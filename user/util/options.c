// SPDX-License-Identifier: MIT
#include "util/options.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/parse.h"
#include "util/units.h"

#define MAX_TIME_NS (366ULL * 24 * 3600 * NS_PER_S)

int option_parse_flag(const struct option_value *value, struct error *error)
{
	(void)error;
	*(bool *)value->field = true;
	return 0;
}

int option_parse_text(const struct option_value *value, struct error *error)
{
	if (!value->text[0])
		return error_set(error, -EINVAL, "missing-value", "the value is empty");
	*(const char **)value->field = value->text;
	return 0;
}

int option_read_path(const char *text, struct path *path, struct error *error)
{
	struct path here = { "" };
	size_t length;

	if (!text_is_printable(text))
		return error_set(error, -EINVAL, "not-utf8", "'%.200s' is not printable UTF-8",
				 text);
	if (text[0] != '/' && !getcwd(here.text, sizeof(here.text)))
		return error_set(error, -errno, "cannot-read", "cannot find the working directory");
	*path = path_of("%s%s%s", here.text, here.text[0] && here.text[1] ? "/" : "", text);
	length = strlen(path->text);
	if (!text[0] || !length || length > PATH_MAX / 2)
		return error_set(error, -EINVAL, "bad-value", "the path is empty or too long");
	while (length > 1 && path->text[length - 1] == '/')
		path->text[--length] = '\0';
	return 0;
}

int option_parse_path(const struct option_value *value, struct error *error)
{
	return option_read_path(value->text, value->field, error);
}

int option_parse_list(const struct option_value *value, struct error *error)
{
	(void)error;
	strings_add(value->field, value->text);
	return 0;
}

int option_read_number(const char *text, uint64_t least, uint64_t most, uint64_t *number,
		       struct error *error)
{
	if (parse_u64(text, number) || *number < least || *number > most)
		return error_set(error, -EINVAL, "bad-value",
				 "'%.64s' is not a whole number from %" PRIu64 " to %" PRIu64, text,
				 least, most);
	return 0;
}

int option_parse_number(const struct option_value *value, struct error *error)
{
	return option_read_number(value->text, value->row->least, value->row->most, value->field,
				  error);
}

int option_parse_count(const struct option_value *value, struct error *error)
{
	uint64_t number = 0;
	int result = option_read_number(value->text, value->row->least, value->row->most, &number,
					error);

	*(uint32_t *)value->field = (uint32_t)number;
	return result;
}

int option_parse_time(const struct option_value *value, struct error *error)
{
	uint64_t *ns = value->field;
	int result = parse_duration(value->text, ns);

	if (result == -EINVAL)
		return error_set(error, result, "bad-value",
				 "'%.64s' is not a time: write 5, 0.25, 100ms or 2m", value->text);
	if (result || *ns < value->row->least || *ns > MAX_TIME_NS)
		return error_set(error, -ERANGE, "out-of-range",
				 "'%.64s' is out of range: use %s to a year", value->text,
				 format_ns((double)value->row->least).text);
	return 0;
}

int option_parse_latency(const struct option_value *value, struct error *error)
{
	const char *text = value->text;

	if (strpbrk(text, "123456789") && !text[strspn(text, "0123456789.")])
		return error_set(error, -EINVAL, "missing-unit",
				 "'%.64s' needs a unit: write 500us, 2ms or 1s", text);
	return option_parse_time(value, error);
}

int option_apply(const struct option_row *row, const char *name, char *text, void *options,
		 struct error *error)
{
	struct option_value value = { row, NULL, (char *)options + row->offset };
	int result;

	if (row->argument) {
		value.text = text;
		note_file_option(row->file, row->name, text);
	}
	result = row->parse(&value, error);
	return result ? error_set(error, result, error->id, "%s: %s", name, error->text) : 0;
}

const struct option_row *option_find(const struct option_row *table, const char *name,
				     size_t length)
{
	for (; table && table->name; table++)
		if (strlen(table->name) == length && !strncmp(table->name, name, length))
			return table;
	return NULL;
}
