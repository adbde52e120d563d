// SPDX-License-Identifier: MIT
/* The charts that have a row for each result. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "report/bench_charts.h"
#include "report/html.h"
#include "report/svg.h"
#include "util/array_size.h"

#define MAX_TICKS 5
#define TAIL_POINTS 4

struct bars {
	/* Sets the two parts of a result's bar. NAN leaves it without one. */
	void (*measure)(const struct result *result, double parts[2]);
	struct figure (*format)(double value);
	double longest;
};

/* The phases of a verifying job have rates that add up to more than its own. */
static void split(double total, double reads, double writes, double parts[2])
{
	parts[1] = writes > 0 ? total * writes / fmax(total, reads + writes) : 0;
	parts[0] = total - parts[1];
}

static void measure_iops(const struct result *result, double parts[2])
{
	split(result->io[IO_TOTAL].iops, result->io[IO_READ].iops, result->io[IO_WRITE].iops,
	      parts);
}

static void measure_bytes(const struct result *result, double parts[2])
{
	split(result->io[IO_TOTAL].bytes_per_s, result->io[IO_READ].bytes_per_s,
	      result->io[IO_WRITE].bytes_per_s, parts);
}

/* With clients, the cost that the target measures has none of fio's threads in it. */
static void measure_cost(const struct result *result, double parts[2])
{
	double own_ns = result->cpu.fio_cores * 1e9 / result->io[IO_TOTAL].iops;

	parts[0] = result->clients.count && result->cpu.online
			   ? 0
			   : fmin(own_ns, result->cpu.ns_per_io);
	parts[1] = result->cpu.ns_per_io - parts[0];
}

static void measure_efficiency(const struct result *result, double parts[2])
{
	parts[0] = result->cpu.bytes_per_s_per_core;
	parts[1] = 0;
}

static void measure_ratio(const struct result *result, double parts[2])
{
	parts[0] = result->one_drive_ratio;
	parts[1] = 0;
}

static struct figure bandwidth_figure(double bytes_per_s)
{
	struct figure figure = bytes_figure(bytes_per_s);

	WRITE(figure.text, "%s", isfinite(bytes_per_s) ? "/s" : "");
	return figure;
}

static struct figure ratio_figure(double ratio)
{
	struct figure figure = rate_figure(ratio);

	WRITE(figure.text, "%s", isfinite(ratio) ? "x" : "");
	return figure;
}

/*
 * Invalid results do not set the scale: reads of an unwritten file are so fast that all other bars
 * would vanish.
 */
static struct bars fit(struct bars bars, const struct listed_result *items, size_t count)
{
	double parts[2], longest[2] = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct result *result = items[i].result;

		bars.measure(result, parts);
		if (isfinite(parts[0] + parts[1]))
			longest[result->is_valid] =
				fmax(longest[result->is_valid], parts[0] + parts[1]);
	}
	bars.longest = longest[longest[1] > 0];
	return bars;
}

static void draw_bar(FILE *stream, const struct bars *bars, const struct result *result)
{
	double parts[2], length, scale;

	bars->measure(result, parts);
	length = parts[0] + parts[1];
	scale = isfinite(length) ? fmax(bars->longest, length) : NAN;
	page_bar(stream, result->is_valid ? "bar" : "bar void",
		 (double[]){ parts[0] / scale, parts[1] / scale }, bars->format(length).text);
}

static void describe_load(const struct result *result, char *text, size_t size)
{
	const struct load *load = &result->load;

	text_append(text, size, "%s%s%s", load->bs, load->bs[0] ? " " : "", load->rw);
	if (load->depth)
		text_append(text, size, ", depth %" PRIu64, load->depth);
	if (load->jobs > 1 && load->rw[0])
		text_append(text, size, ", %" PRIu64 " jobs", load->jobs);
	if (result->io[IO_SYNC].ios && load->rw[0])
		text_append(text, size, ", with syncs");
}

/* `classes` is a literal. */
static void begin_row(FILE *stream, const char *classes, const struct listed_result *item,
		      bool shows_load)
{
	const struct result *result = item->result;
	char remark[256] = "";

	if (!result->is_valid)
		WRITE(remark, "invalid%s%s", result->findings.count ? ": " : "",
		      result->findings.count ? result->findings.items[0].id : "");
	else if (shows_load)
		describe_load(result, remark, sizeof(remark));
	fprintf(stream, "<div class=\"%s%s\"><div>", classes, result->is_valid ? "" : " blamed");
	html_text(stream, item->label.text);
	fputs(" <small>", stream);
	html_text(stream, remark);
	fputs("</small></div>", stream);
}

