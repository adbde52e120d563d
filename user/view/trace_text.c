// SPDX-License-Identifier: MIT
#include "view/trace_text.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/units.h"
#include "trace/names.h"
#include "view/bars.h"
#include "view/fold.h"
#include "view/table.h"

#define MIN_TABLE_ROWS 4
#define PIPE_TABLE_ROWS 50
#define MAX_CPU_LIST 12
#define LINES_AROUND_TABLE 3 /* a blank line, the title and the headings */

struct page {
	FILE *stream;
	const struct trace_text *style;
	const struct snapshot *snapshot;
	const struct roster *roster;
};

/* One table. With --by queue a stage has two, so that a drive's total stands above its queues. */
struct section {
	enum stage stage;
	uint32_t by;
	size_t rows;
};

struct label {
	char text[128];
};

static bool name_is_shared(const struct snapshot *snapshot, const struct row_key *key)
{
	for (size_t i = 0; i < snapshot->row_count; i++) {
		const struct row_key *other = &snapshot->rows[i]->key;

		if (other->diskseq != key->diskseq && strcmp(other->device, key->device) == 0 &&
		    strcmp(other->path, key->path) == 0)
			return true;
	}
	return false;
}

/* nvme0n1, nvme4n1/nvme4c4n1, or loop0#17 where two disks have had the name. */
static struct label device_label(const struct snapshot *snapshot, const struct row_key *key)
{
	struct label label = { "" };

	text_append(label.text, sizeof(label.text), "%s%s%s", key->device, key->path[0] ? "/" : "",
		    key->path);
	if (name_is_shared(snapshot, key))
		text_append(label.text, sizeof(label.text), "#%" PRIu64, key->diskseq);
	return label;
}

static void add_columns(struct table *table, uint32_t by)
{
	static const char *const figures[] = { "COUNT", "IOPS", "B/s",	 "DEPTH", "MEAN",
					       "P50",	"P99",	"P99.9", "MAX<=", NULL };

	table_left_column(table, "DEVICE");
	if (by & BY_QUEUE) {
		table_right_column(table, "QUEUE");
		table_left_column(table, "TYPE");
		table_left_column(table, "CPUS");
		table_right_column(table, "IRQ");
	}
	table_left_column(table, "OP");
	for (const char *const *heading = figures; *heading; heading++)
		table_right_column(table, *heading);
}

/* Cut after a whole item, so that no other CPU's number appears. */
static struct label cpus_label(const char *cpus)
{
	struct label label = { "" };
	const char *comma = strlen(cpus) > MAX_CPU_LIST ? memrchr(cpus, ',', MAX_CPU_LIST) : NULL;

	if (comma)
		text_append(label.text, sizeof(label.text), "%.*s,..", (int)(comma - cpus), cpus);
	else
		text_copy(label.text, sizeof(label.text), cpus[0] ? cpus : "-");
	return label;
}

static void add_queue_cells(struct table *table, const struct roster *roster,
			    const struct row_key *key)
{
	const struct roster_entry *entry = roster_find(roster, key->diskseq);
	const struct hw_queue *queue = NULL;

	if (entry && key->queue >= 0 && (uint32_t)key->queue < entry->disk->queues.count)
		queue = &entry->disk->queues.items[key->queue];
	table_cell(table, key->queue == ANY_QUEUE ? "-" : format_count((uint64_t)key->queue).text);
	table_cell(table, queue ? queue_type_name(queue->type) : "-");
	table_cell(table, cpus_label(queue ? queue->cpus : "").text);
	table_cell(table,
		   queue && queue->irq != NO_IRQ ? format_count((uint64_t)queue->irq).text : "-");
}

static struct figure format_quantile(const struct histogram *histogram, uint32_t thousandths)
{
	if (histogram_rank_bucket(histogram, thousandths, 1000) == BUCKET_OVERFLOW)
		return format_bucket_edge(BUCKET_OVERFLOW);
	return format_ns((double)histogram_quantile_ns(histogram, thousandths, 1000));
}

static void add_figures(struct table *table, const struct histogram *histogram, uint64_t span_ns)
{
	uint64_t count = histogram_count(histogram);
	double seconds = (double)(span_ns ? span_ns : 1) / NS_PER_S;

	table_cell(table, format_count(count).text);
	table_cell(table, format_number((double)count / seconds).text);
	table_cell(table, format_bytes((double)histogram->bytes / seconds).text);
	/* Little's law: time spent in the stage per unit of time is the mean number in it. */
	table_cell(table, format_number((double)histogram->sum_ns / NS_PER_S / seconds).text);
	table_cell(table, count ? format_ns((double)histogram->sum_ns / (double)count).text : "-");
	table_cell(table, count ? format_quantile(histogram, 500).text : "-");
	table_cell(table, count ? format_quantile(histogram, 990).text : "-");
	table_cell(table, count ? format_quantile(histogram, 999).text : "-");
	table_cell(table,
		   count ? format_bucket_edge(histogram_rank_bucket(histogram, 1, 1)).text : "-");
}

static void add_row(struct table *table, const struct page *page, uint32_t by,
		    const struct row_key *key, const struct histogram *histogram)
{
	table_cell(table, device_label(page->snapshot, key).text);
	if (by & BY_QUEUE)
		add_queue_cells(table, page->roster, key);
	table_cell(table, op_name(key->op));
	add_figures(table, histogram, page->snapshot->span_ns);
}

