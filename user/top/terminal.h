/* SPDX-License-Identifier: MIT */
/* The screen and the keyboard. No other file of `top` draws with ncurses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/finding.h"
#include "util/error.h"

enum style {
	STYLE_PLAIN,
	STYLE_BAR,
	STYLE_STRONG,
	STYLE_FAINT,
	STYLE_GOOD,
	STYLE_NOTE,
	STYLE_WARNING,
	STYLE_CRITICAL,
	STYLE_COUNT,
};

enum style severity_style(enum severity severity);

/* A cell of a heat map or a history: from 0 to LEVELS - 1, or one of the others. */
enum level {
	LEVELS = 8,
	LEVEL_BLANK = LEVELS,
	LEVEL_IDLE,
	LEVEL_STUCK,
};

/* Printable ASCII stands for itself. */
enum key {
	PRESSED_NOTHING,
	PRESSED_OTHER = 0x100, /* or the screen has changed: draw it again */
	PRESSED_UP,
	PRESSED_DOWN,
	PRESSED_LEFT,
	PRESSED_RIGHT,
	PRESSED_PAGE_UP,
	PRESSED_PAGE_DOWN,
	PRESSED_HOME,
	PRESSED_END,
	PRESSED_ENTER,
	PRESSED_ESCAPE,
	PRESSED_BACKSPACE,
	PRESSED_TAB,
	PRESSED_BACK_TAB,
	PRESSED_HANG_UP, /* the terminal is gone */
};

struct extent {
	int width, height;
};

/* Fails unless standard input and output are a terminal that can move its cursor. */
int terminal_check(struct error *error);
/* From here on, a signal that ends the process restores the terminal first. */
int terminal_open(struct error *error);
/* Safe if it is not open. */
void terminal_close(void);

/* Waits for a key, at most until the CLOCK_MONOTONIC deadline. */
int terminal_key(uint64_t deadline_ns);

/* Clears the next frame, and returns the size of the screen. */
struct extent terminal_begin(void);
void terminal_show(void);

/* Both return the next column. Bytes other than printable ASCII appear as \xNN, and text that the
 * right edge cuts ends in ">". */
int terminal_print(int row, int column, enum style style, const char *format, ...)
	__attribute__((format(printf, 4, 5)));
int terminal_levels(int row, int column, const uint8_t *levels, size_t count);
