// SPDX-License-Identifier: MIT
#include "top/screen.h"

#include <string.h>

#include "checks/print_diagnosis.h"
#include "checks/rows.h"
#include "checks/wording.h"
#include "model/names.h"
#include "top/text_pane.h"

#define MIN_WIDTH 40
#define MIN_HEIGHT 8
#define TALL_HEIGHT 32 /* has two rows for the verdict */
#define ROWS_BELOW 2
#define TIME_OF_DAY 11 /* where that begins in format_time() */

static void draw_title(const struct frame *frame, enum playback playback)
{
	static const char *const sources[] = { "", "REPLAY ", "END ", "HISTORY ", "END " };
	const bool has_ended = playback == PLAYBACK_ENDED || playback == PLAYBACK_HISTORY_ENDED;
	const struct top_model *model = frame->model;
	const struct snapshot *interval = &model->sample.window.snapshot;
	struct histogram all = rows_sum(rows_of_stage(interval, STAGE_DEVICE), ALL_OPS);
	struct figure time = format_time(interval->unix_ns);
	char left[256] = "", right[96] = "";
	int column;

	WRITE(left, " %.24s", model->hostname);
	if (model->interval_count && (model->features & BIT(STAGE_DEVICE)))
		WRITE(left, "  %s  %s IOPS  %sB/s", counted(model->tree.drive_count, "drive").text,
		      format_number(top_model_rate(model, histogram_count(&all))).text,
		      format_bytes(top_model_rate(model, all.bytes)).text);
	WRITE(right, " %s",
	      frame->controls->is_paused && !has_ended ? "PAUSED " : sources[playback]);
	if (model->interval_count && playback >= PLAYBACK_HISTORY)
		WRITE(right, "%s to %.19sZ ", format_ns((double)interval->span_ns).text, time.text);
	else if (model->interval_count)
		WRITE(right, "%s to %.8sZ ", format_ns((double)interval->span_ns).text,
		      time.text + TIME_OF_DAY);
	column = frame->width - (int)strlen(right);
	terminal_print(0, 0, STYLE_BAR, "%-*.*s%s", column, column, left, right);
}

/* Drawn on every pane, so that a problem is seen even if its disk is scrolled out of view. */
static void draw_verdict(const struct frame *frame)
{
	const struct diagnosis *diagnosis = &frame->model->diagnosis;
	const struct finding *first = diagnosis->findings.items;
	enum style style = diagnosis->outcome == OUTCOME_NOTHING_WRONG ? STYLE_GOOD : STYLE_PLAIN;
	char text[sizeof(first->evidence) + 64] = "";
	const char *rest = text;

	if (diagnosis->findings.count) {
		style = severity_style(first->severity);
		WRITE(text, "%s", severity_name(first->severity));
		if (diagnosis->findings.count > 1)
			WRITE(text, " (1 of %zu)", diagnosis->findings.count);
		WRITE(text, ": %s", first->evidence);
	} else {
		WRITE(text, "%s",
		      frame->model->window.span_ns ? diagnosis_verdict(diagnosis).text
						   : "measuring");
		if (diagnosis->unchecked_count)
			WRITE(text, "; %s not run",
			      counted(diagnosis->unchecked_count, "check").text);
	}
	for (int row = 1; row < frame->top; row++) {
		size_t length = strlen(rest);

		if (row + 1 < frame->top)
			length = fitting_length(rest, length, (size_t)frame->width - 1);
		terminal_print(row, 1, style, "%.*s", (int)length, rest);
		rest += length + (rest[length] == ' ');
	}
}

/* What was not measured is never pushed off the screen. */
static void draw_status(const struct frame *frame, int row)
{
	const struct top_model *model = frame->model;
	const size_t warnings = model->coverage_warnings.count;
	const uint64_t lost = top_model_lost(model);
	char missing[96] = "";
	int column;

	if (lost)
		WRITE(missing, " %s I/O%s%s", format_count(lost).text, lost == 1 ? "" : "s",
		      warnings ? "," : "");
	if (warnings)
		WRITE(missing, " %s", counted(warnings, "thing").text);
	if (warnings && !lost)
		WRITE(missing, warnings == 1 ? " is" : " are");
	if (missing[0])
		WRITE(missing, " not measured; press 3");
	column = frame->width - (int)strlen(missing);
	terminal_print(row, 1, STYLE_NOTE, "%s", model->notice[0] ? model->notice : frame->status);
	terminal_print(row, column > 0 ? column : 0, STYLE_NOTE, "%s", missing);
}

static void draw_keys(const struct frame *frame, int row)
{
	static const char *const tabs[TAB_COUNT] = { "Drives", "Queues", "Findings", "Filter",
						     "Apps",   "Why",	 "TCP" };
	const struct controls *controls = frame->controls;
	int column = 0;

	if (controls->is_typing) {
		column = terminal_print(row, 1, STYLE_STRONG, "name, serial or model: %s",
					controls->search);
		terminal_print(row, column, STYLE_BAR, " ");
		return;
	}
	for (enum pane tab = 0; tab < TAB_COUNT; tab++)
		column = terminal_print(row, column + 1,
					tab == controls->pane ? STYLE_BAR : STYLE_PLAIN, "%d %s",
					tab + 1, tabs[tab]);
	column = terminal_print(row, column, STYLE_PLAIN, " ? Help");
	if (controls->search[0])
		column = terminal_print(row, column + 2, STYLE_WARNING, "/%s", controls->search);
	if (controls->op != ANY_OP &&
	    (controls->pane == PANE_DRIVES || controls->pane == PANE_DISK))
		column = terminal_print(row, column + 2, STYLE_WARNING, "op:%s",
					op_name(controls->op));
	if (controls->sort != MEASURE_NAME || controls->is_reversed)
		column = terminal_print(row, column + 2, STYLE_STRONG, "sort:%s%s",
					controls->is_reversed ? "-" : "",
					measure_name(controls->sort));
	if (column + (int)strlen("  Enter open  q quit") <= frame->width)
		terminal_print(row, column, STYLE_FAINT, "  %s  q quit",
			       controls->pane <= PANE_QUEUES ? "Enter open" : "Esc back");
}

void screen_draw(const struct top_model *model, const struct filter_feed *filter,
		 enum playback playback, struct controls *controls)
{
	static void (*const panes[])(struct frame * frame) = {
		[PANE_DRIVES] = draw_drives,
		[PANE_QUEUES] = draw_queues,
		[PANE_FINDINGS] = draw_findings,
		[PANE_FILTER] = draw_filter,
		[PANE_APPLICATIONS] = draw_applications,
		[PANE_WHY] = draw_why,
		[PANE_TCP] = draw_tcp,
		[PANE_DISK] = draw_disk,
		[PANE_HELP] = draw_help,
	};
	struct extent size = terminal_begin();
	int top = size.height < TALL_HEIGHT ? 2 : 3;
	struct frame frame = { model,	   filter, controls, top, size.height - top - ROWS_BELOW,
			       size.width, "" };

	if (size.width < MIN_WIDTH || size.height < MIN_HEIGHT) {
		terminal_print(0, 0, STYLE_PLAIN, "top needs %dx%d", MIN_WIDTH, MIN_HEIGHT);
	} else {
		panes[controls->pane](&frame);
		draw_title(&frame, playback);
		draw_verdict(&frame);
		draw_status(&frame, size.height - 2);
		draw_keys(&frame, size.height - 1);
	}
	terminal_show();
}
