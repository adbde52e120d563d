// SPDX-License-Identifier: MIT
/* The applications' latency, and their slowest operations. */
#include "top/text_pane.h"
#include "trace/print.h"
#include "trace/print_operations.h"

#define MAX_TABLE_ROWS 100

static void print_how_to_measure(FILE *stream, const struct frame *frame, const char *what,
				 const char *option)
{
	fprintf(stream, "%s not measured. %s %s.\n", what,
		frame->filter ? "Start top with" : "Make the recording with", option);
}

void draw_applications(struct frame *frame)
{
	const struct top_model *model = frame->model;
	const struct trace_text style = {
		.by = BY_DEVICE | BY_OP | (model->features & (BY_PROCESS | BY_FILE)),
		.table_rows = MAX_TABLE_ROWS,
		.screen_columns = (size_t)frame->width,
	};
	struct text_pane text_pane;

	text_pane_open(&text_pane);
	if (!model->interval_count)
		fputs("Measuring.\n", text_pane.stream);
	else if (model->features & BIT(STAGE_FILE))
		trace_stage_print(text_pane.stream, &style, &model->sample.window, STAGE_FILE);
	else
		print_how_to_measure(text_pane.stream, frame, "Applications are",
				     "--by process or --stages file");
	if (model->sample.window.measured & BIT(STAGE_VOLUME))
		trace_stage_print(text_pane.stream, &style, &model->sample.window, STAGE_VOLUME);
	text_pane_draw(&text_pane, frame);
}

static void print_operations(struct text_pane *text_pane, const struct top_model *model)
{
	struct operation_log log = { 0 };
	struct operation_totals totals;

	operation_log_append(&log, &model->earlier_operations.log);
	operation_log_append(&log, &model->operations.log);
	totals = operation_log_totals(&log);
	text_pane_style(text_pane, STYLE_STRONG);
	operation_log_print(text_pane->stream, &log,
			    model->earlier_operations.span_ns + model->operations.span_ns);
	for (size_t i = 0; i < totals.worst_count; i++) {
		fputc('\n', text_pane->stream);
		text_pane_style(text_pane,
				totals.worst[i].is_finished ? STYLE_STRONG : STYLE_WARNING);
		operation_print(text_pane->stream, &totals.worst[i]);
	}
	operation_totals_free(&totals);
	operation_log_free(&log);
}

void draw_why(struct frame *frame)
{
	const struct top_model *model = frame->model;
	struct text_pane text_pane;

	text_pane_open(&text_pane);
	if (!model->interval_count)
		fputs("Measuring.\n", text_pane.stream);
	else if (model->operations.log.over_ns)
		print_operations(&text_pane, model);
	else
		print_how_to_measure(text_pane.stream, frame, "Slow operations are", "--with why");
	text_pane_draw(&text_pane, frame);
}
