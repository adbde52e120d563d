/* SPDX-License-Identifier: MIT */
/*
 * Matches pieces of fio's text. Pasting changes spaces and breaks lines, so white space in the text
 * is ignored, and a line may break anywhere in a number or a word that something must follow.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define SCANNED_NUMBERS 8
#define SCANNED_WORD_BYTES 160

struct scanned {
	double numbers[SCANNED_NUMBERS]; /* in the order of the pattern; below 2^62 */
	double steps[SCANNED_NUMBERS];	 /* what the last digit of each is worth */
	char word[SCANNED_WORD_BYTES];
};

/*
 * On a match, moves `*at` past it. A character of the pattern stands for itself, but for these:
 *
 *   #  a decimal number
 *   $  one that may end in k, M or G, for powers of 1000, or Ki, Mi or Gi, and so on
 *   ^  one that may end in K, M or G, for powers of 1024, as in fio 2
 *   ~  nsec, usec or msec, as a number of nanoseconds
 *   *  the word: any text up to the pattern's next character
 */
bool fio_scan(const char **at, const char *pattern, struct scanned *found);

/* The number of the line of `text` that `at` is in. */
size_t fio_scan_line(const char *text, const char *at);
