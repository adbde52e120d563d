/* SPDX-License-Identifier: MIT */
/* Bounded strings, and lists of them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Both truncate, and always terminate. */
void text_copy(char *to, size_t size, const char *from);
void text_append(char *to, size_t size, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* Appends to an array of char. */
#define WRITE(array, ...) text_append(array, sizeof(array), __VA_ARGS__)

enum escape {
	ESCAPE_CONTROL,	  /* for the user's own words, which may be UTF-8 */
	ESCAPE_NON_ASCII, /* also bytes from 0x80: for a device's words, which may be anything */
};

/* Copies with unsafe bytes written as \xNN. */
void text_escape(char *to, size_t size, const char *from, enum escape escape);

/* Any bytes as a label. Printable UTF-8 stays as it is, and anything else is escaped. */
void text_copy_printable(char *to, size_t size, const char *from);

/* As one word of a shell command: quoted if need be, even if it has to be cut short. */
void text_quote(char *to, size_t size, const char *from);

/* Turns into spaces what editors and pasting leave unseen: byte-order marks and odd spaces. */
void text_blank_invisibles(char *text);

/* Whether it is well-formed UTF-8 with no control character. */
bool text_is_printable(const char *text);

/* For noticing changes, not for security. Start with 0 and feed each result back. */
uint64_t text_hash(uint64_t hash, const char *text);

struct strings {
	char **items;
	size_t count;
};

bool strings_contain(const struct strings *list, const char *text);
/* Appends a copy. */
void strings_add(struct strings *list, const char *text);
void strings_add_unique(struct strings *list, const char *text);
/* Returns whether it was there. */
bool strings_remove(struct strings *list, const char *text);
/* nvme2 before nvme10. */
void strings_sort(struct strings *list);
/* "a, b, c and 21 more" */
void strings_summarize(const struct strings *list, char *to, size_t size);
void strings_free(struct strings *list);
