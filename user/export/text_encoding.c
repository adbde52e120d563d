// SPDX-License-Identifier: MIT
/* Prometheus's text format, version 0.0.4. */
#include <string.h>

#include "export/encoding.h"

/* A space, twenty digits, a point, nine digits and a line break, with room to spare. */
#define VALUE_SIZE 48

static void add_head(struct buffer *to, const struct family *family, size_t size)
{
	static const char *const types[] = { " counter\n", " gauge\n", " histogram\n" };
	const char *const parts[] = { "# HELP ",	  family->name, " ",
				      family->help,	  "\n# TYPE ",	family->name,
				      types[family->type] };

	(void)size;
	for (size_t i = 0; i < sizeof(parts) / sizeof(parts[0]); i++)
		buffer_add_text(to, parts[i]);
}

static void add_escaped(struct buffer *to, const char *value)
{
	for (;;) {
		size_t plain = strcspn(value, "\\\"\n");

		buffer_add(to, value, plain);
		value += plain;
		if (!*value)
			return;
		buffer_add(to, (const char[]){ '\\', (char)(*value == '\n' ? 'n' : *value) }, 2);
		value++;
	}
}

/* Without the closing brace. */
static void add_labels(struct buffer *to, const struct labels *labels)
{
	for (size_t i = 0; i < labels->count; i++) {
		buffer_add(to, i ? "," : "{", 1);
		buffer_add_text(to, labels->items[i].name);
		buffer_add(to, "=\"", 2);
		add_escaped(to, labels->items[i].value);
		buffer_add(to, "\"", 1);
	}
}

static void end_line(struct buffer *to, bool has_labels, struct value value)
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
	buffer_add(to, text, (size_t)(end - text));
}

static void add_line(struct buffer *to, const struct family *family, const char *suffix,
		     const struct labels *labels, struct value value)
{
	buffer_add_text(to, family->name);
	buffer_add_text(to, suffix);
	add_labels(to, labels);
	end_line(to, labels->count, value);
}

static void add_value(struct buffer *to, const struct family *family, const struct labels *labels,
		      struct value value)
{
	add_line(to, family, "", labels, value);
}

static void add_histogram(struct buffer *to, const struct family *family,
			  const struct labels *labels, const struct histogram *histogram)
{
	const struct classic_edge *edges = classic_edges();
	size_t start = to->size, start_size;
	uint64_t counts[CLASSIC_EDGES + 1];

	classic_counts(histogram, counts);
	buffer_add_text(to, family->name);
	buffer_add_text(to, "_bucket");
	add_labels(to, labels);
	buffer_add_text(to, labels->count ? ",le=\"" : "{le=\"");
	start_size = to->size - start;
	for (size_t i = 0; i <= CLASSIC_EDGES; i++) {
		/* Every bucket's line starts as the first one's does. */
		uint8_t *copy = i ? buffer_extend(to, start_size) : NULL;

		if (copy)
			memcpy(copy, to->bytes + start, start_size);
		buffer_add_text(to, i < CLASSIC_EDGES ? edges[i].text : "+Inf");
		buffer_add(to, "\"", 1);
		end_line(to, true, (struct value){ counts[i], 0 });
	}
	add_line(to, family, "_sum", labels,
		 (struct value){ histogram->sum_ns / BILLION,
				 (uint32_t)(histogram->sum_ns % BILLION) });
	add_line(to, family, "_count", labels, (struct value){ counts[CLASSIC_EDGES], 0 });
}

const struct encoding text_encoding = { add_head, add_value, add_histogram };
