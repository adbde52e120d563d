// SPDX-License-Identifier: MIT
#include "util/parse.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/array_size.h"
#include "util/clock.h"
#include "util/text.h"

#define DIGITS "0123456789"
#define SEPARATORS ", \t\r\n"

static int parse_digits(const char *digits, size_t length, uint64_t *value)
{
	*value = 0;
	for (size_t i = 0; i < length; i++)
		if (__builtin_mul_overflow(*value, 10, value) ||
		    __builtin_add_overflow(*value, digits[i] - '0', value))
			return -ERANGE;
	return 0;
}

int parse_u64(const char *text, uint64_t *value)
{
	size_t length = strspn(text, DIGITS);

	return length && !text[length] ? parse_digits(text, length, value) : -EINVAL;
}

static uint64_t unit_ns(const char *unit)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = {
		{ "", NS_PER_S },	  { "ns", 1 },	     { "us", 1000 },
		{ "ms", NS_PER_MS },	  { "s", NS_PER_S }, { "m", 60 * NS_PER_S },
		{ "h", 3600 * NS_PER_S },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (strcmp(unit, units[i].name) == 0)
			return units[i].ns;
	return 0;
}

int parse_duration(const char *text, uint64_t *ns)
{
	size_t whole_digits = strspn(text, DIGITS);
	const char *fraction = text + whole_digits + (text[whole_digits] == '.');
	size_t fraction_digits = strspn(fraction, DIGITS);
	uint64_t unit = unit_ns(fraction + fraction_digits), fraction_ns = 0;

	if (!unit || whole_digits + fraction_digits == 0)
		return -EINVAL;
	while (fraction_digits--)
		fraction_ns =
			(fraction_ns + (uint64_t)(fraction[fraction_digits] - '0') * unit) / 10;
	if (parse_digits(text, whole_digits, ns) || __builtin_mul_overflow(*ns, unit, ns) ||
	    __builtin_add_overflow(*ns, fraction_ns, ns))
		return -ERANGE;
	return 0;
}

int parse_time(const char *text, uint64_t *unix_ns)
{
	struct tm fields = { 0 }, zone = { 0 };
	const char *rest = strptime(
		text, strchr(text, 'T') ? "%Y-%m-%dT%H:%M:%S" : "%Y-%m-%d %H:%M:%S", &fields);
	uint64_t fraction_ns = 0, step_ns = NS_PER_S;
	int day = fields.tm_mday;
	time_t seconds;

	if (rest && *rest == '.')
		for (rest++; *rest >= '0' && *rest <= '9'; rest++)
			fraction_ns += (uint64_t)(*rest - '0') * (step_ns /= 10);
	rest = rest ? strptime(rest, "%z", &zone) : NULL;
	seconds = timegm(&fields) - zone.tm_gmtoff;
	/* timegm() turns February 30 into a day in March. */
	if (!rest || *rest || fields.tm_mday != day)
		return -EINVAL;
	if (seconds < 0 || seconds >= INT64_MAX / (int64_t)NS_PER_S || !(seconds || fraction_ns))
		return -ERANGE;
	*unix_ns = (uint64_t)seconds * NS_PER_S + fraction_ns;
	return 0;
}

/* Moves `*list` past the next range. Returns false at the end of the list. */
static bool next_range(const char **list, uint64_t *first, uint64_t *last)
{
	char *end;

	if (!strspn(*list, DIGITS))
		return false;
	*first = strtoull(*list, &end, 10);
	*last = *end == '-' ? strtoull(end + 1, &end, 10) : *first;
	*list = end + (*end == ',');
	return true;
}

bool parse_list_has(const char *list, uint64_t number)
{
	for (uint64_t first, last; next_range(&list, &first, &last);)
		if (first <= number && number <= last)
			return true;
	return false;
}

uint64_t parse_list_count(const char *list)
{
	uint64_t count = 0;

	for (uint64_t first, last; next_range(&list, &first, &last);)
		count += last < first ? 0 : last - first + 1;
	return count;
}

int parse_quantity(const char *text, const struct unit *units, double *value)
{
	char *unit;

	*value = strtod(text, &unit);
	/* strtod() also takes signs, spaces, hexadecimal and "inf". */
	if (!strspn(text, DIGITS ".") || unit == text || unit > text + strspn(text, DIGITS ".eE+-"))
		return -EINVAL;
	unit += *unit == ' ';
	while (units->name && strcasecmp(unit, units->name) != 0)
		units++;
	if (!units->name)
		return -EINVAL;
	*value *= units->factor;
	return isfinite(*value) ? 0 : -ERANGE;
}

const struct unit sync_speed_units[] = {
	{ "", 1024 },	 { "KiB/s", 1024 },   { "MB/s", 1e6 }, { "MiB/s", 0x1p20 },
	{ "GB/s", 1e9 }, { "GiB/s", 0x1p30 }, { 0 },
};

int parse_kib(const char *text, uint64_t *kib)
{
	static const struct unit units[] = {
		{ "", 1 },	  { "K", 1 },	     { "KB", 1 },     { "KiB", 1 },
		{ "M", 1024 },	  { "MB", 1024 },    { "MiB", 1024 }, { "G", 0x1p20 },
		{ "GB", 0x1p20 }, { "GiB", 0x1p20 }, { 0 },
	};
	double value;
	int result = parse_quantity(text, units, &value);

	*kib = 0;
	if (result || value != floor(value))
		return result ? result : -EINVAL;
	if (value > 0x1p53)
		return -ERANGE;
	*kib = (uint64_t)value;
	return 0;
}

static int refuse_name(const char *word, size_t length, const char *const *names, size_t name_count,
		       struct error *error)
{
	char choices[256] = "";

	for (size_t i = 0; i < name_count; i++)
		text_append(choices, sizeof(choices), "%s%s", i ? ", " : "", names[i]);
	return error_set(error, -EINVAL, "bad-value", "'%.*s' is not one of %s",
			 length > 64 ? 64 : (int)length, word, choices);
}

int parse_name_list(const char *text, const char *const *names, size_t name_count, uint32_t *bits,
		    struct error *error)
{
	text += strspn(text, SEPARATORS);
	do {
		size_t length = strcspn(text, SEPARATORS), i = 0;

		while (i < name_count &&
		       (strlen(names[i]) != length || strncasecmp(text, names[i], length) != 0))
			i++;
		if (i == name_count)
			return refuse_name(text, length, names, name_count, error);
		*bits |= 1U << i;
		text += length;
		text += strspn(text, SEPARATORS);
	} while (*text);
	return 0;
}