void chart_headlines(FILE *stream, const struct result_set *set)
{
	static const struct {
		const char *title;
		enum direction direction;
		size_t offset;
		struct figure (*format)(double value);
	} headlines[] = {
		{ "Most read IOPS", IO_READ, offsetof(struct io_figures, iops), rate_figure },
		{ "Most write IOPS", IO_WRITE, offsetof(struct io_figures, iops), rate_figure },
		{ "Fastest reading", IO_READ, offsetof(struct io_figures, bytes_per_s),
		  bandwidth_figure },
		{ "Fastest writing", IO_WRITE, offsetof(struct io_figures, bytes_per_s),
		  bandwidth_figure },
		{ "Lowest read p99", IO_READ, offsetof(struct io_figures, percentiles_ns[P99]),
		  latency_figure },
		{ "Lowest sync p99", IO_SYNC, offsetof(struct io_figures, percentiles_ns[P99]),
		  latency_figure },
	};

	fputs(TILES_BEGIN, stream);
	for (size_t k = 0; k < ARRAY_SIZE(headlines); k++) {
		const struct listed_result *best = NULL;
		double best_value = NAN, value;

		for (size_t i = 0; i < set->count; i++) {
			const struct result *result = set->items[i].result;

			memcpy(&value,
			       (const char *)&result->io[headlines[k].direction] +
				       headlines[k].offset,
			       sizeof(value));
			if (!result->is_valid || !(value > 0) ||
			    (headlines[k].format == latency_figure ? value >= best_value
								   : value <= best_value))
				continue;
			best = &set->items[i];
			best_value = value;
		}
		if (best)
			page_tile(stream, headlines[k].title, headlines[k].format(best_value).text,
				  best->label.text);
	}
	fputs(TILES_END, stream);
}

static const char *group_of(const struct result_set *set, size_t index)
{
	const struct result *result = set->items[index].result;

	if (result->rung[0])
		return strcmp(set->run->kind, "ladder") ? result->name : rung_words(result->rung);
	return result->category[0] ? result->category : "All results";
}

static void draw_group(FILE *stream, const struct result_set *set, size_t first, size_t end,
		       const struct bars all[2])
{
	const struct listed_result *items = &set->items[first];
	size_t count = end - first, invalid = 0;
	char remark[160] = "";

	for (size_t i = 0; i < count; i++)
		invalid += !items[i].result->is_valid;
	WRITE(remark, "%s", counted(count, "result").text);
	if (invalid)
		WRITE(remark, ", %zu invalid", invalid);
	if (invalid < count)
		WRITE(remark, "; up to %s IOPS and %s",
		      rate_figure(fit(all[0], items, count).longest).text,
		      bandwidth_figure(fit(all[1], items, count).longest).text);
	page_fold(stream, set->count <= MAX_OPEN_ROWS || count == set->count, group_of(set, first),
		  remark);
	fputs("<div class=\"row head\"><div>Workload</div><div>IOPS, <em class=\"s0\">read</em> and <em class=\"s1\">write</em></div><div>Bytes per second</div><span>Mean</span><span>p99</span></div>\n",
	      stream);
	for (size_t i = 0; i < count; i++) {
		const struct result *result = items[i].result;

		begin_row(stream, "row", &items[i], true);
		draw_bar(stream, &all[0], result);
		draw_bar(stream, &all[1], result);
		html_element(stream, "span title=\"mean\"", "%s",
			     latency_figure(result->io[IO_TOTAL].mean_ns).text);
		html_element(stream, "span title=\"p99\"", "%s",
			     p99_figure(&result->io[IO_TOTAL]).text);
		fputs("</div>\n", stream);
	}
	fputs(FOLD_END, stream);
}

