// SPDX-License-Identifier: MIT
#include "report/operations_html.h"

#include "report/html.h"
#include "report/svg.h"
#include "trace/print_operations.h"
#include "util/memory.h"

#define MAX_WATERFALLS 10
#define MAX_ROWS 40
#define ROW_HEIGHT 16
#define INDENT 12
#define LABEL_WIDTH 330
#define TIME_WIDTH 56
#define BAR_WIDTH (FULL_WIDTH - LABEL_WIDTH - TIME_WIDTH)
/* With too many spans, those under this share of the operation get no row. */
#define LEAST_SPAN_SHARE 100

struct waterfall_row {
	const struct span *span;
	unsigned int depth;
};

struct waterfall {
	uint64_t least_ns;
	struct waterfall_row rows[MAX_ROWS];
	size_t count, left_out;
};

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
static void add_rows(struct waterfall *waterfall, const struct span *span, unsigned int depth)
{
	if (span->duration_ns >= waterfall->least_ns && waterfall->count < MAX_ROWS)
		waterfall->rows[waterfall->count++] = (struct waterfall_row){ span, depth };
	else
		waterfall->left_out++;
	for (size_t i = 0; i < span->child_count; i++)
		add_rows(waterfall, &span->children[i], depth + 1);
}

static struct waterfall waterfall_of(const struct operation *operation)
{
	struct waterfall waterfall = { 0 };

	add_rows(&waterfall, &operation->root, 0);
	if (!waterfall.left_out)
		return waterfall;
	waterfall =
		(struct waterfall){ .least_ns = operation->root.duration_ns / LEAST_SPAN_SHARE };
	add_rows(&waterfall, &operation->root, 0);
	return waterfall;
}

static void draw_row(FILE *stream, const struct operation *operation, struct waterfall_row row,
		     double y)
{
	static const char *const colours[LAYER_COUNT] = {
		[LAYER_CALL] = "dot s5",   [LAYER_SLEEP] = "dot s0",  [LAYER_CPU] = "dot s3",
		[LAYER_CGROUP] = "dot s7", [LAYER_VOLUME] = "dot s6", [LAYER_ARRAY] = "dot s4",
		[LAYER_QUEUE] = "dot s1",  [LAYER_DRIVE] = "dot s2",  [LAYER_NETWORK] = "dot s7",
		[LAYER_TARGET] = "dot s5", [LAYER_SOCKET] = "dot s6",
	};
	const struct span *span = row.span;
	const double scale = BAR_WIDTH / (double)MAX(operation->root.duration_ns, 1);
	struct line label = { "" }, tip = { "" }, time = { "" };

	WRITE(label.text, "%s  %s", layer_name(span->layer),
	      row.depth ? wait_label(&span->wait).text : operation_kind_name(operation->kind));
	WRITE(time.text, "%s%s", span->is_unfinished ? ">" : "",
	      format_ns((double)span->duration_ns).text);
	WRITE(tip.text, "%s: %s%s%s%s", label.text, time.text, span->detail[0] ? "; " : "",
	      span->detail, span->is_matched_by_time ? "; matched by time" : "");
	svg_text(stream, row.depth * INDENT, y + ROW_HEIGHT - 4, "", label.text);
	svg_text(stream, LABEL_WIDTH + TIME_WIDTH - 6, y + ROW_HEIGHT - 4, "end", time.text);
	svg_rect(stream,
		 (struct box){ LABEL_WIDTH + TIME_WIDTH + (double)span->start_ns * scale, y + 2,
			       MAX((double)span->duration_ns * scale, 1), ROW_HEIGHT - 4 },
		 colours[span->layer], tip.text);
}

static void draw_waterfall(FILE *stream, const struct operation *operation)
{
	const struct wait *main = &operation_main_part(operation)->wait;
	const bool has_culprit = main->culprit[0] || main->host[0];
	const struct waterfall waterfall = waterfall_of(operation);
	struct line caption = operation_heading(operation);

	WRITE(caption.text, " at %s%s. Mostly %s%s%s.", format_time(operation->unix_ns).text,
	      operation->is_finished ? "" : ", still waiting", cause_name(main->cause),
	      has_culprit ? ": " : "", has_culprit ? culprit_label(main).text : "");
	if (waterfall.left_out)
		WRITE(caption.text, " Not drawn: %s.", counted(waterfall.left_out, "span").text);
	svg_begin(stream, FULL_WIDTH, (double)(waterfall.count * ROW_HEIGHT), caption.text);
	for (size_t i = 0; i < waterfall.count; i++)
		draw_row(stream, operation, waterfall.rows[i], (double)(i * ROW_HEIGHT));
	svg_end(stream);
}

static void print_causes(FILE *stream, const struct operation_log *log, uint64_t span_ns)
{
	g_autofree char *text = NULL;
	size_t size;
	FILE *memory = open_memstream(&text, &size);

	memory_require(memory);
	operation_log_print(memory, log, span_ns);
	memory_require(fclose(memory) == 0);
	fputs("<pre>", stream);
	html_text(stream, text);
	fputs("</pre>\n", stream);
}

static void draw_worst(FILE *stream, const struct operation_totals *totals)
{
	for (size_t i = 0; i < totals->worst_count && i < MAX_WATERFALLS; i++)
		draw_waterfall(stream, &totals->worst[i]);
}

void operations_print_html(FILE *stream, const struct operation_log *log, uint64_t span_ns)
{
	struct operation_totals totals;

	if (!log->over_ns)
		return;
	html_element(stream, "h2", "Slow operations");
	print_causes(stream, log, span_ns);
	totals = operation_log_totals(log);
	draw_worst(stream, &totals);
	operation_totals_free(&totals);
}

void saved_operations_print_html(FILE *stream, const struct saved_operations *saved)
{
	const struct why_summary *summary = &saved->summary;
	const struct line commands = join_counts_text(&summary->commands);
	struct operation_totals listed = { 0 };

	if (!saved->hosts)
		return;
	fputs("<article>\n", stream);
	html_element(stream, "h1", "Slow operations");
	print_causes(stream, &summary->log, summary->span_ns);
	if (commands.text[0])
		html_element(stream, "p", "%c%s.", g_ascii_toupper(commands.text[0]),
			     commands.text + 1);
	for (size_t i = 0; i < summary->coverage_warnings.count; i++)
		html_element(stream, "p", "Not measured: %s", summary->coverage_warnings.items[i]);
	for (guint i = 0; i < saved->operations->len; i++)
		operation_totals_keep_if_worst(
			&listed, &g_array_index(saved->operations, struct operation, i));
	draw_worst(stream, &listed);
	operation_totals_free(&listed);
	fputs("</article>\n", stream);
}
