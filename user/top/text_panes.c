// SPDX-License-Identifier: MIT
/* The findings, the filter, the TCP connections and the help. */
#include <string.h>

#include "checks/print_diagnosis.h"
#include "filter/names.h"
#include "filter/print_status.h"
#include "top/text_pane.h"
#include "trace/print_tcp.h"

#define LISTED_SOURCES 20
#define LISTED_TCP_ROWS 200

static void print_unmeasured(struct text_pane *text_pane, const struct top_model *model)
{
	if (!top_model_lost(model) && !model->coverage_warnings.count)
		return;
	fputc('\n', text_pane->stream);
	text_pane_style(text_pane, STYLE_STRONG);
	fputs("Since the start\n", text_pane->stream);
	print_losses(text_pane->stream, model->lost);
	for (size_t i = 0; i < model->coverage_warnings.count; i++)
		fprintf(text_pane->stream, "%s\n", model->coverage_warnings.items[i]);
}

void draw_findings(struct frame *frame)
{
	const struct top_model *model = frame->model;
	struct diagnosis diagnosis = model->diagnosis;
	struct text_pane text_pane;

	text_pane_open(&text_pane);
	text_pane.wraps = true;
	memset(diagnosis.lost, 0, sizeof(diagnosis.lost)); /* print_unmeasured() lists them */
	text_pane_style(&text_pane, STYLE_STRONG);
	if (model->window.span_ns)
		diagnosis_print_text(text_pane.stream, &diagnosis, (size_t)frame->width);
	else
		fputs("Measuring.\n", text_pane.stream);
	if (frame->filter && diagnosis.unchecked_count)
		fputs("'nvmescope diagnose' loads more probes, and can check more.\n",
		      text_pane.stream);
	print_unmeasured(&text_pane, model);
	text_pane_draw(&text_pane, frame);
}

static void print_rates(struct text_pane *text_pane, const struct filter_feed *feed)
{
	bool refuses =
		feed->frames_per_s[VERDICT_DROPPED] + feed->frames_per_s[VERDICT_WOULD_DROP] > 0;

	text_pane_style(text_pane, feed->has_rates && refuses ? STYLE_WARNING : STYLE_STRONG);
	fputs("Frames/s   ", text_pane->stream);
	for (enum filter_verdict verdict = 0; verdict < FILTER_VERDICTS; verdict++)
		fprintf(text_pane->stream, "%s %s %s", verdict ? "," : "", verdict_names[verdict],
			feed->has_rates ? format_number(feed->frames_per_s[verdict]).text : "-");
	fputc('\n', text_pane->stream);
}

void draw_filter(struct frame *frame)
{
	const struct filter_feed *feed = frame->filter;
	struct text_pane text_pane;

	text_pane_open(&text_pane);
	text_pane.wraps = true;
	if (!feed)
		fputs("A recording does not include the filter's status.\n", text_pane.stream);
	if (feed && feed->failure.text[0]) {
		text_pane_style(&text_pane, STYLE_WARNING);
		fprintf(text_pane.stream, "%s\n", feed->failure.text);
	}
	if (feed && feed->has_status) {
		if (feed->status.running.links.count)
			print_rates(&text_pane, feed);
		filter_status_print(text_pane.stream, &feed->status, LISTED_SOURCES, false);
	}
	text_pane_draw(&text_pane, frame);
}

void draw_tcp(struct frame *frame)
{
	const struct snapshot *interval = &frame->model->sample.window.snapshot;
	struct text_pane text_pane;

	text_pane_open(&text_pane);
	if (!frame->model->interval_count)
		fputs("Measuring.\n", text_pane.stream);
	else if (!interval->tcp.is_known)
		fputs(frame->filter ? "TCP is not measured; press 3.\n"
				    : "TCP is not measured. Make the recording with --with tcp.\n",
		      text_pane.stream);
	else if (!interval->tcp.controller_count)
		fputs("This node has no NVMe/TCP connection.\n", text_pane.stream);
	tcp_print(text_pane.stream, &interval->tcp, interval->span_ns, true, LISTED_TCP_ROWS);
	text_pane_draw(&text_pane, frame);
}

void draw_help(struct frame *frame)
{
	static const char keys[] =
		"1 to 7, Tab   drives, queues, findings, filter, applications, slow calls, TCP\n"
		"Up Down, k j  move; also PgUp, PgDn, Home or g, End or G\n"
		"Enter         a disk's stages, histogram and queues; Left and Right change disk\n"
		"Esc           back, or show all disks again\n"
		"/             search the disks by name, serial or model\n"
		"s S, r        sort by the next or previous column; reverse\n"
		"o             all ops, or only read, write, flush, discard, other\n"
		"m             the heat map's measure: p99, IOPS, oldest I/O\n"
		"Space or p, n pause; step one interval\n"
		"Ctrl-L, q     draw the screen again; quit\n\n";
	static const char columns[] =
		"IOPS, B/s     completed in the interval; K, M and G are powers of 1024\n"
		"DEPTH         the mean number of I/Os in the array or the drive\n"
		"P50 to P99.9  latency from issue (arrays: from queueing), within 4.5%\n"
		"OLDEST        age of the oldest I/O in flight; STUCK after 0.5s if stalled\n"
		"HISTORY       p99, or the sort column's percentile; all rows share a log scale\n"
		"STATE         the disk's condition or finding; errors since the start\n";
	struct text_pane text_pane;

	text_pane_open(&text_pane);
	text_pane.wraps = true;
	text_pane_style(&text_pane, STYLE_STRONG);
	fprintf(text_pane.stream, "Keys\n%s", keys);
	if (frame->controls->can_seek)
		fputs("b, [ ], { }   one step back; a minute back or ahead; an hour back or ahead\n"
		      "i I           the next or the previous incident\n\n",
		      text_pane.stream);
	text_pane_style(&text_pane, STYLE_STRONG);
	fprintf(text_pane.stream, "Columns\n%s", columns);
	text_pane_draw(&text_pane, frame);
}
