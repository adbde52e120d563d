// SPDX-License-Identifier: MIT
#include "util/text.h"

#include <ctype.h>
#include <glib.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/array_size.h"

#define SUMMARY_ITEMS 4

void text_copy(char *to, size_t size, const char *from)
{
	size_t length = strnlen(from, size - 1);

	memcpy(to, from, length);
	to[length] = '\0';
}

void text_append(char *to, size_t size, const char *format, ...)
{
	size_t used = strlen(to);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(to + used, size - used, format, arguments);
	va_end(arguments);
}

void text_escape(char *to, size_t size, const char *from, enum escape escape)
{
	size_t used = 0;

	for (const unsigned char *byte = (const unsigned char *)from; *byte; byte++) {
		bool safe =
			*byte >= 0x80 ? escape == ESCAPE_CONTROL : *byte >= ' ' && *byte != 0x7f;

		if (used + (safe ? 1 : 4) >= size)
			break;
		if (safe)
			to[used++] = (char)*byte;
		else
			used += (size_t)snprintf(to + used, size - used, "\\x%02x", *byte);
	}
	to[used] = '\0';
}

void text_quote(char *to, size_t size, const char *from)
{
	const char *at = from;

	while (isalnum((unsigned char)*at) || (*at && strchr("/._-:@,", *at)) ||
	       (*at == '=' && at != from))
		at++;
	if (!*at && at != from) {
		text_copy(to, size, from);
		return;
	}
	text_copy(to, size, "'");
	for (at = from; *at && strlen(to) + sizeof("'\\'''") <= size; at++) {
		if (*at == '\'')
			text_append(to, size, "'\\''");
		else
			text_append(to, size, "%c", *at);
	}
	text_append(to, size, "'");
}

void text_blank_invisibles(char *text)
{
	static const char *const invisibles[] = { "\xef\xbb\xbf", "\xc2\xa0", "\xe2\x80\x8b",
						  "\xe2\x80\xaf", "\x1a" };

	for (; *text; text++)
		for (size_t i = 0; !isprint((unsigned char)*text) && i < ARRAY_SIZE(invisibles);
		     i++)
			if (!strncmp(text, invisibles[i], strlen(invisibles[i])))
				memset(text, ' ', strlen(invisibles[i]));
}

bool text_is_printable(const char *text)
{
	if (!g_utf8_validate(text, -1, NULL))
		return false;
	for (; *text; text = g_utf8_next_char(text))
		if (g_unichar_iscntrl(g_utf8_get_char(text)))
			return false;
	return true;
}

/* FNV-1a. It includes the terminator, so that "a", "b" differs from "ab". */
uint64_t text_hash(uint64_t hash, const char *text)
{
	do
		hash = (hash ^ (unsigned char)*text) * 0x100000001b3ULL;
	while (*text++);
	return hash;
}

bool strings_contain(const struct strings *list, const char *text)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->items[i], text) == 0)
			return true;
	return false;
}

void strings_add(struct strings *list, const char *text)
{
	list->items = g_renew(char *, list->items, list->count + 1);
	list->items[list->count++] = g_strdup(text);
}

void strings_add_unique(struct strings *list, const char *text)
{
	if (!strings_contain(list, text))
		strings_add(list, text);
}

bool strings_remove(struct strings *list, const char *text)
{
	size_t kept = 0, before = list->count;

	for (size_t i = 0; i < list->count; i++) {
		if (strcmp(list->items[i], text) != 0)
			list->items[kept++] = list->items[i];
		else
			g_free(list->items[i]);
	}
	list->count = kept;
	return kept < before;
}

static int compare_items(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(struct strings *list)
{
	if (list->count)
		qsort(list->items, list->count, sizeof(*list->items), compare_items);
}

void strings_summarize(const struct strings *list, char *to, size_t size)
{
	size_t shown = list->count > SUMMARY_ITEMS + 1 ? SUMMARY_ITEMS : list->count;

	to[0] = '\0';
	for (size_t i = 0; i < shown; i++)
		text_append(to, size, "%s%s", i ? ", " : "", list->items[i]);
	if (shown < list->count)
		text_append(to, size, " and %zu more", list->count - shown);
}

void strings_free(struct strings *list)
{
	for (size_t i = 0; i < list->count; i++)
		g_free(list->items[i]);
	g_free(list->items);
	*list = (struct strings){ 0 };
}

void text_copy_printable(char *to, size_t size, const char *from)
{
	text_copy(to, size, from);
	if (!text_is_printable(to))
		text_escape(to, size, from, ESCAPE_NON_ASCII);
}
