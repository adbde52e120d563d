// SPDX-License-Identifier: MIT
#include "trace/print.h"

#include "model/names.h"
#include "trace/fold_rows.h"
#include "trace/labels.h"
#include "trace/print_bars.h"
#include "trace/print_cells.h"
#include "trace/print_collectors.h"
#include "trace/print_fields.h"
#include "trace/print_operations.h"
#include "trace/print_tcp.h"
#include "util/array_size.h"
#include "util/clock.h"
#include "util/memory.h"
#include "util/table.h"
#include "util/units.h"

#define MIN_TABLE_ROWS 4
#define PIPE_TABLE_ROWS 50
#define TCP_ROWS 12
#define LINES_AROUND_TABLE 3 /* a blank line, the title and the headings */

struct page {
	FILE *stream;
	const struct trace_text *style;
	const struct snapshot *snapshot;
	const struct node *node;
	const struct window *window;
};

/* One table. With --by queue a stage has two, so that a drive's total stands above its queues. */
struct section {
	enum stage stage;
	uint32_t by;
	size_t rows;
};

static void add_columns(struct table *table, const struct section *section)
{
	uint32_t by = section->by;

	table_left_column(table, "DEVICE");
	if (stage_has_namespaces(section->stage) && (by & BY_DEVICE)) {
		table_left_column(table, "SUBSYSTEM");
		table_right_column(table, "NS");
	}
	if (by & BY_QUEUE)
		table_right_column(table, "QUEUE");
	if ((by & BY_QUEUE) && !stage_has_namespaces(section->stage))
		columns_of_queue(table);
	FOR_EACH_NAMED_GROUP(group, by)
		table_left_column(table, group_heading(group));
	if (by & BY_CLASS)
		table_left_column(table, "CLASS");
	if (by & BY_SIZE)
		table_right_column(table, "SIZE<=");
	table_left_column(table, "OP");
	columns_of_histogram(table);
}

static void add_row(struct table *table, const struct page *page, const struct section *section,
		    const struct row *row)
{
	const struct row_key *key = &row->key;
	const struct device *device = node_find(page->node, key->diskseq);
	uint32_t by = section->by;

	table_cell(table, device_label(page->snapshot, key).text);
	if (stage_has_namespaces(section->stage) && (by & BY_DEVICE)) {
		table_cell(table, owner_label(key->subsystem).text);
		table_cell(table, format_count(key->code).text);
	}
	if (by & BY_QUEUE)
		table_cell(table,
			   key->queue == ANY_QUEUE ? "-" : format_count((uint64_t)key->queue).text);
	if ((by & BY_QUEUE) && !stage_has_namespaces(section->stage))
		cells_of_queue(table, device ? device->disk : NULL, key->queue);
	FOR_EACH_NAMED_GROUP(group, by)
		table_cell(table, group_label(page->window, key, group).text);
	if (by & BY_CLASS)
		table_cell(table, class_name(key));
	if (by & BY_SIZE)
		table_cell(table, size_label(key).text);
	table_cell(table, op_name(key->op));
	cells_of_histogram(table, &row->histogram, page->snapshot->span_ns);
}

static void add_others(struct table *table, const struct page *page, const struct folded *folded)
{
	struct label label = { "" };

	text_append(label.text, sizeof(label.text), "%zu others", folded->other_count);
	table_cell(table, label.text);
	for (size_t column = 1; column < table->columns - HISTOGRAM_COLUMNS; column++)
		table_cell(table, "-");
	cells_of_histogram(table, &folded->others, page->snapshot->span_ns);
}

static void print_bars(const struct page *page, uint32_t by, const struct snapshot *shown)
{
	FILE *stream = page->stream;

	for (size_t i = 0; i < shown->row_count; i++) {
		const struct row_key *key = &shown->rows[i]->key;

		fprintf(stream, "\n%s", device_label(page->snapshot, key).text);
		if (key->subsystem[0])
			fprintf(stream, " %s namespace %u", key->subsystem, key->code);
		if (key->queue != ANY_QUEUE)
			fprintf(stream, " queue %d", key->queue);
		FOR_EACH_NAMED_GROUP(group, by)
			fprintf(stream, " %s", group_label(page->window, key, group).text);
		if (by & BY_CLASS)
			fprintf(stream, " %s", class_name(key));
		if (by & BY_SIZE)
			fprintf(stream, " size %s", size_label(key).text);
		fprintf(stream, " %s, stage %s\n", op_name(key->op), stage_table[key->stage].name);
		bars_print(stream, &shown->rows[i]->histogram);
	}
}

static void print_title(FILE *stream, const struct section *section, const struct folded *folded)
{
	const struct stage_info *stage = &stage_table[section->stage];

	if (section->by & BY_QUEUE)
		fprintf(stream, "\n%s, by hardware queue", stage->name);
	else
		fprintf(stream, "\n%s: %s", stage->name, stage->meaning);
	if (folded->other_count)
		fputs(" (slowest by p99; see --rows)", stream);
	else if (folded->ops_merged)
		fputs(" (ops merged; see --rows)", stream);
	fputc('\n', stream);
}

