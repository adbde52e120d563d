// SPDX-License-Identifier: MIT
/* The findings, the filter and the help. */
#include <string.h>

#include "filter/names.h"
#include "top/sheet.h"
#include "view/diagnosis.h"
#include "view/filter_status.h"

#define LISTED_SOURCES 20

static void print_unmeasured(struct sheet *sheet, const struct board *board)
{
	if (!board_lost(board) && !board->gaps.count)
		return;
	fputc('\n', sheet->stream);
	sheet_style(sheet, STYLE_STRONG);
	fputs("Since the start\n", sheet->stream);
	print_losses(sheet->stream, board->lost);
	for (size_t i = 0; i < board->gaps.count; i++)
		fprintf(sheet->stream, "%s\n", board->gaps.items[i]);
}

int draw_findings(struct frame *frame)
{
	const struct board *board = frame->board;
	struct diagnosis diagnosis = board->diagnosis;
	struct sheet sheet;
	int result = sheet_open(&sheet);

	if (result)
		return result;
	sheet.wraps = true;
	memset(diagnosis.lost, 0, sizeof(diagnosis.lost)); /* they are among those below */
	sheet_style(&sheet, STYLE_STRONG);
	if (board->window.span_ns)
		diagnosis_print_text(sheet.stream, &diagnosis, (size_t)frame->width);
	else
		fputs("Measuring.\n", sheet.stream);
	if (frame->filter && diagnosis.unchecked_count)
		fputs("'nvmescope diagnose' loads more probes, and can check more.\n",
		      sheet.stream);
	print_unmeasured(&sheet, board);
	return sheet_draw(&sheet, frame, 0);
}

static void print_rates(struct sheet *sheet, const struct filter_feed *feed)
{
	bool refuses =
		feed->frames_per_s[VERDICT_DROPPED] + feed->frames_per_s[VERDICT_WOULD_DROP] > 0;

	sheet_style(sheet, feed->has_rates && refuses ? STYLE_WARNING : STYLE_STRONG);
	fputs("Frames/s   ", sheet->stream);
	for (enum filter_verdict verdict = 0; verdict < FILTER_VERDICTS; verdict++)
		fprintf(sheet->stream, "%s %s %s", verdict ? "," : "", verdict_names[verdict],
			feed->has_rates ? format_number(feed->frames_per_s[verdict]).text : "-");
	fputc('\n', sheet->stream);
}

int draw_filter(struct frame *frame)
{
	const struct filter_feed *feed = frame->filter;
	struct sheet sheet;
	int result = sheet_open(&sheet);

	if (result)
		return result;
	sheet.wraps = true;
	if (!feed)
		fputs("A recording does not hold the filter.\n", sheet.stream);
	if (feed && feed->failure.text[0]) {
		sheet_style(&sheet, STYLE_WARNING);
		fprintf(sheet.stream, "%s\n", feed->failure.text);
	}
	if (feed && feed->has_status) {
		if (feed->status.running.links.count)
			print_rates(&sheet, feed);
		result = filter_status_print(sheet.stream, &feed->status, LISTED_SOURCES, false);
	}
	return sheet_draw(&sheet, frame, result);
}

int draw_help(struct frame *frame)
{
	static const char keys[] =
		"1 2 3 4, Tab  drives, heat map of queues, findings, filter\n"
		"Up Down, k j  move; also PgUp, PgDn, Home or g, End or G\n"
		"Enter         a disk's stages, histogram and queues; Left and Right change disk\n"
		"Esc           back, or show all disks again\n"
		"/             only disks whose name, serial or model holds a text\n"
		"s S, r        sort by the next or previous column; reverse\n"
		"o             all ops, or only read, write, flush, discard, other\n"
		"m             the heat map's measure: p99, IOPS, oldest I/O\n"
		"Space or p, n pause; one more interval\n"
		"Ctrl-L, q     draw the screen again; quit\n\n";
	static const char columns[] =
		"IOPS, B/s     completed in the interval; K, M and G are powers of 1024\n"
		"DEPTH         the mean number of I/Os in the array or the drive\n"
		"P50 to P99.9  latency, within 4.5%: queued to md, or issued, until complete\n"
		"OLDEST        the age of the oldest I/O in flight; STUCK at 0.5s if not moving\n"
		"HISTORY       p99, or the percentile sorted by; one log scale for all rows\n"
		"STATE         the disk's condition or finding; errors since the start\n";
	struct sheet sheet;
	int result = sheet_open(&sheet);

	if (result)
		return result;
	sheet.wraps = true;
	sheet_style(&sheet, STYLE_STRONG);
	fprintf(sheet.stream, "Keys\n%s", keys);
	sheet_style(&sheet, STYLE_STRONG);
	fprintf(sheet.stream, "Columns\n%s", columns);
	return sheet_draw(&sheet, frame, 0);
}
