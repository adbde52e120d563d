// SPDX-License-Identifier: MIT
#include "util/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "util/clock.h"
#include "util/text.h"

/* `units` ends with NULL. The limits are where rounding would produce a fourth digit. */
static struct figure scale(double value, double step, const char *const *units, bool whole)
{
	struct figure figure;
	int decimals;

	for (; value >= 999.5 && units[1]; units++) {
		value /= step;
		whole = false;
	}
	if (whole || value >= 99.95)
		decimals = 0;
	else
		decimals = value >= 9.995 ? 1 : 2;
	snprintf(figure.text, sizeof(figure.text), "%.*f%s", decimals, value, *units);
	return figure;
}

struct figure format_ns(double ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s", NULL };

	return scale(ns, 1000, units, true);
}

struct figure format_number(double value)
{
	static const char *const units[] = { "", "k", "M", "G", "T", "P", "E", NULL };

	return scale(value, 1000, units, false);
}

struct figure format_count(uint64_t count)
{
	struct figure figure;

	if (count >= 100000)
		return format_number((double)count);
	snprintf(figure.text, sizeof(figure.text), "%" PRIu64, count);
	return figure;
}

struct figure format_bytes(double bytes)
{
	static const char *const units[] = { "", "K", "M", "G", "T", "P", "E", NULL };

	return scale(bytes, 1024, units, true);
}

struct figure format_wait(double seconds)
{
	struct figure figure;

	if (seconds < 100)
		snprintf(figure.text, sizeof(figure.text), "%.0f s", seconds);
	else if (seconds < 100 * 60)
		snprintf(figure.text, sizeof(figure.text), "%.0f min", seconds / 60);
	else if (seconds < 100 * 3600)
		snprintf(figure.text, sizeof(figure.text), "%.1f h", seconds / 3600);
	else
		snprintf(figure.text, sizeof(figure.text), "%.0f days", seconds / (24 * 3600));
	return figure;
}

struct figure format_share(double share)
{
	struct figure figure;

	snprintf(figure.text, sizeof(figure.text), "%.2f%%", floor(share * 10000 + 1e-9) / 100);
	return figure;
}

static struct figure format_date(uint64_t unix_ns, int decimals, uint64_t unit_ns)
{
	time_t seconds = (time_t)(unix_ns / NS_PER_S);
	struct figure figure = { "" };
	struct tm utc;

	if (gmtime_r(&seconds, &utc))
		strftime(figure.text, sizeof(figure.text), "%Y-%m-%dT%H:%M:%S", &utc);
	text_append(figure.text, sizeof(figure.text), ".%0*uZ", decimals,
		    (unsigned int)(unix_ns % NS_PER_S / unit_ns));
	return figure;
}

struct figure format_time(uint64_t unix_ns)
{
	return format_date(unix_ns, 3, NS_PER_MS);
}

struct figure format_time_us(uint64_t unix_ns)
{
	return format_date(unix_ns, 6, NS_PER_US);
}

struct phrase counted(uint64_t count, const char *noun)
{
	struct phrase phrase = { "" };

	WRITE(phrase.text, "%s %s%s", format_count(count).text, noun, count == 1 ? "" : "s");
	return phrase;
}

struct figure percent(double share)
{
	struct figure figure = { "" };

	WRITE(figure.text, "%.0f%%", floor(fmin(share, 1) * 100 + 1e-9));
	return figure;
}
