// SPDX-License-Identifier: MIT
/* Numbers and times as fio's job files have them. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "bench/workload_fio.h"
#include "util/clock.h"
#include "util/parse.h"

#define LARGEST 0x1p60

static int parse_keyword(const char *text, double *value)
{
	double page_bytes = (double)sysconf(_SC_PAGESIZE);

	if (!strcmp(text, "$ncpus"))
		*value = (double)sysconf(_SC_NPROCESSORS_CONF);
	else if (!strcmp(text, "$pagesize"))
		*value = page_bytes;
	else if (!strcmp(text, "$mb_memory"))
		*value = floor((double)sysconf(_SC_PHYS_PAGES) * page_bytes / 0x1p20);
	else
		return -EINVAL;
	return 0;
}

static int parse_factor(const char *text, uint64_t kb_base, double *value)
{
	static const char letters[] = "kmgtp";
	bool is_hex = !g_ascii_strncasecmp(text, "0x", 2);
	const char *letter;
	char *unit;

	if (!g_ascii_isdigit(*text))
		return parse_keyword(text, value);
	*value = (double)g_ascii_strtoull(text, &unit, is_hex ? 16 : 10);
	letter = *unit ? strchr(letters, g_ascii_tolower(*unit)) : NULL;
	if (letter && !g_ascii_strcasecmp(unit + 1, "ib"))
		kb_base = kb_base == 1000 ? 1024 : 1000;
	else if (unit[letter != NULL] && g_ascii_strcasecmp(unit + (letter != NULL), "b") != 0)
		return -EINVAL;
	if (letter)
		*value *= pow((double)kb_base, (double)(letter - letters + 1));
	return 0;
}

/* Of fio's arithmetic, it has products and quotients. */
int fio_parse_number(const char *text, uint64_t kb_base, uint64_t *number)
{
	size_t length = strlen(text),
	       bracket = length > 1 && *text == '(' && text[length - 1] == ')';
	g_autofree char *inner = g_strndup(text + bracket, length - 2 * bracket);
	double product = 1, factor;
	char sign = '*';

	*number = 0;
	for (char *at = inner, *end; sign; at = end + 1) {
		char before = sign;

		end = at + strcspn(at, "*/");
		sign = *end;
		*end = '\0';
		if (parse_factor(g_strstrip(at), kb_base, &factor))
			return -EINVAL;
		product = before == '*' ? product * factor : floor(product / factor);
		if (!(product < LARGEST))
			return -ERANGE;
	}
	*number = (uint64_t)product;
	return 0;
}

int fio_parse_time(const char *text, uint64_t *ns)
{
	static const struct unit units[] = {
		{ "", 1e9 },	 { "s", 1e9 },	  { "sec", 1e9 },   { "ms", 1e6 },
		{ "msec", 1e6 }, { "us", 1e3 },	  { "usec", 1e3 },  { "m", 60e9 },
		{ "min", 60e9 }, { "h", 3600e9 }, { "d", 86400e9 }, { 0 },
	};
	uint64_t seconds;
	double value;

	*ns = 0;
	if (strpbrk(text, "*/") && !text[strspn(text, "0123456789*/() ")] &&
	    !fio_parse_number(text, 1024, &seconds))
		value = (double)seconds * NS_PER_S;
	else if (parse_quantity(text, units, &value))
		return -EINVAL;
	if (!(value < LARGEST))
		return -ERANGE;
	*ns = (uint64_t)value;
	return 0;
}
