// SPDX-License-Identifier: MIT
#include "top/controls.h"

#include <string.h>

#include "model/snapshot.h"
#include "top/terminal.h"
#include "util/array_size.h"

#define ALL_THE_WAY 1000000

const struct device_field *measure_field(enum measure measure)
{
	return measure < MEASURE_FIELD ? NULL : device_field_at(VIEW_TOP, measure - MEASURE_FIELD);
}

unsigned int measure_count(void)
{
	unsigned int count = MEASURE_FIELD;

	while (measure_field(count))
		count++;
	return count;
}

struct controls controls_at_start(void)
{
	return (struct controls){ .op = ANY_OP };
}

static void show(struct controls *controls, enum pane pane)
{
	if (pane == PANE_HELP)
		controls->below_help = controls->pane;
	if (pane < TAB_COUNT)
		controls->tab = pane;
	controls->follows_cursor |= pane == PANE_DISK;
	controls->pane = pane;
	controls->first_line = 0;
}

static bool shows_list(const struct controls *controls)
{
	return controls->pane == PANE_DRIVES || controls->pane == PANE_QUEUES;
}

static void type(struct controls *controls, int key)
{
	size_t length = strlen(controls->search);

	if (key == PRESSED_ESCAPE)
		controls->search[0] = '\0';
	if (key == PRESSED_ENTER || key == PRESSED_ESCAPE)
		controls->is_typing = false;
	else if (key == PRESSED_BACKSPACE && length)
		controls->search[length - 1] = '\0';
	else if (key < PRESSED_OTHER)
		text_append(controls->search, sizeof(controls->search), "%c", key);
}

static void go_back(struct controls *controls)
{
	if (controls->pane == PANE_HELP)
		show(controls, controls->below_help);
	else if (controls->pane == PANE_DISK)
		show(controls, controls->tab);
	else if (shows_list(controls) && controls->search[0])
		controls->search[0] = '\0';
	else
		show(controls, PANE_DRIVES);
}

static bool press_to_move(struct controls *controls, int key)
{
	if (key == PRESSED_UP || key == 'k')
		controls->move_rows = -1;
	else if (key == PRESSED_DOWN || key == 'j')
		controls->move_rows = 1;
	else if (key == PRESSED_PAGE_UP)
		controls->move_pages = -1;
	else if (key == PRESSED_PAGE_DOWN)
		controls->move_pages = 1;
	else if (key == PRESSED_HOME || key == 'g')
		controls->move_rows = -ALL_THE_WAY;
	else if (key == PRESSED_END || key == 'G')
		controls->move_rows = ALL_THE_WAY;
	else
		return false;
	return true;
}

static bool press_to_show(struct controls *controls, int key)
{
	int step = key == PRESSED_TAB || key == PRESSED_RIGHT ? 1 : -1;
	bool is_arrow = key == PRESSED_LEFT || key == PRESSED_RIGHT;

	if (key >= '1' && key < '1' + TAB_COUNT)
		show(controls, (enum pane)(key - '1'));
	else if (is_arrow && controls->pane == PANE_DISK)
		controls->move_disks = step;
	else if (is_arrow || key == PRESSED_TAB || key == PRESSED_BACK_TAB)
		show(controls, (enum pane)(((int)controls->tab + TAB_COUNT + step) % TAB_COUNT));
	else if (key == PRESSED_ENTER && shows_list(controls) && controls->cursor.diskseq)
		show(controls, PANE_DISK);
	else if (key == '?' || key == 'h')
		show(controls, controls->pane == PANE_HELP ? controls->below_help : PANE_HELP);
	else if (key == PRESSED_ESCAPE || key == PRESSED_BACKSPACE)
		go_back(controls);
	else
		return false;
	return true;
}

static void press_to_choose(struct controls *controls, int key)
{
	if (key == '/' || (shows_list(controls) && (key == 's' || key == 'S' || key == 'r')))
		controls->follows_cursor = false;
	switch (key) {
	case 's':
	case 'S':
		controls->sort =
			(controls->sort + (key == 's' ? 1 : measure_count() - 1)) % measure_count();
		break;
	case 'r':
		controls->is_reversed = !controls->is_reversed;
		break;
	case 'o':
		controls->op = controls->op + 1 < OP_COUNT ? controls->op + 1 : ANY_OP;
		break;
	case 'm':
		controls->heat = (controls->heat + (controls->pane == PANE_QUEUES)) % HEAT_COUNT;
		break;
	case '/':
		if (!shows_list(controls))
			show(controls, controls->tab == PANE_QUEUES ? PANE_QUEUES : PANE_DRIVES);
		controls->search[0] = '\0';
		controls->is_typing = true;
		break;
	case ' ':
	case 'p':
		controls->is_paused = !controls->is_paused;
		break;
	case 'n':
		controls->is_paused = controls->wants_step = true;
		break;
	case 'q':
		controls->wants_to_quit = true;
		break;
	default:
		break;
	}
}

static bool press_to_seek(struct controls *controls, int key)
{
	static const struct {
		char key;
		int seconds, incidents;
	} moves[] = { { 'b', -1, 0 },	{ '[', -60, 0 }, { ']', 60, 0 }, { '{', -3600, 0 },
		      { '}', 3600, 0 }, { 'i', 0, 1 },	 { 'I', 0, -1 } };

	for (size_t i = 0; controls->can_seek && i < ARRAY_SIZE(moves); i++) {
		if (moves[i].key != key)
			continue;
		controls->move_seconds = moves[i].seconds;
		controls->move_incidents = moves[i].incidents;
		controls->is_paused = true;
		return true;
	}
	return false;
}

void controls_press(struct controls *controls, int key)
{
	if (key == PRESSED_HANG_UP)
		controls->wants_to_quit = true;
	else if (controls->is_typing)
		type(controls, key);
	else if (!press_to_move(controls, key) && !press_to_show(controls, key) &&
		 !press_to_seek(controls, key))
		press_to_choose(controls, key);
}

size_t controls_take_move(struct controls *controls, size_t from, size_t page, size_t last)
{
	int64_t to = (int64_t)from + controls->move_rows + controls->move_pages * (int64_t)page;

	controls->move_rows = controls->move_pages = 0;
	if (to < 0)
		return 0;
	return (size_t)to < last ? (size_t)to : last;
}

uint64_t controls_open_disk(const struct controls *controls)
{
	return controls->pane == PANE_DISK ? controls->cursor.diskseq : 0;
}
