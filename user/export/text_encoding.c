// SPDX-License-Identifier: MIT
/* Prometheus's text format, version 0.0.4, and OpenMetrics 1.0, which differs little from it. */
#include <string.h>

#include "export/encoding.h"

/* A space, twenty digits, a point, nine digits and a line break, with room to spare. */
#define VALUE_SIZE 48
#define EXEMPLAR_SIZE (2 * sizeof(((struct exemplar *)0)->command) + 3 * (size_t)VALUE_SIZE)

static void add_head(GString *to, const struct family *family, size_t size)
{
	static const char *const types[] = {
		[TYPE_COUNTER] = "counter", [TYPE_GAUGE] = "gauge", [TYPE_HISTOGRAM] = "histogram"
	};

	(void)size;
	g_string_append_printf(to, "# HELP %s %s\n# TYPE %s %s\n", family->name, family->help,
			       family->name, types[family->type]);
}

/* In OpenMetrics, only a counter's samples have the suffix. */
static void add_open_head(GString *to, const struct family *family, size_t size)
{
	g_autofree char *name = g_strdup(family->name);

	if (family->type == TYPE_COUNTER)
		name[strlen(name) - strlen("_total")] = '\0';
	add_head(to, &(struct family){ name, family->type, family->help }, size);
}

/*
 * A scrape has up to 200,000 lines, and a call to GString for each piece would take a third of its
 * time. So room is made for whole lines, and each put_*() writes at `at` and returns the new end.
 */
static char *make_room(GString *to, size_t size)
{
	size_t length = to->len;

	return g_string_set_size(to, length + size)->str + length;
}

/* The most that a line takes, with any suffix to its name and any `le` label. */
static size_t line_size(const struct family *family, const struct labels *labels)
{
	size_t size =
		strlen(family->name) + sizeof("_bucket{le=\"\"}") + CLASSIC_EDGE_SIZE + VALUE_SIZE;

	for (size_t i = 0; i < labels->count; i++)
		size += sizeof(",=\"\"") + strlen(labels->items[i].name) +
			2 * strlen(labels->items[i].value);
	return size;
}

static char *put_escaped(char *at, const char *value)
{
	for (;;) {
		size_t plain = strcspn(value, "\\\"\n");

		at = mempcpy(at, value, plain);
		value += plain;
		if (!*value)
			return at;
		*at++ = '\\';
		*at++ = (char)(*value == '\n' ? 'n' : *value);
		value++;
	}
}

/* The name and the labels, without the closing brace. */
static char *put_series(char *at, const struct family *family, const char *suffix,
			const struct labels *labels)
{
	at = stpcpy(stpcpy(at, family->name), suffix);
	for (size_t i = 0; i < labels->count; i++) {
		*at++ = i ? ',' : '{';
		at = stpcpy(stpcpy(at, labels->items[i].name), "=\"");
		at = put_escaped(at, labels->items[i].value);
		*at++ = '"';
	}
	return at;
}

static char *put_line_end(char *at, bool has_labels, struct value value)
{
	at = stpcpy(at, has_labels ? "} " : " ");
	if (value.is_negative)
		*at++ = '-';
	at = stpcpy(at, number_text(value.whole).text);
	if (value.billionths) {
		/* The leading 1 keeps the zeros, and becomes the point. */
		char *point = at;

		at = stpcpy(at, number_text(BILLION + (uint64_t)value.billionths).text);
		*point = '.';
		while (at[-1] == '0')
			at--;
	}
	*at++ = '\n';
	return at;
}

static struct value seconds_of(uint64_t ns)
{
	return (struct value){ ns / BILLION, (uint32_t)(ns % BILLION), false };
}

/* Continues the line that ends at `at`. */
static char *put_exemplar(char *at, const struct exemplar *exemplar)
{
	at = put_escaped(stpcpy(at - 1, " # {" EXEMPLAR_LABEL "=\""), exemplar->command);
	*at++ = '"';
	at = put_line_end(at, true, seconds_of(exemplar->ns));
	return put_line_end(at - 1, false, seconds_of(exemplar->unix_ns / NS_PER_MS * NS_PER_MS));
}

static void add_line(GString *to, const struct family *family, const char *suffix,
		     const struct labels *labels, struct value value)
{
	char *at = make_room(to, line_size(family, labels));

	at = put_series(at, family, suffix, labels);
	at = put_line_end(at, labels->count, value);
	g_string_truncate(to, (size_t)(at - to->str));
}

static void add_value(GString *to, const struct family *family, const struct labels *labels,
		      struct value value)
{
	add_line(to, family, "", labels, value);
}

static void add_histogram(GString *to, const struct family *family, const struct labels *labels,
			  const struct histogram *histogram, const struct exemplar *exemplar)
{
	const struct classic_edge *edges = classic_edges();
	char *start =
		     make_room(to, (CLASSIC_EDGES + 1) * line_size(family, labels) + EXEMPLAR_SIZE),
	     *at;
	uint64_t counts[CLASSIC_EDGES + 1];
	size_t start_size;

	classic_counts(histogram, counts);
	at = put_series(start, family, "_bucket", labels);
	at = stpcpy(at, labels->count ? ",le=\"" : "{le=\"");
	start_size = (size_t)(at - start);
	for (size_t i = 0; i <= CLASSIC_EDGES; i++) {
		/* Every bucket's line starts as the first one's does. */
		if (i)
			at = mempcpy(at, start, start_size);
		at = stpcpy(at, i < CLASSIC_EDGES ? edges[i].text : "+Inf");
		*at++ = '"';
		at = put_line_end(at, true, (struct value){ .whole = counts[i] });
		if (exemplar && i == classic_index(exemplar->ns))
			at = put_exemplar(at, exemplar);
	}
	g_string_truncate(to, (size_t)(at - to->str));
	add_line(to, family, "_sum", labels, seconds_of(histogram->sum_ns));
	add_line(to, family, "_count", labels, (struct value){ .whole = counts[CLASSIC_EDGES] });
}

const struct encoding text_encoding = { add_head, add_value, add_histogram };
const struct encoding openmetrics_encoding = { add_open_head, add_value, add_histogram };
