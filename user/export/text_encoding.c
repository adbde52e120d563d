// SPDX-License-Identifier: MIT
/* Prometheus's text format, version 0.0.4. */
#include <string.h>

#include "export/encoding.h"

/* A space, twenty digits, a point, nine digits and a line break, with room to spare. */
#define VALUE_SIZE 48

static void add_head(GString *to, const struct family *family, size_t size)
{
	static const char *const types[] = {
		[TYPE_COUNTER] = "counter", [TYPE_GAUGE] = "gauge", [TYPE_HISTOGRAM] = "histogram"
	};

	(void)size;
	g_string_append_printf(to, "# HELP %s %s\n# TYPE %s %s\n", family->name, family->help,
			       family->name, types[family->type]);
}

static void add_escaped(GString *to, const char *value)
{
	for (;;) {
		size_t plain = strcspn(value, "\\\"\n");

		g_string_append_len(to, value, (gssize)plain);
		value += plain;
		if (!*value)
			return;
		g_string_append_c(to, '\\');
		g_string_append_c(to, *value == '\n' ? 'n' : *value);
		value++;
	}
}

/* Without the closing brace. */
static void add_labels(GString *to, const struct labels *labels)
{
	for (size_t i = 0; i < labels->count; i++) {
		g_string_append_c(to, i ? ',' : '{');
		g_string_append(to, labels->items[i].name);
		g_string_append_len(to, "=\"", 2);
		add_escaped(to, labels->items[i].value);
		g_string_append_c(to, '"');
	}
}

static void end_line(GString *to, bool has_labels, struct value value)
{
	char text[VALUE_SIZE], *end = stpcpy(text, has_labels ? "} " : " ");

	end = stpcpy(end, number_text(value.whole).text);
	if (value.billionths) {
		/* The leading 1 keeps the zeros, and becomes the point. */
		char *point = end;

		end = stpcpy(end, number_text(BILLION + (uint64_t)value.billionths).text);
		*point = '.';
		while (end[-1] == '0')
			end--;
	}
	*end++ = '\n';
	g_string_append_len(to, text, end - text);
}

static void add_line(GString *to, const struct family *family, const char *suffix,
		     const struct labels *labels, struct value value)
{
	g_string_append(to, family->name);
	g_string_append(to, suffix);
	add_labels(to, labels);
	end_line(to, labels->count, value);
}

static void add_value(GString *to, const struct family *family, const struct labels *labels,
		      struct value value)
{
	add_line(to, family, "", labels, value);
}

static void add_histogram(GString *to, const struct family *family, const struct labels *labels,
			  const struct histogram *histogram)
{
	const struct classic_edge *edges = classic_edges();
	size_t start = to->len, start_size;
	uint64_t counts[CLASSIC_EDGES + 1];

	classic_counts(histogram, counts);
	g_string_append(to, family->name);
	g_string_append(to, "_bucket");
	add_labels(to, labels);
	g_string_append(to, labels->count ? ",le=\"" : "{le=\"");
	start_size = to->len - start;
	for (size_t i = 0; i <= CLASSIC_EDGES; i++) {
		/* Every bucket's line starts as the first one's does. */
		if (i)
			g_string_append_len(to, to->str + start, (gssize)start_size);
		g_string_append(to, i < CLASSIC_EDGES ? edges[i].text : "+Inf");
		g_string_append_c(to, '"');
		end_line(to, true, (struct value){ counts[i], 0 });
	}
	add_line(to, family, "_sum", labels,
		 (struct value){ histogram->sum_ns / BILLION,
				 (uint32_t)(histogram->sum_ns % BILLION) });
	add_line(to, family, "_count", labels, (struct value){ counts[CLASSIC_EDGES], 0 });
}

const struct encoding text_encoding = { add_head, add_value, add_histogram };
