// SPDX-License-Identifier: MIT
#include "bench/fio_scan.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#define SPACE " \t\r\n"
#define BREAKS "\r\n"
#define NUMBER_BYTES 32
#define LARGEST_NUMBER 0x1p62

static bool scan_number(const char **at, bool may_break, double *number, double *step)
{
	char digits[NUMBER_BYTES], *end;
	size_t length = 0;

	while (g_ascii_isdigit(**at) || (length && **at == '.')) {
		if (length == sizeof(digits) - 1)
			return false;
		digits[length++] = *(*at)++;
		*at += may_break ? strspn(*at, BREAKS) : 0;
	}
	digits[length] = '\0';
	*number = g_ascii_strtod(digits, &end);
	*step = pow(0.1, (double)(length - MIN(length, strcspn(digits, ".") + 1)));
	return length && !*end;
}

static double scan_prefix(const char **at, double base)
{
	static const char letters[] = "KMGTPE";
	const char *letter = **at ? strchr(letters, **at == 'k' ? 'K' : **at) : NULL;

	if (!letter)
		return 1;
	*at += 1 + strspn(*at + 1, BREAKS);
	if (**at == 'i') {
		base = 1024;
		(*at)++;
	}
	return pow(base, (double)(letter - letters + 1));
}

static bool scan_literal(const char **at, const char *literal)
{
	for (; *literal; literal++) {
		*at += strspn(*at, SPACE);
		if (**at != *literal)
			return false;
		(*at)++;
	}
	return true;
}

static bool scan_unit(const char **at, double *ns)
{
	char letter = **at;

	if (!letter || !strchr("num", letter))
		return false;
	*ns = letter == 'n' ? 1 : letter == 'u' ? 1e3 : 1e6;
	(*at)++;
	return scan_literal(at, "sec");
}

static bool scan_word(const char **at, char end, char word[SCANNED_WORD_BYTES])
{
	size_t length = 0;

	for (size_t seen = 0; **at && **at != end; (*at)++) {
		if (++seen == SCANNED_WORD_BYTES)
			return false;
		if (!strchr(BREAKS, **at))
			word[length++] = **at;
	}
	word[length] = '\0';
	return **at;
}

bool fio_scan(const char **at, const char *pattern, struct scanned *found)
{
	double *number = found->numbers;
	const char *text = *at;

	for (; *pattern; pattern++) {
		bool is_match;

		text += strspn(text, SPACE);
		if (strchr("#$^", *pattern)) {
			double *step = &found->steps[number - found->numbers];

			is_match = scan_number(&text, pattern[1], number, step);
			if (is_match && *pattern != '#') {
				double unit = scan_prefix(&text, *pattern == '$' ? 1000 : 1024);

				*number *= unit;
				*step *= unit;
			}
			is_match = is_match && *number++ < LARGEST_NUMBER;
		} else if (*pattern == '~') {
			is_match = scan_unit(&text, number++);
		} else if (*pattern == '*') {
			is_match = scan_word(&text, pattern[1], found->word);
		} else {
			is_match = *text++ == *pattern;
		}
		if (!is_match)
			return false;
	}
	*at = text;
	return true;
}

size_t fio_scan_line(const char *text, const char *at)
{
	size_t line = 1;

	for (; text < at; text++)
		line += *text == '\n';
	return line;
}