void chart_workloads(FILE *stream, const struct result_set *set)
{
	const struct bars all[2] = {
		fit((struct bars){ measure_iops, rate_figure, 0 }, set->items, set->count),
		fit((struct bars){ measure_bytes, bandwidth_figure, 0 }, set->items, set->count),
	};

	for (size_t first = 0, end; first < set->count; first = end) {
		for (end = first + 1;
		     end < set->count && !strcmp(group_of(set, end), group_of(set, first));)
			end++;
		draw_group(stream, set, first, end, all);
	}
}

void chart_cpu(FILE *stream, const struct result_set *set)
{
	const struct bars cost =
		fit((struct bars){ measure_cost, latency_figure, 0 }, set->items, set->count);
	const struct bars efficiency = fit((struct bars){ measure_efficiency, bandwidth_figure, 0 },
					   set->items, set->count);

	page_legend(stream,
		    (const char *const[]){ "time in fio's threads", "time elsewhere", NULL });
	fputs("<div class=\"row two head\"><div>Workload</div><div>CPU time per I/O</div><div>Bytes per busy core</div></div>\n",
	      stream);
	for (size_t i = 0; i < set->count; i++) {
		begin_row(stream, "row two", &set->items[i], false);
		draw_bar(stream, &cost, set->items[i].result);
		draw_bar(stream, &efficiency, set->items[i].result);
		fputs("</div>\n", stream);
	}
}

static struct bars fit_ratios(const struct result_set *set)
{
	return fit((struct bars){ measure_ratio, ratio_figure, 0 }, set->items, set->count);
}

bool set_has_ratios(const struct result_set *set)
{
	return fit_ratios(set).longest > 0;
}

void chart_ratios(FILE *stream, const struct result_set *set)
{
	const struct bars ratios = fit_ratios(set);

	for (size_t i = 0; i < set->count; i++) {
		if (isnan(set->items[i].result->one_drive_ratio))
			continue;
		begin_row(stream, "row one", &set->items[i], false);
		draw_bar(stream, &ratios, set->items[i].result);
		fputs("</div>\n", stream);
	}
}

static double tail_ns(const struct result *result, int point)
{
	static const enum percentile ranks[TAIL_POINTS] = { P50, P99, P999, P9999 };
	double ns = result->io[IO_TOTAL].percentiles_ns[ranks[point]];

	return ns > 0 && isfinite(ns) ? ns : NAN;
}

/* Higher percentiles are larger dots and are drawn first, so equal values show as rings. */
static void draw_tail(FILE *stream, const struct listed_result *item, struct range range)
{
	begin_row(stream, "row one", item, false);
	fputs("<div class=\"track tail\">", stream);
	for (int i = TAIL_POINTS - 1; i >= 0; i--)
		if (!isnan(tail_ns(item->result, i)))
			fprintf(stream,
				"<u class=\"s%d\" style=\"left:%.1f%%;--d:%dpx\" title=\"%s\"></u>",
				i, range_share(range, tail_ns(item->result, i)) * 100, 6 + 3 * i,
				latency_figure(tail_ns(item->result, i)).text);
	fputs("</div></div>\n", stream);
}

void chart_tails(FILE *stream, const struct result_set *set)
{
	struct range range = EMPTY_RANGE;
	double ticks[MAX_TICKS];
	size_t tick_count;

	for (size_t i = 0; i < set->count; i++)
		for (int k = 0; k < TAIL_POINTS; k++)
			if (!isnan(tail_ns(set->items[i].result, k)))
				range_widen(&range, tail_ns(set->items[i].result, k));
	if (range.highest <= 0)
		return;
	range = range_at_least(range, 10);
	tick_count = range_ticks(range, ticks, MAX_TICKS);
	page_legend(stream, (const char *const[]){ "p50", "p99", "p99.9", "p99.99", NULL });
	for (size_t i = 0; i < set->count; i++) {
		if (!i || strcmp(group_of(set, i), group_of(set, i - 1)) != 0) {
			fputs("<div class=\"row one head\">", stream);
			html_element(stream, "div", "%s", group_of(set, i));
			fputs("<div class=\"axis\">", stream);
			for (size_t k = 0; k < tick_count; k++)
				fprintf(stream, "<span style=\"left:%.1f%%\">%s</span>",
					range_share(range, ticks[k]) * 100,
					round_figure(format_ns(ticks[k])).text);
			fputs("</div></div>\n", stream);
		}
		draw_tail(stream, &set->items[i], range);
	}
}
