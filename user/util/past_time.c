// SPDX-License-Identifier: MIT
#include "util/past_time.h"

#include <errno.h>
#include <string.h>

#include "util/array_size.h"
#include "util/clock.h"
#include "util/parse.h"
#include "util/text.h"

#define DAY_S 86400
#define LATEST_S (INT64_MAX / (int64_t)NS_PER_S)

/* "10m", "1h30m", "2 days". Each number needs its unit. */
static bool parse_age(const char *text, double *seconds)
{
	/* clang-format off */
	static const struct unit units[] = {
		{ "s", 1 }, { "sec", 1 }, { "second", 1 }, { "seconds", 1 },
		{ "m", 60 }, { "min", 60 }, { "minute", 60 }, { "minutes", 60 },
		{ "h", 3600 }, { "hour", 3600 }, { "hours", 3600 },
		{ "d", DAY_S }, { "day", DAY_S }, { "days", DAY_S },
		{ "w", 7 * DAY_S }, { "week", 7 * DAY_S }, { "weeks", 7 * DAY_S }, { 0 },
	};
	/* clang-format on */

	*seconds = 0;
	do {
		const size_t digits = strspn(text, "0123456789."), blank = text[digits] == ' ';
		const size_t length =
			digits + blank + strcspn(text + digits + blank, "0123456789 ");
		g_autofree char *part = g_strndup(text, length);
		double value;

		if (parse_quantity(part, units, &value))
			return false;
		*seconds += value;
		text += length + (text[length] == ' ');
	} while (*text);
	return true;
}

/* Returns how many moments have this local time: 0 or 2 when the clocks change. */
static int find_local(struct tm wanted, time_t *first, time_t *last)
{
	int count = 0;

	timegm(&wanted); /* carries a day past the end of its month */
	for (int is_summer = 1; is_summer >= 0; is_summer--) {
		struct tm fields = wanted;
		time_t moment;

		fields.tm_isdst = is_summer;
		moment = mktime(&fields);
		if (fields.tm_mday != wanted.tm_mday || fields.tm_hour != wanted.tm_hour ||
		    fields.tm_min != wanted.tm_min || (count && moment == *first))
			continue;
		*first = count ? MIN(*first, moment) : moment;
		*last = count ? MAX(*last, moment) : moment;
		count++;
	}
	return count;
}

static bool parse_fields(const char *text, const char *const *formats, size_t count,
			 struct tm *fields)
{
	for (size_t i = 0; i < count; i++) {
		const char *rest;

		*fields = (struct tm){ 0 };
		rest = strptime(text, formats[i], fields);
		if (rest && !*rest)
			return true;
	}
	return false;
}

/* Gives the time of day its date. */
static void choose_day(struct tm *fields, uint64_t now_ns, uint64_t after_ns)
{
	const time_t base = (time_t)((after_ns ? after_ns : now_ns) / NS_PER_S);
	time_t first, last;
	struct tm today;

	localtime_r(&base, &today);
	fields->tm_year = today.tm_year;
	fields->tm_mon = today.tm_mon;
	fields->tm_mday = today.tm_mday;
	if (find_local(*fields, &first, &last) && (after_ns ? last <= base : first > base))
		fields->tm_mday += after_ns ? 1 : -1;
}

static bool is_real_date(struct tm fields)
{
	const int day = fields.tm_mday;

	timegm(&fields);
	return fields.tm_mday == day;
}

/* Returns -EINVAL for other text, and -EDOM unless exactly one moment has that time. */
static int parse_local(const char *text, uint64_t now_ns, uint64_t after_ns, double *seconds)
{
	static const char *const times[] = { "%H:%M", "%H:%M:%S" };
	static const char *const dates[] = { "%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S",
					     "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S" };
	time_t first, last;
	struct tm fields;

	tzset();
	if (parse_fields(text, times, ARRAY_SIZE(times), &fields))
		choose_day(&fields, now_ns, after_ns);
	else if (!parse_fields(text, dates, ARRAY_SIZE(dates), &fields) || !is_real_date(fields))
		return -EINVAL;
	if (find_local(fields, &first, &last) != 1)
		return -EDOM;
	*seconds = (double)first;
	return 0;
}

static int parse_moment(char *text, uint64_t now_ns, uint64_t after_ns, uint64_t *unix_ns)
{
	g_autofree char *upper = g_ascii_strup(text, -1);
	double seconds = 0;
	int result;

	*unix_ns = now_ns;
	if (!strcmp(upper, "NOW"))
		return 0;
	if (text[0] == '@')
		return text[1 + strspn(text + 1, "0123456789.")]
			       ? -EINVAL
			       : parse_duration(text + 1, unix_ns);
	if (g_str_has_suffix(upper, " AGO"))
		text[strlen(text) - strlen(" AGO")] = '\0';
	if (parse_age(text + (text[0] == '-'), &seconds)) {
		*unix_ns = seconds * NS_PER_S < (double)now_ns
				   ? now_ns - (uint64_t)(seconds * NS_PER_S)
				   : 1;
		return 0;
	}
	result = parse_time(upper, unix_ns);
	if (result != -EINVAL)
		return result;
	result = parse_local(upper, now_ns, after_ns, &seconds);
	if (result)
		return result;
	if (seconds <= 0 || seconds >= (double)LATEST_S)
		return -ERANGE;
	*unix_ns = (uint64_t)seconds * NS_PER_S;
	return 0;
}

int past_time_parse(const char *text, uint64_t now_ns, uint64_t after_ns, uint64_t *unix_ns,
		    struct error *error)
{
	g_autofree char *copy = g_strdup(text);
	int result;

	text_blank_invisibles(copy);
	result = parse_moment(g_strstrip(copy), now_ns, after_ns, unix_ns);
	if (result == -EDOM)
		return error_set(
			error, -EINVAL, "bad-value",
			"'%.64s' is a local time that comes twice or not at all, as the clocks change: give the date and the offset, as in 2025-10-26T02:30:00+02:00",
			text);
	if (result == -ERANGE || (!result && *unix_ns > INT64_MAX))
		return error_set(error, -ERANGE, "out-of-range",
				 "'%.64s' is not between 1970 and 2262", text);
	if (result && copy[0] && !copy[strspn(copy, "0123456789.")])
		return error_set(
			error, result, "missing-unit",
			"'%.64s' needs a unit: write 90s, 10m or 2h, or put @ before a Unix time",
			text);
	if (result)
		return error_set(
			error, result, "bad-value",
			"'%.64s' is not a time: write 10m, 2h, 3d, 03:15, '2025-01-31 03:15' or 2025-01-31T03:15:00Z",
			text);
	return 0;
}
