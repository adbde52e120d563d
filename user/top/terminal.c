// SPDX-License-Identifier: MIT
#include "top/terminal.h"

#include <curses.h>
#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <term.h>
#include <unistd.h>

#include "top/terminal_restore.h"
#include "util/array_size.h"
#include "util/clock.h"
#include "util/text.h"

#define USE_TRACE "'nvmescope trace' prints the same figures as text or JSON"
#define ESCAPE_DELAY_MS 100
#define MAX_TEXT_SIZE 2048
#define CONTROL(letter) ((letter)&0x1f)

static const char *const unicode_glyphs[] = { "\u2581", "\u2582", "\u2583", "\u2584",
					      "\u2585", "\u2586", "\u2587", "\u2588",
					      " ",	"\u00b7", "!" };
static const char *const ascii_glyphs[] = { "_", "-", "=", "+", "*", "%", "#", "@", " ", ".", "!" };

static SCREEN *screen;
static const char *const *glyphs;
static attr_t styles[STYLE_COUNT], level_styles[LEVEL_STUCK + 1];

enum style severity_style(enum severity severity)
{
	if (severity == SEVERITY_INFO)
		return STYLE_NOTE;
	return severity == SEVERITY_WARNING ? STYLE_WARNING : STYLE_CRITICAL;
}

int terminal_check(struct error *error)
{
	const char *name = getenv("TERM");
	bool can_move;
	int status;

	if (!isatty(STDOUT_FILENO) || !isatty(STDIN_FILENO))
		return error_set(
			error, -ENOTTY, "no-terminal",
			"top needs a terminal, and standard %s is not one (over ssh, add -t); " USE_TRACE,
			isatty(STDOUT_FILENO) ? "input" : "output");
	if (setupterm(NULL, STDOUT_FILENO, &status) != OK)
		return error_set(
			error, -ENOTTY, "no-terminal",
			"the terminal type '%.64s' is not known here, so try TERM=xterm; " USE_TRACE,
			name ? name : "");
	can_move = cursor_address;
	del_curterm(cur_term);
	if (!can_move)
		return error_set(error, -ENOTTY, "no-terminal",
				 "a terminal of type '%.64s' cannot move its cursor; " USE_TRACE,
				 name);
	return 0;
}

static attr_t colour_attribute(short colour)
{
	static short pairs;

	init_pair(++pairs, colour, -1);
	return (attr_t)COLOR_PAIR(pairs);
}

/* Colour only repeats what a word or a glyph says. */
static void choose_styles(void)
{
	static const short rich[LEVELS] = { 33, 38, 36, 70, 178, 208, 196, 199 };
	static const short basic[LEVELS] = {
		COLOR_CYAN,   COLOR_CYAN,   COLOR_GREEN, COLOR_GREEN,
		COLOR_YELLOW, COLOR_YELLOW, COLOR_RED,	 COLOR_MAGENTA
	};
	const char *no_color = getenv("NO_COLOR");

	styles[STYLE_BAR] = A_REVERSE;
	styles[STYLE_STRONG] = styles[STYLE_WARNING] = styles[STYLE_CRITICAL] = A_BOLD;
	styles[STYLE_FAINT] = level_styles[LEVEL_IDLE] = A_DIM;
	level_styles[LEVEL_STUCK] = A_BOLD | A_REVERSE;
	if ((no_color && no_color[0]) || !has_colors() || start_color() != OK ||
	    use_default_colors() != OK)
		return;
	styles[STYLE_GOOD] = colour_attribute(COLOR_GREEN);
	styles[STYLE_NOTE] = colour_attribute(COLOR_CYAN);
	styles[STYLE_WARNING] |= colour_attribute(COLORS >= 256 ? 208 : COLOR_YELLOW);
	styles[STYLE_CRITICAL] |= colour_attribute(COLOR_RED);
	level_styles[LEVEL_STUCK] |= styles[STYLE_CRITICAL];
	for (int level = 0; level < LEVELS; level++)
		level_styles[level] = colour_attribute((COLORS >= 256 ? rich : basic)[level]);
}

