// SPDX-License-Identifier: MIT
/* The page of `bench compare`: the verdict, the largest changes, and the results by verdict. */
#include <math.h>

#include "report/bench_page.h"
#include "report/html.h"
#include "util/array_size.h"

#define FULL_BAR_RATIO 2.0 /* a bar reaches the end of its track at half or twice the value */

static struct figure (*const formats[METRICS])(double value) = { rate_figure, latency_figure };

static const struct {
	const char *title;
	enum compare_verdict first, last;
} groups[] = {
	{ "Failed", COMPARE_WORSE, COMPARE_DIFFERENT_LOAD },
	{ "Improved", COMPARE_BETTER, COMPARE_BETTER },
	{ "Changed, but by less than the noise", COMPARE_NOISY, COMPARE_NOISY },
	{ "New or not measured", COMPARE_NEW, COMPARE_UNMEASURED },
	{ "The same", COMPARE_SAME, COMPARE_SAME },
};

static bool is_in_group(const struct result_pair *pair, size_t group)
{
	return pair->verdict >= groups[group].first && pair->verdict <= groups[group].last;
}

static size_t count_group(const struct comparison *comparison, size_t group)
{
	size_t count = 0;

	for (size_t i = 0; i < comparison->pairs.count; i++)
		count += is_in_group(&comparison->pairs.items[i], group);
	return count;
}

/* Whether both sides have a valid result of the same load. */
static bool is_comparable(const struct result_pair *pair)
{
	return pair->verdict != COMPARE_INVALID && pair->verdict != COMPARE_DIFFERENT_LOAD;
}

static void print_worst(FILE *stream, const struct comparison *comparison, enum metric metric)
{
	const struct result_pair *worst = NULL;
	double sign = metric == METRIC_IOPS ? -1 : 1;

	for (size_t i = 0; i < comparison->pairs.count; i++) {
		const struct result_pair *pair = &comparison->pairs.items[i];

		if (is_comparable(pair) &&
		    sign * pair->changes[metric].share >
			    (worst ? sign * worst->changes[metric].share : 0))
			worst = pair;
	}
	if (worst)
		page_tile(stream,
			  metric == METRIC_IOPS ? "Largest drop in IOPS" : "Largest rise in p99",
			  change_figure(worst->changes[metric].share).text, worst->label.text);
}

/* From the middle of the track: to the left for less, and to the right for more. */
static void print_change(FILE *stream, const struct result_pair *pair, enum metric metric)
{
	const struct change *change = &pair->changes[metric];
	double length = fmin(50, fabs(log1p(change->share)) / log(FULL_BAR_RATIO) * 50);
	int colour = !is_comparable(pair)		 ? 5
		     : change->verdict == COMPARE_WORSE	 ? 2
		     : change->verdict == COMPARE_BETTER ? 3
							 : 5;

	fputs("<div><div class=\"bar\">", stream);
	html_element(stream, "span", "%s", change_figure(change->share).text);
	fputs("<div class=\"track\">", stream);
	if (isfinite(change->share))
		fprintf(stream, "<s class=\"s%d\" style=\"left:%.1f%%;width:%.1f%%\"></s>", colour,
			change->share < 0 ? 50 - length : 50, fmax(0.5, length));
	fputs("</div></div>", stream);
	html_element(stream, "div class=\"note\"", "%s to %s; noise %s%s",
		     formats[metric](change->before).text, formats[metric](change->after).text,
		     percent_figure(change->noise_share).text, change->is_noise_assumed ? "?" : "");
	fputs("</div>", stream);
}

static void print_pairs(FILE *stream, const struct comparison *comparison,
			enum compare_verdict verdict)
{
	for (size_t i = 0; i < comparison->pairs.count; i++) {
		const struct result_pair *pair = &comparison->pairs.items[i];

		if (pair->verdict != verdict)
			continue;
		fprintf(stream, "<div class=\"row two%s\"><div>",
			verdict >= COMPARE_WORSE ? " blamed" : "");
		html_text(stream, pair->label.text);
		fprintf(stream, " <small>%s</small></div>", compare_verdict_name(verdict));
		for (enum metric metric = 0; metric < METRICS; metric++)
			print_change(stream, pair, metric);
		fputs("</div>\n", stream);
	}
}

static void print_group(FILE *stream, const struct comparison *comparison, size_t group)
{
	size_t count = count_group(comparison, group);

	if (!count)
		return;
	page_fold(stream, !group || comparison->pairs.count <= MAX_OPEN_ROWS, groups[group].title,
		  counted(count, "result").text);
	fputs("<div class=\"row two head\"><div>Workload</div><div>IOPS</div><div>p99 latency</div></div>\n",
	      stream);
	for (enum compare_verdict verdict = groups[group].first; verdict <= groups[group].last;
	     verdict++)
		print_pairs(stream, comparison, verdict);
	fputs(FOLD_END, stream);
}

void comparison_print_html(FILE *stream, const struct comparison *comparison,
			   const struct strings *sides)
{
	const struct strings *differences = &comparison->differences;

	page_style(stream);
	fputs("<article>\n", stream);
	html_element(stream, "h1", "From %s to %s", sides->items[0], sides->items[1]);
	page_verdict(stream, !comparison_count_failures(comparison),
		     comparison_verdict(comparison).text);
	fputs(TILES_BEGIN, stream);
	for (size_t i = 0; i < 2; i++)
		page_tile(stream, groups[i].title, format_count(count_group(comparison, i)).text,
			  path_of("of %zu", comparison->pairs.count).text);
	for (enum metric metric = 0; metric < METRICS; metric++)
		print_worst(stream, comparison, metric);
	fputs(TILES_END, stream);
	if (differences->count) {
		page_fold(stream, true, "What differs between the two runs", "");
		for (size_t i = 0; i < differences->count; i++)
			html_element(stream, NOTE, "%s", differences->items[i]);
		fputs(FOLD_END, stream);
	}
	html_element(stream, "h2", "Results");
	html_element(
		stream, NOTE,
		"A change counts if it is beyond both the noise and its threshold: %s for IOPS, and %s for p99. A ? marks assumed noise: measuring it needs at least four repeats in total.",
		percent_figure(comparison->thresholds[METRIC_IOPS]).text,
		percent_figure(comparison->thresholds[METRIC_P99]).text);
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		print_group(stream, comparison, i);
	fputs("</article>\n", stream);
}
