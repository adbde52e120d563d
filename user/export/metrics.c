// SPDX-License-Identifier: MIT
#include "export/metrics.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "export/encoding.h"
#include "util/file.h"

#define END_LINE "# EOF\n"

static const struct labels no_labels;

void labels_add(struct labels *labels, const char *name, const char *value)
{
	assert(labels->count < MAX_LABELS);
	if (!value[0])
		return;
	labels->items[labels->count].name = name;
	labels->items[labels->count++].value = value;
}

struct labels labels_with(const struct labels *labels, const char *name, const char *value)
{
	struct labels more = labels ? *labels : no_labels;

	labels_add(&more, name, value);
	return more;
}

/* printf would be half the cost of a scrape. */
struct number_text number_text(uint64_t number)
{
	struct number_text result = { "" };
	size_t length = 1;

	for (uint64_t rest = number; rest >= 10; rest /= 10)
		length++;
	for (; length--; number /= 10)
		result.text[length] = (char)('0' + number % 10);
	return result;
}

static const struct encoding *encoding_of(const struct metrics *metrics)
{
	if (metrics->format == FORMAT_OPENMETRICS)
		return &openmetrics_encoding;
	return metrics->format == FORMAT_PROTOBUF ? &protobuf_encoding : &text_encoding;
}

static GString *samples_of(struct metrics *metrics, enum family_id family)
{
	if (!metrics->samples[family])
		metrics->samples[family] = g_string_new(NULL);
	return metrics->samples[family];
}

static void add_value(struct metrics *metrics, enum family_id family, const struct labels *labels,
		      struct value value)
{
	encoding_of(metrics)->add_value(samples_of(metrics, family), family_get(family),
					labels ? labels : &no_labels, value);
	metrics->series++;
}

void metrics_add(struct metrics *metrics, enum family_id family, const struct labels *labels,
		 uint64_t value)
{
	add_value(metrics, family, labels, (struct value){ .whole = value });
}

void metrics_add_signed(struct metrics *metrics, enum family_id family, const struct labels *labels,
			int value)
{
	add_value(metrics, family, labels, (struct value){ (uint64_t)abs(value), 0, value < 0 });
}

void metrics_add_billionths(struct metrics *metrics, enum family_id family,
			    const struct labels *labels, uint64_t billionths)
{
	add_value(metrics, family, labels,
		  (struct value){ billionths / BILLION, (uint32_t)(billionths % BILLION), false });
}

static void add_histogram(struct metrics *metrics, enum family_id family,
			  const struct labels *labels, const struct histogram *histogram,
			  const struct exemplar *exemplar)
{
	encoding_of(metrics)->add_histogram(samples_of(metrics, family), family_get(family),
					    labels ? labels : &no_labels, histogram, exemplar);
	/* The edges, +Inf, the sum and the count. */
	metrics->series += metrics->format == FORMAT_PROTOBUF ? 1 : CLASSIC_EDGES + 3;
}

void metrics_add_histogram(struct metrics *metrics, enum family_id family,
			   const struct labels *labels, const struct histogram *histogram)
{
	add_histogram(metrics, family, labels, histogram, NULL);
}

void metrics_add_latency(struct metrics *metrics, enum family_id family,
			 const struct labels *labels, const struct row *row)
{
	add_histogram(metrics, family, labels, &row->histogram,
		      metrics->format == FORMAT_TEXT ? NULL
						     : exemplars_find(metrics->exemplars, row));
}

static int write_family(const struct metrics *metrics, enum family_id family, int fd)
{
	const GString *samples = metrics->samples[family];
	g_autoptr(GString) head = NULL;
	int result;

	if (!samples)
		return 0;
	head = g_string_new(NULL);
	encoding_of(metrics)->add_head(head, family_get(family), samples->len);
	result = file_write(fd, head->str, head->len);
	if (result)
		return result;
	return file_write(fd, samples->str, samples->len);
}

/* Writes the device fields that belong just before this family, next to related metrics. */
static int write_fields_before(const struct metrics *metrics, enum family_id family, int fd)
{
	static const enum family_id next_family[PART_COUNT] = {
		[PART_INFLIGHT] = METRIC_NODE_LATENCY,
		[PART_CONTROLLER] = METRIC_PATH_USABLE,
		[PART_ARRAY] = METRIC_ARRAY_PROGRESS,
	};

	FOR_EACH_DEVICE_FIELD(field) {
		int result;

		if (next_family[field->part] != family)
			continue;
		result = write_family(metrics, family_of_field(field), fd);
		if (result)
			return result;
	}
	return 0;
}

int metrics_write(const struct metrics *metrics, int fd)
{
	for (enum family_id family = 0; family < FAMILY_COUNT; family++) {
		int result = write_fields_before(metrics, family, fd);

		if (result)
			return result;
		result = write_family(metrics, family, fd);
		if (result)
			return result;
	}
	return metrics->format == FORMAT_OPENMETRICS ? file_write(fd, END_LINE, strlen(END_LINE))
						     : 0;
}

void metrics_free(struct metrics *metrics)
{
	for (size_t family = 0; family < MAX_FAMILIES; family++)
		if (metrics->samples[family])
			g_string_free(g_steal_pointer(&metrics->samples[family]), true);
}