static void print_section(const struct page *page, const struct section *section, size_t limit)
{
	bool is_finest = section->by == stage_groups(section->stage, page->style->by);
	struct table table = { 0 };
	struct folded folded;

	fold_stage(page->snapshot, section->stage, section->by, limit, &folded);
	print_title(page->stream, section, &folded);
	add_columns(&table, section);
	for (size_t i = 0; i < folded.shown.row_count; i++)
		add_row(&table, page, section, folded.shown.rows[i]);
	if (folded.other_count)
		add_others(&table, page, &folded);
	table_finish(&table, page->stream, page->style->screen_columns);
	if (page->style->with_bars && is_finest)
		print_bars(page, section->by, &folded.shown);
	snapshot_free(&folded.shown);
}

/* Appends the section unless it would be empty. */
static void plan_section(const struct snapshot *snapshot, enum stage stage, uint32_t by,
			 struct section *sections, size_t *count)
{
	struct folded whole;

	fold_stage(snapshot, stage, by, SIZE_MAX, &whole);
	if (whole.shown.row_count)
		sections[(*count)++] = (struct section){ stage, by, whole.shown.row_count };
	snapshot_free(&whole.shown);
}

/* The highest limit per table with which everything fits. Short tables leave room for long ones. */
static size_t choose_limit(const struct page *page, const struct section *sections, size_t count,
			   size_t other_lines)
{
	const struct trace_text *style = page->style;
	size_t limit = style->screen_lines;

	if (style->table_rows || !style->screen_lines)
		return style->table_rows ? style->table_rows : PIPE_TABLE_ROWS;
	for (; limit > MIN_TABLE_ROWS; limit--) {
		size_t lines = other_lines + 3; /* the time, a blank line and the cursor */

		for (size_t i = 0; i < count; i++)
			lines += LINES_AROUND_TABLE +
				 (sections[i].rows < limit ? sections[i].rows : limit);
		if (lines <= style->screen_lines)
			break;
	}
	return limit < MIN_TABLE_ROWS ? MIN_TABLE_ROWS : limit;
}

static size_t plan_sections(const struct page *page, struct section *sections)
{
	size_t count = 0;

	FOR_EACH_TIMED_STAGE(stage) {
		uint32_t by = stage_groups(stage, page->style->by);

		plan_section(page->snapshot, stage, by & ~(uint32_t)BY_QUEUE, sections, &count);
		if (by & BY_QUEUE)
			plan_section(page->snapshot, stage, by, sections, &count);
	}
	return count;
}

/* What follows the tables is never shortened, so it is formatted first, to count its lines. */
static char *format_ending(const struct page *page)
{
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	memory_require(stream);
	mirrors_print(stream, page->snapshot);
	cpu_cost_print(stream, page->snapshot);
	tcp_print(stream, &page->snapshot->tcp, page->snapshot->span_ns, page->style->by & BY_QUEUE,
		  page->style->table_rows ? page->style->table_rows : TCP_ROWS);
	device_fields_print(stream, page->snapshot, page->node, page->style->screen_columns);
	troubles_print(stream, page->snapshot, page->node);
	if (page->window->operations.over_ns) {
		fputs("\nwhy: ", stream);
		operation_log_print(stream, &page->window->operations, page->snapshot->span_ns);
	}
	memory_require(fclose(stream) == 0);
	return text;
}

static size_t count_lines(const char *text)
{
	size_t lines = 0;

	for (; *text; text++)
		lines += *text == '\n';
	return lines;
}

void trace_stage_print(FILE *stream, const struct trace_text *style, const struct window *window,
		       enum stage stage)
{
	const struct page page = { stream, style, &window->snapshot, &window->node, window };
	const uint32_t by = stage_groups(stage, style->by);
	struct section section;
	size_t count = 0;

	plan_section(page.snapshot, stage, by, &section, &count);
	if (count)
		print_section(&page, &section, style->table_rows);
	else
		fprintf(stream, "\n%s: no I/O completed\n", stage_table[stage].name);
}

void trace_text_print(FILE *stream, const struct trace_text *style, const char *label,
		      const struct window *window)
{
	const struct snapshot *snapshot = &window->snapshot;
	const struct page page = { stream, style, snapshot, &window->node, window };
	struct section sections[2 * SERIES_COUNT];
	size_t count = plan_sections(&page, sections);
	g_autofree char *ending = format_ending(&page);
	size_t limit = choose_limit(&page, sections, count, count_lines(ending));

	fprintf(stream, "== %s of %.2f s to %s%s\n", label, (double)snapshot->span_ns / NS_PER_S,
		format_time(snapshot->unix_ns).text, count ? "" : ": no traced I/O completed");
	for (size_t i = 0; i < count; i++)
		print_section(&page, &sections[i], limit);
	fprintf(stream, "%s%s", ending, count ? "\n" : "");
}