int terminal_open(struct error *error)
{
	/* Only the character set: numbers keep their decimal point. The Linux console's font has no
	 * eighths of a block. */
	bool has_blocks = setlocale(LC_CTYPE, "") && !strcmp(nl_langinfo(CODESET), "UTF-8");
	struct winsize window;

	/* These would override the size after a resize. Only a serial line needs them. */
	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) && window.ws_row && window.ws_col) {
		unsetenv("LINES");
		unsetenv("COLUMNS");
	}
	terminal_restore_arm();
	screen = newterm(NULL, stdout, stdin);
	if (!screen) {
		terminal_restore_disarm();
		return error_set(error, -ENOTTY, "no-terminal",
				 "cannot set up the terminal; " USE_TRACE);
	}
	terminal_restore_add(exit_attribute_mode);
	terminal_restore_add(cursor_normal);
	terminal_restore_add(keypad_local);
	terminal_restore_add(exit_ca_mode ? exit_ca_mode : clear_screen);
	glyphs = has_blocks && !g_str_has_prefix(termname(), "linux") ? unicode_glyphs
								      : ascii_glyphs;
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	choose_styles();
	return 0;
}

void terminal_close(void)
{
	if (!screen)
		return;
	/* Without an alternate screen, the shell's prompt would appear inside top's output. */
	if (!exit_ca_mode) {
		erase();
		refresh();
	}
	endwin();
	terminal_restore_disarm();
	delscreen(screen);
	screen = NULL;
}

static int translate(int code)
{
	static const struct {
		int code;
		enum key key;
	} keys[] = {
		{ KEY_UP, PRESSED_UP },
		{ KEY_DOWN, PRESSED_DOWN },
		{ KEY_LEFT, PRESSED_LEFT },
		{ KEY_RIGHT, PRESSED_RIGHT },
		{ KEY_PPAGE, PRESSED_PAGE_UP },
		{ KEY_NPAGE, PRESSED_PAGE_DOWN },
		{ KEY_HOME, PRESSED_HOME },
		{ KEY_END, PRESSED_END },
		{ KEY_ENTER, PRESSED_ENTER },
		{ '\n', PRESSED_ENTER },
		{ CONTROL('['), PRESSED_ESCAPE },
		{ KEY_BACKSPACE, PRESSED_BACKSPACE },
		{ CONTROL('H'), PRESSED_BACKSPACE },
		{ 0x7f, PRESSED_BACKSPACE },
		{ '\t', PRESSED_TAB },
		{ KEY_BTAB, PRESSED_BACK_TAB },
	};

	/* For a screen that the kernel's messages have written over. */
	if (code == CONTROL('L'))
		clearok(curscr, true);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (keys[i].code == code)
			return (int)keys[i].key;
	return code >= ' ' && code <= '~' ? code : PRESSED_OTHER;
}

int terminal_key(uint64_t deadline_ns)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC), ns = deadline_ns > now ? deadline_ns - now : 0;
	const struct timespec timeout = { (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	int code = getch(); /* ncurses may hold keys that it has read, or a resize */

	if (code != ERR)
		return translate(code);
	if (!ppoll(&input, 1, &timeout, NULL))
		return PRESSED_NOTHING;
	if (input.revents & (POLLHUP | POLLERR | POLLNVAL))
		return PRESSED_HANG_UP;
	return translate(getch());
}

struct extent terminal_begin(void)
{
	erase();
	return (struct extent){ COLS, LINES };
}

void terminal_show(void)
{
	refresh();
}

int terminal_print(int row, int column, enum style style, const char *format, ...)
{
	char raw[MAX_TEXT_SIZE], text[MAX_TEXT_SIZE];
	int room = COLS - column, length;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(raw, sizeof(raw), format, arguments);
	va_end(arguments);
	text_escape(text, sizeof(text), raw, ESCAPE_NON_ASCII);
	length = (int)strlen(text);
	if (room <= 0)
		return column + length;
	if (length > room && text[room + (int)strspn(text + room, " ")])
		text[room - 1] = '>';
	attrset((int)styles[style]);
	mvaddnstr(row, column, text, room);
	return column + length;
}

int terminal_levels(int row, int column, const uint8_t *levels, size_t count)
{
	for (size_t i = 0; i < count && column < COLS; i++, column++) {
		attrset((int)level_styles[levels[i]]);
		mvaddstr(row, column, glyphs[levels[i]]);
	}
	return column;
}