static int print_bars(const struct page *page, const struct snapshot *shown)
{
	int result = 0;

	for (size_t i = 0; i < shown->row_count && !result; i++) {
		const struct row_key *key = &shown->rows[i]->key;

		fprintf(page->stream, "\n%s", device_label(page->snapshot, key).text);
		if (key->queue != ANY_QUEUE)
			fprintf(page->stream, " queue %d", key->queue);
		fprintf(page->stream, " %s, stage %s\n", op_name(key->op),
			stage_terms[key->stage].name);
		result = bars_print(page->stream, &shown->rows[i]->histogram);
	}
	return result;
}

static void print_title(FILE *stream, const struct section *section, const struct folded *folded)
{
	const struct term *stage = &stage_terms[section->stage];

	if (section->by & BY_QUEUE)
		fprintf(stream, "\n%s, by hardware queue", stage->name);
	else
		fprintf(stream, "\n%s: %s", stage->name, stage->meaning);
	if (folded->other_count)
		fputs(" (slowest by p99; --rows all)", stream);
	else if (folded->ops_merged)
		fputs(" (ops merged; --rows all)", stream);
	fputc('\n', stream);
}

static int print_section(const struct page *page, const struct section *section, size_t limit)
{
	struct row_key others = { .queue = ANY_QUEUE, .op = ANY_OP };
	bool is_finest = section->stage == STAGE_ARRAY || section->by == page->style->by;
	struct table table = { 0 };
	struct folded folded;
	int result = fold_stage(page->snapshot, section->stage, section->by, limit, &folded);

	if (result)
		goto out;
	print_title(page->stream, section, &folded);
	add_columns(&table, section->by);
	for (size_t i = 0; i < folded.shown.row_count; i++)
		add_row(&table, page, section->by, &folded.shown.rows[i]->key,
			&folded.shown.rows[i]->histogram);
	if (folded.other_count) {
		text_append(others.device, sizeof(others.device), "%zu others", folded.other_count);
		add_row(&table, page, section->by, &others, &folded.others);
	}
	result = table_finish(&table, page->stream, page->style->screen_columns);
	if (!result && page->style->with_bars && is_finest)
		result = print_bars(page, &folded.shown);
out:
	snapshot_free(&folded.shown);
	return result;
}

/* Appends the section unless it would be empty. */
static int plan_section(const struct snapshot *snapshot, enum stage stage, uint32_t by,
			struct section *sections, size_t *count)
{
	struct folded whole;
	int result = fold_stage(snapshot, stage, by, SIZE_MAX, &whole);

	if (whole.shown.row_count)
		sections[(*count)++] = (struct section){ stage, by, whole.shown.row_count };
	snapshot_free(&whole.shown);
	return result;
}

/* The highest limit per table with which everything fits. Short tables leave room for long ones. */
static size_t choose_limit(const struct page *page, const struct section *sections, size_t count)
{
	const struct trace_text *style = page->style;
	size_t limit = style->screen_lines;

	if (style->table_rows || !style->screen_lines)
		return style->table_rows ? style->table_rows : PIPE_TABLE_ROWS;
	for (; limit > MIN_TABLE_ROWS; limit--) {
		size_t lines = 3; /* the time, a blank line and the cursor */

		for (size_t i = 0; i < count; i++)
			lines += LINES_AROUND_TABLE +
				 (sections[i].rows < limit ? sections[i].rows : limit);
		if (lines <= style->screen_lines)
			break;
	}
	return limit < MIN_TABLE_ROWS ? MIN_TABLE_ROWS : limit;
}

static void print_count(FILE *stream, const char *name, uint64_t count)
{
	if (count)
		fprintf(stream, " %s %" PRIu64, name, count);
}

/* These come from every row, so that folding never hides a failing drive. */
static int print_troubles(const struct page *page)
{
	struct snapshot drives = { 0 };
	int result = snapshot_merge(&drives, page->snapshot, BY_DEVICE);

	for (size_t i = 0; i < drives.row_count && !result; i++) {
		const struct histogram *histogram = &drives.rows[i]->histogram;

		if (!(histogram->errors | histogram->requeues | histogram->failovers))
			continue;
		fprintf(page->stream,
			"%s:", device_label(page->snapshot, &drives.rows[i]->key).text);
		print_count(page->stream, "errors", histogram->errors);
		print_count(page->stream, "requeues", histogram->requeues);
		print_count(page->stream, "failovers", histogram->failovers);
		fputc('\n', page->stream);
	}
	snapshot_free(&drives);
	for (enum lost reason = 0; reason < LOST_COUNT; reason++)
		if (page->snapshot->lost[reason])
			fprintf(page->stream, "not measured: %" PRIu64 " %s (%s)\n",
				page->snapshot->lost[reason], lost_terms[reason].name,
				lost_terms[reason].meaning);
	return result;
}

int trace_text_print(FILE *stream, const struct trace_text *style, const char *label,
		     const struct snapshot *snapshot, const struct roster *roster)
{
	const struct page page = { stream, style, snapshot, roster };
	struct section sections[2 * STAGE_COUNT];
	size_t count = 0, limit;
	int result = 0;

	for (enum stage stage = 0; stage < STAGE_COUNT && !result; stage++) {
		result = plan_section(snapshot, stage, style->by & ~(uint32_t)BY_QUEUE, sections,
				      &count);
		if (!result && (style->by & BY_QUEUE) && stage != STAGE_ARRAY)
			result = plan_section(snapshot, stage, style->by, sections, &count);
	}
	limit = choose_limit(&page, sections, count);

	fprintf(stream, "== %s of %.2f s to %s%s\n", label, (double)snapshot->span_ns / NS_PER_S,
		format_time(snapshot->unix_ns).text, count ? "" : ": no I/O completed");
	for (size_t i = 0; i < count && !result; i++)
		result = print_section(&page, &sections[i], limit);
	if (!result)
		result = print_troubles(&page);
	if (count)
		fputc('\n', stream);
	return result;
}
